"""Watkins's Q(lambda) over a table or tiles, with optimism and a bonus for what is little tried."""

import math
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import numpy as np

from nm_agents.baselines.gauge import Gauge, measure, progress
from nm_agents.baselines.menu import NO_CHOICE, Hand, Menu, mark_open, menu_for, serve
from nm_agents.baselines.table_policy import TablePolicy, table_rows
from nm_agents.baselines.tiles import Index, Tiling, fit_tiling, locate, new_index
from nm_envs.bench.agent import Agent
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import Policy
from nm_envs.bench.stepwise import Kernels
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Flags, Floats, Ints, Record, Singles, kernel, records
from nm_envs.core.simulation import RUNNING, TERMINATED
from nm_envs.core.streams import below, uniform
from nm_envs.options import option

LONGEST_TRACE, FAINTEST_TRACE = 64, 0.03


class Settings(NamedTuple):
    """The options of `QLearning`, as kernels see them."""

    rate: float
    rate_decay: float
    discount: float
    trace: float
    epsilon: float
    optimism: float
    zero_start: float
    bonus: float
    anneal: float


class Pupil(Record):
    """What a learner keeps besides its tables."""

    hand: Hand
    gauge: Gauge
    trace_start: int  # the first step that later errors still reach


class Mind(NamedTuple):
    """Values are kept in the units of rewards, less the usual reward and the optimism."""

    settings: Settings
    lifetime: int
    pupils: Any  # one
    tiles: Index
    menu: Menu
    values: Floats  # by row and option, as are the next two
    tries: Singles
    last_tried: Ints  # the step; a trace counts only its latest visit to a cell
    past_rows: Ints  # a ring, by step and grid
    past_options: Ints
    rows: Ints  # of the present observation, as are the next two
    offered: Flags
    estimates: Floats


@kernel
def _look(mind: Mind, observation: Singles) -> None:
    locate(mind.tiles, observation, mind.rows)
    mark_open(mind.menu, observation, mind.offered)


@kernel
def _begin(mind: Mind, observation: Singles) -> None:
    mind.pupils[0].hand.last_choice = NO_CHOICE
    _look(mind, observation)


@kernel
def _mean(table: Any, rows: Ints, choice: int) -> float:
    total = 0.0
    for row in rows:
        total += table[row, choice]
    return total / len(rows)


@kernel
def _best_value(mind: Mind) -> float:
    best = -math.inf
    for choice in range(len(mind.offered)):
        if mind.offered[choice]:
            mind.estimates[choice] = _mean(mind.values, mind.rows, choice)
            best = max(best, mind.estimates[choice])
    return best


@kernel
def _act(mind: Mind, observation: Singles, action: Singles) -> None:
    pupil, settings = mind.pupils[0], mind.settings
    fading = 1 - settings.anneal * progress(pupil.gauge, mind.lifetime)
    wanders = uniform(pupil.hand.random) < settings.epsilon * fading
    bonus, best = settings.bonus * fading * pupil.gauge.scale, _best_value(mind)
    chosen, top, ties = 0, -math.inf, 0
    for choice in range(len(mind.offered)):
        if mind.offered[choice]:
            tries = _mean(mind.tries, mind.rows, choice)
            appeal = 0.0 if wanders else mind.estimates[choice] + bonus / math.sqrt(tries + 0.1)
            if appeal >= top:
                ties = 1 if appeal > top else ties + 1
                if ties == 1 or below(pupil.hand.random, ties) == 0:
                    chosen, top = choice, appeal
    step = pupil.gauge.steps
    if mind.estimates[chosen] < best:
        pupil.trace_start = step
    mind.past_options[step % LONGEST_TRACE] = chosen
    for grid, row in enumerate(mind.rows):
        mind.past_rows[step % LONGEST_TRACE, grid] = row
        mind.tries[row, chosen] += 1
        mind.last_tried[row, chosen] = step
    serve(mind.menu, chosen, observation, pupil.hand, action)


@kernel
def _observe(
    mind: Mind, action: Singles, reward: float, observation: Singles, ending: int, secret: int
) -> None:
    pupil, settings = mind.pupils[0], mind.settings
    gauge, step = pupil.gauge, pupil.gauge.steps
    chosen = mind.past_options[step % LONGEST_TRACE]
    estimate, tries = mind.estimates[chosen], _mean(mind.tries, mind.rows, chosen)
    measure(gauge, reward, ending)
    ended = gauge.afterlife / (1 - settings.discount)
    hope = settings.optimism * gauge.scale + settings.zero_start * max(ended, 0.0)
    if ending & TERMINATED:
        future = ended
    else:
        _look(mind, observation)
        future = _best_value(mind) + hope
    error = reward - gauge.usual + settings.discount * future - estimate - hope
    rate, share = max(settings.rate, tries**-settings.rate_decay), 1.0
    for past in range(step, max(pupil.trace_start - 1, step - LONGEST_TRACE), -1):
        choice = mind.past_options[past % LONGEST_TRACE]
        for row in mind.past_rows[past % LONGEST_TRACE]:
            if mind.last_tried[row, choice] == past:
                mind.values[row, choice] += rate * share * error
        share *= settings.discount * settings.trace
        if share < FAINTEST_TRACE:
            break
    if ending != RUNNING:
        pupil.trace_start = gauge.steps


KERNELS = Kernels(_begin, _act, _observe)


@dataclass(kw_only=True)
class QLearning(Agent):
    """Q-learning with traces, on a table or on tiles over continuous observations.

    Rewards are measured from the usual one, in units of the largest departure from it, so the same
    options suit any scale. The defaults were tuned on TaskFamily's training families.

    Options:
        rate: the least step size.
        rate_decay: until then, the step size is the number of tries to the minus this power.
        discount: how much the next step's value counts.
        trace: lambda, how far back an error reaches.
        epsilon: the chance of a random action.
        optimism: the value of what is untried.
        zero_start: where steps cost, how far that value is raised to the textbook's zero.
        bonus: what is added to a value when choosing, over the root of the number of tries.
        anneal: the share of `epsilon` and `bonus` that is gone by the end of the budget.
    """

    rate: float = option(0.202, 0, 1)
    rate_decay: float = option(0.139, 0, 10)
    discount: float = option(0.961, 0, 0.9999)
    trace: float = option(0.349, 0, 1)
    epsilon: float = option(0.0292, 0, 1)
    optimism: float = option(0.746, -1000, 1000)
    zero_start: float = option(0.321, 0, 1)
    bonus: float = option(0.0194, 0, 1000)
    anneal: float = option(1.0, 0, 1)

    def mind(self, tiling: Tiling, menu: Menu, steps: int | None, seed: int) -> Mind:
        """What `KERNELS` need for a life of so many steps."""
        grids, options = len(tiling.fields), len(menu.actions)
        shape = table_rows(tiling, menu, steps), options
        pupils = records(Pupil, 1)
        pupils["hand"]["random"]["state"] = seed
        return Mind(
            settings=Settings(*astuple(self)),
            lifetime=steps or 0,
            pupils=pupils,
            tiles=new_index(tiling, shape[0]),
            menu=menu,
            values=np.zeros(shape),
            tries=np.zeros(shape, np.float32),
            last_tried=np.zeros(shape, np.int64),
            past_rows=np.zeros((LONGEST_TRACE, grids), np.int64),
            past_options=np.zeros(LONGEST_TRACE, np.int64),
            rows=np.zeros(grids, np.int64),
            offered=np.zeros(options, np.bool_),
            estimates=np.zeros(options),
        )

    def learn(self, task: Task) -> None:
        self._interface, menu = task.interface, menu_for(task.interface)
        tiling = fit_tiling(task.interface, task.samples)
        self._mind = self.mind(tiling, menu, task.budget.steps, int(task.generator.integers(2**63)))
        task.teach(KERNELS, self._mind)

    def policy(self) -> Policy:
        mind = self._mind
        return TablePolicy.freeze(self._interface, mind.tiles, mind.values, mind.tries)

    @classmethod
    def restore(cls, interface: Interface, state: dict[str, Any]) -> Policy:
        return TablePolicy(interface, state)
