"""Drawing a scene with pygame. It needs no display."""

import math
import os
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

from nm_render.palette import INK, Colour
from nm_render.scene import FRAME_SIZE, Circle, Line, Point, Polygon, Scene, Text

MARGIN = 12  # pixels around the caption
ANCHORS = {"left": "midleft", "centre": "center", "right": "midright"}


def pixels(scene: Scene, size: tuple[int, int] = FRAME_SIZE) -> NDArray[np.uint8]:
    """The scene as a new array of height x width x RGB."""
    frame = np.empty((size[1], size[0], 3), np.uint8)
    draw(scene, pygame.image.frombuffer(frame.data, size, "RGB"))
    return frame


def draw(scene: Scene, surface: pygame.Surface) -> None:
    """Cover `surface` with the scene."""
    width, height = surface.get_size()
    scale, zoom = width / scene.width, width / FRAME_SIZE[0]
    left, top = width / 2 - scene.centre[0] * scale, height / 2 + scene.centre[1] * scale

    def place(points: Sequence[Point]) -> list[Point]:
        return [(left + float(x) * scale, top - float(y) * scale) for x, y in points]

    surface.fill(scene.background)
    for shape in scene.shapes:
        match shape:
            case Circle(centre, radius, colour, outline):
                thickness = max(1, round(outline * scale)) if outline else 0
                pygame.draw.aacircle(surface, colour, *place([centre]), radius * scale, thickness)
            case Polygon(points, colour):
                _fill(surface, colour, place(points))
            case Line(points, colour, thickness):
                _stroke(surface, colour, place(points), thickness * scale / 2)
            case Text(position, words, colour, size, align):
                image = _lettering(words, round(size * zoom), colour)
                surface.blit(image, image.get_rect(**{ANCHORS[align]: place([position])[0]}))
    if scene.caption:
        surface.blit(_lettering(scene.caption, round(22 * zoom), INK), (MARGIN, MARGIN))


def _fill(surface: pygame.Surface, colour: Colour, points: list[Point]) -> None:
    # pygame fills whole pixels only; the smooth outline covers the steps that this leaves.
    pygame.draw.polygon(surface, colour, [(round(x), round(y)) for x, y in points])
    pygame.draw.aalines(surface, colour, True, points)


def _stroke(surface: pygame.Surface, colour: Colour, points: list[Point], radius: float) -> None:
    if radius <= 0.5:
        pygame.draw.aalines(surface, colour, False, points)
        return
    for start, end in pairwise(points):
        if math.dist(start, end) > 0:
            pygame.draw.aaline(surface, colour, start, end, round(2 * radius))
    if radius >= 2:
        for point in points:
            pygame.draw.aacircle(surface, colour, point, radius)


@lru_cache(maxsize=512)
def _lettering(words: str, size: int, colour: Colour) -> pygame.Surface:
    # Fonts are not kept, because any library's pygame.quit() would free them.
    pygame.font.init()
    return pygame.font.Font(None, size).render(words.replace("\0", "") or " ", True, colour)
