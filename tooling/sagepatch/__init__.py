"""Patch, build, diagnose and install SageAttention and other PyTorch CUDA extensions."""

__version__ = "0.1.0"
