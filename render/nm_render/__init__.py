"""Scenes in, pixels out. This package knows no environment."""
