import pytest


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("c")


@pytest.fixture(autouse=True)
def warm_cache(isolated, shared_cache, monkeypatch):
    """Asking torch about itself and copying its headers is slow, so these tests share a cache."""
    monkeypatch.setenv("SAGEPATCH_CACHE", str(shared_cache))
    for name in ("MAX_JOBS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CCACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
