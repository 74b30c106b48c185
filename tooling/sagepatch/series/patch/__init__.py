"""The text of a patch: reading it, and writing it. Nothing here runs git."""
