"""``sagepatch cache``."""

from __future__ import annotations

import argparse

from sagepatch.build.cache import cache_limit, cache_parts, clear_cache
from sagepatch.cli.ui import Outcome, Ui
from sagepatch.support.files import cache_dir
from sagepatch.support.text import human_size


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clear", action="store_true", help="remove all that builds have cached")


def run(args: argparse.Namespace, ui: Ui) -> Outcome:
    limit, parts = cache_limit(), cache_parts()
    total = sum(part.size for part in parts)
    if args.clear:
        clear_cache()
        ui.say(f"Removed {human_size(total)} from {cache_dir()}")
        parts = cache_parts()
    else:
        ui.table(None, ((human_size(part.size), part.what, str(part.path)) for part in parts))
        ui.say(f"{human_size(total)} in all. Build folders are kept under {human_size(limit)}.")
    return Outcome({"path": cache_dir(), "limit": limit, "parts": parts})
