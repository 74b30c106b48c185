"""Put hunks into a file: exactly where they belong, or not at all."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sagepatch.series.patch.model import Hunk
from sagepatch.series.paths import show_line
from sagepatch.series.trees import File, Origin


class Misfit(Exception):
    """A diff does not fit. ``needs`` names the absent patch whose lines it builds on."""

    def __init__(self, cause: str, line: int | None = None, needs: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line
        self.needs = needs


@dataclass(frozen=True)
class Placement:
    """Where a diff's hunks went in one version of a file."""

    file: File
    places: Sequence[int]


def locate(hunks: Sequence[Hunk], file: File, known: Placement | None = None) -> list[int]:
    """Find each hunk's place. ``known`` is where it went when every patch was applied."""
    places: list[int] = []
    shift = 0
    for number, hunk in enumerate(hunks):
        before = hunk.before
        if known:
            place = _carry_over(hunk, before, known.file, known.places[number], file)
        else:
            place = _search(hunk, before, file.lines, hunk.start + shift * bool(before))
        shift = place - hunk.start
        places.append(place)
    return places


def splice(name: str, hunks: Sequence[Hunk], places: Sequence[int], file: File, mode: str) -> File:
    """The file after the patch called ``name`` has changed it."""
    lines: list[bytes] = []
    origins: list[Origin] = []
    done = 0
    for place, hunk in sorted(zip(places, hunks, strict=True), key=lambda pair: pair[0]):
        if place < done:
            raise Misfit("This hunk overlaps another", hunk.line)
        lines += file.lines[done:place]
        origins += file.origins[done:place]
        seam, done = max(len(lines) - 1, 0), place
        for number, row in enumerate(hunk.rows):
            sign = row[:1]
            if sign != b"-":
                lines.append(row[1:])
                origins.append(file.origins[done] if sign == b" " else (name, hunk.line, number))
            done += sign != b"+"
        if not all(
            line.endswith(b"\n") for line in (lines[seam:] + file.lines[done : done + 1])[:-1]
        ):
            raise Misfit("This hunk would join two lines, as one lacks its newline", hunk.line)
    lines += file.lines[done:]
    origins += file.origins[done:]
    return File(mode, lines, origins, file.algorithm)


def _search(hunk: Hunk, before: list[bytes], lines: list[bytes], stated: int) -> int:
    if stated <= len(lines) and lines[stated : stated + len(before)] == before:
        return stated
    if not before:
        raise Misfit(f"The hunk goes after line {stated}, but there are {len(lines)}", hunk.line)
    return _only_match(hunk, before, lines, stated)


def _only_match(hunk: Hunk, before: list[bytes], lines: list[bytes], near: int) -> int:
    places = [
        place
        for place, line in enumerate(lines)
        if line == before[0] and lines[place : place + len(before)] == before
    ]
    if len(places) == 1:
        return places[0]
    if places:
        listed = ", ".join(str(place + 1) for place in places[:5])
        cause = f"The hunk is not at line {near + 1}, and is ambiguous: it fits at lines {listed}"
        raise Misfit(cause, hunk.line)
    raise Misfit(_first_difference(before, lines, near), hunk.line)


def _first_difference(before: list[bytes], lines: list[bytes], near: int) -> str:
    for number, expected in enumerate(before, near):
        if not 0 <= number < len(lines):
            break
        if lines[number] != expected:
            endings = lines[number].rstrip(b"\r\n") == expected.rstrip(b"\r\n")
            return (
                f"The context does not match{' in its line endings' * endings}. Line {number + 1}"
                f" is '{show_line(lines[number])}', not '{show_line(expected)}'"
            )
    return f"The context does not match: the file ends at line {len(lines)}"


def _carry_over(hunk: Hunk, before: list[bytes], whole: File, place: int, file: File) -> int:
    """Find in ``file`` the very lines that the hunk met in ``whole``, not ones like them."""
    if not before:
        return _carry_gap(hunk, whole, place, file)
    met = whole.origins[place : place + len(before)]
    present = set(file.origins)
    for offset, origin in enumerate(met):
        if origin in present:
            start = file.origins.index(origin) - offset
            if start >= 0 and file.lines[start : start + len(before)] == before:
                return start
            cause = _first_difference(before, file.lines, max(start, 0))
            raise Misfit(cause, hunk.line, _absent_patch(met, present))
    with suppress(Misfit):  # An alternative to the absent patch may have added the same lines.
        start = _only_match(hunk, before, file.lines, place)
        if not set(whole.origins).issuperset(file.origins[start : start + len(before)]):
            return start
    raise Misfit(
        "The lines that the hunk changes are absent", hunk.line, _absent_patch(met, present)
    )


def _absent_patch(origins: Sequence[Origin], present: set[Origin]) -> str | None:
    absent = (origin for origin in origins if origin not in present)
    return next((origin[0] for origin in absent if isinstance(origin, tuple)), None)


def _carry_gap(hunk: Hunk, whole: File, place: int, file: File) -> int:
    """A hunk without context goes between the nearest lines that both versions have."""
    present = set(file.origins)
    left = right = place
    while left and whole.origins[left - 1] not in present:
        left -= 1
    while right < len(whole.lines) and whole.origins[right] not in present:
        right += 1
    above = {origin[:2] for origin in whole.origins[left:place] if isinstance(origin, tuple)}
    for origin in whole.origins[place:right]:
        if isinstance(origin, tuple) and origin[:2] in above:
            raise Misfit("The hunk lies among lines that are absent", hunk.line, origin[0])
    start = file.origins.index(whole.origins[left - 1]) + 1 if left else 0
    end = file.origins.index(whole.origins[right]) if right < len(whole.lines) else len(file.lines)
    if start != end:
        raise Misfit("The hunk has no context, and its neighbours are not the same", hunk.line)
    return start
