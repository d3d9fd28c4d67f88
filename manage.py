#!/usr/bin/env python
"""The same as the `iwlab` command."""

from iwproject.cli import main

if __name__ == "__main__":
    main()
