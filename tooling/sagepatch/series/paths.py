"""Paths inside a tree: text with forward slashes, in which bytes that are not UTF-8 survive."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

# Also the spellings that Windows and macOS take for .git.
_FORBIDDEN = re.compile(r"\.{0,2}|(\.git|git~1)[. ]*(:.*)?", re.IGNORECASE)
_INVISIBLE = dict.fromkeys(
    [*range(0x200C, 0x2010), *range(0x202A, 0x202F), *range(0x206A, 0x2070), 0xFEFF]
)


def to_text(raw: bytes) -> str:
    return raw.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


@cache
def is_safe(path: str) -> bool:
    """Whether a path stays inside its tree, and out of .git, on every system."""
    if "\0" in path or re.match(r"[A-Za-z]:[/\\]", path):
        return False
    parts = path.translate(_INVISIBLE).split("/")
    pieces = [piece for part in parts for piece in part.rstrip("\\").split("\\") if piece]
    return all(parts) and path[0] != "\\" and not any(map(_FORBIDDEN.fullmatch, pieces))


def parents(path: str) -> list[str]:
    """The folders above a path, outermost first."""
    return [path[: found.start()] for found in re.finditer("/", path)]


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder}/")


def some(paths: Sequence[str]) -> str:
    """The first few paths, for a message."""
    return ", ".join(paths[:5]) + f" and {len(paths) - 5} more" * (len(paths) > 5)


def show_line(line: bytes) -> str:
    """A line of a file, for a message."""
    text = line.removesuffix(b"\n").decode("utf-8", "backslashreplace").replace("\r", "\\r")
    return text if len(text) <= 160 else f"{text[:160]}..."
