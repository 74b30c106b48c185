"""Multiply a tensor by a number, on the CPU or on a GPU."""

import torch

from tiny_gain import _native


def gain(values: torch.Tensor, factor: float) -> torch.Tensor:
    return _native.gain(values, factor)
