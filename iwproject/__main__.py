"""`python -m iwproject` is the `iwlab` command."""

from iwproject.cli import main

main()
