"""Keeping a shard's replies one request at a time, so that a run that is resumed asks for none of them again."""

from collections.abc import Sequence

from modelruns.models import Shard
from modelruns.science.replies import Finish, Reply
from modelruns.science.work import Cell


class Journal:
    def __init__(self, shard: Shard) -> None:
        self.shard = shard
        self.entries: list[list] = shard.journal or []

    def kept(self, place: int, cell: Cell) -> list[Reply]:
        return [Reply(text, Finish(finish)) for *key, text, finish in self.entries if key == [place, *cell]]

    def keep(self, place: int, cell: Cell, replies: Sequence[Reply]) -> None:
        self.entries += [[place, *cell, *reply] for reply in replies]
        Shard.objects.filter(pk=self.shard.pk, finished_at=None).update(journal=self.entries)
