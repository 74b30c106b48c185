"""Take the user's name out of text that is meant for a public bug report."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

USER = "<user>"
# Anyone's home, since WSL and sudo reach into other accounts. A name on Windows may have spaces.
_HOMES = re.compile(
    r"""(?i)([/\\](?:users|home)[/\\]+)(?:[^/\\\n"'`:;,]{1,60}(?=[/\\])|[^/\\\s"'`:;,]+)"""
)


def anonymous(text: str) -> str:
    """Replace the account's name wherever it is part of a path."""
    for name in sorted(_names(), key=len, reverse=True):
        # A short name would otherwise match the start of ordinary words.
        ending = "" if len(name) > 3 else r"(?![^\W_])"
        text = re.sub(rf"(?i)(?<=[/\\_.~-]){re.escape(name)}{ending}", USER, text)
    return _HOMES.sub(rf"\1{USER}", text)


def _names() -> set[str]:
    names = {os.environ.get(variable, "") for variable in ("USER", "USERNAME", "LOGNAME")}
    with suppress(RuntimeError):
        names.add(Path.home().name)
    return names - {""}
