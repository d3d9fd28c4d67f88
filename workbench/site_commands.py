"""Running and listing those of `iwlab`'s commands that need Django."""

import re
import sys

import django
from django.core.exceptions import ObjectDoesNotExist
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import OperationalError, ProgrammingError

from iwproject import APPS

FIRST = ("serve", "demo", "import_corpus", "make_stimuli", "plan", "create_study", "run_model", "simulate", "export")
INTERNAL = ("run_jobs", "run_shards", "refresh_translations")
FROM_DJANGO = {
    "migrate": "Create the database, or bring it up to date.",
    "changepassword": "Set a researcher's password.",
    "createsuperuser": "Add an administrator.",
}


def run(arguments: list[str]) -> None:
    try:
        execute_from_command_line(["iwlab", *arguments])
    except (OperationalError, ProgrammingError) as error:
        cause = str(error).splitlines()[0]
        sys.exit(f"iwlab: The database cannot be used ({cause}); if it is new, run `iwlab migrate`.")
    except ObjectDoesNotExist:
        sys.exit("iwlab: What it needed was deleted meanwhile.")


def usage(other_helps: dict[str, str]) -> str:
    """List our commands in the order of a study's life, each with the first sentence of its help."""
    django.setup()
    ours = {name: app for name, app in get_commands().items() if app in APPS and name not in (*INTERNAL, *FROM_DJANGO)}
    names = dict.fromkeys([*FIRST, *sorted(ours)])
    helps = {name: load_command_class(ours[name], name).help for name in names}
    lines = ["usage: iwlab COMMAND [options]", ""]
    for name, text in (helps | other_helps | FROM_DJANGO).items():
        first_sentence = re.split(r"(?<=\.) ", text)[0]
        lines.append(f"  {name:<19} {first_sentence}")
    lines += ["", "`iwlab COMMAND --help` tells more. `iwlab help --commands` also lists the rest of Django's."]
    return "\n".join(lines)
