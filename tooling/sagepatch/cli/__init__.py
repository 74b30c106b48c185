"""The command line: the only part of sagepatch that prints."""

from sagepatch.cli.app import main

__all__ = ["main"]
