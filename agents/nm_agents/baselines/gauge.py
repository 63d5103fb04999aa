"""The usual reward and the size of rewards, so that a learner need not know their units."""

from typing import Annotated

from nm_envs.core.kernel import Floats, Record, kernel
from nm_envs.core.simulation import RUNNING

FIRST_REWARDS = 15
NO_SCALE = 1e-12  # stands in until two rewards have differed
UNKNOWN_LIFETIME = 100_000  # steps at which a life of unknown length counts as half over


class Gauge(Record):
    """Learners see `(reward - usual) / scale`, which no change of units alters.

    Taking `usual` from every reward is harmless only if it is also taken from the zeros that follow
    a termination: they become `afterlife`. While all episodes have been equally long, an offset
    cannot matter to the best policy, and so it is left out altogether.
    """

    first: Annotated[Floats, FIRST_REWARDS]  # in rising order
    usual: float  # their median
    scale: float  # the farthest that a reward has been from it
    afterlife: float
    steps: int
    episodes: int
    episode_steps: int
    first_length: int
    lengths_vary: bool


@kernel
def measure(gauge: Gauge, reward: float, ending: int) -> None:
    """Take a step's reward and ending into account."""
    if gauge.steps < FIRST_REWARDS:
        at = gauge.steps
        while at and gauge.first[at - 1] > reward:
            gauge.first[at] = gauge.first[at - 1]
            at -= 1
        gauge.first[at] = reward
        gauge.usual = gauge.first[(gauge.steps + 1) // 2]
    gauge.steps += 1
    gauge.episode_steps += 1
    if ending != RUNNING:
        if gauge.episodes == 0:
            gauge.first_length = gauge.episode_steps
        gauge.lengths_vary |= gauge.episode_steps != gauge.first_length
        gauge.episodes += 1
        gauge.episode_steps = 0
    gauge.afterlife = -gauge.usual * gauge.lengths_vary
    gauge.scale = max(gauge.scale, abs(reward - gauge.usual), abs(gauge.afterlife), NO_SCALE)


@kernel
def progress(gauge: Gauge, lifetime: int) -> float:
    """How much of the lifetime has passed, from 0 to 1. A lifetime of 0 is unknown."""
    return min(gauge.steps / (lifetime or gauge.steps + UNKNOWN_LIFETIME), 1.0)
