"""sagepatch review"""

from __future__ import annotations

import argparse
import io
import sys
from pathlib import Path

from sagepatch.cli import series_options as options
from sagepatch.cli.review_view import describe, show
from sagepatch.cli.ui import Outcome, Ui
from sagepatch.errors import BadInput
from sagepatch.series.review import Base, Review, find_base, review
from sagepatch.series.review.compare import USUAL_CONTEXT
from sagepatch.series.review.markdown import render_markdown
from sagepatch.support.files import write_atomic


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "base",
        metavar="BASE",
        nargs="?",
        help="a revision of the repository that holds the series; 'main...' is where this branch "
        "left main (default: HEAD if the series has uncommitted changes, else that point)",
    )
    add("--all", action="store_true", help="compare the whole series with unpatched upstream")
    add("--html", metavar="FILE", type=Path, help="write a self-contained page")
    add("--markdown", action="store_true", help="print Markdown for a pull request")
    add("--full", action="store_true", help="do not cut long diffs short")
    add(
        "-U",
        "--context",
        metavar="N",
        type=int,
        default=USUAL_CONTEXT,
        help="lines of context (default: %(default)s)",
    )
    options.add_upstream_option(parser)


def run(args: argparse.Namespace, ui: Ui) -> Outcome:
    _check(args)
    with options.open_series(args, ui) as opened:
        base = Base() if args.all else find_base(opened.root, args.base)
        series = opened.snapshot.series
        targets = series.targets or (options.host_target(series, ui),)
        found = review(
            base, opened.snapshot, opened.upstream, targets, context=args.context, full=args.full
        )
    data = describe(found) if ui.as_json else {}
    if args.markdown:
        data["markdown"] = _print_markdown(found, ui)
    elif not ui.as_json:
        show(found, ui, with_diffs=not args.html)
    if args.html:
        from sagepatch.series.review.page import render_page

        write_atomic(args.html.expanduser(), render_page(found, full=args.full))
        data["html"] = args.html.expanduser().absolute()
        ui.note(f"Wrote {data['html']}")
    return Outcome(data)


def _check(args: argparse.Namespace) -> None:
    if args.all and args.base is not None:
        raise BadInput("--all compares with upstream, so it takes no BASE.", "Leave one out.")
    if args.context < 0:
        raise BadInput(f"--context cannot be {args.context}.", "Give 0 or more lines.")
    if args.html and args.html.is_dir():
        raise BadInput(f"{args.html} is a folder.", "Give --html a file, such as review.html.")


def _print_markdown(found: Review, ui: Ui) -> str:
    if isinstance(sys.stdout, io.TextIOWrapper):  # On Windows a pipe would get the ANSI code page.
        sys.stdout.reconfigure(encoding="utf-8")
    text = render_markdown(found)
    ui.say(text.removesuffix("\n"))
    return text
