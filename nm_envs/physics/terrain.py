"""Endless random ground.

Its height is a pure function of a seed and a place, so it needs no storage. Only the few tiles
under the traveller exist in the space, and they are reshaped as it moves on.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
import pymunk

from nm_envs.core.kernel import Floats, Ints, Record, clip, kernel
from nm_envs.core.streams import GOLDEN_GAMMA, Stream, fraction, uniform
from nm_envs.physics.bridge import Rig, reshape
from nm_render import palette
from nm_render.scene import Line, Polygon, Shape, Text

TILES = 7  # the first shapes of the rig
TILE_DEPTH = 1.0  # m; enough that nothing falls through in a step
KNOWN_NODES = 32  # heights kept around the traveller, mostly ahead of it
KNOWN_BEHIND = 4


class Landscape(NamedTuple):
    """A kind of ground, in metres. It is level up to `level_for`, then grows to its full size."""

    spacing: float  # between nodes, which straight lines join
    hill_height: float
    hill_length: float
    bump_height: float
    bump_length: float
    level_for: float
    full_at: float


class Ground(Record):
    """One episode's ground."""

    seed: np.uint64
    centre: int  # the node just behind the traveller
    heights: Annotated[Floats, KNOWN_NODES]  # a ring, by node
    tile_nodes: Annotated[Ints, TILES]  # the node at which each tile begins
    corners: Annotated[Floats, 4, 2]


def add_tiles(space: pymunk.Space, friction: float) -> None:
    """Add the ground's shapes, before any others."""
    for _ in range(TILES):
        tile = pymunk.Poly.create_box(space.static_body, (1, 1))
        tile.friction = friction
        space.add(tile)


@kernel
def smooth_noise(seed: np.uint64, place: float) -> float:
    """A curve through random heights in [-1, 1] at whole places."""
    knot = math.floor(place)
    word = seed + np.uint64(knot) * GOLDEN_GAMMA
    before, after = fraction(word), fraction(word + GOLDEN_GAMMA)
    share = place - knot
    return 2 * (before + (after - before) * share * share * (3 - 2 * share)) - 1


@kernel
def node_height(ground: Ground, land: Landscape, node: int) -> float:
    """The height of the ground at a node."""
    x = node * land.spacing
    growth = math.sqrt(clip((x - land.level_for) / (land.full_at - land.level_for), 0.0, 1.0))
    hills = land.hill_height * smooth_noise(ground.seed, x / land.hill_length)
    bumps = land.bump_height * smooth_noise(~ground.seed, x / land.bump_length)
    return growth * (hills + bumps)


@kernel
def height_at(ground: Ground, land: Landscape, x: float) -> float:
    """The height of the ground at `x`, from 3 nodes behind the traveller to 26 ahead."""
    place = x / land.spacing
    node = math.floor(place)
    before, after = ground.heights[node % KNOWN_NODES], ground.heights[(node + 1) % KNOWN_NODES]
    return float(before + (after - before) * (place - node))


@kernel
def gap_below(ground: Ground, land: Landscape, x: float, y: float) -> float:
    """The distance from a point to the slope beneath it."""
    nudge = 0.25 * land.spacing
    slope = (height_at(ground, land, x + nudge) - height_at(ground, land, x - nudge)) / (2 * nudge)
    return (y - height_at(ground, land, x)) / math.sqrt(1 + slope * slope)


@kernel
def new_ground(ground: Ground, land: Landscape, rig: Rig, stream: Stream) -> None:
    """Draw new ground, with the traveller at x = 0."""
    uniform(stream)
    ground.seed = stream.state ^ (stream.state >> np.uint64(29))
    ground.centre = -KNOWN_NODES
    for tile in range(TILES):
        ground.tile_nodes[tile] = -KNOWN_NODES
    follow(ground, land, rig, 0.0)


@kernel
def follow(ground: Ground, land: Landscape, rig: Rig, x: float) -> None:
    """Keep the tiles and the known heights around a traveller at `x`."""
    centre = math.floor(x / land.spacing)
    if centre == ground.centre:
        return
    first, was_first = centre - KNOWN_BEHIND, ground.centre - KNOWN_BEHIND
    for node in range(first, first + KNOWN_NODES):
        if not was_first <= node < was_first + KNOWN_NODES:
            ground.heights[node % KNOWN_NODES] = node_height(ground, land, node)
    ground.centre = centre
    for node in range(centre - TILES // 2, centre + TILES // 2 + 1):
        if ground.tile_nodes[node % TILES] != node:
            ground.tile_nodes[node % TILES] = node
            for corner in range(4):  # anticlockwise from the bottom left
                end = node + (corner == 1 or corner == 2)
                ground.corners[corner, 0] = end * land.spacing
                ground.corners[corner, 1] = ground.heights[end % KNOWN_NODES]
                ground.corners[corner, 1] -= TILE_DEPTH * (corner < 2)
            reshape(rig, node % TILES, ground.corners)


@kernel
def fill_profile(ground: Ground, land: Landscape, first: int, heights: Floats) -> None:
    """The heights of the nodes from `first` on, however far from the traveller."""
    for offset in range(len(heights)):
        heights[offset] = node_height(ground, land, first + offset)


def ground_shapes(
    ground: Ground, land: Landscape, x: float, width: float, every: int
) -> list[Shape]:
    """The ground in a view of `width` around `x`, with a distance marked `every` few metres."""
    first = math.floor((x - width / 2) / land.spacing) - 1
    heights = np.empty(math.ceil(width / land.spacing) + 4)
    fill_profile(ground, land, first, heights)
    places = (first + np.arange(len(heights))) * land.spacing
    surface = list(zip(places.tolist(), heights.tolist(), strict=True))
    bottom = heights.min() - width
    shapes: list[Shape] = [
        Polygon([*surface, (places[-1], bottom), (places[0], bottom)], palette.SOIL),
        Line(surface, palette.GREEN, width / 300),
    ]
    for mark in range(math.ceil(places[0] / every) * every, math.floor(places[-1]) + 1, every):
        top = float(np.interp(mark, places, heights))
        shapes.append(Line([(mark, top - width / 150), (mark, top - width / 50)], palette.MUTED))
        shapes.append(Text((mark, top - width / 25), f"{mark} m", palette.MUTED))
    return shapes
