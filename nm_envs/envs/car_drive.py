"""Drive a sprung car over hills that get harder."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nm_envs.core.kernel import Floats, Singles, clip, kernel
from nm_envs.core.simulation import RUNNING, TERMINATED, Lane, Reference, Rules, Simulation
from nm_envs.errors import UsageError
from nm_envs.options import option
from nm_envs.physics.bridge import STEP_SECONDS, Rig
from nm_envs.physics.car import (
    CHASSIS,
    DESIGN,
    REAR,
    Car,
    Parts,
    build_car,
    car_from,
    car_shapes,
    drive,
    park,
)
from nm_envs.physics.progress import Progress, note_progress
from nm_envs.physics.terrain import (
    Ground,
    Landscape,
    follow,
    gap_below,
    ground_shapes,
    height_at,
    new_ground,
)
from nm_render import palette
from nm_render.scene import Scene

HILLS = Landscape(
    spacing=0.8,
    hill_height=6.3,
    hill_length=17.0,
    bump_height=0.35,
    bump_length=2.9,
    level_for=3.0,
    full_at=50.0,
)
FUEL_COST = 0.02  # m of progress, for a step at full throttle; leaning costs a quarter of it
FLIPPED_ANGLE = 1.6  # rad
STUCK_STEPS, STUCK_DISTANCE = 100, 1.0  # stuck is under a metre in two seconds
TOUCHING = 0.03  # m
LOOK_AHEAD = (2.0, 4.0, 7.0, 11.0)  # m
SPEED_UNIT, SPIN_UNIT = 10.0, 5.0  # m/s, rad/s
VIEW_WIDTH = 22.0  # m

FIELDS = {
    "angle": (-2.0, 2.0),
    "spin": (-3.0, 3.0),
    "speed": (-3.0, 3.0),
    "climb": (-3.0, 3.0),
    "clearance": (0.0, 8.0),
    "rear_contact": (0.0, 1.0),
    "front_contact": (0.0, 1.0),
    "slope": (-2.0, 2.0),
    **{f"slope_{distance:.0f}m": (-2.0, 2.0) for distance in LOOK_AHEAD},
    "idle": (0.0, 1.0),
}
BOUNDS = np.array(list(FIELDS.values()))
ANGLE, SPIN, SPEED, CLIMB, CLEARANCE, CONTACTS, _, SLOPE, AHEAD = range(9)
IDLE = AHEAD + len(LOOK_AHEAD)


class Drive(Lane):
    """One drive."""

    progress: Progress
    ground: Ground
    rig: Rig


class World(NamedTuple):
    """The car and the kind of ground."""

    car: Car
    land: Landscape


@kernel
def start(lane: Drive, world: World) -> None:
    """Park the car before new hills."""
    new_ground(lane.ground, world.land, lane.rig, lane.random)
    park(lane.rig, world.car)
    lane.progress.mark, lane.progress.idle_steps = 0.0, 0


@kernel
def step(lane: Drive, world: World, action: Singles) -> tuple[float, int]:
    """Drive for a fiftieth of a second."""
    chassis = lane.rig.poses[CHASSIS]
    throttle, lean, before = float(action[0]), float(action[1]), chassis.x
    drive(lane.rig, world.car, throttle, lean)
    follow(lane.ground, world.land, lane.rig, chassis.x + chassis.vx * STEP_SECONDS)
    note_progress(lane.progress, chassis.x, STUCK_DISTANCE)
    fuel = FUEL_COST * (abs(throttle) + abs(lean) / 4)
    has_flipped = abs(chassis.angle) > FLIPPED_ANGLE
    is_stuck = lane.progress.idle_steps >= STUCK_STEPS
    return chassis.x - before - fuel, TERMINATED if has_flipped or is_stuck else RUNNING


@kernel
def observe(lane: Drive, world: World, observation: Singles) -> None:
    """Sense the car and the ground."""
    ground, land, poses = lane.ground, world.land, lane.rig.poses
    chassis = poses[CHASSIS]
    here = height_at(ground, land, chassis.x)
    observation[ANGLE] = chassis.angle
    observation[SPIN] = chassis.spin / SPIN_UNIT
    observation[SPEED] = chassis.vx / SPEED_UNIT
    observation[CLIMB] = chassis.vy / SPEED_UNIT
    observation[CLEARANCE] = chassis.y - here
    for side in range(2):
        gap = gap_below(ground, land, poses[REAR + side].x, poses[REAR + side].y)
        observation[CONTACTS + side] = gap < world.car.radii[side] + TOUCHING
    rise = height_at(ground, land, chassis.x + 1) - height_at(ground, land, chassis.x - 1)
    observation[SLOPE] = rise / 2
    for index, distance in enumerate(LOOK_AHEAD):
        rise = height_at(ground, land, chassis.x + distance) - here
        observation[AHEAD + index] = rise / distance
    observation[IDLE] = lane.progress.idle_steps / STUCK_STEPS
    for index in range(len(observation)):
        observation[index] = clip(observation[index], BOUNDS[index, 0], BOUNDS[index, 1])


class Driver(NamedTuple):
    """The reference's gains, as `benchmarks/tune_references.py` prints them."""

    cruise: float = 1.607  # the speed that it aims for
    urgency: float = 1.952  # throttle for each unit of missing speed
    wheelie_care: float = 2.469  # throttle given up for each radian of nose above the ground
    crest_care: float = 2.518  # and for ground that falls away ahead
    lean_gain: float = 10.633
    lean_damping: float = 16.04
    foresight: float = 0.155  # how much the slope ahead counts, beside the slope beneath
    nose_down: float = 0.049  # rad


@kernel
def steer(observation: Singles, driver: Driver, memory: Floats, action: Singles) -> None:
    """Hold a speed, keep the car parallel to the ground, and ease off for wheelies and crests."""
    beneath, near, far = observation[SLOPE], observation[AHEAD + 1], observation[AHEAD + 3]
    slope = beneath + driver.foresight * (near - beneath)
    nose_up = observation[ANGLE] - math.atan(slope) + driver.nose_down
    push = driver.urgency * (driver.cruise - observation[SPEED])
    care = driver.wheelie_care * nose_up + driver.crest_care * (beneath - far)
    action[0] = clip(push - care, -1.0, 1.0)
    action[1] = clip(
        -driver.lean_gain * nose_up - driver.lean_damping * observation[SPIN], -1.0, 1.0
    )


@dataclass(frozen=True, kw_only=True)
class CarDrive(Simulation):
    """Drive as far as possible in 20 seconds, over random hills that grow for 50 m.

    Observation: the chassis's `angle` (rad, nose up) and `spin` (5 rad/s); its `speed` and `climb`
    (10 m/s); its `clearance` above the ground (m); `rear_contact` and `front_contact`; the `slope`
    beneath it and the mean slope over the next 2, 4, 7 and 11 m; and `idle`, which reaches 1 when
    it is stuck.

    Action: `throttle`, the torque on both wheels, and `lean`, a torque that lifts the nose.

    Reward: metres gained, less 0.02 for full throttle and 0.005 for full lean.

    Ending: terminated on tipping past 1.6 rad, or on gaining under 1 m in 2 seconds. Truncated
    after 1,000 steps.

    Options:
        design: the car, as the ten numbers from -1 to 1 of an action in CarDesign. Zeros give the
            default car.
    """

    design: tuple[float, ...] = option((0.0,) * len(DESIGN), -1, 1)

    rules = Rules(Drive, start, step, observe)
    step_microseconds = 1.2

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.design) != len(DESIGN):
            wanted = f"{len(DESIGN)} numbers ({', '.join(DESIGN)})"
            raise UsageError(f"design must be {wanted}, not {len(self.design)}")

    def car(self) -> Car:
        """The car of `design`."""
        return car_from(np.array(self.design, np.float32))

    def fields(self) -> dict[str, tuple[float, float]]:
        return FIELDS

    def actions(self) -> tuple[str, ...]:
        return ("throttle", "lean")

    def world(self, lanes: int) -> World:
        return World(self.car(), HILLS)

    def build(self, lane: Drive) -> Parts:
        return build_car(lane.rig, self.car())

    def reference(self) -> Reference:
        return Reference(steer, Driver())

    def scene(self, lane: Drive, world: World) -> Scene:
        chassis = lane.rig.poses[CHASSIS]
        x = chassis.x + VIEW_WIDTH / 6
        shapes = ground_shapes(lane.ground, world.land, x, VIEW_WIDTH, every=10)
        shapes += car_shapes(lane.rig, world.car)
        caption = f"{chassis.x:.0f} m    {chassis.vx:.0f} m/s"
        return Scene(shapes, (x, chassis.y + 0.5), VIEW_WIDTH, caption, palette.SKY)
