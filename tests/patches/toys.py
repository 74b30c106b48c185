"""Exact attention on the CPU, under the decorators that the series puts on the entry points."""

import pytest

torch = pytest.importorskip("torch")
sdpa = torch.nn.functional.scaled_dot_product_attention


def tensors(batch=2, heads=4, key_heads=None, tokens=12, keys=None, size=8, dtype=torch.float16):
    generator = torch.Generator().manual_seed(0)
    of_keys = (batch, key_heads or heads, keys or tokens, size)
    shapes = [(batch, heads, tokens, size), of_keys, of_keys]
    return [torch.randn(shape, generator=generator).to(dtype) for shape in shapes]


def exact(q, k, v, attn_mask=None, is_causal=False, scale=None):
    """The output and the log-sum-exp, from the definition."""
    k, v = (x.double().repeat_interleave(q.size(1) // x.size(1), 1) for x in (k, v))
    scores = q.double() @ k.mT * (q.size(3) ** -0.5 if scale is None else scale)
    if is_causal:
        scores = scores + torch.ones_like(scores).tril().log()
    if attn_mask is not None:
        scores = scores + (attn_mask.double().log() if attn_mask.dtype == torch.bool else attn_mask)
    return (scores.softmax(-1) @ v).to(q.dtype), scores.logsumexp(-1).float()


def assert_close(result, expected):
    torch.testing.assert_close(result, expected, atol=5e-3, rtol=5e-3)


def entry_point(sage, calls, *, masks=False):
    """A kernel that notes each call in ``calls``, and that torch.compile cannot trace."""

    @torch.compiler.disable
    def work(q, k, v, layout, causal, scale, lse, mask=None):
        calls.append(tuple(q.shape))
        turn = (lambda x: x.transpose(1, 2)) if layout == "NHD" else (lambda x: x)
        out, sums = exact(turn(q), turn(k), turn(v), mask, causal, scale)
        return (turn(out), sums) if lse else turn(out)

    def plain(q, k, v, tensor_layout="HND", is_causal=False, sm_scale=None, return_lse=False, **_):
        return work(q, k, v, tensor_layout, is_causal, sm_scale, return_lse)

    def masked(q, k, v, tensor_layout="HND", attn_mask=None, return_lse=False, **_):
        return work(q, k, v, tensor_layout, False, None, return_lse, attn_mask)

    kernel = sage.compile.opaque(sage.offsets.in_parts(masked if masks else plain))
    return sage.stand_in.like_torch("those dispatched")(kernel)
