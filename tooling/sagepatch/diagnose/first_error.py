"""Pick the first real error line of a failure that the catalogue does not know."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sagepatch.diagnose.logs import Quote, Window


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns))


_TRANSLATED = (
    "fehler",
    "erreur",
    "errore",
    "erro",
    "błąd",
    "ошибка",
    "错误",
    "錯誤",
    "エラー",
    "오류",
)
_ERROR = f"(?i:error|{'|'.join(_TRANSLATED)})"
# Only lines with one of these words are looked at. Each starts with plain text, which is fast.
_CUES = tuple(
    re.compile(cue)
    for cue in (
        r"err(?:ore?|o|eur)(?<![-_/]error)(?<!-werror)(?![\w.=/\\-])",
        *(word for word in _TRANSLATED if not word.startswith("err")),
        "fatal",
        "failed",
        "exception",
        "undefined reference",
        "multiple definition",
        "cannot ",
        "not found",
        "is not recognized",
        "permission denied",
        "segmentation fault",
        "core dumped",
        "terminate called",
        "traceback",
        "build stopped",
        "successfully ",
        r"\*\*\* ",
    )
)
SOURCE_CODE = _any_of(
    r"^\d+ +\|",  # gcc and clang
    r"^(?:❱ *)?\d+ +│",  # rich
    r"^(?:-+> *\d+ +|\d+ {2,})?(?:raise [\w.]+(?:\(|$)|assert |except\b|print\(|warnings\.warn\()",
    r'^f?"[^"]*"[,)]*$',
)
"""A line of a program that a compiler or a traceback repeats. It is not a message."""
_HARMLESS = _any_of(
    r"^(?:(?!\b(?:error|fatal)\b).)*?(?:\b(?i:warning|note|remark)(?: #?[A-Z]*\d+(?:-D)?)? ?:)",
    r"\w+Warning: |^\[?WARN(?:ING)?\b|^-- |^ptxas info",
    r"fatal: (?:not a git repository|No names found|no tag exactly)",
    r"pip's dependency resolver does not|\(ignored\)$|^Exception ignored",
    r"Ignored the following (?:yanked )?versions",
)
_SUCCESS = re.compile(r"^Successfully (?:installed|built) ")
# These say that something failed, and leave the reason to another line.
_SUMMARY = _any_of(
    r"^FAILED: |ninja: build stopped|^g?make(?:\[\d+\])?: \*\*\* |^collect2: |\berror MSB\d+",
    r"error: (?:subprocess-exited|metadata-generation|legacy-install|failed-wheel|command ['\"])",
    r"CalledProcessError: |Error compiling objects for extension|Error building extension",
    r"(?i:^(?:error: |× )?failed (?:to build|building wheel)|could not build wheels)",
    r"ERROR: (?:Command errored out|failed to (?:solve|build)|process \"|Job failed|Exception:$)",
    r"^##\[error\]Process completed|errors? detected in the compilation|^\*\*\* CMake \w+ failed",
    r"!!! Exception during processing|linker command failed",
)
_REASON = _any_of(
    rf"(?:[\d)]|\.\w+) ?: ?(?:[^\s:]+ ?){{0,2}}?{_ERROR}(?: fatale?| #\d+(?:-D)?)? ?[:：]",
    rf"\b{_ERROR} (?:C|D|LNK|RC|U)\d{{4}}\b",
    r"^[\w.+/\\:-]+(?: .*, line \d+;)? +(?:fatal|error) +:",  # nvcc, ptxas, nvlink
    r"^(?:[\w.+/\\:-]+ ?: )?(?:(?i:fatal )?(?i:error)|fatal|FATAL|LLVM ERROR|CUDA error): *\S",
    r"^(?:E +)?(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception)(?::|$)|^(?:\w+\.)+[A-Z]\w*Failed: ",
    r"^CMake Error\b|^\[ERROR\]|^##\[error\]| - ERROR - ",
    r"undefined reference to|multiple definition of|\bld(?:\.\w+)?: cannot ",
    r": (?:command )?not found$|is not recognized as (?:an internal|the name)|: Permission denied$",
    r"^Segmentation fault|\(core dumped\)|^terminate called|^Fatal Python error|fatal exception",
)
_TRACEBACK = re.compile(r"^Traceback \(most recent call last\)")


class FirstError:
    """Follows a log, and remembers the lines that best say why it failed."""

    def __init__(self) -> None:
        self.reason: Quote | None = None
        self.summary: Quote | None = None
        self.traceback: Quote | None = None
        self.last_success = 0

    def read(self, window: Window) -> None:
        if self.reason and self.summary:
            return
        for position, line in _cued_lines(window):
            if _SUCCESS.search(line) and not self.summary:
                # What came before was a probe or a retry: nothing stopped because of it.
                self.reason = self.traceback = None
                self.last_success = window.quote(position, position).line
            elif SOURCE_CODE.search(line) or _HARMLESS.search(line):
                continue
            elif _SUMMARY.search(line):
                self.summary = self.summary or window.quote(position, position)
            elif not self.reason and _REASON.search(line):
                self.reason = window.quote(position, position)
            elif _TRACEBACK.search(line):
                self.traceback = self.traceback or window.quote(position, position)


def _cued_lines(window: Window) -> Iterator[tuple[int, str]]:
    places: dict[int, int] = {}
    for cue in _CUES:
        position = window.start
        while (found := cue.search(window.lowered, position)) and found.start() < window.stop:
            low, position = window.line_span(*found.span())
            places.setdefault(low, found.start())
    for position in sorted(places.values()):
        yield position, window.lines_at(position, position)
