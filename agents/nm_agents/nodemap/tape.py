"""Maps as tapes: flat lists of instructions over numbered registers.

The registers are the inputs, then the outputs, then the memory cells, then one for each result.
The first few numbers of a tape are its cells' first values.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nm_agents.nodemap.graph import Map, Node, Variant
from nm_agents.nodemap.language import (
    ACT,
    INPUT,
    MOST_ARGUMENTS,
    NESTED,
    RECALL,
    STORE,
    Function,
    copy,
    weighted,
)
from nm_agents.nodemap.vocabulary import Vocabulary
from nm_envs.core.kernel import Flags, Floats, Ints, Record, layout

# The columns of an instruction.
OPCODE, RESULT, WEIGHTS, ARGUMENTS = range(4)
COLUMNS = ARGUMENTS + MOST_ARGUMENTS


class Tape(NamedTuple):
    """One map, ready to run."""

    code: Any  # uint32, by instruction and column
    numbers: Floats
    reads: Ints  # the inputs that it uses
    sets: Flags  # by output
    cells: int
    registers: int
    constants_at: Ints  # where in `numbers` each of the map's constants is
    places: dict[Node, int]  # each node's register; for a variant, each of its original's


def tape_of(map: Map, vocabulary: Vocabulary) -> Tape:
    """A map's tape, which is kept with the map."""
    if isinstance(map, Variant):
        tape = tape_of(map.original, vocabulary)
        numbers = tape.numbers.copy()
        numbers[tape.constants_at] = map.constants
        return tape._replace(numbers=numbers)
    kept: tuple[Vocabulary, Tape] | None = vars(map).get("tape")
    if kept is None or kept[0] is not vocabulary:
        kept = vars(map)["tape"] = vocabulary, _Assembler(map, vocabulary).tape()
    return kept[1]


class _Assembler:
    def __init__(self, map: Map, vocabulary: Vocabulary) -> None:
        self._map, self._vocabulary = map, vocabulary
        self._first_cell = len(vocabulary.inputs) + len(vocabulary.outputs)
        keepers = [n for n in map.nodes if n.function is RECALL or n.function.remembers]
        self._cells = {node.name or node: self._first_cell + at for at, node in enumerate(keepers)}
        self._numbers = [node.weights[0] if node.function is RECALL else 0.0 for node in keepers]
        self._number_at = {node: at for at, node in enumerate(keepers)}
        self._free = self._first_cell + len(keepers)
        self._code: list[int] = []

    def tape(self) -> Tape:
        map, vocabulary = self._map, self._vocabulary
        # Cells are read before any is stored.
        recalls = [node for node in map.nodes if node.function is RECALL]
        places = {node: self._emit(copy, [self._cells[node.name]]) for node in recalls}
        self._assemble(map, vocabulary.input_at, places)
        sets = np.zeros(len(vocabulary.outputs), np.bool_)
        for name, value in map.outputs.items():
            sets[vocabulary.output_at[name]] = True
            self._emit(copy, [places[value]], len(vocabulary.inputs) + vocabulary.output_at[name])
        reads = {vocabulary.input_at[node.name] for node in map.nodes if node.reads_input}
        return Tape(
            np.array(self._code, np.uint32).reshape(-1, COLUMNS),
            np.array(self._numbers, float),
            np.array(sorted(reads), np.int64),
            sets,
            len(self._cells),
            self._free,
            np.array([self._number_at[node] for node in map.tunable], np.int64),
            places,
        )

    def _assemble(self, map: Map, inputs: dict[str, int], places: dict[Node, int]) -> None:
        for node in map.nodes:
            function, arguments = node.function, [places[parent] for parent in node.parents]
            if function is INPUT:
                places[node] = inputs[node.name]
            elif function is ACT:
                places[node] = arguments[0]
            elif function is STORE:
                places[node] = self._emit(copy, arguments, self._cells[node.name])
            elif function is NESTED:
                inner: dict[Node, int] = {}
                self._assemble(node.state, dict(zip("ab", arguments, strict=True)), inner)
                places[node] = inner[node.state.roots[0]]
            elif function is not RECALL:
                if function is weighted:
                    arguments = [inputs[node.name]]
                cell = [self._cells[node]] if function.remembers else []
                places[node] = self._emit(function, cell + arguments)
                self._number_at[node] = len(self._numbers)
                self._numbers += node.weights
                if cell:
                    self._emit(copy, [places[node]], cell[0])

    def _emit(self, function: Function, arguments: list[int], result: int | None = None) -> int:
        if result is None:
            result, self._free = self._free, self._free + function.gives.width
        self._code += (function.opcode, result, len(self._numbers), *arguments)
        self._code += [0] * (MOST_ARGUMENTS - len(arguments))
        return result


class Extent(Record):
    """Where one tape lies in a reel. Each range is from its first to its end."""

    first_instruction: int
    end_instruction: int
    first_number: int
    first_read: int
    end_read: int
    cells: int


class Reel(NamedTuple):
    """The tapes of a population, end to end, for kernels."""

    extents: Any
    code: Any
    numbers: Floats
    reads: Ints
    sets: Flags  # by member and output
    cells: int  # the most that any member has
    registers: int


def reel_of(maps: Sequence[Map], vocabulary: Vocabulary) -> Reel:
    """The reel of some maps."""
    tapes = [tape_of(map, vocabulary) for map in maps]
    extents, code, numbers, reads = [], 0, 0, 0
    for tape in tapes:
        ends = code + len(tape.code), reads + len(tape.reads)
        extents.append((code, ends[0], numbers, reads, ends[1], tape.cells))
        (code, reads), numbers = ends, numbers + len(tape.numbers)
    return Reel(
        np.array(extents, layout(Extent)),
        np.concatenate([tape.code for tape in tapes]),
        np.concatenate([tape.numbers for tape in tapes]),
        np.concatenate([tape.reads for tape in tapes]),
        np.array([tape.sets for tape in tapes]),
        max(tape.cells for tape in tapes),
        max(tape.registers for tape in tapes),
    )
