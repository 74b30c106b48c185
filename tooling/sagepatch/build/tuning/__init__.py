"""The techniques that make a build fast. Each keeps the meaning of the code."""
