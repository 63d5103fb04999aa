"""A window that shows pictures at a steady rate, and tells what a person does in it."""

import os
import sys

from nm_render.canvas import draw, fit
from nm_render.page import Input, Page, Panel
from nm_render.scene import Point, Scene

import pygame  # isort: skip (after the canvas, which silences pygame's greeting)

# Otherwise SDL turns a request to terminate into an event, and the process lives on.
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")

DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
UNSEEN_DRIVERS = ("dummy", "offscreen")
SCREEN_SHARE = 0.92  # the most of the desktop that a new window takes
REPEAT_AFTER, REPEAT_EVERY = 350, 50  # ms
KEY_NAMES = {"enter": "return", **{f"[{digit}]": str(digit) for digit in range(10)}}  # the keypad


def has_display() -> bool:
    """Whether anyone could see a window."""
    if sys.platform == "linux" and not any(map(os.environ.get, DISPLAY_VARIABLES)):
        return False  # SDL would complain aloud as it looked for one
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in UNSEEN_DRIVERS


class Window:
    """One of any number of windows. Once the user closes it, it shows nothing more."""

    def __init__(self, title: str, fps: float) -> None:
        self._title = title
        self._fps = fps
        self._clock = pygame.time.Clock()
        self._window: pygame.Window | None = None
        self._held: set[str] = set()
        self._drag: Point | None = None
        self.is_open = True

    def show(self, picture: Scene | Page) -> Input:
        """Draw the picture, wait for its share of a second, and return what happened meanwhile."""
        if not self.is_open:
            return Input()
        page = picture if isinstance(picture, Page) else Page([Panel(picture)])
        if self._window is None or not pygame.display.get_init():
            self._window = self._open(page.size)
        draw(page, self._window.get_surface())
        self._window.flip()
        self._clock.tick(self._fps)
        return self._read_events(*fit(page.size, self._window.size))

    def close(self) -> None:
        """Close this window, and leave pygame running for the others."""
        if self._window is not None and pygame.display.get_init():
            self._window.destroy()
        self._window, self.is_open = None, False

    def _open(self, size: tuple[int, int]) -> pygame.Window:
        pygame.display.init()
        pygame.key.set_repeat(REPEAT_AFTER, REPEAT_EVERY)
        zoom = min(1.0, SCREEN_SHARE * fit(size, pygame.display.get_desktop_sizes()[0])[0])
        window = pygame.Window(self._title, (size[0] * zoom, size[1] * zoom), resizable=True)
        window.minimum_size = (size[0] // 8, size[1] // 8)
        return window

    def _read_events(self, zoom: float, left: float, top: float) -> Input:
        pressed, clicks, typed, is_closing = [], [], "", False
        for event in pygame.event.get():
            window = getattr(event, "window", None)
            if window is not None and window is not self._window:
                if event.type == pygame.WINDOWCLOSE:
                    pygame.event.post(event)  # for the other window to find
            elif event.type == pygame.WINDOWCLOSE:
                is_closing = True
            elif event.type == pygame.KEYDOWN:
                pressed.append(_key_name(event.key))
                self._held.add(pressed[-1])
            elif event.type == pygame.KEYUP:
                self._held.discard(_key_name(event.key))
            elif event.type == pygame.TEXTINPUT:
                typed += event.text
            elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                self._drag = (event.pos[0] - left) / zoom, (event.pos[1] - top) / zoom
                clicks.append(self._drag)
            elif event.type == pygame.MOUSEMOTION and self._drag is not None:
                self._drag = (event.pos[0] - left) / zoom, (event.pos[1] - top) / zoom
            elif event.type == pygame.MOUSEBUTTONUP:
                self._drag = None
        if is_closing:
            self.close()
        # A key that went down and up within one frame still counts as held for that frame.
        held = frozenset(self._held.union(pressed))
        return Input(tuple(pressed), held, typed, tuple(clicks), self._drag)


def _key_name(key: int) -> str:
    name = pygame.key.name(key)
    return KEY_NAMES.get(name, name)
