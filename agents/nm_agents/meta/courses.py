"""For each kind of rule: where it starts, what it is tried on, and what it is compared with."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from nm_agents.meta import landscapes, search_rule, step_form
from nm_agents.meta.earnings import earned
from nm_agents.meta.lifetimes import Lifetimes
from nm_agents.meta.rule import Form, Marks, Rule
from nm_envs.bench.names import write_name
from nm_envs.bench.worker import heartbeat
from nm_envs.core.kernel import Floats
from nm_envs.envs import families
from nm_envs.errors import UsageError

#: As `benchmarks/meta_tune_q_learning.py --greedy` prints it.
EPSILON_GREEDY = (
    "q-learning,rate=1.0,discount=0.955,epsilon=0.0191,anneal=1.0,"
    "rate_decay=10,trace=0,optimism=0,zero_start=1,bonus=0"
)
MOST_LANES = 48  # tasks side by side; more would not fit the processor's cache


class Sample(NamedTuple):
    """Some tasks: instances from `first` on, of each family in turn."""

    kind: str
    families: tuple[str, ...]
    first: int
    size: int

    @property
    def tasks(self) -> list[tuple[str, int]]:
        """The family and instance of each."""
        return [
            (self.families[at % len(self.families)], self.first + at) for at in range(self.size)
        ]


class Trial(Protocol):
    """Tasks on which any number of rules can be tried."""

    def run(self, rule: Rule) -> Marks:
        """How a rule does on each."""


class Course(NamedTuple):
    """All that the master needs to know of a kind of rule."""

    form: Form
    classics: dict[str, dict[str, Any]]
    training: tuple[str, ...]
    choosing: tuple[str, ...]
    draw: Callable[[str, int], Any]  # family, instance -> task
    trial: Callable[[Sequence[Any], int], Trial]  # tasks, seed
    baselines: dict[str, Callable[[str, int], Floats]]  # family, instance -> learning curve
    heat: int  # tasks in a candidate's first heat

    def check_family(self, name: str) -> None:
        """Refuse a family that may not be trained on, or that cannot be drawn from."""
        if name in (*self.choosing, *families.SEALED):
            raise UsageError(
                f"{name} is kept out of training, so that it can test what was learned"
            )
        self.draw(name, 0)


def _earned_by(agent: str) -> Callable[[str, int], Floats]:
    return lambda family, instance: earned(
        write_name("TaskFamily", {"family": family, "instance": instance}), agent
    )


COURSES = {
    "steps": Course(
        step_form.STEPS,
        step_form.CLASSICS,
        tuple(families.TRAINING),
        tuple(families.CHOOSING),
        families.draw,
        Lifetimes,
        {"q-learning": _earned_by("q-learning"), "epsilon-greedy": _earned_by(EPSILON_GREEDY)},
        24,
    ),
    "search": Course(
        search_rule.SEARCH,
        search_rule.CLASSICS,
        landscapes.TRAINING,
        landscapes.CHOOSING,
        landscapes.draw,
        landscapes.Climbs,
        {"cma-es": landscapes.cma_curve},
        12,
    ),
}


@lru_cache(maxsize=8)
def _trials(sample: Sample) -> list[Trial]:
    course = COURSES[sample.kind]
    tasks = [course.draw(*task) for task in sample.tasks]
    firsts = range(0, len(tasks), MOST_LANES)
    return [course.trial(tasks[at : at + MOST_LANES], sample.first + at) for at in firsts]


def try_rule(job: tuple[Sample, dict[str, Any]]) -> Marks:
    """How a rule, given as JSON, does on a sample."""
    sample, parts = job
    heartbeat()
    rule = Rule.from_json(COURSES[sample.kind].form, parts)
    marks = [trial.run(rule) for trial in _trials(sample)]
    return Marks(*map(np.concatenate, zip(*marks, strict=True)))


def try_baseline(job: tuple[Sample, str]) -> Floats:
    """A baseline's learning curve on each task of a sample."""
    sample, name = job
    return np.array([COURSES[sample.kind].baselines[name](*task) for task in sample.tasks])
