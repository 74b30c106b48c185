"""The command line: the only part of sagepatch that prints."""

from sagepatch.cli.app import main, run_program

__all__ = ["main", "run_program"]
