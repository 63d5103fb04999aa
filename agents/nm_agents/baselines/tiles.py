"""Observations as rows of a table: one row for a discrete state, several for a continuous one."""

import math
from typing import Any, NamedTuple

import numpy as np

from nm_envs.bench.coding import UNBOUNDED
from nm_envs.bench.interface import Interface
from nm_envs.core.kernel import Floats, Ints, Singles, clip, kernel
from nm_envs.core.streams import scramble
from nm_envs.errors import UnsupportedError

TILINGS, TILES = 8, 6  # overlapping grids, and the tiles of each across a field's range
JOINT_FIELDS = 6  # a grid over more fields than this would hardly meet a tile twice
PART_FIELDS, PART_TILINGS = 3, 24  # so then each grid covers only a few
MOST_FIELDS = 64
MOST_STATES = 2**24  # that one exact table may span; only those that are met take room
LOOSE, ENOUGH_SAMPLES = 200, 100  # bounds this many deviations apart say nothing about sizes
FARTHEST_TILE = 1e9
UNSEEN = -1


class Tiling(NamedTuple):
    """By grid and slot: a tile's coordinate is `floor(observation[field] * density + shift)`."""

    fields: Ints
    density: Floats
    shift: Floats


def fit_tiling(interface: Interface, samples: Singles) -> Tiling:
    """An exact table if the samples are all whole numbers of a small range, or else tile coding."""
    mask = range(
        interface.mask_at, interface.mask_at + interface.choices * (interface.mask_at >= 0)
    )
    used = np.array([at for at in range(len(interface.fields)) if at not in mask] or [0])
    if len(used) > MOST_FIELDS:
        raise UnsupportedError(f"a table cannot cover {len(used)} fields; {MOST_FIELDS} at most")
    values = np.nan_to_num(samples[:, used].astype(float), posinf=0, neginf=0)
    span = np.array([interface.fields[at].high - interface.fields[at].low for at in used], float)
    is_category = np.array([interface.fields[at].levels > 0 for at in used])
    is_whole = (values == values.round()).all(axis=0)
    spread = values.std(axis=0) if len(values) else np.zeros(len(used))
    is_loose = (span > LOOSE * spread) & (spread > 0) & (len(values) >= ENOUGH_SAMPLES)
    is_open = is_loose | (span >= UNBOUNDED) | (span == 0)
    counts = np.where(is_open & ~is_category, 2 * TILES * spread, span * (spread > 0)) + 1
    if is_whole.all() and math.prod(counts.tolist()) <= MOST_STATES:
        return Tiling(used[None], np.ones((1, len(used))), np.full((1, len(used)), 0.5))

    width = np.where(is_open, np.where(spread > 0, 2 * spread, 1), span / TILES)
    is_exact = is_category | (is_whole & (spread > 0) & (width <= 1))
    slots = _slots(np.flatnonzero(spread > 0), len(used))
    grids, strides = np.arange(len(slots))[:, None], 2 * slots + 1  # odd strides avoid diagonals
    shift = np.where(is_exact[slots], 0.5, (grids * strides % TILINGS + 0.5) / TILINGS)
    return Tiling(used[slots], np.where(is_exact, 1, 1 / width)[slots], shift)


def _slots(varying: Ints, count: int) -> Ints:
    """The fields that each grid covers."""
    if len(varying) <= JOINT_FIELDS:
        return np.tile(np.arange(count), (TILINGS, 1))
    shuffler = np.random.default_rng(0)  # any even mixing will do
    order = np.concatenate([shuffler.permutation(count) for _ in range(PART_TILINGS)])
    return order[: PART_FIELDS * PART_TILINGS].reshape(PART_TILINGS, PART_FIELDS)


class Index(NamedTuple):
    """Gives each tile a row when it is first met. Once rows run out, new tiles share old ones."""

    tiling: Tiling
    keys: Any  # by row
    slots: Ints  # an open-addressed hash table of rows
    used: Ints  # one number: how many rows are taken


def new_index(tiling: Tiling, rows: int) -> Index:
    """An index with room for so many rows."""
    slots = np.full(2 << (rows - 1).bit_length(), UNSEEN)
    return Index(tiling, np.zeros(rows, np.uint64), slots, np.zeros(1, np.int64))


@kernel
def tile_key(observation: Singles, tiling: Tiling, grid: int) -> Any:
    """A 64-bit name for the tile of one grid that holds the observation."""
    key = np.uint64(grid)
    for slot in range(tiling.fields.shape[1]):
        place = observation[tiling.fields[grid, slot]] * tiling.density[grid, slot]
        place = clip(place, -FARTHEST_TILE, FARTHEST_TILE) if place == place else 0.0
        coordinate = math.floor(place + tiling.shift[grid, slot])
        key = (key ^ (key >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(coordinate)
        key += np.uint64(0x632BE59BD9B4E019)
    return scramble(key)


@kernel
def slot_of(index: Index, key: Any) -> int:
    """The slot that holds a key's row, or the free one that would."""
    last = len(index.slots) - 1
    slot = np.int64(key >> np.uint64(1)) & last
    while index.slots[slot] != UNSEEN and index.keys[index.slots[slot]] != key:
        slot = (slot + 1) & last
    return int(slot)


@kernel
def row_of(index: Index, key: Any) -> int:
    """A key's row, which it is given if it has none."""
    slot = slot_of(index, key)
    if index.slots[slot] == UNSEEN:
        if index.used[0] == len(index.keys):
            return int(np.int64(key % np.uint64(len(index.keys))))
        index.slots[slot], index.keys[index.used[0]] = index.used[0], key
        index.used[0] += 1
    return int(index.slots[slot])


@kernel
def locate(index: Index, observation: Singles, rows: Ints) -> None:
    """Fill `rows` with the observation's row in each grid."""
    for grid in range(len(index.tiling.fields)):
        rows[grid] = row_of(index, tile_key(observation, index.tiling, grid))
