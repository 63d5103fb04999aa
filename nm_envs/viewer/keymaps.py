"""The controls of each environment. One that is not listed gets those that its actions suggest."""

import math

import numpy as np

from nm_envs.core.kernel import Floats, Singles
from nm_envs.viewer.choosers import MOST_BUTTONS, Buttons, Keypad, Menu
from nm_envs.viewer.controls import Controls, Gesture
from nm_envs.viewer.seat import Seat
from nm_envs.viewer.sliders import Levers, Sliders
from nm_render import palette
from nm_render.scene import Circle, Shape

LIVE_FPS = 10  # an environment that shows fewer steps a second than this is played in turns


class NumberLine(Keypad):
    """NumberGuess: the number line takes clicks."""

    hints = (*Keypad.hints, ("click", "guess there on the line"))

    def read(self, gesture: Gesture) -> None:
        super().read(gesture)
        for share, _ in gesture.scene_clicks:
            self.chosen = round(min(max(share, 0), 1) * (self.seat.interface.choices - 1))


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

    def marks(self) -> list[Shape]:
        centres = self._centres()[self._is_held].tolist() if not self.seat.ending else []
        return [Circle(centre, 0.022, palette.RED, 0.004) for centre in centres]

    def _centres(self) -> Floats:
        discs = self.seat.native.lane.dish.discs[: len(self._is_held)]
        return np.column_stack([discs["x"], discs["y"]])


class Strides(Controls):
    """StickWalk: the person gives the rhythm, leg by leg, and the reference moves the joints."""

    STEP = math.tau / 45  # of the beat, which turns once in 0.9 s
    is_live = True
    hints = (("left", "stride with the left leg"), ("right", "with the right; keep a brisk rhythm"))

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._gait = seat.stage.reference()
        self._beat, self._strides = 0.0, 0  # the right leg swings in the first half of a turn

    def read(self, gesture: Gesture) -> None:
        for key in gesture.keys.pressed:
            if key in ("left", "right") and self._strides == 0:
                self._strides = int(key == "left")
                self._beat = math.pi * self._strides
            is_next = key == ("right", "left")[self._strides % 2]
            self._strides += is_next and self._beat >= math.pi * (self._strides - 1)

    def action(self) -> Singles:
        self._beat = min(self._beat + self.STEP, math.pi * self._strides)
        observation = self.seat.observation.copy()
        observation[self.seat.places["beat_sin"]] = math.sin(self._beat)
        observation[self.seat.places["beat_cos"]] = math.cos(self._beat)
        return np.asarray(self._gait(observation))


OWN_CONTROLS: dict[str, type[Controls]] = {
    "NumberGuess": NumberLine,
    "TwentyQuestions": Questions,
    "ChatBaby": Phrases,
    "CircleGrowth": Discs,
    "StickWalk": Strides,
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
