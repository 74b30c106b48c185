"""Entry point for ``python -m sagepatch``."""

import sys

from sagepatch.cli import main

if __name__ == "__main__":
    sys.exit(main())
