"""The controls of each environment. One that is not listed gets those that its actions suggest."""

from functools import lru_cache

import numpy as np

from nm_envs.core.env import SimulationEnv
from nm_envs.core.kernel import Floats, Singles
from nm_envs.envs.car_drive import CarDrive
from nm_envs.envs.circle_picture import ring
from nm_envs.viewer.bodies import Gloves, Pedals, Strides
from nm_envs.viewer.choosers import MOST_BUTTONS, Buttons, Keypad, Menu
from nm_envs.viewer.controls import Controls, Gesture
from nm_envs.viewer.seat import Seat
from nm_envs.viewer.sliders import Levers, Sliders
from nm_render.scene import Scene

LIVE_FPS = 10  # an environment that shows fewer steps a second than this is played in turns


class NumberLine(Keypad):
    """NumberGuess: the number line takes clicks."""

    hints = (*Keypad.hints, ("click", "guess there on the line"))

    def read(self, gesture: Gesture) -> None:
        super().read(gesture)
        for share, _ in gesture.scene_clicks:
            self.chosen.append(round(min(max(share, 0), 1) * (self.seat.interface.choices - 1)))


class Questions(Menu):
    """TwentyQuestions: the questions, then the guesses."""

    def label(self, choice: int) -> str:
        contents = self.seat.native.simulation.contents
        guess = choice - len(contents.questions)
        return str(contents.questions[choice] if guess < 0 else f"Guess: {contents.targets[guess]}")


class Phrases(Menu):
    """ChatBaby: the phrases heard so far, with how often each was said."""

    def label(self, choice: int) -> str:
        tries = round(1 / self.seat.observed(f"untried[{choice}]")) - 1
        phrase = self.seat.native.simulation.caregiver.phrases[choice]
        return f"{phrase} ({f'said {tries}x' if tries else 'new'})"


class Discs(Controls):
    """CircleGrowth: mark the discs to hold back, then let the ticks run."""

    REACH = 0.04  # of a click, in sides of the square
    hints = (("click", "hold a disc back, or free it"), ("space", "grow; hold to go on"))

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._is_held = np.zeros(seat.native.simulation.discs, np.bool_)
        self._last_tick = 0

    def read(self, gesture: Gesture) -> None:
        lane = self.seat.native.lane
        for point in gesture.scene_clicks:
            apart = np.linalg.norm(self._centres() - point, axis=1)
            self._is_held[apart.argmin()] ^= apart.min() < self.REACH
        if "space" in gesture.keys.pressed:
            self._last_tick = lane.ticks + 1

    def action(self) -> Singles | None:
        lane = self.seat.native.lane
        if lane.ticks >= self._last_tick:
            return None
        return np.array([-1 if self._is_held[lane.asked] else 0], np.float32)

    def picture(self, scene: Scene) -> Scene:
        centres = self._centres()[self._is_held].tolist() if not self.seat.ending else []
        return scene._replace(shapes=[*scene.shapes, *map(ring, centres)])

    def _centres(self) -> Floats:
        discs = self.seat.native.lane.dish.discs[: len(self._is_held)]
        return np.column_stack([discs["x"], discs["y"]])


class Workshop(Sliders):
    """CarDesign: while the sliders differ from the last race, the scene shows the new car."""

    hints = (*Sliders.hints[:-1], ("enter", "race"))

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._raced = self.row()

    def action(self) -> Singles | None:
        design = super().action()
        self._raced = self._raced if design is None else design
        return design

    def picture(self, scene: Scene) -> Scene:
        if np.array_equal(self.row(), self._raced):
            return scene
        parked = _parked(tuple(self.row().tolist()))
        return parked._replace(
            caption=f"{scene.caption}    next car:", centre=(0, 1), width=scene.width
        )


@lru_cache(maxsize=1)
def _parked(design: tuple[float, ...]) -> Scene:
    env = SimulationEnv(CarDrive, design=design)
    env.reset(seed=0)
    return env.scene()


OWN_CONTROLS: dict[str, type[Controls]] = {
    "NumberGuess": NumberLine,
    "TwentyQuestions": Questions,
    "ChatBaby": Phrases,
    "CircleGrowth": Discs,
    "CarDrive": Pedals,
    "CarDesign": Workshop,
    "StickWalk": Strides,
    "StickFight": Gloves,
}


def controls_for(seat: Seat) -> Controls:
    """New controls for the seat's episode."""
    interface, kind = seat.interface, type(seat.stage.simulation)
    if kind.__module__.startswith("nm_envs.") and kind.__name__ in OWN_CONTROLS:
        return OWN_CONTROLS[kind.__name__](seat)
    if not interface.choices:
        return Levers(seat) if seat.fps >= LIVE_FPS else Sliders(seat)
    if interface.choices <= MOST_BUTTONS:
        return Buttons(seat)
    return Keypad(seat) if interface.ordered else Menu(seat)
