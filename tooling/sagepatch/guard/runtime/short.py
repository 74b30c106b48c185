"""Send a call of ``sageattn`` to torch where that was measured to be faster."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import arguments, calibration, settings
from .fallback import contiguous, report, sdpa
from .obstacles import LARGEST_HEAD

_HALVES = (torch.float16, torch.bfloat16)


def to_torch(guarded: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap ``sageattn``. A short call takes 20 microseconds, so each step on its way counts."""
    names = arguments.parameter_names(guarded)

    @functools.wraps(guarded)
    def call(
        q: Any = None,
        k: Any = None,
        v: Any = None,
        *rest: Any,
        tensor_layout: str | None = None,
        is_causal: bool | None = None,
        sm_scale: float | None = None,
        scale: float | None = None,
        return_lse: bool | None = None,
        attn_mask: Tensor | None = None,
        dropout_p: float | None = None,
        enable_gqa: bool | None = None,
        smooth_k: bool | None = None,
        **others: Any,
    ) -> Any:
        needs_binding = rest or q is None or k is None or v is None
        is_unusual = needs_binding or others or return_lse or dropout_p
        has_one_scale = scale is None or sm_scale is None
        if not is_unusual and has_one_scale and settings.short_to_torch and not settings.strict:
            given_scale = sm_scale if scale is None else scale
            out = _if_short(q, k, v, tensor_layout, attn_mask, bool(is_causal), given_scale)
            if out is not None:
                return out
        others.update(
            tensor_layout=tensor_layout,
            is_causal=is_causal,
            sm_scale=sm_scale,
            scale=scale,
            return_lse=return_lse,
            attn_mask=attn_mask,
            dropout_p=dropout_p,
        )
        if needs_binding:
            return call(**arguments.bind(names, (q, k, v, *rest), others))
        return guarded(q, k, v, **others)

    return call


def _if_short(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    layout: str | None,
    mask: Tensor | None,
    causal: bool,
    scale: float | None,
) -> Tensor | None:
    """Return None for a long call, and for anything that needs a closer look."""
    if q.dtype not in _HALVES or q.is_nested:
        return None
    q_shape, k_shape = q.shape, k.shape
    if len(q_shape) != 4 or len(k_shape) != 4 or q_shape[3] > LARGEST_HEAD:
        return None
    tokens_first = layout == "NHD"
    if tokens_first:
        batch, queries, heads, size = q_shape
        _, keys, key_heads, _ = k_shape
    elif layout is None or layout == "HND":
        batch, heads, queries, size = q_shape
        _, key_heads, keys, _ = k_shape
    else:
        return None
    if mask is not None:
        if causal or heads > key_heads:
            return None
        report("attn_mask")  # No kernel takes it, at any length.
    elif _kernels_win(_limit(q.device, size, causal), batch * heads, queries, keys):
        return None

    if tokens_first:
        q, k, v = q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2)
    if heads > key_heads:
        out = sdpa(q, k, v, None, 0.0, causal, scale=scale, enable_gqa=True)
    elif scale is None:  # Torch parses a call without keywords sooner.
        out = sdpa(q, k, v, mask, 0.0, causal)
    else:
        out = sdpa(q, k, v, mask, 0.0, causal, scale=scale)
    if tokens_first:
        out = out.transpose(1, 2)
    return contiguous(out)


def _limit(device: torch.device, size: int, causal: bool) -> calibration.Limit:
    limits: calibration.Limits = _limits(device)
    for row in limits:
        if size <= row[0]:
            break
    _, when_plain, when_causal = row
    return when_causal if causal else when_plain


@torch.compiler.assume_constant_result  # torch.compile cannot see through the cache.
def _limits(device: torch.device) -> Any:
    return calibration.limits(device)


def _kernels_win(limit: calibration.Limit, heads: int, queries: int, keys: int) -> bool:
    if limit is None:
        return False
    cost_of_query, cost_of_key, least_scores = limit
    scores = queries * keys
    # Preparing grows with each length, and the gain with their product.
    if cost_of_query * queries + cost_of_key * keys > scores:
        return False
    return heads * scores >= least_scores
