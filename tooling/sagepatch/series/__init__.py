"""Keep an ordered set of patches on an upstream repository.

These names read and replay a series. ``editing``, ``importing``, ``exporting``, ``bump`` and
``review`` are imported by the commands that need them.
"""

from sagepatch.series.model import Condition, Entry, Series, Target
from sagepatch.series.replay import Replay, Stack
from sagepatch.series.steps import Change, DoesNotApply, Step
from sagepatch.series.store import Snapshot, find_root, load_series, load_snapshot
from sagepatch.series.upstream import Upstream, open_upstream

__all__ = [
    "Change",
    "Condition",
    "DoesNotApply",
    "Entry",
    "Replay",
    "Series",
    "Snapshot",
    "Stack",
    "Step",
    "Target",
    "Upstream",
    "find_root",
    "load_series",
    "load_snapshot",
    "open_upstream",
]
