"""sagepatch explain: find the cause in a build or start-up log."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from sagepatch.cli.findings import show_log_findings
from sagepatch.cli.ui import Outcome, Ui
from sagepatch.diagnose import explain_file, explain_stream


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", help="a text file, or - for standard input")


def run(args: argparse.Namespace, ui: Ui) -> Outcome:
    if args.log == "-":
        if sys.stdin.isatty():
            end = "Ctrl+Z and Enter" if sys.platform == "win32" else "Ctrl+D"
            ui.note(f"Paste the log, then press {end}.")
        findings = explain_stream(sys.stdin.buffer, "Standard input")
    else:
        findings = explain_file(Path(args.log).expanduser())
    show_log_findings(ui, findings)
    return Outcome({"findings": findings}, exit_code=1 if findings else 0)
