"""Entry point for ``python -m sagepatch``."""

from sagepatch.cli import run_program

if __name__ == "__main__":
    run_program()
