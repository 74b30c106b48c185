"""Small tools that every part shares. Nothing here knows about patches, CUDA or wheels."""
