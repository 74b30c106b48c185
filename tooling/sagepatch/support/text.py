"""Turn bytes from other programs and editors into text, and suggest near matches."""

from __future__ import annotations

import codecs
import sys
from collections.abc import Iterable

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def unicode_encoding(head: bytes) -> str | None:
    """Name the encoding that a byte-order mark, or UTF-16's zero bytes, give away."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    sample = head[:512]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) // 4 > min(even, odd) * 2:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def decode(data: bytes) -> str:
    """Decode a program's output or a saved text file. This never fails."""
    if encoding := unicode_encoding(data):
        return data.decode(encoding, "replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        # Windows compilers print in the console's code page, not the ANSI one.
        return data.decode("oem" if sys.platform == "win32" else "cp1252", "replace")


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that points from a mistyped word to the valid ones."""
    import difflib

    known = list(choices)
    by_folded = {choice.casefold(): choice for choice in known}
    if close := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    return f"Choose from: {', '.join(known)}." if known else "There is nothing to choose from."


def human_size(size: float) -> str:
    """Format a number of bytes in decimal units."""
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size:.0f} B"
