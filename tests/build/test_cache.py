import os

import pytest

from sagepatch.build.cache import trim_cache
from sagepatch.support.files import locked
from tests.build.helpers import write


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SAGEPATCH_CACHE", str(tmp_path))
    write(tmp_path, {f"b/{name}/object": "x" * 400_000 for name in "abcd"} | {"clones/a": ""})
    for age, name in enumerate("abcd"):
        os.utime(tmp_path / "b" / name, (age, age))
    return tmp_path.resolve()


def test_the_oldest_build_folders_go_unless_they_are_in_use(cache, monkeypatch):
    monkeypatch.setenv("SAGEPATCH_CACHE_LIMIT", "1M")
    with locked(cache / "b" / "b"):
        trim_cache(keep=cache / "b" / "d")
    assert sorted(path.name for path in (cache / "b").iterdir()) == ["b", "c", "d"]


def test_clearing_removes_only_what_builds_made(cli, cache):
    assert cli("cache", "--json").json["parts"][0]["size"] == 1_600_000
    assert cli("cache", "--clear").code == 0
    assert not (cache / "b").exists()
    assert (cache / "clones" / "a").exists()


def test_a_limit_that_is_no_size_is_named(cli, cache, monkeypatch):
    monkeypatch.setenv("SAGEPATCH_CACHE_LIMIT", "lots")
    ran = cli("cache")
    assert (ran.code, "SAGEPATCH_CACHE_LIMIT is 'lots'" in ran.err) == (2, True)
