"""A frame as plain data. Lengths are in the scene's own units, and y points up."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from nm_render.palette import INK, PAPER, Colour

Point = tuple[float, float]

FRAME_SIZE = (600, 400)  # pixels


class Circle(NamedTuple):
    """A disc, or a ring if `outline` gives it a thickness."""

    centre: Point
    radius: float
    colour: Colour
    outline: float = 0.0


class Polygon(NamedTuple):
    """A filled shape."""

    points: Sequence[Point]
    colour: Colour


class Line(NamedTuple):
    """A path with round ends and corners. It is never thinner than a pixel."""

    points: Sequence[Point]
    colour: Colour
    width: float = 0.0


class Text(NamedTuple):
    """One line of words, centred vertically on `position`. Its size is in pixels of a frame."""

    position: Point
    words: str
    colour: Colour = INK
    size: int = 20
    align: Literal["left", "centre", "right"] = "centre"


Shape = Circle | Polygon | Line | Text


class Scene(NamedTuple):
    """Shapes from back to front, seen by a camera that takes in `width` units around `centre`."""

    shapes: Sequence[Shape]
    centre: Point
    width: float
    caption: str = ""  # shown in the top left corner
    background: Colour = PAPER


def box(left: float, bottom: float, right: float, top: float, colour: Colour) -> Polygon:
    """An upright rectangle."""
    return Polygon([(left, bottom), (right, bottom), (right, top), (left, top)], colour)


def shortened(words: str, room: int) -> str:
    """`words` on one line, cut to `room` letters."""
    words = " ".join(words.split())
    return words if len(words) <= room else words[: room - 1] + "…"
