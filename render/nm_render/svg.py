"""A scene as SVG, for pages. It needs no pygame."""

import re
from collections.abc import Sequence
from html import escape

from nm_render.palette import INK, Colour
from nm_render.scene import FRAME_SIZE, Circle, Line, Point, Polygon, Scene, Text

ANCHORS = {"left": "start", "centre": "middle", "right": "end"}
EM = 0.6875  # of a `Text.size`, as on the canvas
NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def svg(scene: Scene) -> str:
    """One `<svg>` element, to save as a file or to put in HTML. Words are escaped."""
    width, height = FRAME_SIZE
    scale = width / scene.width

    def place(point: Point) -> Point:
        x, y = point[0] - scene.centre[0], point[1] - scene.centre[1]
        return width / 2 + x * scale, height / 2 - y * scale

    def path(points: Sequence[Point]) -> str:
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in map(place, points))

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
        'font-family="Helvetica, Arial, sans-serif" stroke-linecap="round" '
        'stroke-linejoin="round">',
        f'<rect width="{width}" height="{height}" {_fill(scene.background)}/>',
    ]
    for shape in scene.shapes:
        match shape:
            case Circle(centre, radius, colour, outline):
                x, y = place(centre)
                paint = _stroke(colour, outline * scale) if outline else _fill(colour)
                middle = max(radius - outline / 2, 0) * scale  # a ring lies inside its radius
                parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{middle:.1f}" {paint}/>')
            case Polygon(points, colour):
                parts.append(f'<polygon points="{path(points)}" {_fill(colour)}/>')
            case Line(points, colour, thickness):
                paint = _stroke(colour, thickness * scale)
                parts.append(f'<polyline points="{path(points)}" {paint}/>')
            case Text(position):
                parts.append(_text(shape._replace(position=place(position))))
    if scene.caption:
        parts.append(_text(Text((12, 20), scene.caption, INK, 22, "left")))
    return "\n".join([*parts, "</svg>"])


def _fill(colour: Colour) -> str:
    return f'fill="#{bytes(colour).hex()}"'


def _stroke(colour: Colour, width: float) -> str:
    return f'fill="none" stroke="#{bytes(colour).hex()}" stroke-width="{max(width, 1):.1f}"'


def _text(text: Text) -> str:
    x, y = text.position
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" font-size="{text.size * EM:.1f}" {_fill(text.colour)} '
        f'text-anchor="{ANCHORS[text.align]}" dominant-baseline="central">'
        f"{escape(NOT_XML.sub(' ', text.words))}</text>"
    )
