"""CircleGrowth's state, rules and reference policy."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from nm_envs.core.kernel import Floats, Ints, Record, Singles, clip, kernel
from nm_envs.core.simulation import RUNNING, TERMINATED, TRUNCATED, Lane
from nm_envs.core.streams import below, between, uniform
from nm_envs.envs.circle_data import OUTLIER, PATTERNS, class_count, draw_point, draw_rows
from nm_envs.physics.discs import MOST_DISCS, Disc, Dish, resize, sow, stop_touching

MOST_HIDDEN = 256
NEAR, WIDE = 4, 8  # neighbours
MIXED, TABLE = -1, -2  # in place of a pattern
LENGTH_UNIT, FARTHEST = 0.2, 4.0  # of the square's side; in that unit

FIELDS = {
    "agreement": (-1.0, 1.0),
    "wide_agreement": (-1.0, 1.0),
    "rival_agreement": (-1.0, 1.0),
    "radius": (0.0, FARTHEST),
    "friend_distance": (0.0, FARTHEST),
    "rival_distance": (0.0, FARTHEST),
    "gap": (0.0, FARTHEST),
    "time": (0.0, 1.0),
}
AGREEMENT, WIDE_AGREEMENT, RIVAL_AGREEMENT, RADIUS, FRIEND, RIVAL, GAP, TIME = range(len(FIELDS))


class Surroundings(Record):
    """What a disc knows of the others from the start, and the rate that it was last given."""

    neighbours: Annotated[Ints, WIDE]  # nearest first
    agreement: float
    wide_agreement: float
    friend_distance: float  # to the nearest centre of its own colour
    rival_distance: float  # to the nearest centre of another
    rival: int
    is_mislabelled: bool
    rate: float


class Hidden(Record):
    """Points with true labels, each claimed by the disc whose edge is nearest."""

    x: Annotated[Singles, MOST_HIDDEN]
    y: Annotated[Singles, MOST_HIDDEN]
    edge: Annotated[Singles, MOST_HIDDEN]  # the distance to that edge, negative inside
    claim: Annotated[Singles, MOST_HIDDEN]  # that disc's colour
    colour: Annotated[Singles, MOST_HIDDEN]


class Growth(Lane):
    """One set of points, growing."""

    pattern: int
    classes: int
    asked: int  # the disc whose rate the next action sets
    ticks: int
    first_accuracy: float  # %
    accuracy: float
    dish: Dish
    around: Annotated[list[Surroundings], MOST_DISCS]
    hidden: Hidden
    rows: Annotated[Ints, MOST_DISCS + MOST_HIDDEN]  # of the table, for this episode
    distances: Annotated[Floats, WIDE]  # scratch, for sorting neighbours


class World(NamedTuple):
    """The options, and the user's table if there is one."""

    pattern: int
    noise: float
    tick: float
    most_ticks: int
    hidden: int  # how many points
    classes: int  # in the table
    points: Floats
    colours: Ints


@kernel
def distance(disc: Disc, other: Disc) -> float:
    """From centre to centre."""
    return math.sqrt((disc.x - other.x) ** 2 + (disc.y - other.y) ** 2)


@kernel
def nearest_rival(dish: Dish, disc: Disc) -> tuple[int, float]:
    """The disc of another colour whose edge is nearest, or -1, and the gap between the edges."""
    rival, nearest = -1, math.inf
    for index in range(dish.count):
        other = dish.discs[index]
        reach = distance(disc, other) - other.radius
        if other.colour != disc.colour and reach < nearest:
            rival, nearest = index, reach
    return rival, nearest - disc.radius


@kernel
def next_point(lane: Growth, world: World, index: int) -> tuple[float, float, int]:
    """The episode's next point, and its true colour."""
    if lane.pattern != TABLE:
        return draw_point(lane.pattern, lane.random)
    row = lane.rows[index]
    return world.points[row, 0], world.points[row, 1], world.colours[row]


@kernel
def deal(lane: Growth, world: World) -> None:
    """Draw the discs, some with wrong labels, and the hidden points."""
    dish, hidden, random = lane.dish, lane.hidden, lane.random
    lane.pattern = below(random, len(PATTERNS)) if world.pattern == MIXED else world.pattern
    lane.classes = world.classes if lane.pattern == TABLE else class_count(lane.pattern)
    if lane.pattern == TABLE:
        draw_rows(lane.rows, dish.count + world.hidden, len(world.colours), random)
    for index in range(dish.count):
        disc, is_wrong = dish.discs[index], uniform(random) < world.noise
        disc.x, disc.y, disc.colour = next_point(lane, world, index)
        if is_wrong:
            disc.colour = (disc.colour + 1 + below(random, lane.classes - 1)) % lane.classes
        lane.around[index].is_mislabelled = is_wrong
    if lane.pattern == OUTLIER:
        index = below(random, dish.count)
        stray = dish.discs[index]
        stray.x, stray.y, stray.colour = between(random, 0.1, 0.3), between(random, 0.7, 0.9), 1
        lane.around[index].is_mislabelled = True
    for index in range(world.hidden):
        x, y, colour = next_point(lane, world, dish.count + index)
        hidden.x[index], hidden.y[index], hidden.colour[index] = x, y, colour
        hidden.edge[index] = np.inf


@kernel
def survey(lane: Growth, index: int) -> None:
    """Find a disc's neighbours, and how many of them share its colour."""
    discs, around, distances = lane.dish.discs, lane.around[index], lane.distances
    disc, found = discs[index], 0
    around.friend_distance = math.inf
    for other in range(lane.dish.count):
        if other == index:
            continue
        apart = distance(disc, discs[other])
        if discs[other].colour == disc.colour:
            around.friend_distance = min(around.friend_distance, apart)
        if found < WIDE or apart < distances[WIDE - 1]:
            place, found = min(found, WIDE - 1), found + 1
            while place and apart < distances[place - 1]:
                distances[place] = distances[place - 1]
                around.neighbours[place] = around.neighbours[place - 1]
                place -= 1
            distances[place], around.neighbours[place] = apart, other
    votes = 0
    for place in range(WIDE):
        votes += 1 if discs[around.neighbours[place]].colour == disc.colour else -1
        if place == NEAR - 1:
            around.agreement = votes / NEAR
    around.wide_agreement, around.rate = votes / WIDE, 1.0
    around.rival, around.rival_distance = nearest_rival(lane.dish, disc)


@kernel
def claim(hidden: Hidden, count: int, disc: Disc) -> None:
    """Give a disc the hidden points that are now nearest to it. No disc shrinks, so this is all."""
    x, y = np.float32(disc.x), np.float32(disc.y)
    radius, colour = np.float32(disc.radius), np.float32(disc.colour)
    for point in range(count):
        across, up = hidden.x[point] - x, hidden.y[point] - y
        edge = np.sqrt(across * across + up * up) - radius
        hidden.claim[point] = colour if edge < hidden.edge[point] else hidden.claim[point]
        hidden.edge[point] = min(edge, hidden.edge[point])


@kernel
def accuracy(hidden: Hidden, count: int) -> float:
    """The percentage of hidden points that their own colour claims."""
    right = 0
    for point in range(count):
        right += hidden.claim[point] == hidden.colour[point]
    return 100 * right / count


@kernel
def start(lane: Growth, world: World) -> None:
    """Sow new points."""
    deal(lane, world)
    sow(lane.dish)
    for index in range(lane.dish.count):
        survey(lane, index)
        claim(lane.hidden, world.hidden, lane.dish.discs[index])
    lane.asked = lane.ticks = 0
    lane.first_accuracy = lane.accuracy = accuracy(lane.hidden, world.hidden)


@kernel
def grow(lane: Growth, world: World) -> None:
    """One tick: all grow at their rates, then those that touch another colour stop."""
    dish, growing_colours = lane.dish, 0
    for index in range(dish.count):
        disc, rate = dish.discs[index], lane.around[index].rate
        growing_colours |= disc.is_growing << disc.colour
        if disc.is_growing and rate > 0:
            resize(dish, disc, disc.radius + rate * world.tick)
            claim(lane.hidden, world.hidden, disc)
    for colour in range(lane.classes):
        if growing_colours >> colour & 1:
            stop_touching(dish, colour)
    lane.ticks += 1
    lane.accuracy = accuracy(lane.hidden, world.hidden)


@kernel
def ask_from(lane: Growth, first: int) -> bool:
    """Turn to the next growing disc from `first` on. Returns whether there is one."""
    for index in range(first, lane.dish.count):
        if lane.dish.discs[index].is_growing:
            lane.asked = index
            return True
    return False


@kernel
def step(lane: Growth, world: World, action: Singles) -> tuple[float, int]:
    """Set one disc's rate, and run a tick if it was the last to be asked."""
    lane.around[lane.asked].rate = 1.0 + action[0]
    if ask_from(lane, lane.asked + 1):
        return 0.0, RUNNING
    before = lane.accuracy
    grow(lane, world)
    if not ask_from(lane, 0):
        return lane.accuracy - before, TERMINATED
    return lane.accuracy - before, TRUNCATED if lane.ticks >= world.most_ticks else RUNNING


@kernel
def observe(lane: Growth, world: World, observation: Singles) -> None:
    """Show the asked disc and its neighbourhood."""
    disc, around = lane.dish.discs[lane.asked], lane.around[lane.asked]
    observation[AGREEMENT] = around.agreement
    observation[WIDE_AGREEMENT] = around.wide_agreement
    has_rival = around.rival >= 0
    observation[RIVAL_AGREEMENT] = lane.around[around.rival].wide_agreement if has_rival else 0.0
    observation[RADIUS] = in_units(disc.radius)
    observation[FRIEND] = in_units(around.friend_distance)
    observation[RIVAL] = in_units(around.rival_distance)
    observation[GAP] = in_units(nearest_rival(lane.dish, disc)[1])
    observation[TIME] = min(lane.ticks / world.most_ticks, 1.0)


@kernel
def in_units(length: float) -> float:
    """A length as it is observed."""
    return clip(length / LENGTH_UNIT, 0.0, FARTHEST)


@kernel
def hold_back_strays(observation: Singles, _: tuple[()], memory: Floats, action: Singles) -> None:
    """The reference: a disc that its neighbours outvote waits, and the others hurry."""
    votes = observation[AGREEMENT] + observation[WIDE_AGREEMENT] - observation[RIVAL_AGREEMENT] / 2
    action[0] = clip(1 + 3 * votes, -1.0, 1.0)
