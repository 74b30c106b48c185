"""Colour lines of source for the page."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, String, _TokenType
from pygments.util import ClassNotFound

_MAX_FILE_CHARACTERS = 200_000
_MAX_CHARACTERS = 1_500_000
_CLASSES = (
    (Comment.Preproc, "p"),
    (Comment.PreprocFile, "s"),
    (Comment, "c"),
    (String, "s"),
    (Number, "n"),
    (Keyword, "k"),
    (Name.Function, "f"),
    (Name.Class, "f"),
    (Name.Decorator, "p"),
)


class Highlighter:
    """Reads whole files, since a hunk may begin inside a comment or a string.

    Lexing is slow, and the versions of a file have most lines in common. So a line keeps the
    colours that it first had, and a version is only read for a line that is new.
    """

    def __init__(self) -> None:
        self._lines: dict[str, dict[str, str]] = {}
        self._room = _MAX_CHARACTERS

    def html(self, path: str, lines: Sequence[str], line: str) -> str:
        """``line`` is one of ``lines``, which are a version of the file at ``path``."""
        known = self._lines.setdefault(path, {})
        if line not in known:
            for text, markup in zip(lines, self._colour(path, lines), strict=True):
                known.setdefault(text, markup)
        return known[line]

    def _colour(self, path: str, lines: Sequence[str]) -> list[str]:
        text = "\n".join(lines) + "\n"
        lexer = _lexer(path) if len(text) <= min(self._room, _MAX_FILE_CHARACTERS) else None
        if lexer:
            self._room -= len(text)
            tokens = list(lexer.get_tokens(text))
            if "".join(value for _, value in tokens) == text:  # Some lexers drop or change text.
                return "".join(_spans(*token) for token in tokens).split("\n")[:-1]
        return [escape(line) for line in lines]


def _lexer(path: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(path.rpartition("/")[2], stripnl=False)
    except ClassNotFound:
        return None


def _spans(kind: _TokenType, value: str) -> str:
    name = next((name for family, name in _CLASSES if kind[: len(family)] == family), None)
    parts = escape(value).split("\n")
    return "\n".join(f'<span class="{name}">{p}</span>' if name and p else p for p in parts)
