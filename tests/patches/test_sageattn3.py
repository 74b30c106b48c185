"""What the series puts around SageAttention3's entry point."""

import pytest

from tests.patches.toys import assert_close, exact, tensors, torch

pytestmark = pytest.mark.filterwarnings("error:SageAttention")


@pytest.fixture
def calls():
    return []


@pytest.fixture
def attend(sage3, calls):
    @sage3.stand_in.like_torch
    def kernel(q, k, v, mask, causal, per_block_mean):
        calls.append(q.size(0) * q.size(1))
        return exact(q, k, v, is_causal=causal)[0]

    return kernel


def test_scale_and_groups_reach_the_kernel_in_one_graph(attend, calls):
    qkv = tensors(key_heads=2, size=64)
    torch.compiler.reset()
    traced = torch.compile(attend, fullgraph=True, dynamic=True, backend="aot_eager")
    result = traced(*qkv, is_causal=True, scale=0.25, enable_gqa=True)
    assert_close(result, exact(*qkv, is_causal=True, scale=0.25)[0])
    assert calls == [8]


def test_a_mask_goes_to_torch_or_raises(sage3, attend, calls):
    qkv, mask = tensors(size=64), torch.eye(12, dtype=torch.bool)
    with pytest.warns(match="attn_mask") as seen:
        results = [attend(*qkv, mask) for _ in range(2)]
    assert (len(seen), calls) == (1, [])
    assert_close(results[1], qkv[2])
    sage3.settings.strict = True
    with pytest.raises(ValueError, match="strict mode"):
        attend(*qkv, mask)


def test_a_large_call_is_split_exactly(sage3, attend, calls, monkeypatch):
    monkeypatch.setattr(sage3.stand_in, "_OFFSET_LIMIT", 2 * 128 * 128 + 1)
    qkv = tensors(heads=3, size=128)
    assert_close(attend(*qkv), exact(*qkv)[0])
    assert calls == [2, 1, 2, 1]


def test_the_reported_length_is_past_the_limit(sage3):
    q = torch.empty(1, 56, 73774, 128, device="meta")
    assert 56 * sage3.stand_in._elements_per_head(q, q) >= sage3.stand_in._OFFSET_LIMIT
