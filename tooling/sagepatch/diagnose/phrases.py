"""Find a message in a log, however it was wrapped, quoted or capitalised."""

from __future__ import annotations

import re
import string
from dataclasses import dataclass
from functools import cached_property

GAP = "..."
_KEPT = (string.ascii_lowercase + string.digits).encode()
_DROPPED = bytes(code for code in range(256) if code not in _KEPT)
# A terminal may break a line anywhere, and rich draws a frame around it.
_BREAK = r"[\s│]*"
# Quotes differ by locale, and a wrong code page turns each into other non-ASCII characters.
_QUOTE = r"""(?:\\?['"`?]|[^\x00-\x7f]){1,6}"""
_SPECIAL = {"'": _QUOTE, "`": _QUOTE, ":": "[:：]"}
# A gap may cross a wrapped line, but does not run on into the next diagnostic.
_SKIP = r"(?:(?!\b(?:error|warning)[ :]).){0,240}?"


def squeeze(lowered: str) -> bytes:
    """Keep only ASCII letters and digits, which no wrapping or code page changes."""
    return lowered.encode("ascii", "ignore").translate(None, _DROPPED)


@dataclass(frozen=True)
class Phrase:
    """Words from a message. ``...`` stands for anything short, and ``'`` for any quote."""

    text: str

    @cached_property
    def _pieces(self) -> list[str]:
        return ["".join(piece.lower().split()) for piece in self.text.split(GAP)]

    @cached_property
    def _keys(self) -> list[bytes]:
        return sorted(map(squeeze, self._pieces), key=len, reverse=True)

    def may_be_in(self, squeezed: bytes) -> bool:
        """A quick test that spares most of a log the slower ``pattern``."""
        return all(key in squeezed for key in self._keys)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Matches the phrase in lower-case text."""
        pieces = (
            _BREAK.join(_SPECIAL.get(char) or re.escape(char) for char in piece)
            for piece in self._pieces
            if piece
        )
        whole_word = "(?![a-z0-9_])" if self.text[-1].isalnum() else ""
        return re.compile(_SKIP.join(pieces) + whole_word, re.DOTALL)
