"""Put the right wheel into ComfyUI or any Python, and prove that it computes.

The public names load on first use, so that ``selftest`` starts without the installer.
"""

from __future__ import annotations

import importlib
from typing import Any

_HOMES = {
    "Indexes": "indexes",
    "Plan": "plan",
    "Request": "plan",
    "Target": "target",
    "install": "installer",
    "select": "matching",
    "undo": "installer",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
