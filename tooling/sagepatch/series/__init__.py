"""Keep an ordered set of patches on an upstream repository."""
