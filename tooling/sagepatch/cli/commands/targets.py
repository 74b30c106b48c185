"""sagepatch targets"""

from __future__ import annotations

import argparse
from dataclasses import asdict

from sagepatch.cli.series_options import add_upstream_option
from sagepatch.cli.ui import Outcome, Ui
from sagepatch.series import Series, Target, find_root, load_series


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", metavar="T", help="list only this target")
    add_upstream_option(parser)  # Not needed, but scripts pass it to every series command.


def run(args: argparse.Namespace, ui: Ui) -> Outcome:
    series = load_series(find_root(args.directory), ui)
    targets = [series.target(args.target)] if args.target else series.targets
    width = max((len(entry.file) for entry in series.entries), default=0)
    for target in targets:
        cuda = f", CUDA {target.cuda}" if target.cuda else ""
        archs = f", archs {' '.join(target.archs)}" if target.archs else ""
        ui.say(f"{target.name}: {target.platform}{cuda}{archs}", "bold")
        for entry in series.entries:
            mark, style = ("in ", None) if entry.selected_by(target) else ("out", "dim")
            ui.say(f"  {mark}  {entry.file:{width}}  {entry.reason(target)}", style)
    if not targets:
        ui.say("The series lists no targets. 'sagepatch apply' chooses patches for this machine.")
    return Outcome({"include": [_job(series, target) for target in targets]})


def _job(series: Series, target: Target) -> dict[str, object]:
    return {
        "target": target.name,
        **asdict(target),
        "patches": series.selection(target),
        "left_out": [
            {"file": entry.file, "reason": entry.reason(target)}
            for entry in series.entries
            if not entry.selected_by(target)
        ],
    }
