"""Offsets, strides and the range of float16."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.patches.toys import assert_close, entry_point, exact, tensors, torch

ONE_HEAD = 128 * 64  # A short, narrow head, as the kernels pad it.


@settings(max_examples=40)
@given(
    batch=st.integers(1, 3),
    key_heads=st.integers(1, 3),
    group=st.integers(1, 3),
    heads_at_once=st.integers(1, 4),
    layout=st.sampled_from(["HND", "NHD"]),
)
def test_a_large_call_is_split_exactly(
    sage, monkeypatch, batch, key_heads, group, heads_at_once, layout
):
    monkeypatch.setattr(sage.offsets, "LIMIT", heads_at_once * ONE_HEAD + 1)
    turn = (lambda x: x.transpose(1, 2)) if layout == "NHD" else (lambda x: x)
    qkv, calls = tensors(batch, key_heads * group, key_heads), []
    mask = qkv[0][..., :1] * qkv[0][..., :1].mT
    attend = entry_point(sage, calls, masks=True)
    out, lse = attend(*map(turn, qkv), layout, attn_mask=mask, return_lse=True)
    assert_close((turn(out), lse), exact(*qkv, mask))
    assert max(torch.Size(shape).numel() for shape in calls) <= heads_at_once * 12 * 8


def test_a_batch_too_large_for_a_grid_is_split(sage):
    calls = []
    entry_point(sage, calls)(*tensors(batch=65536, heads=1, tokens=1, size=1))
    assert [shape[0] for shape in calls] == [32768, 32768]


def test_one_head_that_is_too_long_is_refused(sage, monkeypatch):
    monkeypatch.setattr(sage.offsets, "LIMIT", ONE_HEAD)
    with pytest.raises(OverflowError, match="32-bit"):
        entry_point(sage, [])(*tensors())


def test_a_view_is_copied_only_when_it_reaches_past_the_limit(sage):
    def view(step):
        return torch.empty_strided((2, 2), (step, 1), device="meta")

    assert sage.offsets.compact(view(2**31 - 2)).stride(0) == 2**31 - 2
    assert sage.offsets.compact(view(2**31 - 1)).is_contiguous()
    with pytest.raises(OverflowError, match=r"shape \(2147483648,\)"):
        sage.offsets.compact(torch.empty(1).expand(2**31))


@pytest.mark.parametrize(
    ("view", "in_place"),
    [
        (lambda x: x[..., 64:128].transpose(1, 2), True),
        (lambda x: x[:1, ..., :64].expand(5, -1, -1, -1), True),
        (lambda x: x[..., 1:65], False),
        (lambda x: x[..., :128:2], False),
        (lambda x: x[:, :, :1, :64].expand(-1, -1, 9, -1), False),
        (lambda x: x[..., :68].contiguous()[..., :64], False),
    ],
)
def test_only_unreadable_views_are_copied(sage, view, in_place):
    tensor = view(tensors(size=192)[0])
    (readable,) = sage.strides.readable(tensor)
    assert torch.equal(readable, tensor)
    assert readable is tensor if in_place else readable.is_contiguous()


def test_an_ordinary_v_is_only_cast(sage):
    v = tensors(dtype=torch.bfloat16)[2]
    shrunk, gain = sage.half_range.shrink(v)
    assert gain == 1
    assert torch.equal(shrunk, v.half())


@pytest.mark.parametrize("size", [1e3, 1e5, 1e37])
def test_a_large_v_can_be_summed_in_float16(sage, size):
    v = tensors(dtype=torch.bfloat16)[2] * size
    shrunk, gain = sage.half_range.shrink(v)
    assert (shrunk * 64).isfinite().all()
    torch.testing.assert_close(shrunk.double() * gain, v.double(), rtol=0.01, atol=0)


def test_a_nan_in_v_does_not_spread(sage):
    v = tensors()[2]
    v[0, 0, 0, 0] = float("nan")
    assert sage.half_range.shrink(v)[0].isnan().sum() == 1
