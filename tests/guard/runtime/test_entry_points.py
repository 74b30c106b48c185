"""The arguments of torch's attention, the fall-back, short sequences and torch.compile."""

import inspect
import runpy
import warnings

import pytest

from tests.guard.runtime.helpers import assert_close, exact, sdpa, tensors, torch

pytestmark = pytest.mark.filterwarnings("error:SageAttention")
MASK = torch.arange(144).reshape(12, 12) % 3 == 0


def set_limit(sage, monkeypatch, limit):
    monkeypatch.setattr(sage.calibration, "limits", lambda device: ((128, limit, limit),))


@pytest.fixture
def attend(sage):
    return sage.sageattn


@pytest.fixture
def attend_short(sage, attend, monkeypatch):
    """The kernels win from 16 tokens on."""
    set_limit(sage, monkeypatch, (8, 8, 0))
    return attend


SPELLINGS = {
    "upstream's names": lambda f, q, k, v: f(q, k, v, is_causal=True, sm_scale=0.1),
    "upstream's order": lambda f, q, k, v: f(q, k, v, "HND", True, 0.1, False),
    "torch's names": lambda f, q, k, v: f(
        query=q, key=k, value=v, attn_mask=None, dropout_p=0.0, is_causal=True, scale=0.1
    ),
    "torch's names, of Q alone": lambda f, q, k, v: f(query=q, k=k, v=v, is_causal=True, scale=0.1),
    "torch's order": lambda f, q, k, v: f(q, k, v, None, 0.0, True, scale=0.1, enable_gqa=True),
    "ComfyUI's": lambda f, q, k, v: f(
        q, k, v, attn_mask=None, is_causal=True, tensor_layout="HND", sm_scale=0.1, smooth_k=False
    ),
    "a mixture": lambda f, q, k, v: f(q, k, v, None, is_causal=True, scale=0.1),
    "NHD": lambda f, *qkv: f(*(x.transpose(1, 2) for x in qkv), "NHD", True, 0.1).transpose(1, 2),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(("tokens", "kernel_calls"), [(12, 0), (16, 1)])
def test_every_spelling_is_honoured_short_or_long(
    attend_short, calls, spelling, tokens, kernel_calls
):
    qkv = tensors(key_heads=2, tokens=tokens)
    expected = exact(*qkv, is_causal=True, scale=0.1)[0]
    assert_close(SPELLINGS[spelling](attend_short, *qkv), expected)
    assert len(calls) == kernel_calls


BEYOND = {
    "attn_mask": ({}, {"attn_mask": MASK}),
    "head sizes": ({"size": 256}, {}),
    "dtypes": ({"dtype": torch.float32}, {}),
    "unequal lengths": ({"keys": 20}, {"is_causal": True}),
    "negative scale": ({}, {"scale": -0.2}),
    "empty": ({"batch": 0}, {}),
}


@pytest.mark.parametrize("reason", BEYOND)
def test_what_no_kernel_can_do_goes_to_torch_with_one_warning(sage, attend, calls, reason):
    shape, keywords = BEYOND[reason]
    qkv = tensors(**shape)
    with pytest.warns(sage.fallback.FallbackWarning, match=reason) as seen:
        results = [attend(*qkv, **keywords) for _ in range(2)]
    assert (len(seen), calls) == (1, [])
    assert seen[0].filename == __file__
    assert torch.equal(results[1], sdpa(*qkv, **keywords))
    sage.settings.strict = True
    with pytest.raises(sage.fallback.Unsupported, match=reason):
        attend(*qkv, **keywords)


def test_a_mask_in_torchs_place_is_a_mask(attend_short):
    with pytest.warns(match="attn_mask"):
        assert_close(attend_short(*tensors(), MASK), exact(*tensors(), MASK)[0])


@pytest.mark.parametrize("tokens_first", [False, True])
@pytest.mark.parametrize("key_heads", [4, 2])
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("scale", [None, 0.1])
def test_a_mask_is_honoured_with_any_other_argument(attend, tokens_first, key_heads, causal, scale):
    qkv = tensors(key_heads=key_heads)
    expected = exact(*qkv, MASK, causal, scale)[0]
    layout = "HND"
    if tokens_first:
        qkv, expected, layout = [x.transpose(1, 2) for x in qkv], expected.transpose(1, 2), "NHD"
    with pytest.warns(match="attn_mask"):
        out = attend(*qkv, tensor_layout=layout, attn_mask=MASK, is_causal=causal, scale=scale)
    assert out.is_contiguous()
    assert_close(out, expected)


def test_gradients_flow_only_when_wanted(attend, calls):
    q, k, v = tensors()
    with pytest.warns(match="gradients"):
        attend(q.requires_grad_(), k, v).sum().backward()
    assert q.grad.any()
    with torch.no_grad():
        attend(q, k, v)
    assert len(calls) == 1


def test_dropout_is_applied(attend_short):
    with pytest.warns(match="dropout"):
        assert not attend_short(*tensors(), None, 1.0).any()


def test_bfloat16_on_an_rtx_20_gets_torch(load):
    sage = load("toy_sage", capability=75)
    qkv = tensors(dtype=torch.bfloat16)
    with pytest.warns(match="bfloat16 on this GPU"):
        assert torch.equal(sage.sageattn(*qkv), sdpa(*qkv))


def test_an_unknown_gpu_gets_torch(sage, attend, calls, monkeypatch):
    monkeypatch.setattr(sage.core, "gpu", "unknown")
    with pytest.warns(match="this device"):
        assert_close(attend(*tensors()), exact(*tensors())[0])
    assert not calls


@pytest.mark.parametrize("mask", [None, MASK, torch.linspace(-2, 2, 12)[None]])
@pytest.mark.parametrize("causal", [False, True])
def test_the_fall_back_keeps_layout_and_log_sum_exp(sage, attend, monkeypatch, mask, causal):
    monkeypatch.setattr(sage.fallback, "_SCORES_AT_ONCE", 500)
    qkv = tensors(key_heads=2, dtype=torch.float32)
    turned = [x.transpose(1, 2) for x in qkv]
    with pytest.warns(match="dtypes"):
        out, lse = attend(*turned, "NHD", causal, return_lse=True, attn_mask=mask)
    assert out.is_contiguous()
    assert_close((out.transpose(1, 2), lse), exact(*qkv, mask, causal))


def test_an_unknown_argument_is_named(sage, attend_short, calls):
    with pytest.warns(match="'window_size'; ignoring"):
        attend_short(*tensors(), window_size=4)
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"scale": 0.1, "sm_scale": 0.2}, TypeError, "given twice"),
        ({"tensor_layout": "nhd"}, ValueError, "tensor_layout must be one of"),
    ],
)
def test_a_wrong_call_raises(attend_short, keywords, error, message):
    with pytest.raises(error, match=message):
        attend_short(*tensors(), **keywords)


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
def test_it_can_replace_torchs_function_before_it_is_imported(sage, attend_short, monkeypatch):
    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", attend_short)
    assert runpy.run_module(sage.fallback.__name__)["sdpa"] is sdpa


def test_the_signature_is_kept(attend_short):
    assert list(inspect.signature(attend_short).parameters)[2:4] == ["v", "tensor_layout"]


@pytest.mark.parametrize(("switch", "value"), [("short_to_torch", False), ("strict", True)])
def test_short_sequences_can_be_kept_on_the_kernel(sage, attend_short, calls, switch, value):
    setattr(sage.settings, switch, value)
    attend_short(*tensors())
    assert len(calls) == 1


@pytest.mark.parametrize(("batch", "kernel_calls"), [(1, 0), (2, 1)])
def test_a_long_call_with_little_work_goes_to_torch(
    sage, attend_short, calls, monkeypatch, batch, kernel_calls
):
    q, k, v = tensors(batch=batch, tokens=16)
    scores = 2 * q.size(1) * 16 * 16
    set_limit(sage, monkeypatch, (8, 8, scores))
    assert_close(attend_short(q, k, v), exact(q, k, v)[0])
    assert len(calls) == kernel_calls


@pytest.mark.parametrize(
    ("heads", "tokens", "size", "causal", "kernels_win"),
    [
        (48, 4096, 128, False, False),
        (48, 8192, 128, False, True),
        (48, 6144, 128, True, False),
        (48, 8192, 128, True, True),
        (48, 12288, 128, True, True),
        (48, 4096, 64, False, False),
        (48, 8192, 64, False, True),
        (48, 12288, 64, False, True),
        (48, 6144, 64, True, False),
        (48, 12288, 64, True, True),
        (48, 24576, 64, True, True),
        (4, 8192, 128, False, False),
        (4, 16384, 128, False, True),
        (4, 16384, 128, True, False),
        (4, 24576, 128, True, True),
        (4, 16384, 64, False, False),
        (4, 32768, 64, False, True),
        (4, 24576, 64, True, False),
    ],
)
def test_a_shape_goes_to_whichever_was_faster_on_an_h200(
    sage, monkeypatch, heads, tokens, size, causal, kernels_win
):
    monkeypatch.setattr(sage.calibration, "limits", lambda device: sage.calibration._AGAINST_CUDNN)
    x = torch.empty(1, heads, tokens, size, dtype=torch.bfloat16, device="meta")
    attend = sage.short.to_torch(lambda q, k, v, **options: "kernels")
    assert isinstance(attend(x, x, x, is_causal=causal), str) == kernels_win


def test_no_call_is_given_the_choice_of_a_call_like_it(sage, monkeypatch):
    """Each differs from the first in one respect, and only the first is torch's."""
    limits = {"cpu": ((128, (8, 8, 0), (0, 0, 0)),), "meta": ((128, (0, 0, 0), (0, 0, 0)),)}
    monkeypatch.setattr(sage.calibration, "limits", lambda device: limits[device.type])
    attend = sage.short.to_torch(lambda q, k, v, **options: "kernels")
    x, long, _ = tensors(heads=20, key_heads=20, tokens=12, keys=99)
    for _ in range(2):
        assert torch.equal(attend(x, x, x), sdpa(x, x, x))
        assert attend(long, x, x) == "kernels"
        assert attend(x, long, long) == "kernels"
        assert attend(x, x, x, tensor_layout="NHD") == "kernels"
        assert attend(x, x, x, is_causal=True) == "kernels"
        assert attend(*[x.float()] * 3) == "kernels"
        assert attend(*[x.to("meta")] * 3) == "kernels"


def test_a_short_call_can_be_traced_with_symbolic_sizes(attend_short):
    from torch.fx.experimental.proxy_tensor import make_fx

    trace = make_fx(lambda q, k, v: attend_short(q, k, v), tracing_mode="symbolic")
    graph = trace(*tensors(tokens=12))
    shorter = tensors(tokens=9)
    assert_close(graph(*shorter), exact(*shorter)[0])


def test_a_short_call_is_laid_out_as_the_kernels_do(sage, attend_short, monkeypatch):
    monkeypatch.setattr(sage.short, "sdpa", lambda q, *others: q)  # Laid out as Q, as on a GPU.
    q, k, v = tensors(heads=12)
    assert attend_short(q.transpose(1, 2), k, v).is_contiguous()
    assert attend_short(q, k, v).data_ptr() == q.data_ptr()
    assert attend_short(q.transpose(1, 2), k, v, "NHD").is_contiguous()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
@pytest.mark.parametrize("channels", [slice(None), slice(12), slice(5), slice(None, None, 2)])
def test_a_large_copy_keeps_every_bit(sage, monkeypatch, dtype, channels):
    monkeypatch.setattr(sage.fallback, "_LARGE_COPY", 0)
    generator = torch.Generator().manual_seed(0)
    noise = torch.randint(256, (2, 5, 3, 16 * dtype.itemsize), generator=generator)
    out = noise.to(torch.uint8).view(dtype).transpose(1, 2)[..., channels]
    copy = sage.fallback.contiguous(out)
    assert (copy.dtype, copy.is_contiguous()) == (dtype, True)
    assert torch.equal(copy.view(torch.uint8), out.contiguous().view(torch.uint8))


def test_a_large_copy_passes_gradients_on(sage, monkeypatch):
    monkeypatch.setattr(sage.fallback, "_LARGE_COPY", 0)
    q = tensors()[0].requires_grad_()
    sage.fallback.contiguous(q.transpose(1, 2)).sum().backward()
    assert q.grad.eq(1).all()


def test_a_gpu_that_was_not_measured_has_no_threshold(sage, attend, calls):
    attend(*tensors(tokens=1))
    assert len(calls) == 1


def test_varlen_honours_scale_and_refuses_a_mask(sage):
    qkv = tensors(key_heads=2)
    packed = [x.transpose(1, 2).flatten(0, 1) for x in qkv]
    starts = torch.tensor([0, 12, 24])
    packed[0].requires_grad_()
    with pytest.warns(match="gradients"):
        out = sage.sageattn_varlen(*packed, starts, starts, 12, 12, scale=0.5, dropout_p=0.0)
    assert out.requires_grad
    assert_close(out.unflatten(0, (2, 12)).transpose(1, 2), exact(*qkv, scale=0.5)[0])
    with pytest.raises(sage.fallback.Unsupported, match="mask"):
        sage.sageattn_varlen(*packed, starts, starts, 12, 12, attn_mask=MASK)


def test_the_package_has_the_names_that_callers_use(sage):
    from toy_sage import core
    from toy_sage.settings import strict

    assert core.sageattn is sage.sageattn
    assert core._qattn_sm89 is core.sm89_compile
    assert (strict, sage.__guard__) == (False, sage._guard.VERSION)
    assert issubclass(sage.Unsupported, ValueError)


@pytest.mark.parametrize("dynamic", [False, True])
def test_one_graph_holds_kernel_short_path_and_fall_back(attend_short, calls, dynamic):
    def model(q, k, v):
        out, lse = attend_short(q, k, v, is_causal=True, scale=0.1, return_lse=True)
        short = attend_short(q[:, :, :8], k, v)
        masked = attend_short(q, k, v, attn_mask=q[:, :1, :, :1])
        return out + 1, lse, short, masked, attend_short(q, k, v)

    torch.compiler.reset()
    qkv = tensors(key_heads=2, tokens=20)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "SageAttention does not support attn_mask")
        traced = torch.compile(model, fullgraph=True, dynamic=dynamic, backend="aot_eager")
        assert_close(traced(*qkv), model(*qkv))
    assert len(calls) == 4
