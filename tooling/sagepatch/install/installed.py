"""The distributions in an environment's site-packages, read from their files alone."""

from __future__ import annotations

import csv
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from email.message import Message
from email.parser import HeaderParser
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from sagepatch.machine.interpreter import Interpreter

# What pip, and before it setup.py install and setup.py develop, leave to describe a package.
_RECORDS = (".dist-info", ".egg-info", ".egg", ".egg-link")


@dataclass(frozen=True)
class Distribution:
    name: str
    path: Path
    """Its .dist-info folder, or an older kind of record."""

    @property
    def metadata(self) -> Message:
        return HeaderParser().parsestr(self._read("METADATA"))

    @property
    def origin(self) -> tuple[str | None, str | None]:
        """The address and the SHA-256 of the wheel that it came from, as far as they were kept."""
        try:
            record = json.loads(self._read("direct_url.json"))
            return str(record["url"]), record["archive_info"].get("hashes", {}).get("sha256")
        except (ValueError, KeyError, TypeError, AttributeError):
            return None, None

    def recorded(self) -> dict[Path, int | None]:
        """The files that it lists as its own, and their sizes."""
        rows = (row for row in csv.reader(self._read("RECORD").splitlines()) if len(row) == 3)
        listed = {(self.path.parent, name): size for name, _, size in rows}
        listed |= {(self.path, name): "" for name in self._read("installed-files.txt").splitlines()}
        return {
            Path(os.path.normpath(base / name)): int(size) if size.isdecimal() else None
            for (base, name), size in listed.items()
        }

    def is_whole(self) -> bool:
        """Whether no file is missing or empty. A file that the user has edited is fine."""
        files = {path: size for path, size in self.recorded().items() if size}
        code = [path for path in files if path.suffix != ".pyc"]
        return bool(code) and all(path.is_file() and path.stat().st_size for path in code)

    def _read(self, name: str) -> str:
        try:
            return (self.path / name).read_text(encoding="utf-8", errors="replace")
        except OSError:
            return ""


def distributions(site_packages: Path, *names: str) -> list[Distribution]:
    """Those with one of these names, or all. A damaged environment can hold a name twice."""
    entries = sorted(site_packages.glob("*")) if site_packages.is_dir() else []
    found = (
        Distribution(canonicalize_name(entry.stem.partition("-")[0]), entry)
        for entry in entries
        if entry.suffix in _RECORDS
    )
    return [distribution for distribution in found if not names or distribution.name in names]


def requirements_in(metadata: Message, python: Interpreter) -> Iterator[Requirement]:
    """What a distribution needs in this interpreter, without its extras."""
    environment = {
        "python_version": python.minor_version,
        "python_full_version": python.version,
        "extra": "",
    }
    for line in metadata.get_all("Requires-Dist", []):
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            continue
        if requirement.marker is None or requirement.marker.evaluate(environment):
            requirement.marker = None
            requirement.name = canonicalize_name(requirement.name)
            yield requirement


def files_under(path: Path) -> Iterator[Path]:
    """The files and links at or below a path. Links are not followed."""
    if path.is_symlink() or path.is_file():
        yield path
    elif path.is_dir():
        for child in path.iterdir():
            yield from files_under(child)


def compiled_copies(sources: Iterable[Path]) -> Iterator[Path]:
    """What Python has cached for these source files."""
    modules = {(source.parent, source.stem) for source in sources if source.suffix == ".py"}
    for folder in {folder for folder, _ in modules}:
        for cached in folder.glob("__pycache__/*.pyc"):
            if (folder, cached.name.partition(".")[0]) in modules:
                yield cached
