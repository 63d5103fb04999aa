"""The growth of a table's points as pictures: grow, touch, draw the boundary, shrink back."""

from collections.abc import Iterator

import numpy as np

from nm_agents.circles.classifier import CircleGrowthClassifier
from nm_envs.core.kernel import Floats
from nm_envs.envs.circle_data import LabelledPoints, into_unit_square
from nm_envs.envs.circle_picture import (
    LOW,
    PANEL,
    boundary_lines,
    disc_shapes,
    framed,
    legend,
)
from nm_render import palette
from nm_render.page import Page, Panel
from nm_render.scene import FRAME_SIZE, Scene, Shape, Text, shortened

FPS = 20
GROWING, TOUCHING, BOUNDED, SHRINKING, RESTING = 50, 15, 25, 25, 40  # frames
MOST_DRAWN = 2000  # discs; the boundary still comes from all of them


class Stages:
    """The stages of one table's growth."""

    def __init__(self, table: LabelledPoints) -> None:
        points = into_unit_square(table.values)
        self._model = CircleGrowthClassifier().fit(points, table.colours)
        self._boundary = boundary_lines(self._model.class_distances)
        drawn = np.random.default_rng(0).permutation(len(points))[:MOST_DRAWN]
        self._points, self._colours = points[drawn], table.colours[drawn]
        self._radii = self._model.radii_[drawn]
        self._is_contact_drawn = np.isin(self._model.contact_pairs_[:, 0], drawn)
        self._labels = [
            Text((PANEL, 0.86), shortened(table.columns[2], 20), palette.MUTED, align="left"),
            *legend(table.classes, 0.78),
            *_axes(table, points),
        ]
        if len(points) > MOST_DRAWN:
            sample = f"{MOST_DRAWN:,} of {len(points):,} drawn"
            self._labels.append(Text((PANEL, LOW - 0.075), sample, palette.MUTED, 16, "left"))

    def scenes(self) -> Iterator[tuple[Scene, int]]:
        """Each picture, and for how many frames it stays at `FPS`."""
        for share in np.linspace(0, 1, GROWING):
            yield self._growing(share**2), 1  # slowly at first, when most contacts are made
        yield self._touching(), TOUCHING
        yield self._bounded(), BOUNDED
        for share in np.linspace(1, 0, SHRINKING):
            yield self._shrinking(share), 1
        yield self._shrinking(0.0), RESTING

    def summary(self) -> Page:
        """The four stages in one picture."""
        early = np.quantile(self._radii, 0.25) / (self._radii.max() or 1.0)
        scenes = self._growing(early), self._touching(), self._bounded(), self._shrinking(0.0)
        width, height = FRAME_SIZE
        corners = [(0, 0), (width, 0), (0, height), (width, height)]
        return Page(list(map(Panel, scenes, corners)), size=(2 * width, 2 * height))

    def _growing(self, share: float) -> Scene:
        return self._scene("1  grow", self._discs(share * self._radii.max()))

    def _touching(self) -> Scene:
        return self._scene("2  touch", self._discs(np.inf))

    def _bounded(self) -> Scene:
        return self._scene("3  boundary", [*self._discs(np.inf), *self._boundary])

    def _shrinking(self, share: float) -> Scene:
        discs = disc_shapes(self._points, self._colours, share * self._radii, np.empty((0, 2)))
        return self._scene("4  shrink back", [*discs, *self._boundary])

    def _discs(self, time: float) -> list[Shape]:
        made = self._is_contact_drawn & (self._model.contact_times_ <= time)
        radii = np.minimum(self._radii, time)
        return disc_shapes(self._points, self._colours, radii, self._model.contacts_[made])

    def _scene(self, stage: str, inside: list[Shape]) -> Scene:
        return framed(inside, [Text((PANEL, 1.0), stage, size=28, align="left"), *self._labels])


def _axes(table: LabelledPoints, points: Floats) -> list[Shape]:
    """Each column's name, and its least and greatest value where they lie."""
    x_name, y_name = (shortened(name, 40) for name in table.columns[:2])
    shapes: list[Shape] = [
        Text((0.5, LOW - 0.075), x_name, size=18),
        Text((LOW, 1.075), y_name, size=18, align="left"),
    ]
    for end in (np.min, np.max):
        (x, y), (across, up) = end(points, axis=0), end(table.values, axis=0)
        shapes += [
            Text((x, LOW - 0.03), f"{across:.5g}", palette.MUTED, 16),
            Text((LOW - 0.012, y), f"{up:.5g}", palette.MUTED, 16, "right"),
        ]
    return shapes
