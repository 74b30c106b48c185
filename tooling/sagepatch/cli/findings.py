"""Show what ``explain`` and ``doctor`` found."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Sequence

from sagepatch.cli.ui import Ui
from sagepatch.diagnose import Finding, LogFinding

_WIDEST = 100
_GLUE = "\ue000"  # A private-use character, which no wrapper takes for a space.


def show_log_findings(ui: Ui, findings: Sequence[LogFinding]) -> None:
    if not findings:
        ui.say("No failure found in this log.", "green")
        ui.say("If the command did fail, save its errors too: add 2>&1 to it.", "dim")
    for index, finding in enumerate(findings):
        if index:
            ui.say()
        ui.say(f"{'Also: ' if index else ''}{finding.title} [{finding.id}]", "bold red")
        ui.say(f"  Line {finding.line}: {finding.text}", "dim")
        _advise(ui, finding.cause, finding.fix)


def show_findings(ui: Ui, findings: Sequence[Finding]) -> None:
    for finding in findings:
        style = "bold red" if finding.level == "error" else "bold yellow"
        ui.say()
        ui.say(f"{finding.level}: {finding.id}", style)
        _advise(ui, finding.cause, finding.fix)


def _advise(ui: Ui, cause: str, fix: str) -> None:
    ui.say(_wrapped("  Cause: ", cause))
    ui.say(_wrapped("  Fix:   ", fix))


def _wrapped(label: str, text: str) -> str:
    """Wrap a paragraph, but keep each `command` on one line, so that it can be copied."""
    parts = text.split("`")
    parts[1::2] = [command.replace(" ", _GLUE) for command in parts[1::2]]
    lines = textwrap.fill(
        "`".join(parts),
        max(40, min(_WIDEST, shutil.get_terminal_size((_WIDEST, 24)).columns - 1)),
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return lines.replace(_GLUE, " ")
