"""Guarded packages in this process, with the CPU for a GPU and Triton's interpreter."""

import importlib
import importlib.util
import pkgutil
import sys
from types import SimpleNamespace

import pytest

from tests.guard.helpers import version_2_files, version_3_files, write_guarded

# Triton decides on import whether to interpret its own library, and torch.compile imports it.
if importlib.util.find_spec("triton"):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRITON_INTERPRET", "1")
        importlib.import_module("triton.language")


def hasten_interpreter(monkeypatch):
    """It spends most of its time on patching Triton's language anew for each function that a
    kernel calls. Once in a launch, for each module of such functions, has the same effect."""
    interpreter = pytest.importorskip("triton.runtime.interpreter")
    patch_language, launch = interpreter._patch_lang, interpreter.GridExecutor.__call__
    patched = set()

    def patch_once(function):
        if function.__module__ in patched:
            return None
        patched.add(function.__module__)
        return patch_language(function)

    def launch_afresh(*args, **kwargs):
        patched.clear()
        return launch(*args, **kwargs)

    monkeypatch.setattr(interpreter, "_patch_lang", patch_once)
    monkeypatch.setattr(interpreter.GridExecutor, "__call__", launch_afresh)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A folder on the path. Its packages are renamed, so that none hides an installed one."""
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("site")
    write_guarded(folder / "toy_sage", "sageattention", version_2_files())
    write_guarded(folder / "toy_sage3", "sageattn3", version_3_files())
    sys.path.insert(0, str(folder))
    yield folder
    sys.path.remove(str(folder))


@pytest.fixture
def load(site, monkeypatch, tmp_path):
    """Import a package of ``site``. The result also has the guard's modules, by their names."""
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    monkeypatch.setenv("SAGEATTN_CALIBRATION_DIR", str(tmp_path / "calibration"))

    def load_package(name, capability=90, fused=False):
        if fused:
            hasten_interpreter(monkeypatch)
        importlib.invalidate_caches()
        package = importlib.import_module(name)
        names = dict(vars(package))
        for found in pkgutil.walk_packages(package._guard.__path__, f"{name}._guard."):
            short_name = found.name.rpartition(".")[2]
            if fused or not short_name.startswith(("triton", "fused")):
                names[short_name] = importlib.import_module(found.name)
        sage = SimpleNamespace(**names)
        monkeypatch.setattr(sage.settings, "strict", False)
        monkeypatch.setattr(sage.settings, "short_to_torch", True)
        monkeypatch.setattr(sage.settings, "fused", fused)
        monkeypatch.setattr(sage.fallback, "_warned", set())
        monkeypatch.setattr(sage.routes, "_failed", set())
        if capability is not None:
            monkeypatch.setattr(sage.obstacles, "capability", lambda device: capability)
        sage.recipes.learn.cache_clear()
        sage.short._choose_once.cache_clear()
        return sage

    return load_package


@pytest.fixture
def sage(load):
    """SageAttention 2 on an H100, without the guard's Triton kernels. Its answers are exact."""
    return load("toy_sage")


@pytest.fixture
def calls(sage):
    sage.core.calls.clear()
    return sage.core.calls


@pytest.fixture
def fused(load, monkeypatch):
    """The same with the Triton kernels, and never torch."""
    interpreter = pytest.importorskip("triton.runtime.interpreter")
    import torch

    convert = interpreter._convert_float

    def convert_as_a_gpu_does(values, source, target, rounding):
        """The interpreter loses the carry when it rounds to FP8, and makes 1.0 of 1.99."""
        if not target.is_fp8e4nv():
            return convert(values, source, target, rounding)
        return torch.tensor(values).to(torch.float8_e4m3fn).view(torch.uint8).numpy()

    monkeypatch.setattr(interpreter, "_convert_float", convert_as_a_gpu_does)
    sage = load("toy_sage", fused=True)
    sage.settings.strict = True
    # The interpreter pays for each step, whatever its size.
    monkeypatch.setattr(sage.triton_survey, "_TILE_ELEMENTS", 4096)
    monkeypatch.setattr(sage.triton_survey, "_SAMPLED_QUERIES", 64)
    monkeypatch.setattr(sage.triton_survey, "_FEWEST_KEYS_IN_SLICE", 128)
    monkeypatch.setattr(sage.triton_quantise, "_RESTORING_PROGRAMS", 2)
    importlib.import_module("toy_sage.kernels").launches.clear()
    return sage
