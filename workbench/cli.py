"""The `iwlab` command."""

import io
import os
import sys

from iwproject import __version__
from iwproject.errors import Refusal

# These need no site, so they start without Django.
CLUSTER_COMMANDS = ("check_gpu", "fetch", "score", "submit")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "iwproject.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal or pipe in a legacy encoding cannot take a Chinese name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run(sys.argv[1:])
    except (Refusal, OSError) as error:
        sys.exit(f"iwlab: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run(arguments: list[str]) -> None:
    """Each case imports only what it needs."""
    match arguments:
        case ["--version" | "version"]:
            print(f"iwlab {__version__}")
        case [] | ["--help" | "-h" | "help"]:
            from modelruns.cluster import commands
            from workbench import site_commands

            print(site_commands.usage({name: getattr(commands, name).__doc__ for name in CLUSTER_COMMANDS}))
        case [name, *options] if name in CLUSTER_COMMANDS:
            from modelruns.cluster import commands

            command = getattr(commands, name)
            command(options)
        case _:
            from workbench import site_commands

            site_commands.run(arguments)
