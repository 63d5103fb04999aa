"""Controls for the car and the figures. Keys are all or nothing, so each gives a little help."""

import math

import numpy as np

from nm_envs.core.kernel import Singles
from nm_envs.envs.stick_fight.boxer import Boxer
from nm_envs.physics.figure import LEFT_ARM, LEFT_FOREARM, control_for
from nm_envs.physics.senses import BEAT_STEPS
from nm_envs.viewer.controls import Controls, Gesture
from nm_envs.viewer.seat import Seat


class Held(Controls):
    """Controls in real time, by keys that are held down."""

    is_live = True
    held: frozenset[str] = frozenset()

    def read(self, gesture: Gesture) -> None:
        self.held = gesture.keys.held

    def axis(self, less: str, more: str) -> int:
        """-1, 0 or 1, by which of two keys is down."""
        return (more in self.held) - (less in self.held)


class Pedals(Held):
    """CarDrive. Full throttle would flip the car at once, so it eases off in a wheelie."""

    WHEELIE_CARE, SPIN_CARE = 3.0, 2.0  # throttle given up for each unit of those observations
    hints = (("right", "drive"), ("left", "brake"), ("up down", "lift or drop the nose"))

    def action(self) -> Singles:
        observed, pedal = self.seat.observed, self.axis("left", "right")
        nose_up = observed("angle") - math.atan(observed("slope"))
        wheelie = pedal * (self.WHEELIE_CARE * nose_up + self.SPIN_CARE * observed("spin"))
        throttle = pedal * min(max(1 - wheelie, 0), 1)
        return np.array([throttle, self.axis("down", "up")], np.float32)


class Strides(Controls):
    """StickWalk: the person gives the rhythm, leg by leg, and the reference moves the joints."""

    STEP = math.tau / BEAT_STEPS  # of the beat
    is_live = True
    hints = (("left", "stride with the left leg"), ("right", "with the right; three a second"))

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
            self._strides += is_next and self._beat >= math.pi * (self._strides - 2)

    def action(self) -> Singles:
        self._beat = min(self._beat + self.STEP, math.pi * self._strides)
        observation = self.seat.observation.copy()
        observation[self.seat.places["beat_sin"]] = math.sin(self._beat)
        observation[self.seat.places["beat_cos"]] = math.cos(self._beat)
        return np.asarray(self._gait(observation))


class Gloves(Held):
    """StickFight: the person moves and punches, and the reference's footwork keeps the balance."""

    PUNCH_STEPS = 14  # for which a tap keeps an arm out
    GUARD, HIGH_GUARD = (0.5, 1.9), (1.2, 1.5)  # rad; of the shoulder and the elbow
    PUNCH, LOW_PUNCH = (1.4, 0.05), (0.9, 0.05)
    hints = (
        ("left right", "move (you are blue)"),
        ("a s", "punch with each hand"),
        ("down", "aim low"),
        ("up", "guard high"),
    )

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._footwork = seat.stage.reference()
        self._out_until = [0, 0]  # by hand

    def read(self, gesture: Gesture) -> None:
        for hand, key in enumerate("as"):
            if key in gesture.keys.held and key not in self.held:
                self._out_until[hand] = self.seat.steps + self.PUNCH_STEPS
        super().read(gesture)

    def action(self) -> Singles:
        observation = self.seat.observation.copy()
        # The reference walks towards a foe that is too far, and away from one that is too near.
        observation[self.seat.places["distance"]] = Boxer().distance + self.axis("left", "right")
        action: Singles = self._footwork(observation)
        punch = self.LOW_PUNCH if "down" in self.held else self.PUNCH
        guard = self.HIGH_GUARD if "up" in self.held else self.GUARD
        for hand, until in enumerate(self._out_until):
            angles = punch if self.seat.steps < until else guard
            for body, angle in zip((LEFT_ARM + hand, LEFT_FOREARM + hand), angles, strict=True):
                action[body - 1] = control_for(body, angle)
        return action
