"""Whole lifetimes of a step-by-step rule on many TaskFamily tasks at once, in one kernel.

The tasks' tables lie end to end, and all rules meet the same luck in them.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64 as at

from nm_agents.baselines.tiles import Index, fit_tiling, locate, new_index
from nm_agents.meta.earnings import Ledger, book, curves
from nm_agents.meta.memory import Life, Memory, new_memory, read, record
from nm_agents.meta.rule import Marks, Rule
from nm_agents.meta.step_form import learning_of
from nm_agents.meta.stepping import Learning, steppers
from nm_envs.bench.interface import Interface
from nm_envs.core.kernel import Floats, Ints, Record, Singles, inlined_kernel, kernel, records
from nm_envs.core.simulation import RUNNING, TERMINATED, TRUNCATED
from nm_envs.core.streams import GOLDEN_GAMMA, Stream, below, scramble
from nm_envs.envs.families import Problem
from nm_envs.envs.families.problem import END
from nm_envs.envs.task_family import TaskFamily

NORMALS = 2**10  # quantiles of the noise on rewards
EXAM_WEIGHT = 0.15  # so that a rule keeps `value` fit to be frozen
EXAM_SHARE = 12  # an exam lasts until the first episode ends after this part of a lifetime


class Branch(Record):
    """An outcome, which is taken if those before it are not and the luck is below its edge."""

    edge: np.uint32
    place: np.int32
    reward: float


class Site(Record):
    """Where a task lies in the tables, and where its episode stands."""

    first_place: int
    end_place: int
    first_branch: int
    branches: int  # of each state and action
    first_start: int
    starts: int
    phases: int
    horizon: int
    noise: float
    random: Stream
    steps: int


class Tables(NamedTuple):
    """The tasks."""

    sites: Any
    branches: Any
    normals: Floats


@inlined_kernel
def _fall(branches: Any, first: int, count: int, luck: Any) -> Any:
    passed = 0
    for branch in range(at(first), at(first + count - 1)):
        passed += luck >= branches[branch].edge
    return branches[at(first + passed)]


@inlined_kernel
def _luck(site: Site) -> Any:
    site.random.state += GOLDEN_GAMMA
    return scramble(site.random.state)


@inlined_kernel
def _begin(site: Site, branches: Any) -> int:
    site.steps = 0
    return int(_fall(branches, site.first_start, site.starts, np.uint32(_luck(site)) >> 1).place)


@inlined_kernel
def _move(
    site: Site, tables: Tables, place: int, option: int, options: int
) -> tuple[int, float, float, int]:
    """The next place, the reward without and with its noise, and the ending."""
    state, luck = place - site.first_place, _luck(site)
    if site.phases > 1:
        state += site.steps * site.phases // site.horizon * (site.end_place - site.first_place)
    first = site.first_branch + (state * options + option) * site.branches
    branch = _fall(tables.branches, first, site.branches, np.uint32(luck) >> 1)
    noisy = branch.reward + site.noise * tables.normals[(luck >> at(32)) % at(NORMALS)]
    site.steps += 1
    if branch.place == END:
        return place, branch.reward, noisy, TERMINATED
    return branch.place, branch.reward, noisy, TRUNCATED if site.steps >= site.horizon else RUNNING


@kernel
def _examine(memory: Memory, tables: Tables, lane: int, site: Site, greedy: Ints) -> float:
    """The mean return of the frozen policy. `site` is a copy, so the life goes on as it was."""
    life = memory.lives[lane]
    for place in range(site.first_place, site.end_place):
        greedy[place], top = -1, -np.inf
        for option in range(life.options):
            value, tries, _, _ = read(memory.cells, memory.places, place, life.grids, option)
            if tries and value > top:
                greedy[place], top = option, value
    total, episodes, steps = 0.0, 0, 0
    while steps * EXAM_SHARE < life.lifetime:
        place, ending = _begin(site, tables.branches), RUNNING
        while ending == RUNNING:
            option = greedy[place] if greedy[place] >= 0 else below(site.random, life.options)
            place, reward, _, ending = _move(site, tables, place, option, life.options)
            total += reward
        episodes, steps = episodes + 1, steps + site.steps
    return total / episodes


@cache
def _living() -> Callable[..., None]:
    choose, learn = steppers()

    @kernel
    def live(
        memory: Memory,
        learning: Learning,
        tables: Tables,
        ledgers: Any,
        first: int,
        end: int,
        count: int,
    ) -> None:
        lives = memory.lives
        for step in range(first, end):
            if step == 0:
                for lane in range(count):
                    lives[lane].place = _begin(tables.sites[lane], tables.branches)
            choose(memory, learning, count)
            for lane in range(at(count)):
                life, site = lives[lane], tables.sites[lane]
                place, reward, noisy, ending = _move(
                    site, tables, life.place, life.option, life.options
                )
                book(ledgers[lane], reward, ending)
                record(memory, lane, noisy, place, ending)
                if ending != RUNNING:
                    life.place = _begin(site, tables.branches)
            learn(memory, learning, count)

    @kernel
    def live_all(
        memory: Memory, learning: Learning, tables: Tables, ledgers: Any, exams: Any
    ) -> None:
        """Lives are in order of falling lifetime, so those still going are always the first few."""
        stops, sites, greedy, returns = exams
        step, count = 0, len(ledgers)
        for stop in range(len(stops)):
            until, lane, exam = stops[stop, 0], stops[stop, 1], stops[stop, 2]
            live(memory, learning, tables, ledgers, step, until, count)
            returns[lane, exam] = _examine(memory, tables, lane, sites[lane], greedy)
            step, count = until, count - exam

    return live_all


@kernel
def _locate_all(index: Index, shown: Singles, places: Ints) -> None:
    for state in range(len(shown)):
        locate(index, shown[state], places[state])


@cache
def _interface() -> Interface:
    simulation = TaskFamily()
    spaces = simulation.observation_space(), simulation.action_space()
    return Interface(*spaces, list(simulation.fields()))


def _rows(problem: Problem) -> Ints:
    """Each state's row in each grid, as the agent would find them."""
    shown = np.ascontiguousarray(problem.shown, np.float32)
    tiling = fit_tiling(_interface(), shown)
    rows = np.zeros((len(shown), len(tiling.fields)), np.int64)
    _locate_all(new_index(tiling, rows.size), shown, rows)
    return rows


def _branches(chances: Floats, places: Ints, rewards: Any) -> Any:
    branches = records(Branch, np.broadcast(chances, rewards).size)
    table = branches.reshape(np.broadcast(chances, rewards).shape)
    table["edge"], table["place"] = (chances.cumsum(axis=-1) * 2**31).round(), places
    table["reward"] = rewards
    return branches


class Lifetimes:
    """Some tasks, on which any number of rules can then be tried."""

    def __init__(self, problems: Sequence[Problem], seed: int) -> None:
        from scipy.special import ndtri

        self._order = np.argsort([-problem.lifetime for problem in problems], kind="stable")
        self._problems = [problems[index] for index in self._order]
        self._lives, sites = records(Life, len(problems)), records(Site, len(problems))
        rows = [_rows(problem) for problem in self._problems]
        self._places = np.zeros((sum(map(len, rows)), max(it.shape[1] for it in rows)), np.int32)
        branches, first, taken, self._cells = [], 0, 0, 0
        for problem, own, life, site in zip(self._problems, rows, self._lives, sites, strict=True):
            life.lifetime, life.options, life.grids = (
                problem.lifetime,
                problem.actions,
                own.shape[1],
            )
            site.first_place, site.end_place = first, first + len(own)
            self._places[first : first + len(own), : life.grids] = self._cells + own * life.options
            (starts,) = problem.starts.nonzero()
            following = np.where(problem.successors == END, END, problem.successors + first)
            branches += [
                _branches(problem.starts[starts], starts + first, 0.0),
                _branches(problem.chances, following, problem.rewards),
            ]
            site.first_start, site.first_branch = taken, taken + len(starts)
            site.starts, site.branches = len(starts), problem.chances.shape[2]
            site.phases, site.horizon, site.noise = (
                len(problem.rewards),
                problem.horizon,
                problem.noise,
            )
            first, taken = site.end_place, site.first_branch + len(branches[-1])
            self._cells += (own.max() + 1) * life.options
        streams = np.random.default_rng(seed).integers(2**64, size=(3, len(problems)), dtype="u8")
        self._exam_sites = sites.copy()
        for holder, states in zip((self._lives, sites, self._exam_sites), streams, strict=True):
            holder["random"]["state"] = states
        normals = ndtri((np.arange(NORMALS) + 0.5) / NORMALS)
        self._tables = Tables(sites, np.concatenate(branches, dtype=branches[0].dtype), normals)
        ends = list(enumerate(self._lives["lifetime"].tolist()))
        stops = [(end // 3, lane, 0) for lane, end in ends] + [(end, lane, 1) for lane, end in ends]
        self._stops = np.array(sorted(stops, key=lambda stop: (stop[0], -stop[1])))
        self._links = np.array([it.successors[..., 0].size for it in self._problems])
        #: How many steps a rule takes in all.
        self.steps = int(self._lives["lifetime"].sum())

    def run(self, rule: Rule) -> Marks:
        """Curves of what is earned. Fitness adds the policy frozen at a third and the end."""
        count = len(self._lives)
        memory = new_memory(
            self._lives.copy(),
            self._places,
            np.zeros((0, 0), np.bool_),
            self._cells,
            self._links,
            rule.settings,
        )
        ledgers, frozen = records(Ledger, count), np.zeros((count, 2))
        ledgers["lifetime"] = self._lives["lifetime"]
        tables = self._tables._replace(sites=self._tables.sites.copy())
        exams = self._stops, self._exam_sites.copy(), np.zeros(len(self._places), np.int64), frozen
        _living()(memory, learning_of(rule, memory), tables, ledgers, exams)
        returns = np.hstack([curves(ledgers), frozen])
        scores = np.empty_like(returns)
        scores[self._order] = [
            it.score(row) for it, row in zip(self._problems, returns, strict=True)
        ]
        earned, exam = scores[:, :-2], scores[:, -2:].mean(axis=1)
        return Marks(earned, (1 - EXAM_WEIGHT) * earned.mean(axis=1) + EXAM_WEIGHT * exam)
