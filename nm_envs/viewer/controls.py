"""What every way of playing by hand has in common, and the panel beside the scene."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from nm_envs.core.kernel import Singles
from nm_envs.viewer.layout import HEIGHT, WIDTH, Hint
from nm_envs.viewer.seat import Seat
from nm_render import palette
from nm_render.page import Input
from nm_render.scene import Point, Scene, Shape, Text, box, shortened

LINES, PITCH = 12, 28  # of a list in the side panel; pixels
TOP = HEIGHT - 58  # the middle of its first line


class Gesture(NamedTuple):
    """What a person did in one frame, with the pointer in the units of the picture under it."""

    keys: Input
    scene_clicks: Sequence[Point] = ()
    side_clicks: Sequence[Point] = ()
    side_drag: Point | None = None


class Controls(ABC):
    """Turns gestures into actions, for one episode."""

    is_live = False  # whether time runs on, or waits for each action
    takes_text = False  # whether letters are needed for typing
    hints: Sequence[Hint] = ()

    def __init__(self, seat: Seat) -> None:
        self.seat = seat

    @abstractmethod
    def read(self, gesture: Gesture) -> None:
        """Take note of one frame's gesture."""

    @abstractmethod
    def action(self) -> Singles | None:
        """The row of controls for the next step, or None while there is none."""

    def side(self) -> Scene | None:
        """The picture beside the scene, if these controls have one."""
        return None

    def picture(self, scene: Scene) -> Scene:
        """The environment's scene, with whatever these controls add to it."""
        return scene


def panel(title: str, shapes: Sequence[Shape]) -> Scene:
    """A side picture, measured in pixels from its bottom left corner."""
    heading = Text((20, HEIGHT - 24), title, size=26, align="left")
    return Scene([*shapes, heading], (WIDTH / 2, HEIGHT / 2), WIDTH)


def list_shapes(lines: Sequence[str], selected: int | None = None) -> list[Shape]:
    """Lines of a panel, one of which may be marked."""
    shapes: list[Shape] = []
    for index, line in enumerate(lines):
        y = TOP - index * PITCH
        if index == selected:
            shapes.append(box(12, y - 13, WIDTH - 12, y + 13, palette.FAINT))
        shapes.append(Text((20, y), shortened(line, 66), size=22, align="left"))
    return shapes


def line_at(point: Point, pitch: float = PITCH) -> int | None:
    """Which of a panel's lines a point is on."""
    line = round((TOP - point[1]) / pitch)
    return line if 0 <= line * pitch < LINES * PITCH else None
