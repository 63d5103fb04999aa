"""Grow labelled points into discs, so that their boundary classifies hidden points well."""

import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pymunk

from nm_envs.core.kernel import Floats
from nm_envs.core.simulation import Reference, Rules, Simulation
from nm_envs.envs import circle_rules
from nm_envs.envs.circle_data import PATTERNS, LabelledPoints, into_unit_square, read_points
from nm_envs.envs.circle_picture import (
    PANEL,
    boundary_lines,
    disc_shapes,
    framed,
    legend,
    ring,
)
from nm_envs.envs.circle_rules import FIELDS, MIXED, MOST_HIDDEN, NEAR, TABLE, WIDE, Growth, World
from nm_envs.errors import UsageError, unknown
from nm_envs.options import option
from nm_envs.physics.discs import MOST_DISCS, build_dish
from nm_render import palette
from nm_render.scene import Circle, Line, Scene, Shape, Text, shortened

FEWEST_DISCS = WIDE + 1
LONGEST_GROWTH = 0.4  # of the square's side, at the usual rate
BUILT_IN = {"mixed": MIXED} | {name: pattern for pattern, name in enumerate(PATTERNS)}


@dataclass(frozen=True, kw_only=True)
class CircleGrowth(Simulation):
    """Steer the growth of labelled discs, so that they classify hidden points well.

    Points in the unit square grow into discs. Discs of one colour pass through each other, and a
    disc stops when it touches another colour. A hidden point takes the colour of the nearest
    edge. A step asks one growing disc for its rate; once all have been asked, one tick runs.

    Observation: of the asked disc, the `agreement` of its 4 nearest neighbours with its colour,
    from -1 (none) to 1 (all); the `wide_agreement` of the nearest 8; `rival_agreement`, which is
    the wide agreement of the nearest disc of another colour; its `radius`; `friend_distance` and
    `rival_distance`, to the nearest centre of its own and of another colour; the `gap` left
    before it touches; and the share of the `time` that has passed. Lengths are in fifths of the
    square's side.

    Action: `rate`. In the coming tick the disc grows by (1 + rate) x `tick`, so 0 for every disc
    is uniform growth, and -1 holds a disc back.

    Reward: at each tick, the gain in accuracy on 256 hidden points with true labels, in
    percentage points. An episode's return is its lead over the nearest-neighbour rule.

    Ending: terminated when every disc has stopped. Truncated after 0.4 / `tick` ticks.

    Options:
        data: `s-form`, `outlier` (two halves, and one stray point deep in the wrong one),
            `spiral`, `moons`, `blobs` (four classes), `mixed` (one of these for each episode), or
            the path of a table. Each episode draws its discs and its hidden points from different
            complete rows of a table, whose two columns are scaled to equal spread.
        x, y, label: the table's columns, unless only one choice makes sense.
        noise: the chance that a disc has a wrong label.
        discs: how many there are, but no more than half of a table's rows.
        tick: the usual growth in a tick, as a share of the square's side.
    """

    data: str | os.PathLike[str] = "mixed"
    x: Any = None  # a name such as 2020 arrives as a number
    y: Any = None
    label: Any = None
    noise: float = option(0.2, 0, 1)
    discs: int = option(60, FEWEST_DISCS, MOST_DISCS)
    tick: float = option(0.01, 1e-4, 0.1)
    table: LabelledPoints | None = field(default=None, init=False, repr=False, compare=False)

    rules = Rules(Growth, circle_rules.start, circle_rules.step, circle_rules.observe)
    step_microseconds = 1.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.data, str | os.PathLike):
            raise UsageError(f"data must be a pattern's name or a file, not {self.data!r}")
        if self.data in BUILT_IN:
            if (self.x, self.y, self.label) != (None, None, None):
                raise UsageError("x, y and label name columns, so data must be a table's file")
            return
        if str(self.data).replace("-", "").isalpha() and not Path(self.data).exists():
            raise unknown("data", self.data, BUILT_IN)
        table = read_points(self.data, self.x, self.y, self.label)
        if (rows := len(table.colours)) < 2 * FEWEST_DISCS:
            raise UsageError(f"{self.data} has {rows} complete rows; {2 * FEWEST_DISCS} are needed")
        object.__setattr__(self, "table", table._replace(values=into_unit_square(table.values)))
        object.__setattr__(self, "discs", min(self.discs, rows // 2))

    def fields(self) -> dict[str, tuple[float, float]]:
        return FIELDS

    def actions(self) -> tuple[str, ...]:
        return ("rate",)

    def world(self, lanes: int) -> World:
        options = self.noise, self.tick, math.ceil(LONGEST_GROWTH / self.tick)
        if self.table is None:
            no_table = 0, np.empty((0, 2)), np.empty(0, np.int64)
            return World(BUILT_IN[str(self.data)], *options, MOST_HIDDEN, *no_table)
        points, colours, classes, *_ = self.table
        hidden = min(MOST_HIDDEN, len(colours) - self.discs)
        return World(TABLE, *options, hidden, len(classes), points, colours)

    def build(self, lane: Growth) -> pymunk.Space:
        return build_dish(lane.dish, self.discs)

    def reference(self) -> Reference:
        return Reference(circle_rules.hold_back_strays)

    def scene(self, lane: Any, world: World) -> Scene:
        discs, around = lane.dish.discs[: self.discs], lane.around[: self.discs]
        points = np.column_stack([discs["x"], discs["y"]])
        inside = disc_shapes(points, discs["colour"], discs["radius"], _contacts(discs))
        if lane.ending:
            inside += boundary_lines(lambda grid: _class_distances(discs, grid))
            marked, meaning = around["is_mislabelled"], "had a wrong label"
        else:
            centre = points[lane.asked].tolist()
            neighbours = points[around["neighbours"][lane.asked, :NEAR]].tolist()
            inside += [Line([centre, neighbour], palette.INK) for neighbour in neighbours]
            marked, meaning = around["rate"] < 0.5, "held back"
        inside += map(ring, points[marked].tolist())
        return framed(inside, self._panel(lane, meaning))

    def _panel(self, lane: Growth, ring_means: str) -> list[Shape]:
        title = shortened(self.table.columns[2], 14) if self.table else PATTERNS[lane.pattern]
        return [
            Text((PANEL, 1.0), title, size=28, align="left"),
            Text((PANEL, 0.92), f"tick {lane.ticks}", palette.MUTED, align="left"),
            Text((PANEL, 0.8), f"{lane.accuracy:.1f}% right", size=28, align="left"),
            Text((PANEL, 0.72), f"1-NN: {lane.first_accuracy:.1f}%", palette.MUTED, align="left"),
            ring((PANEL + 0.015, 0.6)),
            Text((PANEL + 0.055, 0.6), ring_means, align="left"),
            Circle((PANEL + 0.015, 0.53), 0.008, palette.GREEN),
            Text((PANEL + 0.055, 0.53), "contact", align="left"),
            *legend(self.table.classes if self.table else [], 0.43),
        ]


def _contacts(discs: Any) -> Floats:
    """The middle of each overlap between two colours."""
    centres, radii = discs["x"] + 1j * discs["y"], discs["radius"]
    apart = np.abs(centres[:, None] - centres)
    differ = discs["colour"][:, None] < discs["colour"]
    first, second = np.nonzero(differ & (apart < radii[:, None] + radii) & (apart > 0))
    share = np.clip(0.5 + (radii[first] - radii[second]) / (2 * apart[first, second]), 0, 1)
    contacts = centres[first] + share * (centres[second] - centres[first])
    return np.column_stack([contacts.real, contacts.imag])


def _class_distances(discs: Any, points: Floats) -> Floats:
    """How far each point is from the nearest edge of each colour. Any absent one is far."""
    distances = np.full((max(discs["colour"].max() + 1, 2), len(points)), 9.0)
    across, up = points.T.copy()
    for x, y, radius, colour in discs[["x", "y", "radius", "colour"]].tolist():
        edge = np.sqrt((across - x) ** 2 + (up - y) ** 2) - radius
        np.minimum(distances[colour], edge, out=distances[colour])
    return distances.T
