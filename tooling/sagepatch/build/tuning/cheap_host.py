"""Host code that only binds functions or launches kernels gains nothing from -O2 and -O3."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sagepatch.build.scan import Reach, blocks

_ONLY_PASSES_ON = re.compile(r"PYBIND11_MODULE|TORCH_LIBRARY|RegisterOperators|__global__")
_COMPUTES = re.compile(
    r"\bfor\s*\(|\bwhile\s*\((?!\s*(?:0|false)\s*\))|\bgoto\b"
    r"|\b(?:cpu_\w*kernel|thrust::host|std::(?:\w*sort|transform|accumulate|for_each))"
)
# The head of a function for the GPU alone, from the end of whatever stands before it.
_DEVICE_HEAD = re.compile(r"[;{}](?![^;{}]*__host__)[^;{}]*?__(?:global|device)__[^;{}]*\{")
_ANY_DEVICE_HEAD = re.compile(r"__(?:global|device)__[^;{}]*\{")
_OPTIMISE = re.compile(r"-O[23]")


def with_cheap_host_code(flags: Sequence[str], unit: Reach) -> tuple[str, ...]:
    """Lower ``flags`` to -O1 where the unit's host code has no loop. nvcc's -O is for the host."""
    is_glue = any(_ONLY_PASSES_ON.search(text.code) for text in unit)
    if is_glue and not any(_COMPUTES.search(host_code(text.code)) for text in unit):
        return lowered(flags)
    return tuple(flags)


def lowered(flags: Sequence[str]) -> tuple[str, ...]:
    return tuple("-O1" if _OPTIMISE.fullmatch(word) else word for word in flags)


def host_code(code: str) -> str:
    """``code`` without the bodies of its GPU functions."""
    return _apart(code, _DEVICE_HEAD)[0]


def device_code(code: str) -> str:
    """The bodies of the functions in ``code`` that can run on the GPU."""
    return _apart(code, _ANY_DEVICE_HEAD)[1]


def _apart(code: str, heads: re.Pattern[str]) -> tuple[str, str]:
    """What lies outside the bodies that follow ``heads``, and what lies inside them."""
    code, outside, inside, position = f";{code}", [], [], 0
    while head := heads.search(code, position):
        if not (body := next(blocks(code, head.end() - 1), None)):
            return code, code  # Conditions have unbalanced the braces.
        outside.append(code[position : body[0]])
        inside.append(code[body[0] : body[1]])
        position = body[1] - 1
    return "".join([*outside, code[position:]]), "".join(inside)
