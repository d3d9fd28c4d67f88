"""The `iwlab` command."""

import os
import sys

from django.core.management import execute_from_command_line
from django.db import OperationalError, ProgrammingError

from iwproject import __version__
from iwproject.errors import Refusal


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "iwproject.settings")
    if sys.argv[1:] == ["--version"]:
        print(f"iwlab {__version__}")
        return
    try:
        execute_from_command_line(["iwlab", *sys.argv[1:]])
    except (Refusal, OSError) as error:
        sys.exit(f"iwlab: {error}")
    except (OperationalError, ProgrammingError) as error:
        cause = str(error).splitlines()[0]
        sys.exit(f"iwlab: The database cannot be used ({cause}); if it is new, run `iwlab migrate`.")
    except KeyboardInterrupt:
        sys.exit(130)
