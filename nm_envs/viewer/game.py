"""A person playing one environment."""

from nm_envs.viewer import layout
from nm_envs.viewer.controls import Gesture
from nm_envs.viewer.keymaps import controls_for
from nm_envs.viewer.playback import WINDOW_FPS, Pace
from nm_envs.viewer.seat import Seat
from nm_render.page import Input, Page
from nm_render.scene import Scene

MOST_TURNS = 200  # in one frame


class Game:
    """Episodes one after another. One in real time waits for the first key or click."""

    def __init__(self, seat: Seat, seed: int) -> None:
        self.seat, self._pace = seat, Pace(seat.fps)
        self._restart(seed)
        if self.controls.is_live:
            self.controls.action()  # compiles what it needs now, and not in the first step
            self._restart(seed)
        self.page()

    def update(self, given: Input) -> None:
        """Obey the keys and the pointer, and move on by one frame of the window."""
        controls, pace = self.controls, self._pace
        if given.pressed or given.clicks:
            self._is_waiting = False
        for key in given.pressed:
            if key in self._restart_keys():
                self._restart(self.seed + self._restart_keys().index(key))
                return
            if controls.is_live:
                pace.press(key)
                pace.is_paused ^= key == "p"
        self.seat.pass_time(1 / WINDOW_FPS)
        if self.seat.ending or self._is_waiting:
            return
        controls.read(self._locate(given))
        for _ in range(pace.steps(1 / WINDOW_FPS) if controls.is_live else MOST_TURNS):
            if self.seat.ending or (action := controls.action()) is None:
                break
            self.seat.step(action)

    def page(self) -> Page:
        """The scene, the controls and their keys."""
        controls, (again, new) = self.controls, self._restart_keys()
        timing = [("p", "pause"), ("- +", "speed")] if controls.is_live else []
        hints = [*controls.hints, *timing, (again, "restart"), (new, "new seed"), ("esc", "quit")]
        if self.seat.ending:
            state = f"press {new} to play again"
        else:
            state = (
                "press a key to start" if self._is_waiting else str(self._pace) * controls.is_live
            )
        page = layout.page(
            [self.seat], [controls.side()], f"seed {self.seed}    {state}".strip(), hints
        )
        scene, *sides = self._panels = page.panels
        if isinstance(scene.picture, Scene):
            scene = scene._replace(picture=controls.picture(scene.picture))
        return page._replace(panels=[scene, *sides])

    def _restart(self, seed: int) -> None:
        self.seed = seed
        self.seat.restart(seed)
        self.controls = controls_for(self.seat)
        self._is_waiting, self._pace.is_paused = self.controls.is_live, False

    def _restart_keys(self) -> tuple[str, str]:
        return ("f5", "tab") if self.controls.takes_text else ("r", "n")

    def _locate(self, given: Input) -> Gesture:
        scene, *sides = self._panels
        in_scene = [point for point in map(scene.locate, given.clicks) if point]
        in_side = [point for side in sides for point in map(side.locate, given.clicks) if point]
        drag = sides[0].locate(given.drag) if sides and given.drag else None
        return Gesture(given, in_scene, in_side, drag)
