"""Walk a stick figure over flat or rough ground."""

import math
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
    LEFT_ARM,
    LEFT_SHIN,
    LEFT_THIGH,
    RIGHT_SHIN,
    RIGHT_THIGH,
    TORSO,
)
from nm_envs.physics.progress import Progress, note_progress
from nm_envs.physics.senses import (
    ANGLE,
    BEAT_FIELDS,
    BODY_FIELDS,
    CONTACTS,
    FEET,
    SPEED,
    SPIN,
    beat,
    sense_body,
)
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
    hill_height=0.2,
    hill_length=5.0,
    bump_height=0.035,
    bump_length=0.9,
    level_for=1.2,
    full_at=12.0,
)
FLAT = ROUGH._replace(spacing=2.0, hill_height=0.0, bump_height=0.0)
FIRST_STRIDE = 0.1  # rad; each hip starts this far from rest, the left one ahead
FIRST_SPEED = 0.8  # m/s
START_NOISE = 0.04  # rad
PASSING = 0.15  # m; a stride is made when the rear foot gets this far ahead of the other
LEAST_STRIDE = 0.1  # m; and the hips have gained this much since the last
FADE_STEPS = 25  # after a stride, progress counts in full for this long, then fades for as long
STALLED_STEPS = 100
EFFORT_COST = 0.004  # m of progress, for a step with every servo at its limit
LOOK_AHEAD = (0.5, 1.0, 2.0)  # m
VIEW_WIDTH = 4.8  # m

FIELDS = {
    **BODY_FIELDS,
    **{f"rise_{distance * 100:.0f}cm": (-1.0, 1.0) for distance in LOOK_AHEAD},
    **BEAT_FIELDS,
    "idle": (0.0, 1.0),
}
BOUNDS = np.array(list(FIELDS.values()))
RISES = len(BODY_FIELDS)
BEAT_SIN, BEAT_COS, IDLE = range(len(FIELDS) - 3, len(FIELDS))


class Walk(Lane):
    """One walk."""

    progress: Progress
    rear_side: int  # 0 for left or 1 for right: the foot that must pass the other next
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
    for body in range(BODIES):
        lane.rig.poses[body].vx = FIRST_SPEED
    restart(lane.rig)
    lane.progress.mark, lane.progress.idle_steps, lane.rear_side = 0.0, 0, 1


@kernel
def is_planted(lane: Walk, land: Landscape, side: int) -> bool:
    """Whether the left (0) or right (1) foot is on the ground."""
    x, y = figure.tip(lane.rig, 0, LEFT_SHIN + side)
    return gap_below(lane.ground, land, x, y) < figure.LIMB_RADIUS + figure.TOUCHING


@kernel
def step(lane: Walk, land: Landscape, action: Singles) -> tuple[float, int]:
    """Walk for a fiftieth of a second."""
    rig = lane.rig
    before, _ = figure.root(rig, 0, TORSO)
    figure.move_joints(rig, 0, action, is_planted(lane, land, 0) or is_planted(lane, land, 1))
    simulate(rig)
    x, _ = figure.root(rig, 0, TORSO)
    follow(lane.ground, land, rig, x)
    rear_foot, _ = figure.tip(rig, 0, LEFT_SHIN + lane.rear_side)
    front_foot, _ = figure.tip(rig, 0, RIGHT_SHIN - lane.rear_side)
    has_passed = rear_foot > front_foot + PASSING
    lane.rear_side ^= has_passed
    note_progress(lane.progress, x if has_passed else -math.inf, LEAST_STRIDE)

    # Shuffling and hopping are easier to learn than walking, so they must not pay.
    worth = clip(2 - lane.progress.idle_steps / FADE_STEPS, 0.0, 1.0) if x > before else 1.0
    reward = worth * (x - before) - EFFORT_COST * figure.strain(rig, 0)
    has_stalled = lane.progress.idle_steps >= STALLED_STEPS
    if has_stalled or figure.has_fallen(rig, 0, height_at(lane.ground, land, x)):
        return reward - max(x - min(rear_foot, front_foot), 0.0), TERMINATED
    return reward, RUNNING


@kernel
def observe(lane: Walk, land: Landscape, observation: Singles) -> None:
    """Sense the figure and the ground."""
    ground, (x, _) = lane.ground, figure.root(lane.rig, 0, TORSO)
    here = height_at(ground, land, x)
    sense_body(lane.rig, 0, here, observation)
    for side in range(2):
        observation[CONTACTS + side] = is_planted(lane, land, side)
    for index, distance in enumerate(LOOK_AHEAD):
        observation[RISES + index] = height_at(ground, land, x + distance) - here
    observation[BEAT_SIN], observation[BEAT_COS] = beat(lane.steps)
    observation[IDLE] = lane.progress.idle_steps / STALLED_STEPS
    for index in range(len(observation)):
        observation[index] = clip(observation[index], BOUNDS[index, 0], BOUNDS[index, 1])


class Gait(NamedTuple):
    """The reference's settings, as `benchmarks/tune_references.py` prints them."""

    hip: float = 0.513  # rad; the middle of the swing
    hip_swing: float = 0.541
    hip_phase: float = -0.025  # rad of the beat
    knee: float = -0.523
    knee_lift: float = 1.52
    knee_phase: float = 0.178
    knee_overlap: float = 0.248  # lengthens the lift
    catch_gain: float = 1.067  # a longer reach when the torso pitches forward
    lean_gain: float = 1.044
    lean_damping: float = 0.776
    speed_gain: float = 0.388  # a longer reach when the hips are fast
    rise_gain: float = -0.187  # a higher step when the ground rises


ARM_SWING = 1.2  # rad for each metre that the opposite foot is ahead


@kernel
def stride(observation: Singles, gait: Gait, memory: Floats, action: Singles) -> None:
    """Swing the legs to the beat, bend the knee that comes forward, and keep the torso upright."""
    tilt = gait.lean_gain * observation[ANGLE] + gait.lean_damping * observation[SPIN]
    reach = gait.speed_gain * observation[SPEED] + gait.rise_gain * observation[RISES]
    reach -= gait.catch_gain * observation[ANGLE]
    for side in range(2):
        phase = math.atan2(observation[BEAT_SIN], observation[BEAT_COS]) + math.pi * (1 - side)
        lift = max(math.sin(phase + gait.knee_phase) + gait.knee_overlap, 0.0)
        hip = gait.hip + gait.hip_swing * math.sin(phase + gait.hip_phase)
        for body, target in (
            (LEFT_THIGH + side, hip + lift * reach + (1 - lift) * tilt),
            (LEFT_SHIN + side, gait.knee - lift * gait.knee_lift),
            (LEFT_ARM + side, ARM_SWING * observation[FEET + 1 - side]),
        ):
            action[body - 1] = figure.control_for(body, target)
        action[figure.LEFT_FOREARM + side - 1] = 0.0


@dataclass(frozen=True, kw_only=True)
class StickWalk(Simulation):
    """Walk as far as possible in 20 seconds, without falling.

    Observation: the torso's `angle` (rad, leaning back) and `spin` (5 rad/s); its `speed` and
    `climb` (2 m/s); `hip_height` (m); whether each foot is in contact, and how far it is ahead of
    the hips (m); each joint's angle (rad) and speed (5 rad/s); the rise of the ground 0.5, 1 and
    2 m ahead (m); `beat_sin` and `beat_cos`, a clock that turns once in 0.9 s, for a policy with
    no memory to keep time by; and `idle`, the time since the last stride (2 s).

    Action: a target angle for each hip, knee, shoulder and elbow. 0 is standing at ease, and -1 and
    1 are the ends of the joint's range. Servos of limited speed and torque pursue the targets. In
    place of ankles, up to 60 N m rights the torso while a foot is on the ground.

    Reward: metres gained by the hips, less 0.004 times the mean square of the servos' loads. Only
    walking pays: a stride is one foot passing the other by 15 cm, and gains count in full for half
    a second after one, then fade to nothing in another half. A fall or a stall takes back the hips'
    lead over the rear foot, so diving and lunging gain nothing.

    Ending: terminated when the hips drop below 0.55 m, the torso tips past 0.8 rad, or two seconds
    pass without a stride that gains 10 cm. Truncated after 1,000 steps.

    Options:
        rough: true gives random slopes and bumps in place of flat ground.
    """

    rough: bool = False

    rules = Rules(Walk, start, step, observe)
    step_microseconds = 4.0

    def fields(self) -> dict[str, tuple[float, float]]:
        return FIELDS

    def actions(self) -> tuple[str, ...]:
        return figure.CONTROL_NAMES

    def world(self, lanes: int) -> Landscape:
        return ROUGH if self.rough else FLAT

    def build(self, lane: Walk) -> pymunk.Space:
        space = new_space(figure.ITERATIONS)
        add_tiles(space, friction=1.0)
        figure.add_figure(space, pymunk.ShapeFilter(group=1))
        attach(lane.rig, space, figure.SUBSTEPS)
        return space

    def reference(self) -> Reference:
        return Reference(stride, Gait())

    def scene(self, lane: Walk, world: Landscape) -> Scene:
        torso = lane.rig.poses[TORSO]
        x = torso.x + VIEW_WIDTH / 8
        shapes = ground_shapes(lane.ground, world, x, VIEW_WIDTH, every=1)
        shapes += figure.figure_shapes(lane.rig, 0, palette.BLUE)
        centre = (x, height_at(lane.ground, world, torso.x) + 0.95)
        return Scene(shapes, centre, VIEW_WIDTH, f"{torso.x:.1f} m", palette.SKY)
