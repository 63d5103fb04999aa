"""The scripted boxer: the reference, and the opponent at each of its strengths."""

import math
from typing import NamedTuple

from nm_envs.core.kernel import Floats, Singles, clip, kernel
from nm_envs.envs.stick_fight.bout import BEAT_COS, BEAT_SIN, DISTANCE
from nm_envs.physics.figure import LEFT_ARM, LEFT_FOREARM, LEFT_SHIN, LEFT_THIGH, control_for
from nm_envs.physics.senses import ANGLE, SPEED, SPIN

REACH = 1.3  # m between the hips; from farther away it keeps its guard up and throws nothing
PACE = 2  # shuffles, and punches with each hand, to a beat


class Boxer(NamedTuple):
    """A boxer's settings, as `benchmarks/tune_references.py` prints them. Angles are in radians."""

    front_hip: float = 0.368
    rear_hip: float = -0.088
    front_knee: float = -0.398
    rear_knee: float = -0.248
    lean_gain: float = 0.386
    lean_damping: float = 0.453
    speed_gain: float = 0.253
    distance: float = 0.409  # m between the hips, which its footwork tries to keep
    eagerness: float = 1.793  # footwork for each metre too far
    hip_swing: float = 0.212
    knee_lift: float = 0.398
    knee_phase: float = 0.7
    guard_shoulder: float = 0.632
    guard_elbow: float = 1.603
    punch_shoulder: float = 2.154
    punch_elbow: float = -0.045
    punch_phase: float = 0.116  # against the footwork
    hold: float = 0.253  # keeps an arm out for longer
    snap: float = 2.174  # how abruptly an arm goes out and comes back
    vigour: float = 1.0  # how much of a punch it throws


STRENGTHS = {"easy": Boxer(vigour=0.3), "medium": Boxer(vigour=0.6), "hard": Boxer()}


@kernel
def box(observation: Singles, boxer: Boxer, memory: Floats, action: Singles) -> None:
    """Shuffle into range with the left foot forward, and punch with each hand in turn."""
    phase = math.atan2(observation[BEAT_SIN], observation[BEAT_COS])
    advance = clip(boxer.eagerness * (observation[DISTANCE] - boxer.distance), -1.0, 1.0)
    tilt = boxer.lean_gain * observation[ANGLE] + boxer.lean_damping * observation[SPIN]
    tilt += boxer.speed_gain * observation[SPEED]
    vigour = boxer.vigour * (observation[DISTANCE] < REACH)
    for side in range(2):
        turn = PACE * phase + math.pi * side
        hip = boxer.rear_hip if side else boxer.front_hip
        knee = boxer.rear_knee if side else boxer.front_knee
        lift = abs(advance) * boxer.knee_lift * max(math.sin(turn + boxer.knee_phase), 0.0)
        punch = vigour * clip(
            boxer.snap * math.sin(turn + boxer.punch_phase) + boxer.hold, 0.0, 1.0
        )
        shoulder = boxer.guard_shoulder + punch * (boxer.punch_shoulder - boxer.guard_shoulder)
        elbow = boxer.guard_elbow + punch * (boxer.punch_elbow - boxer.guard_elbow)
        for body, target in (
            (LEFT_THIGH + side, hip + tilt + advance * boxer.hip_swing * math.sin(turn)),
            (LEFT_SHIN + side, knee - lift),
            (LEFT_ARM + side, shoulder),
            (LEFT_FOREARM + side, elbow),
        ):
            action[body - 1] = control_for(body, target)
