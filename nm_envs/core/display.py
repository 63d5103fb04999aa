"""Gymnasium's render modes, for the lanes of a batch."""

from typing import TYPE_CHECKING, Any

from gymnasium.error import ResetNeeded

from nm_envs.core.batch import Batch
from nm_envs.core.simulation import Simulation
from nm_envs.errors import unknown

if TYPE_CHECKING:
    from nm_render.window import Window


class Display:
    """Renders lanes in one mode. pygame is loaded at the first picture."""

    def __init__(self, simulation: Simulation, mode: str | None) -> None:
        modes = ["human", "rgb_array", *(["ansi"] if simulation.has("text") else [])]
        if mode is not None and mode not in modes:
            raise unknown("render_mode", mode, modes)
        self.metadata = {"render_modes": modes, "render_fps": simulation.render_fps}
        self._mode = mode
        self._window: Window | None = None

    def render(self, batch: Batch, index: int) -> Any:
        """One lane as text or pixels, or None after showing it in the window."""
        if self._mode is None:
            return None
        if not batch.started[index]:
            raise ResetNeeded("call reset() before render()")
        simulation, lane = batch.simulation, batch.lanes[index]
        if self._mode == "ansi":
            return simulation.text(lane, batch.world)

        from nm_render.canvas import pixels
        from nm_render.window import Window

        scene = simulation.scene(lane, batch.world)
        if self._mode == "rgb_array":
            return pixels(scene)
        self._window = self._window or Window(type(simulation).__name__, simulation.render_fps)
        self._window.show(scene)
        return None

    def close(self) -> None:
        """Close this display's window, and no other."""
        if self._window is not None:
            self._window.close()
            self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None}
