"""Circle growth as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nm_agents.circles.exact import Tree, find_nearest, grow_all, new_search, plant, with_radii
from nm_envs.core.kernel import Floats, Ints

SLIVER = 1e-12  # of a radius, or of the data's size; just enough to settle a tie


class CircleGrowthClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Every sample grows into a ball at one rate, until it touches a ball of another class.

    A point then takes the class of the nearest ball. The radii are exact, for any number of
    classes and features. Distances are Euclidean, so put a scaler first if features differ in
    scale. Equal samples of different classes stop each other at radius 0, and their place goes to
    the class with the most of them. With a single class, every radius is infinite.

    Attributes:
        classes_: the distinct labels, sorted.
        radii_: by sample, its last radius. This is also the time at which it stopped.
        contacts_: by contact, a point where two balls touch. All lie on the class boundary.
        contact_pairs_: by contact, the indices of those two samples.
        contact_times_: by contact, when it was made. They rise, and the late ones mark where the
            boundary is least sure.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:  # noqa: N803
        """Grow the samples."""
        points, labels = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(labels)
        self.classes_, colours = np.unique(labels, return_inverse=True)
        # Dividing by a power of two is exact, and keeps squares from overflowing or vanishing.
        self._unit = float(np.ldexp(0.5, np.frexp(np.abs(points).max())[1]))
        tree = plant(points / self._unit, colours)
        pairs = np.empty((0, 2), np.int64)
        if len(self.classes_) > 1:
            partners = np.empty_like(tree.order)
            grow_all(tree, new_search(0.5), partners)
            is_first_of_pair = partners > np.arange(len(partners))
            is_new = is_first_of_pair | (partners[partners] != np.arange(len(partners)))
            pairs = np.column_stack([tree.order, tree.order[partners]])[is_new]
        self.radii_ = np.empty(len(points))
        self.radii_[tree.order] = tree.radii * self._unit
        self._note_contacts(points, pairs)
        self._tree = with_radii(tree, tree.radii * (1 - SLIVER) - SLIVER * _outvoted(tree))
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:  # noqa: N803
        """The class of the nearest ball."""
        points = self._points(X)
        discs, _ = _nearest(self._tree, points)
        return np.asarray(self.classes_[self._tree.colours[discs]])

    def class_distances(self, X: ArrayLike) -> Floats:  # noqa: N803
        """By point and class, the distance to the nearest ball of that class; 0 inside one."""
        points, tree = self._points(X), self._tree
        alone = (
            with_radii(tree, np.where(tree.colours == colour, tree.radii, -np.inf))
            for colour in range(len(self.classes_))
        )
        return np.column_stack([_nearest(each, points)[1] for each in alone]) * self._unit

    def decision_function(self, X: ArrayLike) -> Floats:  # noqa: N803
        """Minus `class_distances`; or with two classes, how much nearer the second one is."""
        distances = self.class_distances(X)
        return distances[:, 0] - distances[:, 1] if len(self.classes_) == 2 else -distances

    def _points(self, given: ArrayLike) -> Floats:
        check_is_fitted(self)
        points: Floats = validate_data(self, given, dtype=np.float64, order="C", reset=False)
        return points / self._unit

    def _note_contacts(self, points: Floats, pairs: Ints) -> None:
        times = self.radii_[pairs[:, 0]]
        by_time = np.argsort(times)
        self.contact_pairs_, self.contact_times_ = pairs[by_time], times[by_time]
        first, second = self.contact_pairs_.T
        apart = self.contact_times_ + self.radii_[second]
        share = self.contact_times_ / np.where(apart > 0, apart, 1.0)
        self.contacts_ = points[first] + share[:, None] * (points[second] - points[first])


def _nearest(tree: Tree, points: Floats) -> tuple[Ints, Floats]:
    discs, gaps = np.empty(len(points), np.int64), np.empty(len(points))
    find_nearest(tree, new_search(0.0), points, discs, gaps)
    return discs, gaps


def _outvoted(tree: Tree) -> NDArray[np.bool_]:
    """Which discs share their centre with more of another class, or as many of an earlier one."""
    (tied,) = np.nonzero(tree.radii == 0)
    _, places = np.unique(tree.centres[tied], axis=0, return_inverse=True)
    ballots = np.column_stack([places, tree.colours[tied]])
    parties, votes = np.unique(ballots, axis=0, return_counts=True)
    ranked = parties[np.lexsort((-votes, parties[:, 0]))]
    winners = ranked[np.unique(ranked[:, 0], return_index=True)[1], 1]
    outvoted = np.zeros(len(tree.radii), np.bool_)
    outvoted[tied] = tree.colours[tied] != winners[places]
    return outvoted
