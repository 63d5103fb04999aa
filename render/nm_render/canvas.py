"""Drawing scenes and pages with pygame. It needs no display."""

import math
import os
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

from nm_render.page import Frame, Page, Panel
from nm_render.palette import INK, Colour
from nm_render.scene import FRAME_SIZE, Circle, Line, Point, Polygon, Scene, Shape, Text

if not getattr(pygame, "IS_CE", False):
    raise ImportError("pygame has overwritten pygame-ce: pip install --force-reinstall pygame-ce")

MARGIN = 12  # pixels around the caption
ANCHORS = {"left": "midleft", "centre": "center", "right": "midright"}
INSET = 0.6  # pixels by which a fill stays inside its outline
THIN = 4.0  # pixels; a line under this width needs no round ends
LONGEST_TEXT = 300  # letters; more cannot fit, and would only take memory
UNPRINTABLE = dict.fromkeys([*range(32), *range(0xD800, 0xE000)], " ")


def pixels(picture: Scene | Page, size: tuple[int, int] | None = None) -> Frame:
    """The picture as a new array, at its own size unless another is given."""
    page = picture if isinstance(picture, Page) else Page([Panel(picture)])
    width, height = size or page.size
    frame = np.empty((height, width, 3), np.uint8)
    draw(page, pygame.image.frombuffer(frame.data, (width, height), "RGB"))
    return frame


def fit(inner: tuple[int, int], outer: tuple[int, int]) -> tuple[float, float, float]:
    """The zoom, left and top that put one size in the middle of another, as large as can be."""
    zoom = min(outer[0] / inner[0], outer[1] / inner[1])
    return zoom, (outer[0] - zoom * inner[0]) // 2, (outer[1] - zoom * inner[1]) // 2


def draw(page: Page, surface: pygame.Surface) -> None:
    """Cover `surface` with the page."""
    zoom, left, top = fit(page.size, surface.get_size())
    surface.fill(page.background)
    for picture, (x, y), panel_zoom in page.panels:
        width, height = (round(side * panel_zoom * zoom) for side in FRAME_SIZE)
        area = pygame.Rect(left + x * zoom, top + y * zoom, width, height).clip(surface.get_rect())
        if isinstance(picture, Scene):
            _draw_scene(picture, surface.subsurface(area))
        else:
            _draw_frame(picture, surface.subsurface(area))
    _draw_shapes(page.shapes, surface, (left, top), (zoom, zoom), zoom)


def _draw_frame(frame: Frame, surface: pygame.Surface) -> None:
    size = frame.shape[1], frame.shape[0]
    zoom, left, top = fit(size, surface.get_size())
    image = pygame.image.frombytes(frame.tobytes(), size, "RGB")
    surface.blit(pygame.transform.smoothscale_by(image, zoom), (left, top))


def _draw_scene(scene: Scene, surface: pygame.Surface) -> None:
    width, height = surface.get_size()
    scale, zoom = width / float(scene.width), width / FRAME_SIZE[0]
    x, y = map(float, scene.centre)
    surface.fill(scene.background)
    origin = width / 2 - x * scale, height / 2 + y * scale
    _draw_shapes(scene.shapes, surface, origin, (scale, -scale), zoom)
    if scene.caption:
        surface.blit(_lettering(scene.caption, round(22 * zoom), INK), (MARGIN * zoom,) * 2)


def _draw_shapes(
    shapes: Sequence[Shape], surface: pygame.Surface, origin: Point, scales: Point, zoom: float
) -> None:
    (left, top), (scale, upright) = origin, scales

    def place(points: Sequence[Point]) -> list[Point]:
        return [(left + float(x) * scale, top + float(y) * upright) for x, y in points]

    for shape in shapes:
        match shape:
            case Circle(centre, radius, colour, outline) if radius > 0:
                thickness = max(1, round(outline * scale)) if outline else 0
                _disc(surface, colour, place([centre])[0], float(radius) * scale, thickness)
            case Polygon(points, colour) if len(points) > 2:
                _fill(surface, colour, place(points))
            case Line(points, colour, thickness) if len(points) > 1:
                _stroke(surface, colour, place(points), float(thickness) * scale)
            case Text(position, words, colour, size, align):
                image = _lettering(words, round(size * zoom), colour)
                surface.blit(image, image.get_rect(**{ANCHORS[align]: place([position])[0]}))


def _fill(surface: pygame.Surface, colour: Colour, points: list[Point]) -> None:
    if len(points) == 4 and _is_upright(*points):
        (left, right), (top, bottom) = (
            sorted(map(round, axis)) for axis in zip(*points[::2], strict=True)
        )
        surface.fill(colour, surface.get_rect().clip(left, top, right - left + 1, bottom - top + 1))
        return
    # pygame fills whole pixels only, so the fill stays a little inside a smooth outline.
    befores, afters = [points[-1], *points[:-1]], [*points[1:], points[0]]
    area = sum(
        x * next_y - y * next_x for (x, y), (next_x, next_y) in zip(points, afters, strict=True)
    )
    inset = math.copysign(INSET, area)
    inner = []
    for before, (x, y), after in zip(befores, points, afters, strict=True):
        (across, down), (next_across, next_down) = _normal(before, (x, y)), _normal((x, y), after)
        mitre = inset / max(1 + across * next_across + down * next_down, 0.5)
        inner.append((x + mitre * (across + next_across), y + mitre * (down + next_down)))
    pygame.draw.polygon(surface, colour, [(round(x), round(y)) for x, y in inner])
    pygame.draw.aalines(surface, colour, True, inner)  # closes the gaps that rounding leaves
    pygame.draw.aalines(surface, colour, True, points)


def _is_upright(first: Point, second: Point, third: Point, fourth: Point) -> bool:
    """Whether these are the corners of a `box`, which is sharper and faster without an outline."""
    return second == (third[0], first[1]) and fourth == (first[0], third[1])


def _disc(
    surface: pygame.Surface, colour: Colour, centre: Point, radius: float, ring: int = 0
) -> None:
    # pygame would cut off the fractions, and so shift every disc against the lines that it joins.
    middle = round(centre[0]), round(centre[1])
    pygame.draw.aacircle(surface, colour, middle, max(round(radius), 1), ring)


def _stroke(surface: pygame.Surface, colour: Colour, points: list[Point], width: float) -> None:
    if width <= 1.25:
        pygame.draw.aalines(surface, colour, False, points)
    elif width < THIN and len(points) > 2:
        _bundle(surface, colour, points, width)
    else:
        for start, end in pairwise(points):
            _bar(surface, colour, start, end, (width - 1) / 2)
        for point in points if width >= THIN else ():
            _disc(surface, colour, point, width / 2 - INSET)


def _bundle(surface: pygame.Surface, colour: Colour, points: list[Point], width: float) -> None:
    """A thin curve as hairlines side by side, which leaves no seams between its many segments."""
    normals = list(map(_normal, [points[0], *points[:-1]], [*points[1:], points[-1]]))
    hairs = math.ceil(width) + 1
    for hair in range(hairs):
        shift = (width - 1) * (hair / (hairs - 1) - 0.5)
        pairs = zip(points, normals, strict=True)
        path = [(x + shift * across, y + shift * down) for (x, y), (across, down) in pairs]
        pygame.draw.aalines(surface, colour, False, path)


def _bar(surface: pygame.Surface, colour: Colour, start: Point, end: Point, reach: float) -> None:
    """A segment with square ends. pygame's own wide lines are cut and measured along an axis."""
    across, down = _normal(start, end)
    ends = (start, 1), (end, 1), (end, -1), (start, -1)
    is_slanting = bool(across and down)
    for shift in (reach, reach - INSET) if is_slanting else (reach,):
        corners = [(x + side * shift * across, y + side * shift * down) for (x, y), side in ends]
        if is_slanting:
            pygame.draw.aaline(surface, colour, corners[0], corners[1])
            pygame.draw.aaline(surface, colour, corners[2], corners[3])
    pygame.draw.polygon(surface, colour, [(round(x), round(y)) for x, y in corners])


def _normal(start: Point, end: Point) -> Point:
    length = math.dist(start, end) or 1.0
    return (start[1] - end[1]) / length, (end[0] - start[0]) / length


@lru_cache(maxsize=1024)
def _lettering(words: str, size: int, colour: Colour) -> pygame.Surface:
    # At small sizes the font spaces its letters unevenly, so it is drawn large and then halved.
    printable = words[:LONGEST_TEXT].translate(UNPRINTABLE)
    font = _font(2 * max(size, 1))
    image = font.render(printable if font.size(printable)[0] else " ", True, colour)
    return pygame.transform.smoothscale_by(image, 0.5)


@lru_cache(maxsize=64)
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    pygame.register_quit(_font.cache_clear)  # any library's pygame.quit() frees all fonts
    return pygame.font.Font(None, size)
