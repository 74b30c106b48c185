"""Find what two versions have in common."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence, Set


def common_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How many items are the same at the start, and how many more at the end."""
    shorter = min(len(old), len(new))
    head = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    return head, next((at for at in range(shorter - head) if old[~at] != new[~at]), shorter - head)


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
