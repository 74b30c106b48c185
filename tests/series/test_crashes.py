"""Kill a command before each of its writes in turn, and look at what is left."""

import itertools
import os
import shutil
import sys

import pytest

from sagepatch.cli import main
from tests.series.helpers import WINDOWS, contents, git, git_text, numbered, posix_only

pytestmark = [posix_only, pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")]
TEXT = numbered(40)
KILLED = 99


def killed_at(count, project, words):
    """Run a command in a child that dies, with no tidying up, at a write to the series' folder."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == KILLED
    seen = itertools.count()

    def watch(event, args):
        writes = event in ("os.rename", "os.remove") or (event == "open" and args[2] & os.O_WRONLY)
        runs_git = event == "subprocess.Popen" and any("update-" in word for word in args[1])
        is_ours = str(project.root) in str(args) and "/objects/" not in str(args[0])
        if (writes or runs_git) and is_ours and next(seen) == count:
            os._exit(KILLED)

    try:
        os.environ["TMPDIR"] = str(project.folder)
        sys.modules["tempfile"].tempdir = None
        sys.addaudithook(watch)
        main(["-C", str(project.root), *map(str, words), "--upstream", str(project.upstream)])
    finally:
        os._exit(0)


def every_crash(project, *words, at_least=6):
    """Yield after each kill, starting from the same folder each time."""
    saved = project.folder / "saved"
    shutil.copytree(project.root, saved)
    for count in itertools.count():
        shutil.rmtree(project.root)
        shutil.copytree(saved, project.root)
        if not killed_at(count, project, words):
            assert count >= at_least
            return
        yield


def whole(project):
    project.ok("verify")
    pointer = git_text(project.root, "ls-files", "--stage", "upstream", check=False)
    return sorted(contents(project.root).items()), pointer


@pytest.fixture
def made(project):
    base = project.stack(
        "additions-only",
        {"f": TEXT},
        ("a.patch", "f", [(5, b"a\n")]),
        ("b.patch", "f", [(20, b"b\n")], WINDOWS),
        ("c.patch", "f", [(35, b"c\n")]),
    )
    (project.root / ".gitmodules").write_text('[submodule "u"]\npath = upstream\n')
    git(project.root, "init", "-q", "--template=")
    git(project.root, "update-index", "--add", "--cacheinfo", f"160000,{base},upstream")
    return project


def test_refresh(made):
    made.ok("edit")
    made.rebase("pick {2}", "pick {1}")
    made.save({"n": b"n\n"}, "-m", "New")
    old, seen, ends = whole(made), [], []
    for _ in every_crash(made, "refresh"):
        seen.append(whole(made))
        made.ok("refresh")
        ends.append(whole(made))
    new = whole(made)
    assert [state for state, _ in itertools.groupby(seen)] == [old, new]
    assert all(end == new for end in ends)


@pytest.mark.parametrize("then", ["--continue", "--abort"])
def test_bump(made, then):
    made.commit({"f": b"top\n" + TEXT.replace(b"line 5\n", b"line 5\na\n")})
    old, seen, ends = whole(made), [], []
    for _ in every_crash(made, "bump", "main"):
        seen.append(whole(made))
        ran = made.run("bump", then)
        assert ran.code == 0 or "No bump is under way" in ran.err
        assert then == "--continue" or whole(made) == seen[-1]
        made.ok("bump", "main")
        ends.append(whole(made))
    new = whole(made)
    assert made.head in new[1]
    assert [state for state, _ in itertools.groupby(seen)] == [old, new]
    assert all(end == new for end in ends)


def test_a_resolution_survives(made):
    theirs = TEXT.replace(b"line 5\n", b"five\n")
    made.commit({"f": theirs})
    made.refused(1, "bump", "main")
    (made.root / ".sagepatch/bump/f").write_bytes(theirs.replace(b"five\n", b"five\nA\n"))
    for _ in every_crash(made, "bump", "--continue"):
        ran = made.run("bump", "--continue")
        assert ran.code == 0 or "No bump is under way" in ran.err
        assert b"five\nA\n" in made.applied()["f"]


def test_a_first_apply(made):
    out = made.root / "out" / "new"
    for _ in every_crash(made, "apply", "--target", "old", "--out", out, at_least=3):
        assert not out.exists() or contents(out) == made.applied("old")
        made.ok("apply", "--target", "win", "--out", out)
        assert list(out.parent.iterdir()) == [out]


def test_apply(made):
    out = made.root / "out"
    made.ok("apply", "--target", "win", "--out", out)
    for _ in every_crash(made, "apply", "--target", "old", "--out", out):
        made.ok("apply", "--target", "win", "--out", out)
        assert contents(out) == made.applied("win")
