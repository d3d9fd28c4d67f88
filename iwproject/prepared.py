"""Queries that a whole crowd makes. Building one takes Django ten times as long as running it, so that is done once."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import QuerySet
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]

# Stands for the n-th argument while the query is built. Fields of text and of whole numbers both keep it.
PLACE = 1_999_999_000


class _Query:
    def __init__(self, rows: QuerySet) -> None:
        compiler: Any = rows[:1].query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = compiler.as_sql()
        columns = [column for column, *_ in compiler.select]
        self.converters = compiler.get_converters(columns)
        self.model = None if rows.query.values_select else rows.model
        if self.model:
            self.names = [columns[place].target.attname for place in compiler.klass_info["select_fields"]]
            self.related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)

    def first(self, arguments: tuple[int | str, ...]) -> Any:
        given = {str(place): argument for place, argument in enumerate(arguments, PLACE)}
        with connection.cursor() as cursor:
            cursor.execute(self.sql, [given.get(str(parameter), parameter) for parameter in self.parameters])
            if not (rows := cursor.fetchall()):
                return None
        row = list(rows[0])
        for place, (converters, column) in self.converters.items():
            for convert in converters:
                row[place] = convert(row[place], column, connection)
        if not self.model:
            return tuple(row)
        found = self.model.from_db(DEFAULT_DB_ALIAS, self.names, row[: len(self.names)])
        for related in self.related:
            related.populate(row, found)
        return found


def first(build: Callable[..., QuerySet]) -> Callable[..., Any]:
    """Make a function of ids or strings that gives the first model or `values_list` row of `build`'s query, or None."""
    query = cache(lambda count: _Query(build(*range(PLACE, PLACE + count))))
    return lambda *arguments: query(len(arguments)).first(arguments)
