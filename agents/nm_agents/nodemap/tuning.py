"""Tuning a map's constants, and pruning the terms that turn out not to matter.

Both measure a change of constants by what it does to the outputs on the probes. So inputs of any
scale, and inputs that move together, are tuned as easily as any others.
"""

import math

import numpy as np

from nm_agents.nodemap.graph import Map, Node
from nm_agents.nodemap.language import constant, weighted
from nm_agents.nodemap.library import add, multiply, subtract
from nm_agents.nodemap.probes import Probes
from nm_agents.nodemap.simplify import simplify
from nm_envs.core.kernel import Floats

NUDGE = 0.03  # of a constant's natural size, to find its effect
DAMPING = 0.2  # a change by a constant's natural size counts as at least this much effect
INNER_DAMPING, PRUNING_DAMPING = (
    0.3,
    0.05,
)  # the same for constants inside functions, and in pruning
TELLING_EPISODES, CLEARLY, RETREAT = 8, 3.0, 0.3  # episodes, standard errors, share of the step
AVERAGING = 0.4
PAIRS = 4  # of samples in a generation, and more for more constants
WANTED_SUCCESS = 0.18  # the share of samples that should beat their centre
STEP_PACE, NIMBLE_UP_TO = 0.7, 15  # with more constants than this, the step adapts more slowly
SMALLEST_STEP, LARGEST_STEP = 2e-4, 0.35


def coefficients(total: Node) -> list[Node]:
    """The tunable nodes that a sum is linear in."""
    found, waiting = [], [total]
    while waiting:
        node = waiting.pop()
        if node.function is add or node.function is subtract:
            waiting += node.parents
        elif node.function is multiply and node.parents[0].function is constant:
            waiting.append(node.parents[0])
        elif node.is_tunable and node.function in (constant, weighted):
            found.append(node)
    return found


class Tuner:
    """An evolution strategy over the constants of one structure."""

    def __init__(self, map: Map, probes: Probes, step: float) -> None:
        self.map, self.step = map, step
        self.centre = np.nan_to_num(map.constants, posinf=0.0)
        self.average = self.centre.copy()  # of recent centres; under noise it is nearer the mark
        self._best: tuple[float, float, Floats, float] | None = None  # mean, variance, centre, step
        vocabulary = probes.vocabulary
        reach = {
            node: vocabulary.output(name).scale
            for name, total in map.outputs.items()
            for node in coefficients(total)
        }
        units = [
            reach.get(node, 0.1) / (vocabulary.input(node.name).scale if node.reads_input else 1)
            for node in map.tunable
        ]
        self._sizes = np.maximum(np.abs(self.centre), units)
        self._is_linear = np.array([node in reach for node in map.tunable])
        nudged = [map.tuned(self.centre + row) for row in np.diag(NUDGE * self._sizes)]
        effects = probes.effects([map.tuned(self.centre), *nudged]).clip(-1e3, 1e3) / NUDGE
        self._metric = effects @ effects.T
        damping = np.where(self._is_linear, DAMPING, INNER_DAMPING) ** 2
        values, axes = np.linalg.eigh(self._metric + np.diag(damping))
        self._shape = self._sizes[:, None] * axes / np.sqrt(values.clip(damping.min()))

    def ask(self, generator: np.random.Generator) -> list[Map]:
        """The centre, then mirrored samples around it."""
        count, self._asked = len(self.centre), self.centre
        draws = generator.standard_normal((PAIRS + int(2 * math.log(count + 1)), count))
        self._moves = self.step * np.concatenate([draws, -draws]) @ self._shape.T
        return [self.map.tuned(row) for row in [self.centre, *(self.centre + self._moves)]]

    def tell(self, fitness: Floats) -> None:
        """Move towards the better samples."""
        centre, samples = fitness[0], fitness[1:]
        success = np.mean(samples > centre) + np.mean(samples == centre) / 2
        if np.ptp(samples) > 0:
            beaten_by = (samples[None] > samples[:, None]).sum(axis=1)
            tied = (samples[None] == samples[:, None]).sum(axis=1)
            shares = np.maximum(0, np.log((len(samples) + 1) / 2 / (beaten_by + (tied + 1) / 2)))
            self.centre = self.centre + shares @ self._moves / shares.sum() * (
                1 if success else 0.3
            )
        self.average += (self.centre - self.average) * AVERAGING
        pace = STEP_PACE / max(1.0, len(self.centre) / NIMBLE_UP_TO)
        self.step *= math.exp(pace * (success - WANTED_SUCCESS) * (1 if success else 2))
        self.step = min(max(self.step, SMALLEST_STEP), LARGEST_STEP)

    def retreat_if_lost(self, returns: Floats) -> None:
        """Given the last centre's returns, go back to the best centre if it is clearly worse.

        On a narrow ridge every sample falls off, and following them leads to where all is flat.
        """
        if len(returns) < TELLING_EPISODES:
            return
        mean, variance = returns.mean(), returns.var(ddof=1) / len(returns)
        if self._best is None or mean > self._best[0]:
            self._best = mean, variance, self._asked, self.step
        elif self._best[0] - mean > CLEARLY * math.sqrt(variance + self._best[1]):
            self.centre, self.average = self._best[2], self._best[2].copy()
            self.step = max(min(self.step, self._best[3]) * RETREAT, SMALLEST_STEP)
            self._best = None

    def pruned(self, counts: list[int], most_nodes: int) -> list[Map]:
        """The tuned map without each count of its least needed terms, in rising order.

        As a term goes, the others shift to make up for it (Optimal Brain Surgeon).
        """
        linear = np.flatnonzero(self._is_linear)
        metric = self._metric[np.ix_(linear, linear)] + np.eye(len(linear)) * PRUNING_DAMPING**2
        inverse, values = np.linalg.pinv(metric, hermitian=True), self.centre / self._sizes
        is_left, maps = np.ones(len(linear), np.bool_), []
        for gone in range(len(linear) + 1):
            if gone in counts or gone > max(counts):
                map = self._tidied(values * self._sizes)
                maps += [map] * (map.size <= most_nodes)
            if maps and gone >= max(counts):
                break
            if is_left.any():
                slack = np.maximum(inverse.diagonal(), 1e-12)
                least = np.argmin(np.where(is_left, values[linear] ** 2 / slack, np.inf))
                column, is_left[least] = inverse[least] / slack[least], False
                values[linear] = (values[linear] - values[linear[least]] * column) * is_left
                inverse = inverse - np.outer(column, inverse[least])
        return maps

    def _tidied(self, constants: Floats) -> Map:
        """Keep only the digits that matter at the present step size."""
        slack = 0.3 * self.step * self._sizes / np.sqrt(self._metric.diagonal() + 1)
        places = -np.floor(np.log10(slack)).astype(int)
        kept = [round(value, at) for value, at in zip(constants.tolist(), places, strict=True)]
        return simplify(self.map.tuned(np.array(kept)))
