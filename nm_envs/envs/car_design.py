"""Design the fastest car for a track."""

import math
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from nm_envs.core.kernel import Floats, Singles, clip, kernel
from nm_envs.core.simulation import REPLAY_FPS, RUNNING, TERMINATED, Reference, Rules, Simulation
from nm_envs.core.streams import Stream, scramble, uniform
from nm_envs.envs import car_drive
from nm_envs.envs.car_drive import CONTACTS, HILLS, Drive, Driver, World
from nm_envs.options import option
from nm_envs.physics.bridge import STEP_SECONDS
from nm_envs.physics.car import CHASSIS, DESIGN, Parts, build_car, car_from, car_shapes, fit, park
from nm_envs.physics.terrain import Landscape, fill_profile, ground_shapes, new_ground
from nm_render import palette
from nm_render.scene import Circle, Line, Scene, Shape, Text

TRIES = 3
RACE_TICKS = 500
RACE_SECONDS = RACE_TICKS * STEP_SECONDS
FRAME_TICKS = round(1 / (REPLAY_FPS * STEP_SECONDS))
BODIES = 3
#: It steers as CarDrive's reference does, with no thought of slowing down.
RACER = Driver(
    cruise=6.0,
    urgency=0.3,
    wheelie_care=1.934,
    crest_care=1.033,
    lean_gain=9.131,
    lean_damping=7.396,
    foresight=0.287,
    nose_down=0.135,
)
HIGHEST_HILLS, HIGHEST_BUMPS = HILLS.hill_height, 0.45  # m
RANDOM = -1.0  # in place of a share of those heights
SPEED_UNIT = car_drive.SPEED_UNIT
VIEW_WIDTH, MAP_LENGTH = 14.0, 320.0  # m
PARTS, SENSES = len(DESIGN), len(car_drive.FIELDS)

FIELDS = {
    "hills": (0.0, 1.0),
    "bumps": (0.0, 1.0),
    "tries_left": (0.0, 1.0),
    "mean_speed": (-1.0, 5.0),
    "top_speed": (0.0, 7.0),
    "airborne": (0.0, 1.0),
    "flipped": (0.0, 1.0),
    "stuck": (0.0, 1.0),
    **{f"last_{name}": (-1.0, 1.0) for name in DESIGN},
}
BOUNDS = np.array(list(FIELDS.values()))
HILLINESS, BUMPINESS, TRIES_LEFT, MEAN_SPEED, TOP_SPEED, AIRBORNE, FLIPPED, STUCK, LAST = range(9)


class Trials(Drive):
    """A track, and the races on it so far."""

    hills: float
    bumps: float
    track_seed: np.uint64
    track: Stream
    distances: Annotated[Floats, TRIES]
    design: Annotated[Singles, PARTS]  # this and the rest are of the last race
    ticks: int
    airborne_ticks: int
    top_speed: float
    has_flipped: bool
    path: Annotated[Singles, RACE_TICKS // FRAME_TICKS, BODIES, 3]  # by frame: x, y and angle
    senses: Annotated[Singles, SENSES]
    pedals: Annotated[Singles, 2]


class Tracks(NamedTuple):
    """The kind of track, from 0 to 1 or RANDOM, and who drives."""

    hills: float
    bumps: float
    driver: Driver


@kernel
def track_of(lane: Trials) -> Landscape:
    """CarDrive's kind of ground, with the lane's own hills and bumps."""
    spacing, _, hill_length, _, bump_length, level_for, full_at = HILLS
    hills, bumps = lane.hills * HIGHEST_HILLS, lane.bumps * HIGHEST_BUMPS
    return Landscape(spacing, hills, hill_length, bumps, bump_length, level_for, full_at)


@kernel
def line_up(lane: Trials) -> World:
    """Park the lane's design at the start of its track."""
    world = World(car_from(lane.design), track_of(lane))
    lane.track.state = lane.track_seed
    new_ground(lane.ground, world.land, lane.rig, lane.track)
    park(lane.rig, world.car)
    lane.progress.mark, lane.progress.idle_steps = 0.0, 0
    lane.ticks, lane.airborne_ticks, lane.top_speed, lane.has_flipped = 0, 0, 0.0, False
    return world


@kernel
def start(lane: Trials, tracks: Tracks) -> None:
    """Draw a track."""
    hills, bumps = uniform(lane.random), uniform(lane.random)
    lane.hills = hills if tracks.hills == RANDOM else tracks.hills
    lane.bumps = bumps if tracks.bumps == RANDOM else tracks.bumps
    lane.track_seed = scramble(~lane.random.state)
    lane.design[:], lane.distances[:] = 0.0, 0.0
    line_up(lane)


@kernel
def step(lane: Trials, tracks: Tracks, action: Singles) -> tuple[float, int]:
    """Race the design, to which `CarDesign.prepare` has fitted the parts."""
    for part in range(PARTS):
        lane.design[part] = action[part]
    world, chassis, ending = line_up(lane), lane.rig.poses[CHASSIS], RUNNING
    while lane.ticks < RACE_TICKS and ending == RUNNING:
        if lane.ticks % FRAME_TICKS == 0:
            for body in range(BODIES):
                pose, place = lane.rig.poses[body], lane.path[lane.ticks // FRAME_TICKS, body]
                place[0], place[1], place[2] = pose.x, pose.y, pose.angle
        car_drive.observe(lane, world, lane.senses)
        car_drive.steer(lane.senses, tracks.driver, lane.distances[:0], lane.pedals)  # no memory
        _, ending = car_drive.step(lane, world, lane.pedals)
        lane.ticks += 1
        lane.airborne_ticks += not (lane.senses[CONTACTS] or lane.senses[CONTACTS + 1])
        lane.top_speed = max(lane.top_speed, chassis.vx)
    lane.has_flipped = abs(chassis.angle) > car_drive.FLIPPED_ANGLE
    lane.distances[min(lane.steps, TRIES) - 1] = chassis.x
    return chassis.x / RACE_SECONDS, TERMINATED if lane.steps >= TRIES else RUNNING


@kernel
def observe(lane: Trials, tracks: Tracks, observation: Singles) -> None:
    """Describe the track and the last race."""
    observation[HILLINESS], observation[BUMPINESS] = lane.hills, lane.bumps
    observation[TRIES_LEFT] = 1 - lane.steps / TRIES
    observation[MEAN_SPEED] = lane.rig.poses[CHASSIS].x / RACE_SECONDS / SPEED_UNIT
    observation[TOP_SPEED] = lane.top_speed / SPEED_UNIT
    observation[AIRBORNE] = lane.airborne_ticks / max(lane.ticks, 1)
    observation[FLIPPED] = lane.has_flipped
    observation[STUCK] = lane.progress.idle_steps >= car_drive.STUCK_STEPS
    for part in range(PARTS):
        observation[LAST + part] = lane.design[part]
    for index in range(len(observation)):
        observation[index] = clip(observation[index], BOUNDS[index, 0], BOUNDS[index, 1])


#: The best cars for a flat track and for the roughest, as `benchmarks/car_design.py` prints them.
BEST_CARS = np.array(
    [
        [-0.63, 1.0, -0.62, -0.48, -0.44, 0.27, -0.7, -0.63, 0.19, 0.43],
        [-0.95, -0.16, -0.01, 0.27, 0.14, -0.4, -0.37, -0.69, 0.7, 0.0],
    ]
)


@kernel
def choose(observation: Singles, best: Floats, memory: Floats, action: Singles) -> None:
    """Blend the best cars for flat and rough tracks, and lean to the rough one after a crash."""
    roughness = math.sqrt(max(observation[BUMPINESS], observation[HILLINESS]))
    memory[0] += observation[FLIPPED] + observation[STUCK]
    roughness += (1 - roughness) * memory[0] / TRIES
    for part in range(PARTS):
        action[part] = best[0, part] + roughness * (best[1, part] - best[0, part])


@dataclass(frozen=True, kw_only=True)
class CarDesign(Simulation):
    """Design the fastest car for a track, in three tries. A fixed driver races each for 10 seconds.

    Observation: the size of the track's `hills` and `bumps`, from 0 to 1; the share of
    `tries_left`; and of the last race, its `mean_speed` and `top_speed` (10 m/s), the share of it
    spent `airborne`, whether it ended `flipped` or `stuck`, and its design, all 0 before the first.

    Action: a car: the chassis's `length`, `height` and `ride_height`, each wheel's radius and
    place, the springs' `stiffness` and `damping`, and the `gearing`. Zeros give CarDrive's default
    car. A larger chassis holds a stronger engine, and a larger tyre grips better, but both weigh
    more, as does a slender frame. Springs are stiffened if the car would topple on them.

    Reward: the metres that the race covers, over 10 seconds. A race stops early as CarDrive does.

    Ending: terminated after the third try.

    Options:
        hills: the size of every track's hills, from 0 to 1. By default each track draws its own.
        bumps: the same for its bumps.
    """

    hills: float | None = option(None, 0, 1)
    bumps: float | None = option(None, 0, 1)

    rules = Rules(Trials, start, step, observe)
    render_fps = 1
    step_microseconds = 600.0

    def fields(self) -> dict[str, tuple[float, float]]:
        return FIELDS

    def actions(self) -> tuple[str, ...]:
        return tuple(DESIGN)

    def world(self, lanes: int) -> Tracks:
        hills, bumps = (RANDOM if size is None else size for size in (self.hills, self.bumps))
        return Tracks(hills, bumps, RACER)

    def build(self, lane: Trials) -> Parts:
        return build_car(lane.rig, car_from(lane.design))

    def prepare(self, built: Parts, lane: Trials, world: Tracks, action: Singles) -> None:
        fit(built, car_from(action))

    def reference(self) -> Reference:
        return Reference(choose, BEST_CARS, memory=1)

    def scene(self, lane: Trials, world: Tracks) -> Scene:
        stop = "flipped at " if lane.has_flipped else "stuck at "
        return _picture(lane, stop if lane.ticks < RACE_TICKS else "")

    def replay(self, lane: Trials, world: Tracks) -> Iterator[Scene]:
        then = copy(lane)
        for places in then.path[: math.ceil(then.ticks / FRAME_TICKS)]:
            for pose, place in zip(then.rig.poses, places, strict=False):
                pose.x, pose.y, pose.angle = place
            then.distances[min(then.steps, TRIES) - 1] = then.rig.poses[CHASSIS].x
            yield _picture(then)


def _picture(lane: Trials, fate: str = "") -> Scene:
    chassis, land = lane.rig.poses[CHASSIS], track_of(lane)
    x, y = chassis.x, chassis.y + 0.3
    shapes = ground_shapes(lane.ground, land, x, VIEW_WIDTH, every=2)
    shapes += car_shapes(lane.rig, car_from(lane.design))
    shapes += _map_shapes(lane, land, x - 0.45 * VIEW_WIDTH, y + 0.17 * VIEW_WIDTH)
    caption = f"hills {lane.hills:.2f}, bumps {lane.bumps:.2f}"
    if lane.steps:
        caption += f"    try {lane.steps}: {fate}{x:.0f} m"
    return Scene(shapes, (x, y), VIEW_WIDTH, caption, palette.SKY)


def _map_shapes(lane: Trials, land: Landscape, left: float, level: float) -> list[Shape]:
    """The whole track in small, with a mark where each try ended."""
    length = max(MAP_LENGTH, lane.distances.max())
    heights, scale = np.empty(round(length / land.spacing) + 1), 0.9 * VIEW_WIDTH / length
    fill_profile(lane.ground, land, 0, heights)
    xs, ys = left + np.arange(len(heights)) * land.spacing * scale, level + 2 * scale * heights
    shapes: list[Shape] = [Line(list(zip(xs.tolist(), ys.tolist(), strict=True)), palette.MUTED)]
    for index, distance in enumerate(lane.distances[: lane.steps]):
        x = left + distance * scale
        y = float(np.interp(x, xs, ys))
        colour = palette.BLUE if index + 1 == lane.steps else palette.MUTED
        label = Text((x, y + 0.35 * (index + 1)), str(index + 1), colour, 16)
        shapes += [Circle((x, y), 0.1, colour), label]
    return shapes
