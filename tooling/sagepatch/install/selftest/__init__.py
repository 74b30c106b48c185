"""Run each installed SageAttention kernel against a float64 reference."""

from sagepatch.install.selftest.report import FAULTS, Check, Report, Speed, Status
from sagepatch.install.selftest.session import run_selftest

__all__ = ["FAULTS", "Check", "Report", "Speed", "Status", "run_selftest"]
