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

MARGIN = 12  # pixels around the caption
ANCHORS = {"left": "midleft", "centre": "center", "right": "midright"}
THIN = 4.0  # pixels; a line under this width is drawn as a bundle of hairlines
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
                size = max(float(radius) * scale, 1.0)
                pygame.draw.aacircle(surface, colour, *place([centre]), size, thickness)
            case Polygon(points, colour) if len(points) > 2:
                _fill(surface, colour, place(points))
            case Line(points, colour, thickness) if len(points) > 1:
                _stroke(surface, colour, place(points), float(thickness) * scale)
            case Text(position, words, colour, size, align):
                image = _lettering(words, round(size * zoom), colour)
                surface.blit(image, image.get_rect(**{ANCHORS[align]: place([position])[0]}))


def _fill(surface: pygame.Surface, colour: Colour, points: list[Point]) -> None:
    # pygame fills whole pixels only; the smooth outline covers the steps that this leaves.
    pygame.draw.polygon(surface, colour, [(round(x), round(y)) for x, y in points])
    pygame.draw.aalines(surface, colour, True, points)


def _stroke(surface: pygame.Surface, colour: Colour, points: list[Point], width: float) -> None:
    if width <= 1.25:
        pygame.draw.aalines(surface, colour, False, points)
    elif width < THIN:
        befores, afters = [points[0], *points[:-1]], [*points[1:], points[-1]]
        normals = list(map(_normal, befores, afters))
        hairs = math.ceil(width) + 1
        for hair in range(hairs):
            shift = (width - 1) * (hair / (hairs - 1) - 0.5)
            pairs = zip(points, normals, strict=True)
            path = [(x + shift * across, y + shift * down) for (x, y), (across, down) in pairs]
            pygame.draw.aalines(surface, colour, False, path)
    else:
        for start, end in pairwise(points):
            if start != end:
                pygame.draw.aaline(surface, colour, start, end, round(width))
        for point in points:
            pygame.draw.aacircle(surface, colour, point, width / 2)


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
