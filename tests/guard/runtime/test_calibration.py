"""The record of where the kernels beat torch."""

import pytest

from tests.guard.runtime.helpers import sdpa, tensors, torch

GPU = torch.device("cuda", 0)
ALWAYS = ((128, (0, 0, 0), (0, 0, 0)),)


def measured(queries=10, keys=20, scores=30, sizes=(64, 128)):
    limit = {"causal": False, "queries": queries, "keys": keys, "scores": scores}
    never = {"causal": True, "queries": None, "keys": None, "scores": None}
    return [{"head_size": size, **item} for size in sizes for item in (limit, never)]


@pytest.fixture
def calibration(sage, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "GeForce RTX 4090")
    sage.calibration.limits.cache_clear()
    yield sage.calibration
    monkeypatch.undo()
    sage.calibration.limits.cache_clear()


def test_a_record_holds_only_for_its_gpu_and_torch(calibration, monkeypatch):
    assert calibration.limits(GPU) == ALWAYS
    calibration.save(GPU, measured())
    assert calibration.limits(GPU) == ((64, (20, 10, 30), None), (128, (20, 10, 30), None))
    changes = [(torch, "__version__", "9.0"), (torch.cuda, "get_device_name", lambda gpu: "A100")]
    for change in changes:
        with monkeypatch.context() as patch:
            patch.setattr(*change)
            calibration.limits.cache_clear()
            assert calibration.limits(GPU) == ALWAYS


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[:-40],
        lambda text: "[]",
        lambda text: "[" * 90_000,
        lambda text: '{"limits": [1]}',
        lambda text: text.replace("128", "96"),
        lambda text: text.replace(": 128", ': "128"'),
        lambda text: text.replace("true", "false"),
        lambda text: text.replace(": 30", ": NaN"),
        lambda text: text.replace(": 30", ': "30"'),
        lambda text: text.replace(": 30", ": -30"),
    ],
)
def test_a_damaged_record_means_the_defaults(calibration, damage):
    path = calibration.save(GPU, measured())
    path.write_text(damage(path.read_text()))
    assert calibration.limits(GPU) == ALWAYS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_that_an_editor_saved_still_counts(calibration, encoding):
    path = calibration.save(GPU, measured())
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert calibration.limits(GPU)[0] == (64, (20, 10, 30), None)


@pytest.mark.parametrize(
    ("queries", "keys", "causal", "on_kernels"),
    [
        (30, 30, False, True),
        (29, 29, False, False),
        (30, 30, True, False),
        (500, 21, False, True),
        (500, 20, False, False),
        (11, 500, False, True),
        (10, 500, False, False),
    ],
)
def test_sageattn_follows_the_record(
    sage, calibration, calls, monkeypatch, queries, keys, causal, on_kernels
):
    calibration.save(GPU, measured(queries=10, keys=20))
    limits = calibration.limits(GPU)
    monkeypatch.setattr(calibration, "limits", lambda device: limits)
    sage.sageattn(*tensors(1, 1, tokens=queries, keys=keys), is_causal=causal)
    assert bool(calls) == on_kernels


@pytest.mark.parametrize(
    ("sizes", "size", "row"),
    [
        *[((128, 32, 256, 96, 64, 192), size, 32) for size in (8, 32)],
        *[((128, 32, 256, 96, 64, 192), size, 64) for size in (40, 64)],
        *[((128, 32, 256, 96, 64, 192), size, 96) for size in (72, 80, 96)],
        ((128, 32, 256, 96, 64, 192), 120, 128),
        ((128, 32, 256, 96, 64, 192), 160, 192),
        ((128, 32, 256, 96, 64, 192), 256, 256),
        ((64, 128), 32, 64),
        ((64, 128), 160, 128),
    ],
)
def test_a_head_size_follows_the_next_measured_one(
    sage, calibration, monkeypatch, sizes, size, row
):
    """The kernels win from as many tokens as the row has channels."""
    rows = [measured(queries=each, keys=0, scores=0, sizes=[each]) for each in sizes]
    calibration.save(GPU, [item for pair in rows for item in pair])
    limits = calibration.limits(GPU)
    monkeypatch.setattr(calibration, "limits", lambda device: limits)
    attend = sage.short.to_torch(lambda q, k, v, **options: "kernels")
    assert attend(*tensors(1, 1, tokens=row, size=size)) == "kernels"
    short = tensors(1, 1, tokens=row - 1, size=size)
    assert torch.equal(attend(*short), sdpa(*short))
