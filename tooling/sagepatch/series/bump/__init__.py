"""Move a series to another upstream commit, and say what became of each patch."""

from sagepatch.series.bump.landing import Status
from sagepatch.series.bump.session import Bump, Options, Report, abort

__all__ = ["Bump", "Options", "Report", "Status", "abort"]
