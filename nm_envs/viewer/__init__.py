"""Watching policies and playing by hand, in a window or into a recording."""

from nm_envs.errors import UsageError


def need_display(instead: str) -> None:
    """Refuse to go on if nobody could see a window, and say what works without one."""
    from nm_render.window import has_display

    if not has_display():
        raise UsageError(f"there is no display for a window; without one, use {instead}")
