"""The master: it runs rounds of search for learning rules. Its whole state is one JSON value."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nm_agents.meta import islands
from nm_agents.meta.courses import COURSES, Sample, try_baseline, try_rule
from nm_agents.meta.guide import Guide
from nm_agents.meta.rule import Marks, Rule
from nm_envs.errors import UsageError

FORMAT, VERSION = "nm-envs master", 1
PARTS = {
    "start",
    "seed",
    "families",
    "round",
    "candidates",
    "islands",
    "guide",
    "champion",
    "baselines",
    "history",
}
ISLANDS = 4
TUNE_EVERY, CROWN_EVERY, MIGRATE_EVERY = 2, 6, 12  # rounds
RECENT_WEIGHT = 0.3  # of the last round, in an island's standing
CROWNING_HEATS, WATCHED_HEATS = 24, 6
# Instances below the first are left for published figures.
WATCHED_INSTANCE, FIRST_INSTANCE, LAST_INSTANCE = 10**7, 10**8, 2**62

Mapper = Callable[[Callable[[Any], Any], list[Any]], Sequence[Any]]


def here(function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
    """Run jobs in this process."""
    return [function(item) for item in items]


class Master:
    """A round follows from the state alone, whoever runs its jobs and however it was resumed."""

    def __init__(self, state: dict[str, Any]) -> None:
        if (state.get("format"), state.get("version")) != (FORMAT, VERSION):
            raise UsageError(f"it is not a checkpoint of meta-train, version {VERSION}")
        self.state, self.course = state, COURSES[state["kind"]]
        if missing := PARTS - state.keys():
            raise UsageError(f"it lacks {', '.join(sorted(missing))}")
        for holder in filter(None, [*state["islands"], state["champion"]]):
            Rule.from_json(self.course.form, holder["rule"])

    @classmethod
    def new(cls, kind: str, start: str, seed: int, is_guided: bool = True) -> "Master":
        """A master before its first round. `start` is "classics" or "nothing"."""
        course = COURSES[kind]
        firsts = list(course.classics.items()) if start == "classics" else [("nothing", {})]
        lines = [firsts[index % len(firsts)] for index in range(ISLANDS)]
        return cls(
            {
                "format": FORMAT,
                "version": VERSION,
                "kind": kind,
                "start": start,
                "seed": seed,
                "families": list(course.training),
                "round": 0,
                "candidates": 0,
                "islands": [
                    {"rule": rule, "origin": name, "fitness": None} for name, rule in lines
                ],
                "guide": Guide().to_json() if is_guided else None,
                "champion": None,
                "baselines": {},
                "history": [],
            }
        )

    @property
    def champion(self) -> Rule | None:
        """The best rule so far, once one has been chosen."""
        crowned = self.state["champion"]
        return crowned and Rule.from_json(self.course.form, crowned["rule"])

    def add_families(self, names: Sequence[str]) -> None:
        """Train on these too. The baselines are then measured again."""
        for name in names:
            if name not in self.state["families"]:
                self.course.check_family(name)
                self.state["families"].append(name)
                self.state["baselines"] = {}

    def play_round(self, run: Mapper = here) -> None:
        """Let each island try its candidates on fresh tasks."""
        state = self.state
        generator = np.random.default_rng([state["seed"], state["round"]])
        samples = [self._fresh(state["families"], heats, generator) for heats in islands.SAMPLES]
        guide = state["guide"] and Guide(state["guide"])
        rules = [Rule.from_json(self.course.form, each["rule"]) for each in state["islands"]]
        rounds = []
        for index, (rule, island) in enumerate(zip(rules, state["islands"], strict=True)):
            is_hopeless = (island["fitness"] or 0) < islands.HOPELESS
            is_afresh = is_hopeless and state["start"] == "nothing"
            if not is_afresh and (state["round"] + index) % TUNE_EVERY == 0:
                rounds.append(islands.tune(rule, generator))
            else:
                others = rules[:index] + rules[index + 1 :]
                rounds.append(islands.edit(rule, others, is_afresh, guide, generator))
        for island, result in zip(state["islands"], _together(rounds, samples, run), strict=True):
            before = result.fitness if island["fitness"] is None else island["fitness"]
            island["fitness"] = before + RECENT_WEIGHT * (result.fitness - before)
            island["rule"] = result.rule.to_json()
            state["candidates"] += result.candidates
        if guide:
            guide.reflect(generator)
            state["guide"] = guide.to_json()
        state["round"] += 1
        if state["round"] % CROWN_EVERY == 0 or not (state["champion"] and state["baselines"]):
            self._crown(generator, run)
        if state["round"] % MIGRATE_EVERY == 0:
            ranked = sorted(state["islands"], key=lambda island: island["fitness"])
            ranked[0].update(ranked[-1])

    def _fresh(self, families: Sequence[str], heats: int, generator: np.random.Generator) -> Sample:
        first = int(generator.integers(FIRST_INSTANCE, LAST_INSTANCE))
        shuffled = tuple(map(str, generator.permutation(families)))
        return Sample(self.state["kind"], shuffled, first, heats * self.course.heat)

    def _crown(self, generator: np.random.Generator, run: Mapper) -> None:
        """Choose the champion, half on training families and half on those kept for choosing."""
        state, course = self.state, self.course
        rivals = [*filter(None, [state["champion"]]), *state["islands"]]
        rules = [Rule.from_json(course.form, each["rule"]).tidied() for each in rivals]
        samples = [
            self._fresh(it, CROWNING_HEATS, generator)
            for it in (state["families"], course.choosing)
        ]
        marks = run(try_rule, [(sample, rule.to_json()) for sample in samples for rule in rules])
        fitness = np.reshape([each.fitness.mean() for each in marks], (2, -1)).mean(axis=0)
        winner = int(np.argmax(fitness - islands.PRICE * np.array([rule.cost for rule in rules])))
        best = {"rule": rules[winner].to_json(), "origin": rivals[winner]["origin"]}
        watched = Sample(
            state["kind"], tuple(state["families"]), WATCHED_INSTANCE, WATCHED_HEATS * course.heat
        )
        if not state["baselines"]:
            found = run(try_baseline, [(watched, name) for name in course.baselines])
            state["baselines"] = {
                name: it.mean(axis=0).tolist()
                for name, it in zip(course.baselines, found, strict=True)
            }
        (marks,) = run(try_rule, [(watched, best["rule"])])
        curve = marks.curves.mean(axis=0)
        state["champion"] = best | {"curve": curve.tolist()}
        state["history"].append([state["round"], state["candidates"], float(curve.mean())])


def _together(
    rounds: list[islands.Round], samples: list[Sample], run: Mapper
) -> list[islands.Result]:
    """Play rounds side by side, so that each batch of jobs holds the trials of all."""
    wanted = {index: next(each) for index, each in enumerate(rounds)}
    results = {}
    while wanted:
        jobs = [(samples[at], rule.to_json()) for trials in wanted.values() for rule, at in trials]
        marks: list[Marks] = list(run(try_rule, jobs))
        for index, trials in list(wanted.items()):
            own, marks = marks[: len(trials)], marks[len(trials) :]
            try:
                wanted[index] = rounds[index].send([each.fitness for each in own])
            except StopIteration as stop:
                results[index] = stop.value
                del wanted[index]
    return [results[index] for index in range(len(rounds))]
