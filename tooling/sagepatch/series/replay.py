"""Replay a series in memory, for the whole stack and for each target."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from sagepatch.series.model import Series, Target
from sagepatch.series.patch.model import Patch
from sagepatch.series.steps import DoesNotApply, Memo, Step, apply_patch
from sagepatch.series.trees import Tree


@dataclass(frozen=True)
class Replay:
    """Some patches, applied in order."""

    steps: tuple[Step, ...]
    tree: Tree


class Stack:
    """A series on its upstream commit.

    The whole stack is replayed first, whatever the conditions. That checks the blob ids, and
    shows which lines each hunk meets, so that a target finds them without guessing.
    """

    def __init__(self, series: Series, patches: Mapping[str, Patch], base: Tree) -> None:
        self.series = series
        self.patches = patches
        self.base = base
        self.left_out: dict[str, DoesNotApply] = {}
        """Context patches that do not fit on all before them, as alternatives do not."""
        self._memo: Memo = {}
        self._replays: dict[tuple[str, ...], Replay] = {}
        tree, steps = base.copy(), []
        for entry in series.entries:
            try:
                patch = patches[entry.file]
                steps.append(apply_patch(patch, tree, self._memo, check_ids=series.additions_only))
            except DoesNotApply as error:
                if series.additions_only:
                    raise
                self.left_out[entry.file] = error
        self.whole = Replay(tuple(steps), tree)
        self._replays[tuple(step.name for step in steps)] = self.whole

    def replay(self, target: Target) -> Replay:
        return self.replay_only(self.series.selection(target), target.name)

    def replay_only(self, names: tuple[str, ...], target: str | None = None) -> Replay:
        if names not in self._replays:
            tree = self.base.copy()
            try:
                steps = tuple(apply_patch(self.patches[n], tree, known=self._memo) for n in names)
            except DoesNotApply as error:
                raise error.for_target(target, self._absent_neighbour(error, names)) from None
            self._replays[names] = Replay(steps, tree)
        return self._replays[names]

    @cached_property
    def lanes(self) -> tuple[Replay, ...]:
        """As few replays as hold every patch: the whole stack, and targets for the left-out."""
        lanes = [self.whole]
        for name, error in self.left_out.items():
            if not any(step.name == name for lane in lanes for step in lane.steps):
                users = [t for t in self.series.targets if name in self.series.selection(t)]
                if not users:
                    raise error
                lanes.append(self.replay(users[0]))
        return tuple(lanes)

    def _absent_neighbour(self, error: DoesNotApply, selected: tuple[str, ...]) -> str | None:
        """The last patch before the failing one that changes its file, and is not selected."""
        found = None
        for step in self.whole.steps:
            if step.name == error.patch:
                return found
            if error.path in step.paths and step.name not in selected:
                found = step.name
        return None
