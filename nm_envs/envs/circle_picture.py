"""How grown discs and their boundary look, in CircleGrowth's scene and wherever else they show."""

from collections.abc import Callable, Sequence

import numpy as np

from nm_envs.core.kernel import Floats, Ints
from nm_render import palette
from nm_render.palette import Colour, blend
from nm_render.scene import Circle, Line, Point, Scene, Shape, Text, box, shortened

HUES = (  # green is the boundary's
    palette.BLUE,
    palette.ORANGE,
    palette.PURPLE,
    palette.INK,
    palette.RED,
    palette.LIGHT_BLUE,
    blend(palette.YELLOW, palette.INK, 0.25),
    palette.MUTED,
)
LOW, HIGH = -0.03, 1.03  # the picture shows a little more than the unit square
VIEW_CENTRE, VIEW_WIDTH = (0.72, 0.5), 1.9
PANEL = 1.1  # where the words beside the square begin
GRID = 240  # samples along each side, between which the boundary is interpolated


def class_colour(index: int) -> Colour:
    """The colour of a class. After eight, the hues return in other shades."""
    shade, hue = divmod(index, len(HUES))
    return blend(HUES[hue], (HUES[hue], palette.SOIL, palette.RED)[shade % 3], 0.45)


def disc_shapes(points: Floats, colours: Ints, radii: Floats, contacts: Floats) -> list[Shape]:
    """Pale discs, which merge within a class, green dots where they touch, and their centres."""
    strong = [class_colour(index) for index in range(colours.max() + 1)]
    pale = [blend(colour, palette.PAPER, 0.72) for colour in strong]
    dot = 0.011 * min(1.0, (100 / len(points)) ** 0.25)
    discs = list(zip(points.tolist(), colours.tolist(), radii.tolist(), strict=True))
    return [
        *(Circle(centre, radius, pale[colour]) for centre, colour, radius in discs if radius > dot),
        *(Circle(point, 0.65 * dot, palette.GREEN) for point in contacts.tolist()),
        *(Circle(centre, dot, strong[colour]) for centre, colour, _ in discs),
    ]


def ring(centre: Point) -> Circle:
    """The mark on a disc that is held back or wrongly labelled."""
    return Circle(centre, 0.022, palette.RED, 0.004)


def boundary_lines(distances: Callable[[Floats], Floats]) -> list[Line]:
    """Where the nearest class changes. `distances` says how far points are from each class.

    Joining contacts in some order would cut across a spiral's arms, so the lines are contours.
    """
    from contourpy import contour_generator

    side = np.linspace(LOW, HIGH, GRID)
    grid = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
    lines = []
    by_class = distances(grid).T
    nearest, second = np.partition(by_class, 1, axis=0)[:2]
    for own in by_class[:-1]:  # every stretch of the last class's edge is also another's
        lead = np.where(own == nearest, second, nearest) - own
        for path in contour_generator(side, side, lead.reshape(GRID, GRID)).lines(0.0):
            lines.append(Line(np.asarray(path).tolist(), palette.GREEN, 0.006))
    return lines


def framed(inside: Sequence[Shape], outside: Sequence[Shape]) -> Scene:
    """A scene of the square, with what spills over its edge cut off, and other shapes around it."""
    corners = [(LOW, LOW), (HIGH, LOW), (HIGH, HIGH), (LOW, HIGH), (LOW, LOW)]
    margins = [(-1, -1, LOW, 2), (HIGH, -1, 2, 2), (LOW, -1, HIGH, LOW), (LOW, HIGH, HIGH, 2)]
    cover = [box(*margin, palette.PAPER) for margin in margins]
    shapes = [*inside, *cover, Line(corners, palette.MUTED), *outside]
    return Scene(shapes, VIEW_CENTRE, VIEW_WIDTH)


def legend(classes: Sequence[str], top: float) -> list[Shape]:
    """The classes' colours and names, from `top` down to the foot of the square."""
    columns = 1 if len(classes) <= 12 else 2
    rows = max(1, -(-len(classes) // columns))
    pitch, room = min(0.07, top / rows), 20 // columns
    shapes: list[Shape] = []
    for index, name in enumerate(classes):
        x, y = PANEL + 0.28 * (index // rows), top - pitch * (index % rows)
        shown = shortened(name, room)
        shapes += [
            Circle((x + 0.015, y), 0.015, class_colour(index)),
            Text(
                (x + 0.055, y), shown, size=20 if rows <= 8 and columns == 1 else 16, align="left"
            ),
        ]
    return shapes
