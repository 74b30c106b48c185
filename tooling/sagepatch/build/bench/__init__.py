"""Time a build beside the source's own setup.py, and compare what the two made."""
