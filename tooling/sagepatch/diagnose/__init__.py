"""Say what is wrong with a machine or a log, and the fix."""

from sagepatch.diagnose.build_checks import build_findings
from sagepatch.diagnose.explain import LogFinding, explain_file, explain_stream, explain_text
from sagepatch.diagnose.findings import Finding

__all__ = [
    "Finding",
    "LogFinding",
    "build_findings",
    "explain_file",
    "explain_stream",
    "explain_text",
]
