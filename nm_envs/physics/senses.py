"""What a stick figure feels of its own body: the first fields of its observation."""

import math

from nm_envs.core.kernel import Singles, kernel
from nm_envs.physics import figure
from nm_envs.physics.bridge import Rig
from nm_envs.physics.figure import CONTROLS, LEFT_SHIN, TORSO

SPEED_UNIT, SPIN_UNIT = 2.0, 5.0  # m/s, rad/s
BEAT_STEPS = 45  # two strides at a brisk pace

BODY_FIELDS = {
    "angle": (-1.0, 1.0),
    "spin": (-3.0, 3.0),
    "speed": (-4.0, 4.0),
    "climb": (-4.0, 4.0),
    "hip_height": (0.0, 2.0),
    "left_contact": (0.0, 1.0),
    "right_contact": (0.0, 1.0),
    "left_foot": (-1.0, 1.0),
    "right_foot": (-1.0, 1.0),
    **{f"{name}_angle": (-2.5, 2.5) for name in figure.CONTROL_NAMES},
    **{f"{name}_speed": (-3.0, 3.0) for name in figure.CONTROL_NAMES},
}
BEAT_FIELDS = {"beat_sin": (-1.0, 1.0), "beat_cos": (-1.0, 1.0)}
ANGLE, SPIN, SPEED, CLIMB, HIP_HEIGHT, CONTACTS, _, FEET, _, JOINTS = range(10)
JOINT_SPEEDS = JOINTS + CONTROLS


@kernel
def sense_body(rig: Rig, first: int, ground_height: float, observation: Singles) -> None:
    """Fill all of BODY_FIELDS but the contacts, which depend on the ground."""
    torso, way = rig.poses[first + TORSO], figure.facing(first)
    x, y = figure.root(rig, first, TORSO)
    observation[ANGLE] = way * torso.angle
    observation[SPIN] = way * torso.spin / SPIN_UNIT
    observation[SPEED] = way * torso.vx / SPEED_UNIT
    observation[CLIMB] = torso.vy / SPEED_UNIT
    observation[HIP_HEIGHT] = y - ground_height
    for side in range(2):
        observation[FEET + side] = way * (figure.tip(rig, first, LEFT_SHIN + side)[0] - x)
    for control in range(CONTROLS):
        speed = figure.joint_speed(rig, first, control + 1)
        observation[JOINTS + control] = figure.joint_angle(rig, first, control + 1)
        observation[JOINT_SPEEDS + control] = speed / SPIN_UNIT


@kernel
def beat(steps: float) -> tuple[float, float]:
    """The values of BEAT_FIELDS after some steps."""
    phase = math.tau * steps / BEAT_STEPS
    return math.sin(phase), math.cos(phase)
