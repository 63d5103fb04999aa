"""One life of a step-by-step rule on any environment, as the kernels that a task teaches."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nm_agents.baselines.menu import NO_CHOICE, Hand, Menu, mark_open, serve
from nm_agents.baselines.table_policy import table_rows
from nm_agents.baselines.tiles import Index, Tiling, locate, new_index, row_of
from nm_agents.meta.memory import Life, Memory, new_memory, record
from nm_agents.meta.rule import Rule
from nm_agents.meta.step_form import learning_of
from nm_agents.meta.stepping import Learning, steppers
from nm_envs.bench.stepwise import Kernels
from nm_envs.core.kernel import Ints, Singles, inlined_kernel, kernel, records
from nm_envs.core.simulation import TERMINATED
from nm_envs.core.streams import scramble

MOST_PLACES, MOST_LINKS = 2**17, 2**19  # when they run out, links are forgotten and values stay
SPARE_PLACES = 2  # a step may need one for where it leads, and one for the next episode


class Pupil(NamedTuple):
    """`tiles` numbers the rows of the table, and `places` the different sets of rows."""

    memory: Memory
    learning: Learning
    menu: Menu
    hands: Any  # one
    tiles: Index
    places: Index
    rows: Ints  # of the latest observation


def new_pupil(rule: Rule, tiling: Tiling, menu: Menu, steps: int | None, seed: int) -> Pupil:
    """A pupil for a life of so many steps."""
    grids, options, rows = len(tiling.fields), len(menu.actions), table_rows(tiling, menu, steps)
    places = min(MOST_PLACES, MOST_LINKS // options, 2 * (steps or MOST_PLACES) + 2 * SPARE_PLACES)
    lives = records(Life, 1)
    lives["lifetime"], lives["options"], lives["grids"] = steps or 0, options, grids
    hands = records(Hand, 1)
    lives["random"]["state"], hands["random"]["state"] = seed, scramble(seed)
    memory = new_memory(
        lives,
        np.zeros((places, grids), np.int32),
        np.ones((places * (menu.mask_at >= 0), options), np.bool_),
        rows * options,
        np.array([min(places * options, steps or MOST_LINKS)]),
        rule.settings,
    )
    indices = new_index(tiling, rows), new_index(tiling, places)
    return Pupil(
        memory, learning_of(rule, memory), menu, hands, *indices, np.zeros(grids, np.int64)
    )


@inlined_kernel
def _place_of(pupil: Pupil, observation: Singles) -> int:
    locate(pupil.tiles, observation, pupil.rows)
    key = np.uint64(0)
    for row in pupil.rows:
        key = scramble(key + np.uint64(row + 1))
    place = row_of(pupil.places, key)
    for grid, row in enumerate(pupil.rows):
        pupil.memory.places[place, grid] = row * len(pupil.menu.actions)
    if len(pupil.memory.offered):
        mark_open(pupil.menu, observation, pupil.memory.offered[place])
    return place


@kernel
def _begin(pupil: Pupil, observation: Singles) -> None:
    pupil.hands[0].last_choice = NO_CHOICE
    pupil.memory.lives[0].place = _place_of(pupil, observation)


@kernel
def _forget_places(pupil: Pupil) -> None:
    life, link_of = pupil.memory.lives[0], pupil.memory.link_of
    for link in pupil.memory.links[life.first_link : life.end_link]:
        link_of[link.place, link.option] = 0
    for slot in range(len(pupil.places.slots)):
        pupil.places.slots[slot] = -1
    pupil.places.used[0], life.end_link, life.swept = 0, life.first_link, 0
    life.log_start = life.gauge.steps


@cache
def pupil_kernels() -> Kernels:
    """What `Task.teach` takes, with a `Pupil`."""
    choose, learn = steppers()

    @kernel
    def act(pupil: Pupil, observation: Singles, action: Singles) -> None:
        life = pupil.memory.lives[0]
        if pupil.places.used[0] + SPARE_PLACES > len(pupil.places.keys):
            _forget_places(pupil)
            life.place = _place_of(pupil, observation)
        choose(pupil.memory, pupil.learning, 1)
        serve(pupil.menu, life.option, observation, pupil.hands[0], action)

    @kernel
    def observe(
        pupil: Pupil, action: Singles, reward: float, observation: Singles, ending: int, secret: int
    ) -> None:
        following = 0 if ending & TERMINATED else _place_of(pupil, observation)
        record(pupil.memory, 0, reward, following, ending)
        learn(pupil.memory, pupil.learning, 1)

    return Kernels(_begin, act, observe)
