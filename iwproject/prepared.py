"""Queries that a whole crowd makes. Building one takes Django ten times as long as running it, so that is done once."""

from collections.abc import Callable
from copy import copy
from functools import cache
from types import SimpleNamespace
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet
from django.db.models.query import ModelIterable

# Stands for the n-th argument while the query is built. Fields of text and of whole numbers both keep it.
PLACE = 1_999_999_000


def first(build: Callable[..., QuerySet]) -> Callable[..., Any]:
    """Make a function of ids or strings that gives the first row of `build`'s query of a model, or None."""

    @cache
    def compiled(count: int) -> tuple[Any, str, Any]:
        compiler: Any = build(*range(PLACE, PLACE + count))[:1].query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        compiler.get_converters = lambda columns: converters
        return compiler, sql, parameters

    def run(*arguments: int | str) -> Any:
        compiler, sql, parameters = compiled(len(arguments))
        given = {str(place): argument for place, argument in enumerate(arguments, PLACE)}
        own, values = copy(compiler), [given.get(str(parameter), parameter) for parameter in parameters]
        own.connection, own.as_sql = connections[DEFAULT_DB_ALIAS], lambda: (sql, values)
        query = SimpleNamespace(get_compiler=lambda using: own)
        ready: Any = SimpleNamespace(db=DEFAULT_DB_ALIAS, query=query, _known_related_objects={})
        return next(iter(list(ModelIterable(ready))), None)

    return run
