"""Put stand-in packages on the path of the interpreter under test."""

import sys

import pytest

from tests.selftest import standins

# Just enough of torch for the jobs that compute nothing. It imports in no time.
HOLLOW_TORCH = """
import types
__version__ = "2.8.0"
cuda = types.SimpleNamespace(
    is_available=lambda: {gpu} is not None,
    is_initialized=lambda: False,
    get_device_capability=lambda: {gpu},
    get_device_name=lambda: "Pretend GPU",
)
"""


@pytest.fixture
def selftest(cli, tmp_path, monkeypatch):
    """Run the command with the given packages: ``selftest("--quick", sageattention=SOURCE)``."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

    def run(*words, **packages):
        for name, source in packages.items():
            standins.write(tmp_path, source, name)
        return cli("selftest", "--python", sys.executable, *words)

    return run


@pytest.fixture
def hollow_torch():
    return lambda gpu=None: HOLLOW_TORCH.format(gpu=gpu)
