"""Patterns: the chains and forks of functions in a map, scored by how such maps have done."""

import math
from collections.abc import Iterable
from typing import Any

from nm_agents.nodemap.graph import Map, Node
from nm_agents.nodemap.language import ACT, constant
from nm_agents.nodemap.library import add, multiply, subtract

DOUBT = 3.0  # imaginary average results that each pattern starts with
MEMORY = 60.0  # results; older ones fade, since what helps changes as maps improve
MOST_PATTERNS = 20_000


def patterns_of(map: Map) -> set[str]:
    """Chains such as `speed > abs > throttle`, and forks such as `angle & spin > min`.

    Sums and coefficients are seen through, since nearly every value passes through some. A chain
    keeps their sign, as in `-speed > throttle`.
    """
    sources: dict[Node, list[tuple[str, bool, list[str]]]] = {}  # name, is negative, chains to it
    found: set[str] = set()
    for node in map.nodes:
        function, parents = node.function, node.parents
        if function is constant:
            sources[node] = []
        elif function is add or function is subtract:
            sources[node] = sources[parents[0]] + _signed(sources[parents[1]], function is subtract)
        elif function is multiply and parents[0].function is constant:
            sources[node] = _signed(sources[parents[1]], parents[0].weights[0] < 0)
        elif node.reads_input:
            sources[node] = [(node.name, min(node.weights, default=0) < 0, [])]
        else:
            name, chains = node.name if function is ACT else function.name, []
            for parent in parents:
                for source, is_negative, earlier in sources[parent]:
                    chains.append(f"{'-' * is_negative}{source} > {name}")
                    found.update(f"{chain} > {name}" for chain in earlier)
            found.update(chains)
            firsts = [sources[parent][0][0] for parent in parents if sources[parent]]
            if len(firsts) > 1:
                found.add(f"{' & '.join(sorted(firsts))} > {name}")
            sources[node] = [(name, False, chains)]
    return found


def _signed(sources: list[tuple[str, bool, list[str]]], flip: bool) -> list[Any]:
    return [(name, is_negative != flip, chains) for name, is_negative, chains in sources[-64:]]


class Patterns:
    """A score from -1 to 1 for each pattern met."""

    def __init__(self, tallies: dict[str, list[float]] | None = None) -> None:
        self.tallies = tallies or {}  # by pattern: the sum of its results, and their number

    def credit(self, patterns: Iterable[str], result: float) -> None:
        """Note how a map with these patterns did among its rivals, from -1 to 1."""
        for pattern in sorted(patterns):
            total, count = self.tallies.get(pattern, (0.0, 0.0))
            fade = min(1.0, MEMORY / (count + 1))
            self.tallies[pattern] = [(total + result) * fade, (count + 1) * fade]
        if len(self.tallies) > MOST_PATTERNS:
            best_known = sorted(self.tallies.items(), key=lambda item: -item[1][1])
            self.tallies = dict(best_known[: MOST_PATTERNS // 2])

    def score(self, pattern: str) -> float:
        """The pattern's mean result, drawn towards 0 while it is little known."""
        total, count = self.tallies.get(pattern, (0.0, 0.0))
        return total / (count + DOUBT)

    def promise(self, gained: set[str], lost: set[str]) -> float:
        """How well a change that gains and loses these patterns is expected to do."""
        total = math.fsum(map(self.score, gained)) - math.fsum(map(self.score, lost))
        return total / math.sqrt(max(1, len(gained) + len(lost)))

    def ranked(self) -> list[tuple[str, float]]:
        """Every pattern and its score, best first."""
        return sorted(((each, self.score(each)) for each in self.tallies), key=lambda x: -x[1])
