"""What search rules are trained on: generated noisy functions, and small control problems.

A return is about 0 where all parameters are 0, and at most 1.
"""

import math
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from nm_agents.baselines.network import squash
from nm_agents.meta.earnings import WINDOWS
from nm_agents.meta.rule import Marks, Rule
from nm_agents.meta.search_rule import POSITION, STEP, Searching, searching_of, teller
from nm_envs.core.kernel import Floats, clip, kernel, summing_kernel
from nm_envs.core.streams import fraction
from nm_envs.envs.families.problem import spread, whole
from nm_envs.errors import unknown

FAMILIES = ("bowl", "ripples", "terraces", "weakest-link", "mimic", "pole", "ledge", "pursuit")
BOWL, RIPPLES, TERRACES, WEAKEST_LINK, MIMIC, POLE, LEDGE, PURSUIT = range(len(FAMILIES))
TRAINING, CHOOSING = FAMILIES[:LEDGE], FAMILIES[LEDGE:]
NETWORKS = (MIMIC, POLE, PURSUIT)
HIDDEN, WIDEST = 6, 32
HORIZON, EXAMPLES = 16, 6  # steps of a control problem, and of mimicry
JUDGED_EPISODES = 8
NORMALS = 2**16


class Landscape(NamedTuple):
    """A function of `matrix @ parameters - target`, or the return of a small network.

    The network senses `matrix @ state`, and a good one answers `target @ state`.
    """

    family: int
    size: int  # of the parameters
    budget: int  # of evaluations
    matrix: Floats
    target: Floats
    shape: float  # from 0 to 1: how hard its family's feature is
    noise: float


def draw(family: str, instance: int) -> Landscape:
    """A family's landscape of this number."""
    if family not in FAMILIES:
        raise unknown("family of landscapes", family, FAMILIES)
    generator = np.random.default_rng([zlib.crc32(family.encode()), instance])
    code, budget = FAMILIES.index(family), whole(generator, 600, 4000)
    if code in NETWORKS:
        controls, senses = whole(generator, 1, 4), whole(generator, 4, 24)
        size = (senses + 1) * HIDDEN + (HIDDEN + 1) * controls
        matrix = generator.normal(size=(senses, 2 * controls + 1)) * spread(generator, 0.3, 1.2)
        matrix *= generator.random((senses, 1)) / (2 * controls) ** 0.5
        target = generator.normal(size=(controls, 2 * controls + 1)) / controls**0.5
    else:
        size, rank = whole(generator, 20, 300), whole(generator, 4, 20)
        uses = generator.lognormal(0, generator.uniform(0, 1.2), size)
        matrix = generator.normal(size=(rank, size)) * uses / np.linalg.norm(uses)
        matrix *= np.geomspace(1, spread(generator, 0.05, 1), rank)[:, None]
        target = (matrix @ generator.normal(size=size) * spread(generator, 0.2, 2))[None]
        matrix, target = matrix / np.linalg.norm(target), target / np.linalg.norm(target)
    return Landscape(
        code, size, budget, matrix, target, generator.random(), spread(generator, 0.005, 0.2)
    )


@summing_kernel
def _dot(row: Floats, values: Floats) -> float:
    total = 0.0
    for at in range(len(row)):
        total += row[at] * values[at]
    return total


@kernel
def _height(land: Landscape, parameters: Floats) -> float:
    squares = worst = largest = ripple = 0.0
    for row in range(len(land.matrix)):
        miss = _dot(land.matrix[row], parameters) - land.target[0, row]
        squares, worst = squares + miss * miss, max(worst, abs(miss))
        largest = max(largest, abs(land.target[0, row]))
        ripple += abs((8 * miss + 0.5) % 1 - 0.5) / len(land.matrix)
    distance = math.sqrt(squares)
    if land.family == RIPPLES:
        distance = (distance + 2 * land.shape * ripple) / (1 + land.shape / 2)
    elif land.family == TERRACES:
        distance = math.ceil(distance / (0.03 + 0.15 * land.shape)) * (0.03 + 0.15 * land.shape)
    elif land.family == WEAKEST_LINK:
        distance = worst / largest
    elif land.family == LEDGE:  # a little past the top, all is lost
        beyond = _dot(land.matrix[0], parameters) / land.target[0, 0] - 1
        distance += (0.3 + land.shape) * (beyond > 0.05)
    return max(1 - distance, -0.3)


@kernel
def _respond(land: Landscape, weights: Floats, scratch: Floats) -> None:
    """Fill the forces, in `scratch[3]`, from the state in `scratch[0]`."""
    state, sensed, hidden, forces = scratch[0], scratch[1], scratch[2], scratch[3]
    senses = len(land.matrix)
    for sense in range(senses):
        sensed[sense] = _dot(land.matrix[sense], state)
    sensed[senses] = hidden[HIDDEN] = 1.0
    for unit in range(HIDDEN):
        hidden[unit] = squash(_dot(sensed[: senses + 1], weights[unit * (senses + 1) :]))
    for control in range(len(land.target)):
        own = weights[HIDDEN * (senses + 1) + control * (HIDDEN + 1) :]
        forces[control] = clip(_dot(hidden[: HIDDEN + 1], own), -1.0, 1.0)


@kernel
def _play(land: Landscape, weights: Floats, episode: int, scratch: Floats) -> float:
    """The state is a place and a speed for each control, then a constant."""
    controls, state, forces, total = len(land.target), scratch[0], scratch[3], 0.0
    steps = EXAMPLES if land.family == MIMIC else HORIZON
    for step in range(steps):
        if step == 0 or land.family == MIMIC:
            for at in range(2 * controls):
                luck = 2 * fraction((episode * HORIZON + step) * WIDEST + at) - 1
                state[at] = luck * (0.25 if land.family == POLE else 1.5)
            state[2 * controls] = 1.0
        _respond(land, weights, scratch)
        for control in range(controls):
            place, speed, force = state[2 * control], state[2 * control + 1], forces[control]
            if land.family == MIMIC:
                total += 1 - abs(force - squash(_dot(land.target[control], state)))
                continue
            tipping = (1 + land.shape) * (place + 0.1) if land.family == POLE else -0.3 * speed
            speed += 0.3 * (tipping + 2 * force)
            state[2 * control], state[2 * control + 1] = place + 0.3 * speed, speed
            if land.family == POLE and abs(place) > 1:
                return total / (steps * controls)
            total += 1 if land.family == POLE else 1 / (1 + (place - land.target[control, 0]) ** 2)
    return total / (steps * controls)


@kernel
def judge(land: Landscape, parameters: Floats, scratch: Floats) -> float:
    """The return without noise, on episodes that no search meets."""
    if land.family not in NETWORKS:
        return _height(land, parameters)
    total = 0.0
    for episode in range(JUDGED_EPISODES):
        total += _play(land, parameters, episode, scratch)
    return total / JUDGED_EPISODES


@kernel
def measure(
    land: Landscape, parameters: Floats, batch: int, normal: float, scratch: Floats
) -> float:
    """One noisy return. All candidates of a batch play the same episode."""
    if land.family in NETWORKS:
        return _play(land, parameters, JUDGED_EPISODES + batch, scratch) + land.noise * normal / 4
    height = _height(land, parameters)
    return height + land.noise * normal * (0.3 + abs(height))


@cache
def _climbing() -> Callable[..., None]:
    tell = teller()

    @kernel
    def climb(
        land: Landscape,
        searching: Searching,
        is_mirrored: bool,
        normals: Floats,
        room: tuple[Floats, Floats, Floats],
        curve: Floats,
    ) -> None:
        (candidate, returns, scratch), offsets = room, searching.offsets
        mean, steps = searching.move.registers[POSITION], searching.move.registers[STEP]
        count, batch = len(returns), 0
        for window in range(WINDOWS):
            while (batch + 1) * count * WINDOWS <= (window + 1) * land.budget:
                for index in range(count):
                    is_image = is_mirrored and index % 2
                    place = fraction(batch * 1024 + index - is_image) * (NORMALS - land.size - 2)
                    drawn, own, sign = normals[int(place) :], offsets[index], 1 - 2 * is_image
                    for at in range(land.size):
                        own[at] = sign * drawn[at]
                        candidate[at] = mean[at] + steps[at] * own[at]
                    luck = drawn[land.size + is_image]
                    returns[index] = measure(land, candidate, batch, luck, scratch)
                batch += 1
                tell(searching, returns, batch * count / land.budget, count / land.budget)
            curve[window] = judge(land, mean, scratch)

    return climb


def _scores(land: Landscape, curve: Floats) -> Floats:
    start = min(judge(land, np.zeros(land.size), np.zeros((4, WIDEST))), 0.9)
    return (curve - start) / (1 - start)


class Climbs:
    """Some landscapes, on which any number of rules can then be tried with the same luck."""

    def __init__(self, lands: Sequence[Landscape], seed: int) -> None:
        self._lands, self._normals = lands, np.random.default_rng(seed).standard_normal(NORMALS)

    def run(self, rule: Rule) -> Marks:
        """Curves of the score of the search's mean."""
        curves, is_mirrored = np.zeros((len(self._lands), WINDOWS)), bool(rule.settings["mirrored"])
        for land, curve in zip(self._lands, curves, strict=True):
            searching = searching_of(rule, land.size)
            room = np.zeros(land.size), np.zeros(len(searching.offsets)), np.zeros((4, WIDEST))
            _climbing()(land, searching, is_mirrored, self._normals, room, curve)
            curve[:] = _scores(land, curve)
        return Marks(curves, curves.mean(axis=1))


def cma_curve(family: str, instance: int) -> Floats:
    """The learning curve of `cma-es`, with its defaults, on one landscape."""
    from nm_agents.baselines.cma_es import CmaEs, CmaSearch

    land, generator = draw(family, instance), np.random.default_rng(instance)
    search, scratch = CmaSearch(land.size, CmaEs.sigma, None, generator), np.zeros((4, WIDEST))
    curve: list[float] = []
    spent = 0
    while len(curve) < WINDOWS:
        candidates = search.ask()
        spent += len(candidates)
        while len(curve) < WINDOWS and spent * WINDOWS > (len(curve) + 1) * land.budget:
            curve.append(judge(land, search.best(), scratch))
        returns = [[measure(land, row, spent, generator.normal(), scratch)] for row in candidates]
        search.tell(np.array(returns))
    return _scores(land, np.array(curve))
