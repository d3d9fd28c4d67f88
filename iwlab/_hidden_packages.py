"""Noticing that a user's own file, such as `analysis.py`, would be imported in place of one of our packages."""

import sys
from importlib.util import find_spec
from pathlib import Path

# The packages that the API imports. A file that is named like any other of ours does no harm.
PACKAGES = ("analysis", "humanstudy", "iwproject", "modelruns", "stimuli")


def check() -> None:
    """Raise ImportError if a package is hidden. The file that hides it is not run."""
    installation = Path(__file__).parent.parent
    for name in PACKAGES:
        found = _location(name)
        if found is not None and found.resolve() != (installation / name / "__init__.py").resolve():
            culprit = found.parent if found.name == "__init__.py" else found
            raise ImportError(
                f"{culprit} hides iwlab's own package '{name}'; "
                "rename it, then restart Python or the notebook's kernel.",
                name=name,
            )


def _location(name: str) -> Path | None:
    """The file that `import name` has loaded or would load."""
    if name in sys.modules:
        file = getattr(sys.modules[name], "__file__", None)
        # A folder without `__init__.py` has no file. It hides ours only if it was imported before iwlab was installed.
        folders = list(getattr(sys.modules[name], "__path__", []))
        if file is None and folders:
            return Path(folders[0])
    else:
        spec = find_spec(name)
        file = spec.origin if spec else None
    return Path(file) if file else None
