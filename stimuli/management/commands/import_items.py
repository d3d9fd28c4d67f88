from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from iwproject.actions import SHELL
from iwproject.files import decoding
from stimuli.items import own_items
from stimuli.languages import LANGUAGES
from stimuli.models import Corpus
from stimuli.science.design import DAMAGED, parse_lengths


class Command(BaseCommand):
    help = "Make a stimulus set for people from your own sheet, with the columns item, text and perhaps version."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("path", type=Path, help="CSV, TSV or XLSX")
        parser.add_argument("--language", choices=LANGUAGES, required=True, metavar="CODE", help="such as en, zh or de")
        parser.add_argument("--factor", action="append", default=[], metavar="COLUMN")
        parser.add_argument("--every-word", action="store_true")
        parser.add_argument("--windows", type=parse_lengths, default=(), help="without any, every text is shown intact")
        parser.add_argument("--conditions", nargs="+", choices=DAMAGED, default=())
        parser.add_argument("--random-from", metavar="CORPUS", help="for the random words")
        parser.add_argument("--encoding", choices=decoding.OFFERED, default="", help="if the one found is wrong")

    def handle(self, *args: Any, name: str, path: Path, language: str, **options: Any) -> None:
        corpus = Corpus.named(options["random_from"]) if options["random_from"] else None
        with path.open("rb") as file:
            data = file.read(own_items.MAX_BYTES + 1)
        design, items = own_items.read(
            data,
            path.name,
            language,
            options["windows"],
            options["conditions"],
            corpus,
            options["encoding"],
            options["factor"],
            options["every_word"],
        )
        stimuli = own_items.import_items(SHELL, name, language, design, items, corpus)
        self.stdout.write(own_items.added(stimuli))
