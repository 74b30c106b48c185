"""What a build needs on Windows alone: MSVC's flags and Python's import libraries."""
