"""Classifying by growing points into discs: the exact solution, and the `grow` command."""
