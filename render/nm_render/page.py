"""Several pictures side by side, and what a person does to them, as plain data.

A page is measured in pixels from its top left corner. A window of another size scales it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nm_render.palette import PAPER, Colour
from nm_render.scene import FRAME_SIZE, Point, Scene, Shape

Frame = NDArray[np.uint8]  # height x width x RGB


class Panel(NamedTuple):
    """A scene or ready-made pixels, in a frame's proportions."""

    picture: Scene | Frame
    corner: Point = (0, 0)
    zoom: float = 1.0

    def locate(self, point: Point) -> Point | None:
        """A point of the page in the scene's own units, or None if it is not in the scene."""
        width, height = FRAME_SIZE
        x, y = (point[0] - self.corner[0]) / self.zoom, (point[1] - self.corner[1]) / self.zoom
        if not (isinstance(self.picture, Scene) and 0 <= x < width and 0 <= y < height):
            return None
        (middle_x, middle_y), unit = self.picture.centre, self.picture.width / width
        return middle_x + (x - width / 2) * unit, middle_y - (y - height / 2) * unit


class Page(NamedTuple):
    """Panels, with shapes around and over them."""

    panels: Sequence[Panel]
    shapes: Sequence[Shape] = ()
    size: tuple[int, int] = FRAME_SIZE
    background: Colour = PAPER


class Input(NamedTuple):
    """What a person did since the last frame. Keys have names such as "a", "left" and "space"."""

    pressed: tuple[str, ...] = ()  # a key that is held down repeats
    held: frozenset[str] = frozenset()
    typed: str = ""
    clicks: tuple[Point, ...] = ()
    drag: Point | None = None  # where the pointer is, while its button is down
