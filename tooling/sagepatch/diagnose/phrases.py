"""Find a message in a log, however it was wrapped, quoted or capitalised."""

from __future__ import annotations

import re
import string
import sys
from dataclasses import dataclass
from functools import cached_property

_GAP = "..."
_CHUNK = 8
_KEPT = (string.ascii_lowercase + string.digits).encode()
_DROPPED = bytes(code for code in range(256) if code not in _KEPT)
# A terminal may break a line anywhere, and rich draws a frame around it.
_BREAK = r"[\s│]*"
# Quotes differ by locale, and a wrong code page turns each into other non-ASCII characters.
_QUOTE = r"""(?:\\?['"`?]|[^\x00-\x7f]){1,6}"""
_SPECIAL = {"'": _QUOTE, "`": _QUOTE, ":": "[:：]"}
# A gap may cross a wrapped line, but does not run on into the next diagnostic.
_SKIP = r"(?:(?!\b(?:error|warning)[ :]).){0,240}?"


def _squeeze(lowered: str) -> bytes:
    """Keep only ASCII letters and digits, which no wrapping or code page changes."""
    return lowered.encode("ascii", "ignore").translate(None, _DROPPED)


class Sieve:
    """Tells quickly which phrases cannot be in a lower-case text, which is nearly all of them."""

    def __init__(self, lowered: str) -> None:
        self._letters = _squeeze(lowered)
        whole = len(self._letters) // _CHUNK * _CHUNK
        self._chunks = frozenset(memoryview(self._letters)[:whole].cast("Q"))

    def passes(self, phrase: Phrase) -> bool:
        if phrase.chunks and self._chunks.isdisjoint(phrase.chunks):
            return False
        return all(key in self._letters for key in phrase.keys)


@dataclass(frozen=True)
class Phrase:
    """Words from a message.

    ``...`` stands for anything short, ``'`` for any quote, and a final space for a word's end.
    """

    text: str

    @cached_property
    def _pieces(self) -> list[str]:
        return ["".join(piece.lower().split()) for piece in self.text.split(_GAP)]

    @cached_property
    def keys(self) -> list[bytes]:
        """The squeezed pieces, longest first."""
        return sorted(map(_squeeze, self._pieces), key=len, reverse=True)

    @cached_property
    def chunks(self) -> list[int]:
        """However a text is cut into chunks, a long key in it covers one of these. Else none."""
        key = self.keys[0]
        starts = range(_CHUNK if len(key) >= 2 * _CHUNK - 1 else 0)
        return [int.from_bytes(key[start : start + _CHUNK], sys.byteorder) for start in starts]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Matches the phrase in lower-case text."""
        pieces = (
            _BREAK.join(_SPECIAL.get(char) or re.escape(char) for char in piece)
            for piece in self._pieces
            if piece
        )
        whole_word = "(?![a-z0-9_-])" if self.text.endswith(" ") else ""
        return re.compile(_SKIP.join(pieces) + whole_word, re.DOTALL)
