"""Kinds of thing that one new file adds: languages, recruiters, manipulations and boundaries."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any, TypeVar

T = TypeVar("T", bound="Kind")


class Kind:
    """Its `name` is what gets stored, its `label` what researchers read. Kinds are listed by `place`, then name."""

    name: str
    label: Any
    place = 100


def find(base: type[T]) -> dict[str, type[T]]:
    """The named subclasses that the modules of the package of `base` define, by name."""
    package = import_module(base.__module__)
    modules = [import_module(f"{package.__name__}.{module.name}") for module in iter_modules(package.__path__)]
    classes = {value for module in modules for value in vars(module).values() if isinstance(value, type)}
    kinds = [kind for kind in classes if issubclass(kind, base) and kind is not base and hasattr(kind, "name")]
    return {kind.name: kind for kind in sorted(kinds, key=lambda kind: (kind.place, kind.name))}
