#!/usr/bin/env python
"""The same as the `iwlab` command."""

from workbench.cli import main

if __name__ == "__main__":
    main()
