"""Noticing that a traveller has stopped getting anywhere."""

from nm_envs.core.kernel import Record, kernel


class Progress(Record):
    """The farthest mark reached, and the steps since."""

    mark: float
    idle_steps: int


@kernel
def note_progress(progress: Progress, x: float, stride: float) -> None:
    """Count a step as idle unless it ends `stride` beyond the last mark."""
    progress.idle_steps += 1
    if x >= progress.mark + stride:
        progress.mark, progress.idle_steps = x, 0
