"""The kernels of a step-by-step rule: they fill its maps' inputs, and apply their outputs."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64 as at  # an unsigned index spares the check for a negative one

from nm_agents.baselines.gauge import progress
from nm_agents.meta import memory as rows
from nm_agents.meta.memory import ENDED_PLACE, LOG_STEPS, RECENT, Life, Memory, read
from nm_agents.meta.rule import Program, executor
from nm_envs.core.kernel import Floats, inlined_kernel, kernel
from nm_envs.core.streams import GOLDEN_GAMMA, scramble

SLOW_STEPS = 16  # between refreshes of the slow inputs
AMPLE_TRIES = 100.0  # left for each cell, at which `spare` is a half
LARGEST_CHANGE = 1e4  # a larger output, or Not Zero, changes nothing
FIRST_OUTPUT = len(rows.LEARN_INPUTS)
SCORE = len(rows.CHOOSE_INPUTS)


class Learning(NamedTuple):
    """A rule, ready to run on some lives."""

    choose: Program  # a lane for each option of each life
    learn: Program  # a lane for each life
    discount: float
    replays: int
    sweeps: int


@inlined_kernel
def _is_offered(offered: Any, place: int, option: int) -> bool:
    return len(offered) == 0 or offered[at(place), at(option)]


@inlined_kernel
def _doubt(tries: Any) -> Any:
    return np.float32(1) / np.sqrt(np.float32(1) + tries)


@kernel
def _refresh(life: Life, lane: int, choosing: Floats, learning: Floats) -> None:
    passed = progress(life.gauge, life.lifetime)
    left = (1 - passed) * life.gauge.steps / passed if passed else 1e9
    spare = left / (left + AMPLE_TRIES * (life.tried + 1))
    slow = (
        passed,
        spare,
        life.luck,
        life.jitter,
        life.novelty,
        life.height,
        life.peak * life.per_scale,
        1.0 * (life.grids > 1),
    )
    for row, value in enumerate(slow):
        learning[row, lane] = value
        for option in range(life.options):
            choosing[row, life.column + option] = value


@kernel
def _offer(memory: Memory, learning: Learning, count: int) -> None:
    lives, places, offered, cells = memory[:4]
    inputs = learning.choose.registers
    for lane in range(count):
        life = lives[at(lane)]
        if life.gauge.steps % SLOW_STEPS == 0:
            _refresh(life, lane, inputs, learning.learn.registers)
        life.random.state += GOLDEN_GAMMA
        bits, best, visits = scramble(life.random.state), -np.inf, 0.0
        coin, place, grids, first = np.uint32(bits) * 2.0**-32, life.place, life.grids, life.column
        options, last, per_scale = life.options, life.option, life.per_scale
        for option in range(options):
            value, tries, a, b = read(cells, places, place, grids, option)
            column = at(first + option)
            bits = bits * at(6364136223846793005) + at(1442695040888963407)
            inputs[rows.VALUE, column], inputs[rows.TRIES, column] = value * per_scale, tries
            inputs[rows.DOUBT, column] = _doubt(tries)
            inputs[rows.A, column], inputs[rows.B, column] = a, b
            inputs[rows.NOISE, column] = np.int64(bits) * 2.0**-63
            inputs[rows.COIN, column], inputs[rows.AGAIN, column] = coin, option == last
            best = max(best, value if _is_offered(offered, place, option) else -np.inf)
            visits += tries
        for option in range(options):
            column = at(first + option)
            inputs[rows.BEST, column], inputs[rows.VISITS, column] = best * per_scale, visits


@kernel
def _pick(memory: Memory, registers: Floats, count: int) -> None:
    """Take each life's best score. The noise breaks ties, and Not Zero is last."""
    for lane in range(count):
        life = memory.lives[at(lane)]
        chosen, top, luckiest = 0, -np.inf, -np.inf
        for option in range(life.options):
            column = at(life.column + option)
            score, noise = registers[SCORE, column], registers[rows.NOISE, column]
            score = score if score < np.inf else -np.inf
            is_better = (score > top) | ((score == top) & (noise > luckiest))
            is_better &= _is_offered(memory.offered, life.place, option)
            chosen = option if is_better else chosen
            top, luckiest = score if is_better else top, noise if is_better else luckiest
        life.option = chosen


@kernel
def _turn_back(memory: Memory, count: int, is_replay: bool) -> None:
    """Give each life an old link to learn from."""
    for lane in range(at(count)):
        life = memory.lives[lane]
        if is_replay:
            latest = life.gauge.steps - 1
            is_over = life.replayed <= max(life.log_start, latest - LOG_STEPS + 1)
            life.replayed = latest if is_over else life.replayed - 1
            life.studied = memory.log[lane, at(life.replayed) % at(LOG_STEPS)]
        else:
            life.swept = (life.swept if life.swept > life.first_link else life.end_link) - 1
            life.studied = life.swept


@kernel
def _recall(memory: Memory, learning: Learning, count: int, is_fresh: bool) -> None:
    lives, places, offered, cells, links = memory[:5]
    inputs, discount = learning.learn.registers, learning.discount
    forever, lowest = 1 / (1 - discount), np.float32(-np.inf)
    for lane in range(at(count)):
        life = lives[lane]
        link, grids, per_scale = links[at(life.studied)], life.grids, life.per_scale
        total = next_value = next_a = next_new = ended = latest = 0.0
        for index in range(link.known):
            place, weight = link.branches[at(index)].place, link.branches[at(index)].count
            if place == ENDED_PLACE:
                arrival, ended = life.gauge.afterlife * forever, weight
            else:
                best, highest, fewest = lowest, lowest, -lowest
                for option in range(life.options):
                    if _is_offered(offered, place, option):
                        value, tries, a, _ = read(cells, places, place, grids, option)
                        best, highest, fewest = (
                            max(best, value),
                            max(highest, a),
                            min(fewest, tries),
                        )
                arrival = best
                next_a += weight * highest
                next_new += weight * max(1 - fewest, 0)
            total += weight
            next_value += weight * arrival
            latest = arrival if index == link.latest else latest
        value, tries, a, b = read(cells, places, link.place, grids, link.option)
        # The usual reward goes first, or it would round away values that are still tiny.
        reward, mean = link.latest_reward - life.gauge.usual, link.mean_reward - life.gauge.usual
        share = 1 / total
        inputs[rows.VALUE, lane], inputs[rows.TRIES, lane] = value * per_scale, tries
        inputs[rows.DOUBT, lane] = _doubt(tries)
        inputs[rows.A, lane], inputs[rows.B, lane] = a, b
        inputs[rows.REWARD, lane] = reward * per_scale
        inputs[rows.ERROR, lane] = (reward + discount * latest - value) * per_scale
        next_value *= share
        inputs[rows.GAP, lane] = (mean + discount * next_value - value) * per_scale
        inputs[rows.NEXT_VALUE, lane] = next_value * per_scale
        inputs[rows.NEXT_A, lane], inputs[rows.NEXT_NEW, lane] = next_a * share, next_new * share
        inputs[rows.ENDED, lane], inputs[rows.FRESH, lane] = ended * share, is_fresh
        if is_fresh:
            life.height += (abs(value) * per_scale - life.height) * (1 / RECENT)


@inlined_kernel
def _change(registers: Floats, output: int, lane: Any) -> float:
    value = registers[FIRST_OUTPUT + output, lane]
    return value if abs(value) < LARGEST_CHANGE else 0.0


@kernel
def _apply(memory: Memory, outputs: Floats, count: int) -> None:
    lives, places, _, cells, links = memory[:5]
    for lane in range(at(count)):
        life = lives[lane]
        link = links[at(life.studied)]
        value = np.float32(_change(outputs, rows.ADD_VALUE, lane) * life.gauge.scale)
        lift = np.float32(_change(outputs, rows.ADD_STATE, lane) * life.gauge.scale)
        a = np.float32(_change(outputs, rows.ADD_A, lane))
        b = np.float32(_change(outputs, rows.ADD_B, lane))
        place, chosen, lifted = at(link.place), link.option, life.options if lift else 0
        for grid in range(at(life.grids)):
            first = places[place, grid]
            cell = cells[at(first + chosen)]
            cell.value, cell.a, cell.b = cell.value + value, cell.a + a, cell.b + b
            for option in range(lifted):
                cells[at(first + option)].value += lift


@cache
def steppers() -> tuple[Callable[..., None], Callable[..., None]]:
    """The kernels `choose` and `learn`. Each takes the memory, the rule and a count of lives."""
    execute = executor()

    @kernel
    def choose(memory: Memory, learning: Learning, count: int) -> None:
        """Set each life's `option`."""
        _offer(memory, learning, count)
        last = memory.lives[count - 1]
        execute(learning.choose, last.column + last.options)
        _pick(memory, learning.choose.registers, count)

    @kernel
    def learn(memory: Memory, learning: Learning, count: int) -> None:
        """Learn from the step just recorded, then from old ones.

        A replay walks back through the log, and starts again whenever an episode ends. A sweep goes
        round all links, from the newest to the oldest.
        """
        for turn in range(1 + learning.replays + learning.sweeps):
            if turn:
                _turn_back(memory, count, turn <= learning.replays)
            _recall(memory, learning, count, turn == 0)
            execute(learning.learn, count)
            _apply(memory, learning.learn.registers, count)

    return choose, learn
