"""Uniform growth solved without ticks, over a k-d tree that knows each node's largest disc.

A disc stops at the least, over discs of other colours, of max(d / 2, d - r): at half the distance
if the other still grows, and otherwise at its edge. Taking r as infinite until a disc stops, these
times only ever move later. So a heap of stale times, each checked when it comes up, is exact.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np
from sklearn.neighbors import KDTree

from nm_envs.core.kernel import Floats, Ints, allocating_kernel, inlined_kernel, kernel

LEAF_SIZE = 12  # leaves hold from this many discs to twice as many
NO_COLOUR, MANY_COLOURS = -1, -2
DEEPEST = 64


class Tree(NamedTuple):
    """Discs in the order of a k-d tree, in which node n has the children 2n + 1 and 2n + 2."""

    order: Ints  # by disc: its row in the data
    centres: Floats
    colours: Ints
    radii: Floats
    first: Ints  # by node: the range of its discs
    last: Ints
    low: Floats  # by node: the box around its centres
    high: Floats
    colour: Ints  # by node: the colour of all its discs, or MANY_COLOURS
    reach: Floats  # by node: its largest radius
    slope: Floats  # by node: a plane over its box that no radius rises above
    height: Floats  # by node: that plane at the box's middle; infinite if it has none


def plant(points: Floats, colours: Ints) -> Tree:
    """A tree of discs that have not stopped yet."""
    _, order, nodes, (low, high) = KDTree(points, LEAF_SIZE).get_arrays()
    order, colours = order.astype(np.int64), colours[order].astype(np.int64)
    first, last = nodes["idx_start"].astype(np.int64), nodes["idx_end"].astype(np.int64)
    changes = np.concatenate([[0], np.cumsum(colours[1:] != colours[:-1])])
    colour = np.where(changes[first] == changes[last - 1], colours[first], MANY_COLOURS)
    radii, reach = np.full(len(order), np.inf), np.full(len(nodes), np.inf)
    boxes, planes = (low.copy(), high.copy()), (np.zeros(low.shape), reach.copy())
    return Tree(order, points[order], colours, radii, first, last, *boxes, colour, reach, *planes)


def with_radii(tree: Tree, radii: Floats) -> Tree:
    """The same centres with smaller radii. A disc of radius minus infinity is never found."""
    tree = tree._replace(radii=radii, reach=np.empty_like(tree.reach))
    _measure_all(tree)
    return tree


@kernel
def _measure_all(tree: Tree) -> None:
    for node in range(len(tree.reach) - 1, -1, -1):
        tree.reach[node] = _largest_radius(tree, node)


@kernel
def _largest_radius(tree: Tree, node: int) -> float:
    if 2 * node + 1 < len(tree.reach):
        return float(max(tree.reach[2 * node + 1], tree.reach[2 * node + 2]))
    largest = -math.inf
    for disc in range(tree.first[node], tree.last[node]):
        largest = max(largest, tree.radii[disc])
    return largest


@inlined_kernel
def _distance_to_disc(tree: Tree, disc: int, point: Floats) -> float:
    total = 0.0
    for axis in range(len(point)):
        total += (tree.centres[disc, axis] - point[axis]) ** 2
    return math.sqrt(total)


@inlined_kernel
def _distance_to_node(tree: Tree, node: int, point: Floats) -> float:
    total = 0.0
    for axis in range(len(point)):
        outside = max(tree.low[node, axis] - point[axis], point[axis] - tree.high[node, axis])
        total += max(outside, 0.0) ** 2
    return math.sqrt(total)


@inlined_kernel
def _middle(tree: Tree, node: int, axis: int) -> float:
    return float(tree.low[node, axis] + tree.high[node, axis]) / 2


@kernel
def _fit_plane(tree: Tree, node: int, partners: Ints) -> None:
    """Radii rise away from the discs that stopped them, so tilt the node's plane that way."""
    first, last, slope = tree.first[node], tree.last[node], tree.slope[node]
    for disc in range(first, last):
        centre, partner = tree.centres[disc], tree.centres[partners[disc]]
        apart = _distance_to_disc(tree, disc, partner)
        for axis in range(len(slope) if apart else 0):
            slope[axis] += (centre[axis] - partner[axis]) / (apart * (last - first))
    tree.height[node] = -math.inf
    for disc in range(first, last):
        height = tree.radii[disc]
        for axis in range(len(slope)):
            height -= slope[axis] * (tree.centres[disc, axis] - _middle(tree, node, axis))
        tree.height[node] = max(tree.height[node], height)


@inlined_kernel
def _gap_by_plane(tree: Tree, node: int, point: Floats) -> float:
    """No edge in the node is nearer than this.

    Behind a wide margin, discs are larger by as much as they are farther, and all nearly tie.
    The largest radius cannot rule those out, but the plane can.
    """
    distance = slack = 0.0
    for axis in range(len(point)):
        distance += (point[axis] - _middle(tree, node, axis)) ** 2
    distance = math.sqrt(distance)
    for axis in range(len(point)):
        middle = _middle(tree, node, axis)
        towards = (point[axis] - middle) / distance if distance else 0.0
        slack += abs(towards + tree.slope[node, axis]) * (tree.high[node, axis] - middle)
    return float(distance - tree.height[node] - slack)


class Search(NamedTuple):
    """How to weigh discs, and room for the nodes that wait to be visited."""

    share: float  # a disc at distance d costs max(share x d, d - r)
    nodes: Ints
    distances: Floats


def new_search(share: float) -> Search:
    """A search for when a disc stops (`share` 0.5), or for how far a point is from any (0)."""
    return Search(share, np.empty(DEEPEST, np.int64), np.empty(DEEPEST))


@kernel
def _cheapest(tree: Tree, search: Search, point: Floats, skip: int, hint: int) -> tuple[int, float]:
    """The cheapest disc not of colour `skip`, and its cost. `hint` is a likely disc, or -1."""
    share, nodes, distances = search
    best, least = hint, math.inf
    if hint >= 0:
        distance = _distance_to_disc(tree, hint, point)
        least = max(share * distance, distance - tree.radii[hint])
    nodes[0], distances[0], waiting = 0, 0.0, 1
    while waiting:
        waiting -= 1
        node, distance = nodes[waiting], distances[waiting]
        if tree.colour[node] == skip or max(share * distance, distance - tree.reach[node]) >= least:
            continue
        if distance and tree.height[node] < math.inf and _gap_by_plane(tree, node, point) >= least:
            continue
        left = 2 * node + 1
        if left < len(tree.reach):
            to_left = _distance_to_node(tree, left, point)
            to_right = _distance_to_node(tree, left + 1, point)
            is_left_nearer = to_left < to_right  # the nearer child goes on top
            nodes[waiting], distances[waiting] = left + is_left_nearer, max(to_left, to_right)
            nodes[waiting + 1] = left + 1 - is_left_nearer
            distances[waiting + 1] = min(to_left, to_right)
            waiting += 2
            continue
        for disc in range(tree.first[node], tree.last[node]):
            if tree.colours[disc] != skip:
                distance = _distance_to_disc(tree, disc, point)
                cost = max(share * distance, distance - tree.radii[disc])
                if cost < least:
                    best, least = disc, cost
    return best, least


@kernel
def _stop(tree: Tree, disc: int, radius: float, partners: Ints) -> None:
    tree.radii[disc], node = radius, 0
    while 2 * node + 1 < len(tree.reach):
        node = 2 * node + 1 + (disc >= tree.last[2 * node + 1])
    while node >= 0:
        reach = _largest_radius(tree, node)
        if reach == math.inf:
            break
        if tree.colour[node] != MANY_COLOURS:
            _fit_plane(tree, node, partners)
        tree.reach[node], node = reach, (node - 1) // 2


@allocating_kernel
def grow_all(tree: Tree, search: Search, partners: Ints) -> None:
    """Give each disc its last radius, and its partner: the disc that stopped it."""
    times = []
    for disc in range(len(partners)):
        colour = tree.colours[disc]
        hint = partners[disc - 1] if disc and tree.colours[disc - 1] == colour else -1
        partners[disc], time = _cheapest(tree, search, tree.centres[disc], colour, hint)
        times.append((time, disc))
    heapq.heapify(times)
    while times:
        time, disc = heapq.heappop(times)
        centre, partner = tree.centres[disc], partners[disc]
        if _distance_to_disc(tree, partner, centre) - tree.radii[partner] > time:
            partners[disc], time = _cheapest(tree, search, centre, tree.colours[disc], partner)
            if tree.radii[partners[disc]] == math.inf:  # it may yet stop short, too
                heapq.heappush(times, (time, disc))
                continue
        _stop(tree, disc, time, partners)


@kernel
def find_nearest(tree: Tree, search: Search, points: Floats, discs: Ints, gaps: Floats) -> None:
    """For each point, a disc that covers it or else the nearest, and the gap to that disc."""
    for row in range(len(points)):
        discs[row], gaps[row] = _cheapest(tree, search, points[row], NO_COLOUR, -1)
