"""Running maps on recorded rows of inputs, which costs no steps of any environment."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from nm_agents.nodemap.graph import Map, Node, apply, number
from nm_agents.nodemap.interpreter import TILE, interpreter
from nm_agents.nodemap.library import multiply
from nm_agents.nodemap.tape import tape_of
from nm_agents.nodemap.vocabulary import Vocabulary
from nm_envs.core.kernel import Flags, Floats, kernel

GRAIN = 1e-4  # outputs this close, as a share of their scale, behave alike


class Probes:
    """Rows of inputs. Memory runs from row to row, and starts afresh where `starts` says."""

    def __init__(self, vocabulary: Vocabulary, rows: Floats, starts: Flags | None = None) -> None:
        self.vocabulary = vocabulary
        self._columns = np.ascontiguousarray(np.where(np.isfinite(rows), rows, np.inf).T, float)
        self._starts = np.ones(len(rows), np.bool_) if starts is None else starts
        self._registers = self._columns
        self._contests: dict[str, list[int]] = {}
        for index, output in enumerate(vocabulary.outputs):
            if output.contest:
                self._contests.setdefault(output.contest, []).append(index)
        self._centres, self._scales, self._is_clipped = (
            np.array([output[column] for output in vocabulary.outputs])[:, None]
            for column in (1, 2, 3)
        )

    @classmethod
    def invented(cls, vocabulary: Vocabulary, generator: np.random.Generator) -> "Probes":
        """Random rows of the sizes that the vocabulary states."""
        centres, scales = np.array([each[1:3] for each in vocabulary.inputs], float).T
        rows = centres + scales * generator.uniform(-1, 1, (64, len(centres)))
        return cls(vocabulary, rows, np.arange(len(rows)) % 16 == 0)

    def run(self, map: Map) -> Floats:
        """The map's outputs, by output and row. The next call overwrites them."""
        tape, inputs = tape_of(map, self.vocabulary), len(self._columns)
        if tape.registers > len(self._registers):
            room = np.empty((2 * (tape.registers - inputs), len(self._starts)))
            self._registers = np.concatenate([self._columns, room])
        first_cell = inputs + len(self._centres)
        outputs = self._registers[inputs:first_cell]
        outputs[:] = self._centres
        _tracer(interpreter())(
            tape.code, tape.numbers, self._registers, self._starts, first_cell, tape.cells
        )
        return outputs

    def moments(self, map: Map) -> dict[Node, tuple[float, float]]:
        """The mean and spread of each node's finite values."""
        map = Map(map.roots)
        self.run(map)
        places = tape_of(map, self.vocabulary).places
        values = _tamed(self._registers[list(places.values())])
        pairs = zip(values.mean(axis=1).tolist(), values.std(axis=1).tolist(), strict=True)
        return dict(zip(places, pairs, strict=True))

    def deeds(self, map: Map) -> Floats:
        """What the outputs come to: clipped ones clipped, and 1 for the winner of each contest."""
        levels = self._levels(map)
        levels = np.where(self._is_clipped, levels.clip(-1, 1), levels)
        for members in self._contests.values():
            levels[members] = np.arange(len(members))[:, None] == levels[members].argmax(axis=0)
        return levels

    def behaviour(self, map: Map) -> bytes:
        """Equal for maps that do the same on every row."""
        return (self.deeds(map) / GRAIN).round().astype(np.int64).tobytes()

    def effects(self, maps: Sequence[Map]) -> Floats:
        """How each later map's outputs differ from the first's, as rows of root-mean-square size.

        The unit is an output's scale, or its spread where that is larger. A change that lifts all
        of a contest's outputs alike is no change.
        """
        first = self._levels(maps[0])
        used = np.flatnonzero(tape_of(maps[0], self.vocabulary).sets)
        units = np.maximum(first.std(axis=1, keepdims=True), 1.0)
        for members in self._contests.values():
            units[members] = units[members].max()
            used = np.union1d(used, np.setdiff1d(members, used)[:1])
        changes = np.array([((self._levels(map) - first) / units)[used] for map in maps[1:]])
        for members in self._contests.values():
            rivals = np.isin(used, members)
            changes[:, rivals] -= changes[:, rivals].mean(axis=1, keepdims=True)
        return np.reshape(changes / np.sqrt(len(self._starts)), (len(changes), -1))

    def balanced(self, map: Map) -> Map:
        """The map with each contest's outputs scaled alike, to a spread near 1."""
        spreads = self._levels(map).std(axis=1)
        for members in self._contests.values():
            if (spread := spreads[members].max()) > 3 or 1e-6 < spread < 0.3:
                factor = number(2.0 ** -round(np.log2(spread)))
                for name in map.outputs:
                    if self.vocabulary.output_at[name] in members:
                        map = map.setting(name, apply(multiply, factor, map.outputs[name]))
        return map

    def _levels(self, map: Map) -> Floats:
        return _tamed((self.run(map) - self._centres) / self._scales)


def _tamed(values: Floats) -> Floats:
    return np.where(values == np.inf, 0.0, values.clip(-1e9, 1e9))


@cache
def _tracer(run: Callable[..., None]) -> Callable[..., None]:
    @kernel
    def trace(
        code: Any, numbers: Floats, registers: Floats, starts: Flags, first_cell: int, cells: int
    ) -> None:
        rows, flat = len(starts), registers.reshape(registers.size)
        step = 1 if cells else TILE
        for row in range(0, rows, step):
            for cell in range(cells):
                kept = registers[first_cell + cell]
                kept[row] = numbers[cell] if starts[row] or row == 0 else kept[row - 1]
            run(code, numbers, flat, rows, row, min(row + step, rows))

    return trace
