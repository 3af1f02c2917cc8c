#!/usr/bin/env python
"""The same commands as `footwork`."""

from footwork.commands import main

if __name__ == "__main__":
    main()
