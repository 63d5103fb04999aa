"""A window that shows scenes at a steady rate."""

from nm_render.canvas import draw
from nm_render.scene import FRAME_SIZE, Scene

import pygame  # isort: skip (after the canvas, which silences pygame's greeting)


class Window:
    """One of any number of windows. Once the user closes it, it shows nothing more."""

    def __init__(self, title: str, fps: int) -> None:
        self._title = title
        self._fps = fps
        self._clock = pygame.time.Clock()
        self._window: pygame.Window | None = None
        self.is_open = True

    def show(self, scene: Scene) -> None:
        """Draw the scene, then wait for its share of a second."""
        if not self.is_open:
            return
        if self._window is None or not pygame.display.get_init():
            pygame.display.init()
            self._window = pygame.Window(self._title, FRAME_SIZE)
        draw(scene, self._window.get_surface())
        self._window.flip()
        self._clock.tick(self._fps)
        for event in pygame.event.get(pygame.WINDOWCLOSE):
            if event.window is self._window:
                self.close()
            elif event.window is not None:
                pygame.event.post(event)  # another window's
        pygame.event.get(exclude=pygame.WINDOWCLOSE)

    def close(self) -> None:
        """Close this window, and leave pygame running for the others."""
        if self._window is not None and pygame.display.get_init():
            self._window.destroy()
        self._window, self.is_open = None, False
