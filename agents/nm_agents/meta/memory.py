"""What a step-by-step rule remembers, and the rows through which its maps read and write that.

Many lives run side by side, so that each instruction of a map is paid for once. The agent is the
case of one life.
"""

from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from numpy import uint64 as at  # an unsigned index spares the check for a negative one

from nm_agents.baselines.gauge import Gauge, measure
from nm_envs.core.kernel import Flags, Ints, Record, inlined_kernel, records
from nm_envs.core.simulation import RUNNING, TERMINATED
from nm_envs.core.streams import Stream

LOG_STEPS = 1024  # how far back a replay can go
BRANCHES = 8  # the different outcomes that a link keeps; on tiles, only the latest
ENDED_PLACE = -1
RECENT = 200.0  # steps that a life's running means cover

#: Inputs of both maps that change slowly. Rewards and values are in units of the gauge's scale.
SLOW = {
    "progress": "the share of the lifetime that has passed",
    "spare": "near 1 while the steps left are many for the cells tried so far, and 0 at the end",
    "luck": "how often an action, tried again, leads somewhere else",
    "jitter": "how far its reward then differs",
    "novelty": "the share of recent steps that were a first try",
    "height": "the usual size of values",
    "peak": "the highest discounted sum of rewards that has really been earned",
    "tiled": "1 where observations are tile coded, else 0",
}
CELL = {
    "value": "the action's value in the state; the frozen policy takes the highest",
    "tries": "how often it has been taken there",
    "doubt": "`1 / sqrt(1 + tries)`",
    "a": "a free number of the state and action, 0 at first",
    "b": "another",
}
CHOOSE_INPUTS = SLOW | CELL | {
    "best": "the highest value in the state",
    "visits": "the tries of all its actions",
    "noise": "from -1 to 1, drawn for each action",
    "coin": "from 0 to 1, drawn once for the step",
    "again": "1 for the action of the step before",
}  # fmt: skip
CHOOSE_OUTPUTS = {"score": "the action with the highest is taken"}
LEARN_INPUTS = SLOW | CELL | {
    "reward": "the action's latest reward here, less the usual one",
    "error": "that reward, plus the discounted best value where it led, less `value`",
    "gap": "the mean of `error` over all that the action has led to from here",
    "next_value": "the mean best value of the states that it has led to",
    "next_a": "their mean highest `a`",
    "next_new": "the share of them that have an untried action",
    "ended": "the share of its tries that terminated the episode",
    "fresh": "1 for the step just taken, 0 for one that is gone over again",
}  # fmt: skip
LEARN_OUTPUTS = {
    "add_value": "added to `value`",
    "add_state": "added to the `value` of every action in the state",
    "add_a": "added to `a`",
    "add_b": "added to `b`",
}

# The row of each input.
PROGRESS, SPARE, LUCK, JITTER, NOVELTY, HEIGHT, PEAK, TILED, VALUE, TRIES, DOUBT, A, B = range(13)
BEST, VISITS, NOISE, COIN, AGAIN = range(13, 18)
REWARD, ERROR, GAP, NEXT_VALUE, NEXT_A, NEXT_NEW, ENDED, FRESH = range(13, 21)
ADD_VALUE, ADD_STATE, ADD_A, ADD_B = range(4)  # the order of the outputs


if TYPE_CHECKING:  # narrow in memory, and plain numbers to the kernels
    Small = int
    Single = float
else:
    Small, Single = np.int32, np.float32


class Cell(Record):
    """What is kept for a row and an option. Values are in the rewards' own units."""

    value: np.float32
    tries: np.float32
    a: np.float32
    b: np.float32


class Branch(Record):
    """A place that a link has led to, and how often."""

    place: Small
    count: Single


class Link(Record):
    """What has come of taking an option in a place."""

    mean_reward: float
    latest_reward: float
    place: Small
    option: Small
    tries: Single
    known: Small  # how many branches there are
    latest: Small
    branches: Annotated[list[Branch], BRANCHES]


class Life(Record):
    """One learner in one task."""

    gauge: Gauge
    random: Stream
    lifetime: int
    options: int
    grids: int
    discount: float
    span: float  # the tries that a link's mean reward covers
    column: int  # of its first option in the registers of `choose`
    first_link: int
    end_link: int  # its links are in the order of their first tries
    place: int
    option: int
    studied: int  # the link that is being learned from
    log_start: int  # the first step whose link is still kept
    replayed: int  # the step that a replay has come back to
    swept: int  # the link that a sweep has come back to
    tried: float  # how many cells of the first grid have been
    repeats: float  # how many steps `luck` and `jitter` are the mean of
    per_scale: float
    luck: float
    jitter: float
    novelty: float
    height: float
    streak: float  # the episode's rewards so far, the older ones discounted
    peak: float


class Memory(NamedTuple):
    """A place is a state as a learner sees it: for each grid, the first cell of its row."""

    lives: Any
    places: Any  # by place and grid
    offered: Flags  # by place and option; with no rows, every option always is
    cells: Any
    links: Any  # the first is a blank
    link_of: Any  # by place and option, or 0 before the first try
    log: Any  # by life: a ring of the links taken


def new_memory(
    lives: Any, places: Any, offered: Flags, cells: int, links: Ints, settings: dict[str, float]
) -> Memory:
    """An empty memory, with room for so many cells, and so many links of each life.

    The lives' lifetimes, options, grids and streams must be set.
    """
    lives["column"] = np.cumsum(lives["options"]) - lives["options"]
    lives["first_link"] = lives["end_link"] = 1 + np.cumsum(links) - links
    lives["span"] = np.where(lives["grids"] == 1, settings["span"], 1)
    lives["discount"] = settings["discount"]
    lives["option"], lives["novelty"] = -1, 1
    return Memory(
        lives,
        places,
        offered,
        records(Cell, cells),
        records(Link, 1 + int(links.sum())),
        np.zeros((len(places), lives["options"].max()), np.int32),
        np.zeros((len(lives), LOG_STEPS), np.int32),
    )


@inlined_kernel
def read(cells: Any, places: Any, place: int, grids: int, option: int) -> tuple[Any, Any, Any, Any]:
    """An option's value, tries, a and b: the mean over the place's grids."""
    cell = cells[at(places[at(place), 0] + option)]
    value, tries, a, b = cell.value, cell.tries, cell.a, cell.b
    if grids == 1:
        return value, tries, a, b
    for grid in range(1, grids):
        cell = cells[at(places[at(place), at(grid)] + option)]
        value, tries, a, b = value + cell.value, tries + cell.tries, a + cell.a, b + cell.b
    share = np.float32(1) / np.float32(grids)
    return value * share, tries * share, a * share, b * share


@inlined_kernel
def record(memory: Memory, lane: int, reward: float, following: int, ending: int) -> None:
    """Remember the step that a life has taken, and move it to the following place."""
    life, places = memory.lives[at(lane)], memory.places
    step, scale, place, option = life.gauge.steps, life.gauge.scale, at(life.place), life.option
    measure(life.gauge, reward, ending)
    if life.gauge.scale != scale:
        life.per_scale = 1 / life.gauge.scale
        life.height *= scale * life.per_scale
        life.jitter *= scale * life.per_scale
    is_first = memory.cells[at(places[place, 0] + option)].tries == 0
    life.tried += is_first
    life.novelty += (is_first - life.novelty) * (1 / RECENT)
    for grid in range(at(life.grids)):
        memory.cells[at(places[place, grid] + option)].tries += np.float32(1)
    life.studied = memory.link_of[place, at(option)]
    if life.studied == 0:
        life.studied = memory.link_of[place, at(option)] = life.end_link
        life.end_link += 1
        link = memory.links[life.studied]
        link.place, link.option, link.tries, link.known, link.latest = place, option, 0, 0, 0
    memory.log[at(lane), at(step) % at(LOG_STEPS)] = life.studied
    _extend(
        life,
        memory.links[at(life.studied)],
        reward,
        ENDED_PLACE if ending & TERMINATED else following,
    )
    life.place = following
    life.streak = life.discount * life.streak + (reward - life.gauge.usual)
    if ending & TERMINATED:
        life.streak += life.gauge.afterlife * life.discount / (1 - life.discount)
    life.peak = max(life.peak, life.streak)
    if ending != RUNNING:
        life.replayed, life.streak = step, 0.0


@inlined_kernel
def _extend(life: Life, link: Link, reward: float, place: int) -> None:
    if link.known and life.grids == 1:
        life.repeats = min(life.repeats + 1 / link.tries, RECENT)  # so that favourites weigh little
        pace, has_moved = (
            1 / (link.tries * life.repeats),
            link.branches[at(link.latest)].place != place,
        )
        life.luck += pace * (has_moved - life.luck)
        life.jitter += pace * (abs(reward - link.latest_reward) * life.per_scale - life.jitter)
    link.tries += 1
    link.mean_reward += (reward - link.mean_reward) / min(link.tries, life.span)
    link.latest_reward, found = reward, -1
    for index in range(link.known):
        found = index if link.branches[at(index)].place == place else found
    if found < 0:
        found = 0
        if link.known < (BRANCHES if life.grids == 1 else 1):
            found, link.known = link.known, link.known + 1
        else:  # the rarest outcome makes way
            for index in range(link.known):
                found = index if link.branches[index].count < link.branches[found].count else found
        link.branches[found].place, link.branches[found].count = place, 0
    link.branches[at(found)].count += 1
    link.latest = found
