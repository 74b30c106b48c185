"""The builder's small JSON files. They only save time, so a damaged one counts as absent."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from sagepatch.support.files import write_if_changed


def load_record(path: Path) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def save_record(path: Path, record: object) -> None:
    write_if_changed(path, json.dumps(record, default=str))


def stamp(path: Path | str) -> list[int] | None:
    """What changes whenever a file does, even if its size and time stamp are put back."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
