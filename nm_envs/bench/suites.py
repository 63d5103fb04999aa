"""The named suites: which agents meet which environments, how often, and for how long."""

from typing import NamedTuple

from nm_envs.errors import unknown


class Suite(NamedTuple):
    """Defaults for a benchmark."""

    seeds: int
    steps: dict[str, int]  # a run's budget, by environment
    cpu_seconds: float | None  # a run ends here, if it has not spent its steps yet
    agents: tuple[str, ...] | None  # None for every installed agent, on every environment


SUITES = {
    "quick": Suite(
        seeds=3,
        steps={"NumberGuess": 20_000_000, "CarDrive": 1_000_000, "StickWalk": 2_000_000},
        cpu_seconds=None,
        agents=("nodemap", "cma-es", "random-search", "q-learning", "random", "reference"),
    ),
    "full": Suite(
        seeds=5,
        steps={
            "NumberGuess": 20_000_000,
            "TwentyQuestions": 1_000_000,
            "CircleGrowth": 2_000_000,
            "CarDrive": 2_000_000,
            "CarDesign": 2_000,  # a step is a whole drive
            "StickWalk": 3_000_000,
            "StickFight": 1_000_000,
            "ChatBaby": 200_000,
            "TaskFamily": 200_000,
        },
        cpu_seconds=60.0,
        agents=None,
    ),
}


def find_suite(name: str) -> Suite:
    """The suite of this name."""
    if name not in SUITES:
        raise unknown("suite", name, SUITES)
    return SUITES[name]
