"""List the GPU code in a compiled file, from its fatbin headers. No toolkit is needed."""

from __future__ import annotations

import mmap
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sagepatch.machine.compatibility import numbers

# A fatbin begins with a magic number, version 1 and its header's size, then its content's size.
_MAGIC = struct.pack("<IHH", 0xBA55ED50, 1, 16)
_CONTAINER = struct.Struct("<8xQ")
# Each entry begins with its kind, header size, payload size, architecture and flags.
_ENTRY = struct.Struct("<H2xIQ12xI8xQ")
_KINDS: dict[int, Literal["cubin", "ptx"]] = {1: "ptx", 2: "cubin"}
_SUFFIXES = {1 << 20: "a", 1 << 21: "f"}


@dataclass(frozen=True)
class Entry:
    """Machine code (``cubin``), or source that the driver compiles at first use (``ptx``)."""

    kind: Literal["cubin", "ptx"]
    arch: str
    """Such as ``8.9``, ``9.0a`` or ``12.0f``."""

    def __str__(self) -> str:
        return f"{self.arch}+PTX" if self.kind == "ptx" else self.arch

    def runs_on(self, gpu: str) -> bool:
        """Whether a GPU of this compute capability can use it."""
        built, running = numbers(self.arch), numbers(gpu)
        if self.arch.endswith("a"):
            return running == built
        if self.kind == "ptx" and not self.arch.endswith("f"):
            return running >= built
        return running >= built and running[:1] == built[:1]


def read_entries(path: Path) -> list[Entry]:
    """The distinct entries of a .so, .pyd or object file, oldest architecture first."""
    if not path.stat().st_size:
        return []
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        found = set(_entries(data))
    return sorted(found, key=lambda entry: (numbers(entry.arch), entry.arch, entry.kind))


def _entries(data: mmap.mmap) -> Iterator[Entry]:
    position = 0
    while 0 <= (start := data.find(_MAGIC, position)) <= len(data) - _CONTAINER.size:
        position = start + _CONTAINER.size
        end = position + _CONTAINER.unpack_from(data, start)[0]
        while position + _ENTRY.size <= end <= len(data):
            kind, header, payload, arch, flags = _ENTRY.unpack_from(data, position)
            if header < _ENTRY.size or position + header + payload > end:
                break  # The magic number stood there by chance.
            position += header + payload
            if kind in _KINDS:
                suffix = "".join(letter for bit, letter in _SUFFIXES.items() if flags & bit)
                yield Entry(_KINDS[kind], f"{arch // 10}.{arch % 10}{suffix}")
