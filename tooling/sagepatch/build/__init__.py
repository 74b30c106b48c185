"""Turn a PyTorch CUDA extension's source into a wheel."""
