"""Match up two versions of a list: the lines of a file, or the names of patches and files."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set

from sagepatch.series.patch.diff import Edit, edits

_MAX_PAIRS = 1_000_000
"""Past this many pairs of lines with no landmark among them, all count as replaced."""
_MAX_DEPTH = 4


def line_edits(old: Sequence[bytes], new: Sequence[bytes], depth: int = 0) -> list[Edit]:
    """Like ``edits``, but as exact for removals as for insertions, and quick on any file."""
    if old == new:
        return []
    if _is_within(old, new):
        return edits(old, new)
    if _is_within(new, old):
        return [Edit(e.new_start, e.new_end, e.start, e.end) for e in edits(new, old)]
    if depth < _MAX_DEPTH and (landmarks := _landmarks(old, new)):
        return list(_between(landmarks, old, new, depth + 1))
    return edits(old, new) if len(old) * len(new) <= _MAX_PAIRS else [_replacement(old, new)]


def common_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How many items are the same at the start, and how many more at the end."""
    shorter = min(len(old), len(new))
    head = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    return head, next((at for at in range(shorter - head) if old[~at] != new[~at]), shorter - head)


def longest_rising(numbers: Sequence[int]) -> list[int]:
    """The longest rising selection of distinct numbers, in their order."""
    ends: list[int] = []
    previous: dict[int, int] = {}
    for number in numbers:
        length = bisect_left(ends, number)
        if length:
            previous[number] = ends[length - 1]
        ends[length : length + 1] = [number]
    chosen = ends[-1:]
    while chosen and chosen[-1] in previous:
        chosen.append(previous[chosen[-1]])
    return chosen[::-1]


def renames(gone: Mapping[str, Set[Hashable]], come: Mapping[str, Set[Hashable]]) -> dict[str, str]:
    """Map old names to new ones, where more than half of what they hold is the same."""
    candidates = sorted(
        (-likeness, old, new)
        for old, had in gone.items()
        for new, has in come.items()
        if (likeness := len(had & has) / max(len(had), len(has), 1)) > 0.5
    )
    pairs: dict[str, str] = {}
    for _, old, new in candidates:
        if old not in pairs and new not in pairs.values():
            pairs[old] = new
    return pairs


def _is_within(part: Sequence[bytes], whole: Sequence[bytes]) -> bool:
    rest = iter(whole)
    return all(line in rest for line in part)


def _landmarks(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """The places of the lines that each version has once, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(old) if in_old[line] == in_new[line] == 1}
    partners = {places[line]: at for at, line in enumerate(new) if line in places}
    return [(at, partners[at]) for at in longest_rising(list(partners))]


def _between(
    landmarks: list[tuple[int, int]], old: Sequence[bytes], new: Sequence[bytes], depth: int
) -> Iterator[Edit]:
    left = right = 0
    for old_at, new_at in [*landmarks, (len(old), len(new))]:
        for e in line_edits(old[left:old_at], new[right:new_at], depth):
            yield Edit(left + e.start, left + e.end, right + e.new_start, right + e.new_end)
        left, right = old_at + 1, new_at + 1


def _replacement(old: Sequence[bytes], new: Sequence[bytes]) -> Edit:
    head, tail = common_ends(old, new)
    return Edit(head, len(old) - tail, head, len(new) - tail)
