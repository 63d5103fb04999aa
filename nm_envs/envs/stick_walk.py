"""Walk a stick figure over flat or rough ground."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import pymunk

from nm_envs.core.kernel import Floats, Singles, clip, kernel
from nm_envs.core.simulation import RUNNING, TERMINATED, Lane, Reference, Rules, Simulation
from nm_envs.core.streams import between
from nm_envs.physics import figure
from nm_envs.physics.bridge import Rig, attach, new_space, restart, simulate
from nm_envs.physics.figure import (
    BODIES,
    CONTROLS,
    LEFT_ARM,
    LEFT_SHIN,
    LEFT_THIGH,
    RIGHT_SHIN,
    RIGHT_THIGH,
    TORSO,
)
from nm_envs.physics.progress import Progress, note_progress
from nm_envs.physics.terrain import (
    Ground,
    Landscape,
    add_tiles,
    follow,
    gap_below,
    ground_shapes,
    height_at,
    new_ground,
)
from nm_render import palette
from nm_render.scene import Scene

ROUGH = Landscape(
    spacing=0.6,
    hill_height=0.25,
    hill_length=5.0,
    bump_height=0.04,
    bump_length=0.9,
    level_for=1.2,
    full_at=12.0,
)
FLAT = ROUGH._replace(spacing=2.0, hill_height=0.0, bump_height=0.0)
FIRST_STRIDE = 0.25  # rad; each hip starts this far from rest, the left one ahead
START_NOISE = 0.04  # rad
FALLEN_HEIGHT = 0.6  # m; of the hips
FALLEN_ANGLE = 0.8  # rad; of the torso
STALLED_STEPS, STALLED_DISTANCE = 100, 0.25  # stalled is under 25 cm in two seconds
EFFORT_COST = 0.03  # m of progress, for a step with every servo at its limit
TOUCHING = 0.01  # m
LOOK_AHEAD = (0.5, 1.0, 2.0)  # m
SPEED_UNIT, SPIN_UNIT = 2.0, 5.0  # m/s, rad/s
VIEW_WIDTH = 4.8  # m

FIELDS = {
    "angle": (-1.0, 1.0),
    "spin": (-3.0, 3.0),
    "speed": (-4.0, 4.0),
    "climb": (-4.0, 4.0),
    "hip_height": (0.0, 2.0),
    "left_contact": (0.0, 1.0),
    "right_contact": (0.0, 1.0),
    "left_foot": (-1.0, 1.0),
    "right_foot": (-1.0, 1.0),
    **dict.fromkeys(figure.CONTROL_NAMES, (-2.5, 2.5)),
    **{f"{name}_speed": (-3.0, 3.0) for name in figure.CONTROL_NAMES},
    **{f"rise_{distance * 100:.0f}cm": (-1.0, 1.0) for distance in LOOK_AHEAD},
    "idle": (0.0, 1.0),
}
BOUNDS = np.array(list(FIELDS.values()))
ANGLE, SPIN, SPEED, CLIMB, HIP_HEIGHT, CONTACTS, _, FEET, _, JOINTS = range(10)
JOINT_SPEEDS, RISES, IDLE = JOINTS + CONTROLS, JOINTS + 2 * CONTROLS, len(FIELDS) - 1


class Walk(Lane):
    """One walk."""

    progress: Progress
    first_angles: Annotated[Floats, BODIES]
    ground: Ground
    rig: Rig


@kernel
def start(lane: Walk, land: Landscape) -> None:
    """Stand the figure in mid-stride, a little differently each time."""
    angles = lane.first_angles
    for body in range(BODIES):
        angles[body] = figure.RESTS[body] + between(lane.random, -START_NOISE, START_NOISE)
    angles[LEFT_THIGH] += FIRST_STRIDE
    angles[RIGHT_THIGH] -= FIRST_STRIDE
    new_ground(lane.ground, land, lane.rig, lane.random)
    figure.stand(lane.rig, 0, 0.0, angles)
    restart(lane.rig)
    lane.progress.mark, lane.progress.idle_steps = 0.0, 0


@kernel
def step(lane: Walk, land: Landscape, action: Singles) -> tuple[float, int]:
    """Walk for a fiftieth of a second."""
    rig = lane.rig
    before, _ = figure.root(rig, 0, TORSO)
    figure.move_joints(rig, 0, 0, action)
    simulate(rig)
    x, y = figure.root(rig, 0, TORSO)
    follow(lane.ground, land, rig, x)
    note_progress(lane.progress, x, STALLED_DISTANCE)
    reward = x - before - EFFORT_COST * figure.strain(rig, 0)
    is_low = y - height_at(lane.ground, land, x) < FALLEN_HEIGHT
    if is_low or abs(rig.poses[TORSO].angle) > FALLEN_ANGLE:
        rear_foot = min(figure.tip(rig, 0, LEFT_SHIN)[0], figure.tip(rig, 0, RIGHT_SHIN)[0])
        return reward - max(x - rear_foot, 0.0), TERMINATED
    return reward, TERMINATED if lane.progress.idle_steps >= STALLED_STEPS else RUNNING


@kernel
def observe(lane: Walk, land: Landscape, observation: Singles) -> None:
    """Sense the figure and the ground."""
    rig, ground, torso = lane.rig, lane.ground, lane.rig.poses[TORSO]
    x, y = figure.root(rig, 0, TORSO)
    here = height_at(ground, land, x)
    observation[ANGLE] = torso.angle
    observation[SPIN] = torso.spin / SPIN_UNIT
    observation[SPEED] = torso.vx / SPEED_UNIT
    observation[CLIMB] = torso.vy / SPEED_UNIT
    observation[HIP_HEIGHT] = y - here
    for side in range(2):
        foot_x, foot_y = figure.tip(rig, 0, LEFT_SHIN + side)
        gap = gap_below(ground, land, foot_x, foot_y) - figure.LIMB_RADIUS
        observation[CONTACTS + side] = gap < TOUCHING
        observation[FEET + side] = foot_x - x
    for control in range(CONTROLS):
        observation[JOINTS + control] = figure.joint_angle(rig, 0, control + 1)
        observation[JOINT_SPEEDS + control] = figure.joint_speed(rig, 0, control + 1) / SPIN_UNIT
    for index, distance in enumerate(LOOK_AHEAD):
        observation[RISES + index] = height_at(ground, land, x + distance) - y + 1
    observation[IDLE] = lane.progress.idle_steps / STALLED_STEPS
    for index in range(len(observation)):
        observation[index] = clip(observation[index], BOUNDS[index, 0], BOUNDS[index, 1])


class Gait(NamedTuple):
    """The reference's settings, as `benchmarks/tune_references.py` prints them."""

    lift_steps: float = 10.0  # how long the swinging foot is held up
    lift_hip: float = 0.6  # rad from the vertical
    lift_knee: float = -1.1
    strike_hip: float = 0.2
    strike_knee: float = -0.1
    stance_knee: float = -0.15
    lead_gain: float = 0.5  # a longer step when the hips are ahead of the standing foot
    speed_gain: float = 0.3  # and when they are fast
    lean: float = -0.1
    lean_gain: float = 1.0
    lean_damping: float = 0.2
    push_knee: float = 0.0  # straightens the standing knee as its foot falls behind
    rise_gain: float = 0.0  # a higher step when the ground rises


SWING_SIDE, SWING_STEPS = range(2)  # the reference's memory
ARM_SWING = 0.6


@kernel
def stride(observation: Singles, gait: Gait, memory: Floats, action: Singles) -> None:
    """Lift a foot, swing it to where it will catch the fall, and swap legs when it lands."""
    swing = 1 - int(memory[SWING_SIDE])
    memory[SWING_STEPS] += 1
    if memory[SWING_STEPS] > gait.lift_steps + 2 and observation[CONTACTS + swing]:
        memory[SWING_SIDE], memory[SWING_STEPS], swing = swing, 0, 1 - swing
    stance = 1 - swing
    lifting = clip(gait.lift_steps - memory[SWING_STEPS], 0.0, 1.0)
    lead, angle = -observation[FEET + stance], observation[ANGLE]
    rise = observation[RISES] + observation[HIP_HEIGHT] - 1

    thigh = gait.strike_hip + lifting * (gait.lift_hip - gait.strike_hip)
    thigh += gait.lead_gain * lead + gait.speed_gain * observation[SPEED] + gait.rise_gain * rise
    knee = gait.strike_knee + lifting * (gait.lift_knee - gait.strike_knee)
    # The standing hip turns the torso, since its foot cannot move.
    tilt = gait.lean_gain * (angle - gait.lean) + gait.lean_damping * observation[SPIN]
    for body, target in (
        (LEFT_THIGH + swing, thigh - angle),
        (LEFT_SHIN + swing, knee),
        (LEFT_THIGH + stance, observation[JOINTS + stance] + tilt),
        (LEFT_SHIN + stance, gait.stance_knee + gait.push_knee * lead),
        (LEFT_ARM, ARM_SWING * observation[FEET + 1]),
        (LEFT_ARM + 1, ARM_SWING * observation[FEET]),
    ):
        action[body - 1] = figure.control_for(body, target)
    action[figure.LEFT_FOREARM - 1] = action[figure.RIGHT_FOREARM - 1] = 0.0


@dataclass(frozen=True, kw_only=True)
class StickWalk(Simulation):
    """Walk as far as possible in 20 seconds, without falling.

    Observation: the torso's `angle` (rad, leaning back) and `spin` (5 rad/s); its `speed` and
    `climb` (2 m/s); `hip_height` (m); whether each foot is in contact, and how far it is ahead of
    the hips (m); each joint's angle (rad) and speed (5 rad/s); the rise of the ground 0.5, 1 and
    2 m ahead, from a metre below the hips (m); and `idle`, which reaches 1 on stalling.

    Action: a target angle for each hip, knee, shoulder and elbow. 0 is standing at ease, and -1 and
    1 are the ends of the joint's range. Servos of limited speed and torque pursue the targets.

    Reward: metres gained by the hips, less 0.03 times the mean square of the servos' loads. A fall
    takes back the hips' lead over the rear foot, so diving gains nothing.

    Ending: terminated when the hips drop below 0.6 m, the torso tips past 0.8 rad, or two seconds
    gain under 0.25 m. Truncated after 1,000 steps.

    Options:
        rough: true gives random slopes and bumps in place of flat ground.
    """

    rough: bool = False

    rules = Rules(Walk, start, step, observe)
    step_microseconds = 9.0

    def fields(self) -> dict[str, tuple[float, float]]:
        return FIELDS

    def actions(self) -> tuple[str, ...]:
        return figure.CONTROL_NAMES

    def world(self, lanes: int) -> Landscape:
        return ROUGH if self.rough else FLAT

    def build(self, lane: Walk) -> pymunk.Space:
        space = new_space(figure.ITERATIONS)
        add_tiles(space, friction=1.0)
        figure.add_figure(space, group=1)
        attach(lane.rig, space, figure.SUBSTEPS)
        return space

    def reference(self) -> Reference:
        return Reference(stride, Gait(), memory=2)

    def scene(self, lane: Walk, world: Landscape) -> Scene:
        torso = lane.rig.poses[TORSO]
        x = torso.x + VIEW_WIDTH / 8
        shapes = ground_shapes(lane.ground, world, x, VIEW_WIDTH, every=1)
        shapes += figure.figure_shapes(lane.rig, 0, palette.BLUE)
        centre = (x, height_at(lane.ground, world, torso.x) + 0.95)
        return Scene(shapes, centre, VIEW_WIDTH, f"{torso.x:.1f} m", palette.SKY)
