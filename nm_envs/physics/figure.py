"""A stick figure of ten bodies, with a servo at each joint.

Every body hangs from a joint on its parent. The feet are points, so a weak servo between the torso
and the world stands in for ankles, and works only while a foot is on the ground. A figure is
addressed by the number of its first body. The first in a rig faces right and the second left, and
each has its joints' angles measured as if it faced right.
"""

import math
from typing import NamedTuple

import numpy as np
import pymunk

from nm_envs.core.kernel import Floats, Singles, clip, kernel
from nm_envs.physics.bridge import (
    STEP_SECONDS,
    Rig,
    joint_impulse,
    point_on,
    put,
    set_max_force,
    set_motor_rate,
)
from nm_render import palette
from nm_render.palette import Colour
from nm_render.scene import Circle, Line, Shape

ITERATIONS, SUBSTEPS = 4, 3
LIMB_RADIUS = 0.05  # m
HEAD_RADIUS = 0.13  # m
FOOT_FRICTION = 1.5
LEAST_INERTIA = 0.25  # kg m^2; thin rods spin so easily that the solver cannot hold their joints
TORSO_INERTIA = 4.0  # kg m^2; with less, every swing of a leg twitches the torso
SERVO_EASING = 0.5  # rad; a servo slows down within this of its target
TOUCHING = 0.01  # m
FALLEN_HEIGHT = 0.55  # m; of the hips
FALLEN_ANGLE = 0.8  # rad; of the torso


class Part(NamedTuple):
    """A body and the joint that it hangs from. Angles are the body's, less its parent's."""

    joint: str
    parent: int
    mount: float  # m along the parent, up from its middle
    length: float  # m; negative if the body stands on its joint
    mass: float  # kg
    low: float  # rad
    rest: float
    high: float
    torque: float  # N m
    speed: float  # rad/s


TORSO, LEFT_THIGH, RIGHT_THIGH, LEFT_SHIN, RIGHT_SHIN = range(5)
LEFT_ARM, RIGHT_ARM, LEFT_FOREARM, RIGHT_FOREARM, HEAD = range(5, 10)
PARTS = (
    Part("balance", TORSO, 0.0, -0.56, 12.0, 0.0, 0.0, 0.0, 60.0, 2.5),
    Part("left_hip", TORSO, -0.28, 0.44, 5.0, -0.45, 0.15, 0.9, 130.0, 5.0),
    Part("right_hip", TORSO, -0.28, 0.44, 5.0, -0.45, 0.15, 0.9, 130.0, 5.0),
    Part("left_knee", LEFT_THIGH, -0.22, 0.44, 4.0, -1.2, -0.3, -0.05, 130.0, 5.0),
    Part("right_knee", RIGHT_THIGH, -0.22, 0.44, 4.0, -1.2, -0.3, -0.05, 130.0, 5.0),
    Part("left_shoulder", TORSO, 0.24, 0.3, 2.0, -1.0, 0.0, 2.0, 30.0, 7.0),
    Part("right_shoulder", TORSO, 0.24, 0.3, 2.0, -1.0, 0.0, 2.0, 30.0, 7.0),
    Part("left_elbow", LEFT_ARM, -0.15, 0.28, 1.5, 0.05, 0.5, 2.2, 20.0, 9.0),
    Part("right_elbow", RIGHT_ARM, -0.15, 0.28, 1.5, 0.05, 0.5, 2.2, 20.0, 9.0),
    Part("neck", TORSO, 0.28, -0.32, 3.0, 0.0, 0.0, 0.0, 30.0, 7.0),
)
BODIES = len(PARTS)
CONTROLS = BODIES - 2  # control k moves body k + 1; the neck holds the head up by itself
JOINTS = 2 * BODIES + 1  # a motor for each body, a pivot for each but the torso, two knee stops
CONTROL_NAMES = tuple(part.joint for part in PARTS[1 : 1 + CONTROLS])
# The same table by column, for kernels.
_, PARENTS, MOUNTS, LENGTHS, _, LOWS, RESTS, HIGHS, TORQUES, SPEEDS = map(
    np.array, zip(*PARTS, strict=True)
)


def add_figure(space: pymunk.Space, feet: pymunk.ShapeFilter) -> list[pymunk.Body]:
    """Add a figure whose only shapes are its feet. Its first joints are its motors, by body."""
    way = -1 if space.bodies else 1
    bodies = [
        pymunk.Body(part.mass, max(LEAST_INERTIA, part.mass * part.length**2 / 8)) for part in PARTS
    ]
    bodies[TORSO].moment = TORSO_INERTIA
    motors = [pymunk.SimpleMotor(bodies[TORSO], space.static_body, 0)]
    pivots, stops = [], []
    for body, part in zip(bodies[1:], PARTS[1:], strict=True):
        parent = bodies[part.parent]
        motor = pymunk.SimpleMotor(body, parent, 0)
        motor.max_force = part.torque
        motors.append(motor)
        pivots.append(pymunk.PivotJoint(parent, body, (0, part.mount), (0, part.length / 2)))
        if part.joint.endswith("knee"):  # the only joints that a load can force past their range
            ends = sorted((way * (part.low - 0.4), way * 0.03))
            stops.append(pymunk.RotaryLimitJoint(parent, body, *ends))
    space.add(*bodies, *motors, *stops, *pivots)
    for shin in (LEFT_SHIN, RIGHT_SHIN):
        foot = pymunk.Circle(bodies[shin], LIMB_RADIUS, (0, -PARTS[shin].length / 2))
        foot.friction, foot.filter = FOOT_FRICTION, feet
        space.add(foot)
    return bodies


@kernel
def facing(first: int) -> float:
    """1 for a figure that faces right, and -1 for one that faces left."""
    return -1.0 if first else 1.0


@kernel
def joint_angle(rig: Rig, first: int, body: int) -> float:
    """The angle of the joint that `body` hangs from. The torso's is its lean backwards."""
    base = 0.0 if body == TORSO else rig.poses[first + PARENTS[body]].angle
    return facing(first) * (rig.poses[first + body].angle - base)


@kernel
def joint_speed(rig: Rig, first: int, body: int) -> float:
    """How fast that joint turns."""
    base = 0.0 if body == TORSO else rig.poses[first + PARENTS[body]].spin
    return facing(first) * (rig.poses[first + body].spin - base)


@kernel
def tip(rig: Rig, first: int, body: int) -> tuple[float, float]:
    """The end of a body that is far from its joint: a foot, a hand, the torso's top."""
    return point_on(rig.poses[first + body], 0.0, -LENGTHS[body] / 2)


@kernel
def root(rig: Rig, first: int, body: int) -> tuple[float, float]:
    """The end of a body that is at its joint. The torso's is the hips."""
    return point_on(rig.poses[first + body], 0.0, LENGTHS[body] / 2)


@kernel
def stand(rig: Rig, first: int, x: float, angles: Floats) -> None:
    """Pose a figure on level ground, from its torso's angle followed by its joints'."""
    put(rig.poses[first + TORSO], x, 0.0, facing(first) * angles[TORSO])
    for body in range(1, BODIES):
        parent = rig.poses[first + PARENTS[body]]
        joint_x, joint_y = point_on(parent, 0.0, MOUNTS[body])
        angle, half = parent.angle + facing(first) * angles[body], LENGTHS[body] / 2
        x, y = joint_x + half * math.sin(angle), joint_y - half * math.cos(angle)
        put(rig.poses[first + body], x, y, angle)
    sole = min(tip(rig, first, LEFT_SHIN)[1], tip(rig, first, RIGHT_SHIN)[1]) - LIMB_RADIUS
    for body in range(BODIES):
        rig.poses[first + body].y -= sole


@kernel
def has_fallen(rig: Rig, first: int, ground_height: float) -> bool:
    """Whether the hips are too low, or the torso too far over, to recover."""
    is_low = root(rig, first, TORSO)[1] - ground_height < FALLEN_HEIGHT
    return is_low or abs(rig.poses[first + TORSO].angle) > FALLEN_ANGLE


@kernel
def target_angle(body: int, control: float) -> float:
    """The angle that a control asks for: -1 is the joint's lowest, 0 its rest, 1 its highest."""
    reach = HIGHS[body] - RESTS[body] if control > 0 else RESTS[body] - LOWS[body]
    return float(RESTS[body] + control * reach)


@kernel
def control_for(body: int, angle: float) -> float:
    """The control that comes nearest to asking for `angle`."""
    reach = HIGHS[body] - RESTS[body] if angle > RESTS[body] else RESTS[body] - LOWS[body]
    return clip((angle - RESTS[body]) / reach, -1.0, 1.0)


@kernel
def move_joints(rig: Rig, first: int, controls: Singles, is_grounded: bool) -> None:
    """Turn each servo towards its target, more slowly as it gets near."""
    first_joint = first // BODIES * JOINTS
    set_max_force(rig.joints[first_joint + TORSO], TORQUES[TORSO] * is_grounded)
    for body in range(BODIES):
        target = target_angle(body, controls[body - 1]) if TORSO < body < HEAD else 0.0
        haste = clip((target - joint_angle(rig, first, body)) / SERVO_EASING, -1.0, 1.0)
        set_motor_rate(rig.joints[first_joint + body], facing(first) * SPEEDS[body] * haste)


@kernel
def strain(rig: Rig, first: int) -> float:
    """The mean square of the servos' torques in the last substep, as shares of their limits."""
    first_joint, total = first // BODIES * JOINTS, 0.0
    for body in range(BODIES):
        torque = joint_impulse(rig.joints[first_joint + body]) * rig.substeps / STEP_SECONDS
        total += (torque / TORQUES[body]) ** 2
    return total / BODIES


def figure_shapes(rig: Rig, first: int, colour: Colour) -> list[Shape]:
    """A figure as it stands. Its left limbs are paler, and behind."""

    def limb(upper: int, lower: int, shade: Colour) -> Line:
        points = [root(rig, first, upper), tip(rig, first, upper), tip(rig, first, lower)]
        return Line(points, shade, 2 * LIMB_RADIUS)

    pale, head = palette.blend(colour, palette.PAPER, 0.5), rig.poses[first + HEAD]
    trunk = palette.blend(colour, palette.INK, 0.45)
    return [
        limb(LEFT_ARM, LEFT_FOREARM, pale),
        limb(LEFT_THIGH, LEFT_SHIN, pale),
        Line([root(rig, first, TORSO), tip(rig, first, TORSO)], trunk, 2.6 * LIMB_RADIUS),
        Circle((head.x, head.y), HEAD_RADIUS, trunk),
        limb(RIGHT_THIGH, RIGHT_SHIN, colour),
        limb(RIGHT_ARM, RIGHT_FOREARM, colour),
    ]
