"""How maps meet an environment: which inputs and outputs there are, and what feeds them."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nm_agents.nodemap.graph import Map
from nm_agents.nodemap.interpreter import TILE, interpreter, settled
from nm_agents.nodemap.language import BOOLEAN, INTEGER, NOT_ZERO, NUMBER
from nm_agents.nodemap.tape import Reel, reel_of
from nm_agents.nodemap.vocabulary import Input, Output, Vocabulary
from nm_envs.bench.coding import (
    UNBOUNDED,
    Decoding,
    Scaling,
    decoding_for,
    is_open,
    nearest_open,
)
from nm_envs.bench.interface import MASK, Interface
from nm_envs.bench.policy import Actor, bind_actor
from nm_envs.core.kernel import Floats, Ints, Singles, clip, kernel
from nm_envs.errors import UnsupportedError

MOST_WIRES = 20_000  # inputs and outputs together
CLOCK, RANDOM = -1, -2  # in place of a field's position
CLOCK_SCALE = 100.0  # steps
MODULUS = 2**31 - 1


def chance(episode: int, clock: int) -> float:
    """The input `random`, in [0, 1). It is a hash, in arithmetic that plain Python repeats."""
    word = (episode % MODULUS * 48271 + clock % MODULUS * 69621 + 12345) % MODULUS
    for _ in range(3):
        word = ((word ^ (word >> 15)) * 1583458089 + 1) % MODULUS
    return word / MODULUS


compiled_chance = kernel(chance)


class Wires(NamedTuple):
    """The wiring, for kernels."""

    fields: Ints  # by input: the field that it reads, or CLOCK or RANDOM
    categories: Floats  # by input: the value that it tests the field for, or NaN to pass it on
    scores_at: Ints  # by control: the output that scores its first option, or -1
    decoding: Decoding


class Wiring:
    """Inputs are the fields, a test for each category, `clock` and `random`.

    Each control is an output. So is a score for each option of an unordered choice: unless the
    map sets the choice itself, the open option with the highest score is taken.
    """

    def __init__(self, interface: Interface, scaling: Scaling | None = None, **limits: Any) -> None:
        decoding = decoding_for(interface)
        wires = sum(max(1, field.levels) for field in interface.fields) + decoding.outputs
        if wires > MOST_WIRES:
            raise UnsupportedError(f"a node map has at most {MOST_WIRES:,} inputs and outputs")
        sources = _sources(interface, scaling)
        outputs, scores_at = _outputs(interface, decoding)
        inputs, fields, categories = zip(*sources, strict=True)
        self.interface = interface
        self.vocabulary = Vocabulary(inputs, tuple(outputs), **limits)
        self.wires = Wires(np.array(fields), np.array(categories), np.array(scores_at), decoding)

    def population(self, maps: Sequence[Map]) -> Callable[[Ints, Ints], Actor]:
        """Makes actors for lanes that each run one of the maps."""
        reel = reel_of(maps, self.vocabulary)

        def actor(members: Ints, episodes: Ints) -> Actor:
            lanes = len(members)
            memory = Memory(
                members, episodes, np.zeros(lanes, np.int64), np.zeros((lanes, reel.cells))
            )
            registers = np.empty((reel.registers, min(lanes, TILE)))
            arguments = reel, self.wires, memory, registers
            return bind_actor(_actor(interpreter()), *arguments)

        return actor

    def rows(self, observations: Singles, clocks: Ints, episode: int = 0) -> Floats:
        """The inputs that some observations give, at these steps of an episode."""
        rows = np.empty((len(observations), len(self.wires.fields)))
        _fill_rows(self.wires, observations, clocks, episode, rows)
        return rows


def _sources(interface: Interface, scaling: Scaling | None) -> list[tuple[Input, int, float]]:
    sources = []
    for at, field in enumerate(interface.fields):
        centre, scale = (scaling.centre[at], scaling.scale[at]) if scaling else (0.0, 1.0)
        appeal = 0.02 if field.name.startswith(f"{MASK}[") else 1.0
        kind = BOOLEAN if field[1:] == (0, 1, 2) else INTEGER if field.levels else NUMBER
        if field.levels:
            centre, scale = (field.low + field.high) / 2, (field.high - field.low) / 2 or 1.0
        sources.append((Input(field.name, float(centre), float(scale), kind, appeal), at, np.nan))
        if field.levels > 2:
            each = min(1.0, 4 / field.levels)
            for value in range(int(field.low), int(field.high) + 1):
                sources.append((Input(f"{field.name} == {value}", 0, 1, BOOLEAN, each), at, value))
    taken = {field.name for field in interface.fields}
    appeal = 0.05 * sum(source.appeal for source, *_ in sources) ** 0.5
    for name, field_at, scale in ("clock", CLOCK, CLOCK_SCALE), ("random", RANDOM, 1.0):
        if name not in taken:
            sources.append((Input(name, 0.0, scale, NUMBER, appeal), field_at, np.nan))
    return sources


def _outputs(interface: Interface, decoding: Decoding) -> tuple[list[Output], list[int]]:
    outputs, scores_at = [], []
    scores: list[Output] = []
    for at, control in enumerate(interface.controls):
        is_scored = bool(control.levels) and not interface.ordered
        centre, reach = float(decoding.centre[at]), float(decoding.reach[at]) or 1.0
        is_clipped = control.high - control.low < UNBOUNDED
        outputs.append(Output(control.name, centre, reach, is_clipped, is_searched=not is_scored))
        scores_at.append(len(interface.controls) + len(scores) if is_scored else -1)
        stem = "score" if len(interface.controls) == 1 else f"score_{at}"
        for option in range(control.levels * is_scored):
            is_needed = option > 0 or control.levels != 2
            scores.append(Output(f"{stem}[{option}]", contest=stem, is_searched=is_needed))
    return outputs + scores, scores_at


class Memory(NamedTuple):
    """By lane: what an actor keeps."""

    members: Ints
    episodes: Ints
    clocks: Ints
    cells: Floats


@kernel
def read_input(wires: Wires, at: int, observation: Singles, episode: int, clock: int) -> float:
    """The value of one input."""
    field, category = wires.fields[at], wires.categories[at]
    if field < 0:
        return float(clock) if field == CLOCK else compiled_chance(episode, clock)
    value = np.float64(observation[field])
    return settled(value) if np.isnan(category) else 1.0 * (value == category)


@kernel
def _fill_rows(
    wires: Wires, observations: Singles, clocks: Ints, episode: int, rows: Floats
) -> None:
    for row in range(len(rows)):
        for at in range(rows.shape[1]):
            rows[row, at] = read_input(wires, at, observations[row], episode, clocks[row])


@kernel
def _choose(
    wires: Wires, control: int, sets: Any, outputs: Floats, slot: int, observation: Singles
) -> float:
    """A control's value. An output that is not set, or is Not Zero, counts as its centre."""
    decoding, scores_at = wires.decoding, wires.scores_at[control]
    levels = decoding.levels[control]
    if scores_at >= 0 and not sets[control]:
        best, best_score = 0, -np.inf
        for option in range(levels):
            score = outputs[scores_at + option, slot] if sets[scores_at + option] else 0.0
            score = 0.0 if score == NOT_ZERO else score
            if score > best_score and is_open(observation, decoding.mask_at, option):
                best, best_score = option, score
        return float(best)
    value = outputs[control, slot] if sets[control] else NOT_ZERO
    value = decoding.centre[control] if value == NOT_ZERO else value
    value = clip(value, decoding.low[control], decoding.high[control])
    return (
        nearest_open(observation, decoding.mask_at, int(value + 0.5), levels) if levels else value
    )


@cache
def _actor(run: Callable[..., None]) -> Callable[..., None]:
    @kernel
    def run_member(
        reel: Reel,
        wires: Wires,
        memory: Memory,
        registers: Floats,
        observations: Singles,
        lanes: Ints,
    ) -> None:
        extent = reel.extents[memory.members[lanes[0]]]
        numbers, first_cell = (
            reel.numbers[extent.first_number :],
            len(wires.fields) + reel.sets.shape[1],
        )
        for at in reel.reads[extent.first_read : extent.end_read]:
            for slot, lane in enumerate(lanes):
                episode, clock = memory.episodes[lane], memory.clocks[lane]
                registers[at, slot] = read_input(wires, at, observations[lane], episode, clock)
        for cell in range(extent.cells):
            for slot, lane in enumerate(lanes):
                kept = memory.cells[lane, cell] if memory.clocks[lane] else numbers[cell]
                registers[first_cell + cell, slot] = kept
        code = reel.code[extent.first_instruction : extent.end_instruction]
        run(code, numbers, registers.reshape(registers.size), registers.shape[1], 0, len(lanes))
        for cell in range(extent.cells):
            for slot, lane in enumerate(lanes):
                memory.cells[lane, cell] = registers[first_cell + cell, slot]

    @kernel
    def act(
        reel: Reel,
        wires: Wires,
        memory: Memory,
        registers: Floats,
        observations: Singles,
        live: Ints,
        actions: Singles,
    ) -> None:
        outputs, first = registers[len(wires.fields) :], 0
        while first < len(live):
            member, end = memory.members[live[first]], first + 1
            while end < min(len(live), first + TILE) and memory.members[live[end]] == member:
                end += 1
            run_member(reel, wires, memory, registers, observations, live[first:end])
            for slot, lane in enumerate(live[first:end]):
                memory.clocks[lane] += 1
                for control in range(actions.shape[1]):
                    actions[lane, control] = _choose(
                        wires, control, reel.sets[member], outputs, slot, observations[lane]
                    )
            first = end

    return act
