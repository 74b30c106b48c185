"""The modules that the series adds, imported without upstream's own."""

import importlib
import sys
from types import SimpleNamespace

import pytest

from tests.patches.helpers import added_files


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("added")
    for path, text in added_files().items():
        if path.endswith(".py"):
            # Renamed, so that they cannot be mistaken for an installed package.
            inside = path.removeprefix("sageattention3_blackwell/")
            target = folder / f"added_{inside}"
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text, encoding="utf-8")
    for package in folder.iterdir():
        (package / "__init__.py").touch()
    sys.path.insert(0, str(folder))
    yield {
        package.name.removeprefix("added_"): SimpleNamespace(
            folder=package,
            **{
                module.stem.lstrip("_"): importlib.import_module(f"{package.name}.{module.stem}")
                for module in sorted(package.glob("*.py"))
                if module.stem != "__init__"
            },
        )
        for package in sorted(folder.iterdir())
    }
    sys.path.remove(str(folder))


@pytest.fixture
def sage(packages, monkeypatch):
    """SageAttention 2's added modules, taking the CPU for an H100."""
    modules = packages["sageattention"]
    monkeypatch.setattr(modules.settings, "strict", False)
    monkeypatch.setattr(modules.settings, "short_to_torch", True)
    monkeypatch.setattr(modules.fallback, "_warned", set())
    monkeypatch.setattr(modules.stand_in, "_capability", lambda device: 90)
    return modules


@pytest.fixture
def sage3(packages, monkeypatch):
    """SageAttention3's added modules, taking the CPU for an RTX 50."""
    import torch

    modules = packages["sageattn3"]
    monkeypatch.setattr(modules.settings, "strict", False)
    monkeypatch.setattr(modules.stand_in, "_warned", set())
    blackwell = torch.compiler.assume_constant_result(lambda device: True)
    monkeypatch.setattr(modules.stand_in, "_is_supported", blackwell)
    return modules
