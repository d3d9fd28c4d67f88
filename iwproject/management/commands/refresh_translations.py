import subprocess
from pathlib import Path
from typing import Any

from django.core.management.commands import makemessages

from iwproject import APPS
from iwproject.errors import Refusal

LOCALE = Path("iwproject/locale")
CATALOGUE = Path("zh_Hans/LC_MESSAGES/django.po")
SOURCES = (*APPS, "templates")
# Their first argument, or the one named, is translated where it is shown.
KEYWORDS = ("Refusal", "TooBig", "Declined", "Unclear", "Overpayment", "CannotParse", "noop", "log:3", "task:2")


class Command(makemessages.Command):
    help = "Bring the dashboard's Chinese catalogue up to date with the code, and compile it."
    xgettext_options = [
        *makemessages.Command.xgettext_options,
        *(f"--keyword={keyword}" for keyword in KEYWORDS),
        # This catalogue takes precedence, so it must not reword what participants read.
        f"--exclude-file={'humanstudy/locale' / CATALOGUE}",
    ]
    msgmerge_options = [*makemessages.Command.msgmerge_options, "--no-fuzzy-matching"]

    def handle(self, *args: Any, **options: Any) -> None:
        if not LOCALE.is_dir():
            raise Refusal("Run this at the top of a checkout.")
        super().handle(**options | {"locale": ["zh_Hans"], "no_obsolete": True, "no_location": True, "no_wrap": True})
        catalogue = LOCALE / CATALOGUE
        subprocess.run(["msgfmt", "--statistics", "-o", catalogue.with_suffix(".mo"), catalogue], check=True)

    def find_files(self, root: str) -> list[Any]:
        """Django would put what it finds in humanstudy into the participants' catalogue."""
        files = [file for source in SOURCES for file in super(Command, self).find_files(source)]
        for file in files:
            file.locale_dir = str(LOCALE)
        self.locale_paths = [str(LOCALE)]
        return files
