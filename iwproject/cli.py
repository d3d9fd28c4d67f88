"""The `iwlab` command."""

import io
import os
import re
import sys
from importlib import import_module
from typing import Any

import django
from django.core.exceptions import ObjectDoesNotExist
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import OperationalError, ProgrammingError

from iwproject import __version__
from iwproject.errors import Refusal

APPS = ("iwproject", "stimuli", "humanstudy", "modelruns", "analysis", "workbench")
FIRST = ("serve", "demo", "import_corpus", "make_stimuli", "plan", "create_study", "run_model", "simulate", "export")
# These need no site, so they start without Django.
AWAY = ("check_gpu", "fetch", "score", "submit")
INTERNAL = ("run_jobs", "run_shards", "refresh_translations")
FROM_DJANGO = {
    "migrate": "Create the database, or bring it up to date.",
    "changepassword": "Set a researcher's password.",
    "createsuperuser": "Add an administrator.",
}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "iwproject.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal or pipe in a legacy encoding cannot take a Chinese name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        match sys.argv[1:]:
            case ["--version" | "version"]:
                print(f"iwlab {__version__}")
            case [] | ["--help" | "-h" | "help"]:
                print(usage())
            case [command, *arguments] if command in AWAY:
                _away(command)(arguments)
            case arguments:
                execute_from_command_line(["iwlab", *arguments])
    except (Refusal, OSError) as error:
        sys.exit(f"iwlab: {error}")
    except (OperationalError, ProgrammingError) as error:
        cause = str(error).splitlines()[0]
        sys.exit(f"iwlab: The database cannot be used ({cause}); if it is new, run `iwlab migrate`.")
    except ObjectDoesNotExist:
        sys.exit("iwlab: What it needed was deleted meanwhile.")
    except KeyboardInterrupt:
        sys.exit(130)


def _away(command: str) -> Any:
    return getattr(import_module("modelruns.cluster.commands"), command)


def usage() -> str:
    """Our commands in the order of a study's life, each with the first sentence of its help."""
    django.setup()
    ours = {name: app for name, app in get_commands().items() if app in APPS and name not in (*INTERNAL, *FROM_DJANGO)}
    names = dict.fromkeys([*FIRST, *sorted(ours)])
    helps = {name: load_command_class(ours[name], name).help for name in names} | {n: _away(n).__doc__ for n in AWAY}
    told = {name: re.split(r"(?<=\.) ", text)[0] for name, text in helps.items()}
    return "\n".join(
        [
            "usage: iwlab COMMAND [options]\n",
            *(f"  {name:<19} {text}" for name, text in (told | FROM_DJANGO).items()),
            "\n`iwlab COMMAND --help` tells more. `iwlab help --commands` also lists the rest of Django's.",
        ]
    )
