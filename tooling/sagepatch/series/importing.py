"""``import``: add quilt series, mails from ``git format-patch`` and plain diffs to a series."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sagepatch.errors import BadInput, SagepatchError
from sagepatch.series import journal
from sagepatch.series.editing import require_saved
from sagepatch.series.manifest_edit import Listed
from sagepatch.series.model import PATCHES, Condition, Entry
from sagepatch.series.patch.header import parse_header, without_diffstat
from sagepatch.series.patch.model import FileDiff, Hunk, Patch
from sagepatch.series.patch.parse import MAIL_START, parse_patch, undo_conversions
from sagepatch.series.replay import Replay, Stack
from sagepatch.series.rewrite import Draft, Names, draft_from, rewrite
from sagepatch.series.steps import DoesNotApply, Step, apply_patch
from sagepatch.series.store import MAX_MANIFEST_BYTES, MAX_PATCH_BYTES, Snapshot
from sagepatch.series.trees import Tree
from sagepatch.series.upstream import Upstream
from sagepatch.support.files import read_limited
from sagepatch.support.progress import Progress
from sagepatch.support.text import decode

_SUFFIXES = (".patch", ".diff")


@dataclass(frozen=True)
class _Source:
    path: Path
    raw: bytes
    name: str | None
    """None for one mail of several, which is named after its subject."""
    levels: int | None = None
    reverse: bool = False
    comments: tuple[str, ...] = ()


def import_patches(
    root: Path,
    old: Snapshot,
    upstream: Upstream,
    paths: Sequence[Path],
    progress: Progress,
    *,
    when: Condition,
    levels: int | None = None,
    dry_run: bool = False,
) -> list[str]:
    """Append patches to the series, all of them or none, and return their names."""
    sources = [source for path in paths for source in _sources(path, levels)]
    if not sources:
        raise BadInput(
            f"There are no patches in {paths[0]}.", "Name patch files, or a quilt series."
        )
    require_saved(root, upstream)
    below = _lane_for(sources[0], old.stack(upstream), when)
    tree, lane = below.tree.copy(), [step.name for step in below.steps]
    drafts = [draft_from(old, Listed(entry, entry.file)) for entry in old.series.entries]
    names = Names(root, old, [source.path for source in sources])
    for entry in old.series.entries:
        names.take(entry.file)
    for source in sources:
        patch, step, is_plain = _apply(source, tree)
        subject = parse_header(patch.header).subject
        name = names.take(source.name) if source.name else names.invent(subject)
        keeps_bytes = is_plain and not old.series.additions_only
        listed = Listed(Entry(name, when), comments=source.comments)
        header = without_diffstat(patch.header)
        drafts.append(Draft(listed, header, step.changes, source.raw if keeps_bytes else None))
        lane.append(name)
    new = rewrite(old, drafts, upstream, {tuple(lane): tree.id()})
    if not dry_run:
        journal.commit(root, new.writes_over(old), progress)
    return lane[-len(sources) :]


def _lane_for(source: _Source, stack: Stack, when: Condition) -> Replay:
    """The whole stack, unless the patch is an alternative that only its own targets can take."""
    users = [target for target in stack.series.targets if not when.mismatch(target)]
    if when and users and not stack.series.additions_only:
        try:
            _apply(source, stack.whole.tree.copy())
        except DoesNotApply:
            return stack.replay(users[0])
    return stack.whole


def _apply(source: _Source, tree: Tree) -> tuple[Patch, Step, bool]:
    """Also says whether the patch can stand in a series as it is, with no -p or -R."""
    label = source.name or source.path.name
    failures: list[SagepatchError] = []
    for levels in [None, 0, 2, 3] if source.levels is None else [source.levels]:
        try:
            patch = parse_patch(label, source.raw, levels=levels)
            if source.reverse:
                patch = replace(patch, diffs=tuple(map(_reversed, reversed(patch.diffs))))
            if failures and not any(diff.old_path for diff in patch.diffs):
                break  # New files would fit at any level, so that proves nothing.
            return patch, apply_patch(patch, tree), levels is None and not source.reverse
        except SagepatchError as error:
            failures.append(error)
    if isinstance(failures[0], DoesNotApply):
        failures[0].next_step = (
            "It must fit on top of the whole series; -p N sets how many folders to strip. To "
            "merge it, run 'sagepatch edit', and 'git am -3' in the work tree."
        )
    raise failures[0]


def _reversed(diff: FileDiff) -> FileDiff:
    if diff.binary or diff.is_copy or (diff.new_mode and diff.old_path):
        raise BadInput(f"The change to {diff.path} cannot be reversed.", "Make it anew with git.")
    signs = {b"+": b"-", b"-": b"+", b" ": b" "}
    hunks, shift = [], 0
    for hunk in diff.hunks:
        rows = tuple(signs[row[:1]] + row[1:] for row in hunk.rows)
        hunks.append(Hunk(hunk.line, hunk.start + shift, rows))
        shift += len(hunks[-1].before) - len(hunk.before)
    return replace(
        diff,
        old_path=diff.new_path,
        new_path=diff.old_path,
        old_id=diff.new_id,
        new_id=diff.old_id,
        new_mode=None,
        hunks=tuple(hunks),
    )


def _sources(path: Path, levels: int | None) -> Iterator[_Source]:
    if path.is_dir():
        places = (path / folder / "series" for folder in (".", PATCHES, "debian/patches"))
        if listing := next((place for place in places if place.is_file()), None):
            yield from _quilt(listing, levels)
        else:
            for file in sorted(file for file in path.iterdir() if file.suffix in _SUFFIXES):
                yield from _sources(file, levels)
        return
    raw = undo_conversions(read_limited(path, MAX_PATCH_BYTES, "The patch"))
    has_diff = re.search(rb"^(diff |--- )", raw, re.MULTILINE)
    if not has_diff and "series" in path.name.lower() and path.suffix not in _SUFFIXES:
        yield from _quilt(path, levels)
    elif has_diff or b"[PATCH" not in raw:  # Otherwise it is a cover letter.
        yield from _mails(_Source(path, raw, _with_suffix(path.name), levels))


def _mails(source: _Source) -> Iterator[_Source]:
    starts = [found.start() for found in MAIL_START.finditer(source.raw)]
    starts = [at for at in starts if at == 0 or source.raw[at - 1 : at] == b"\n"]
    if len(starts) < 2 or source.reverse:
        yield source
        return
    for start, end in zip([0, *starts[1:]], [*starts[1:], len(source.raw)], strict=True):
        if re.search(rb"^(diff |\+\+\+ )", source.raw[start:end], re.MULTILINE):
            yield replace(source, raw=source.raw[start:end], name=None)
            source = replace(source, comments=())


def _quilt(listing: Path, levels: int | None) -> Iterator[_Source]:
    comments: list[str] = []
    text = decode(read_limited(listing, MAX_MANIFEST_BYTES, "The quilt series"))
    for number, line in enumerate(text.splitlines(), 1):
        words, mark, comment = [*re.split(r"(?:^|\s)(#)", line, maxsplit=1), "", ""][:3]
        comments += [f"#{comment.rstrip()}"] * bool(mark)
        if not words.strip():
            continue
        name, *options = re.sub(r"\s-p\s+(?=\d)", " -p", words).split()
        strip = [int(option[2:]) for option in options if re.fullmatch(r"-p\d{1,2}", option)]
        if len(options) != len(strip) + ("-R" in options):
            raise BadInput(
                f"{listing}, line {number}: '{' '.join(options)}' is not an option of quilt's.",
                "Only -pN and -R can follow a patch's name.",
            )
        path = listing.parent / name
        raw = undo_conversions(read_limited(path, MAX_PATCH_BYTES, "The patch"))
        chosen = strip[-1] if strip else levels
        yield from _mails(_Source(path, raw, name, chosen, "-R" in options, tuple(comments)))
        comments = []


def _with_suffix(name: str) -> str:
    return name if name.endswith(_SUFFIXES) else f"{Path(name).stem}.patch"
