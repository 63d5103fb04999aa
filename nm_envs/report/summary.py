"""What a benchmark's runs amount to: a cell for each pairing, rankings and a verdict."""

import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nm_envs.bench import statistics
from nm_envs.bench.record import ANCHORS, Record
from nm_envs.bench.results import Results
from nm_envs.bench.statistics import Estimate, Sample

FEWEST_FOR_WINNER = 5  # seeds
MOST_RANKINGS = 6
COUNT_UNITS = ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, ""))


@dataclass(frozen=True)
class Cell:
    """One agent's runs on one environment."""

    records: list[Record]
    is_scored: bool  # otherwise the environment has only returns

    @cached_property
    def runs(self) -> list[Record]:
        """Those that finished."""
        return [record for record in self.records if record.status == "ok"]

    @property
    def failures(self) -> int:
        """How many did not, leaving out a pairing that is unsupported altogether."""
        if all(record.status == "unsupported" for record in self.records):
            return 0
        return len(self.records) - len(self.runs)

    @cached_property
    def sample(self) -> Sample:
        """The scores, or else the returns."""
        values = [run.score if self.is_scored else run.mean_return for run in self.runs]
        stream = zlib.crc32(ascii(self.records[0].key[:2]).encode())
        return Sample(np.array(values), stream)

    @cached_property
    def estimate(self) -> Estimate:
        """The interquartile mean of `sample`."""
        return statistics.iqm([self.sample])

    def typical(self, name: str) -> float:
        """The interquartile mean of one of the records' numbers."""
        return float(statistics.middle_mean(np.array([getattr(run, name) for run in self.runs])))


class Standing(NamedTuple):
    """An agent's place in a ranking."""

    agent: str
    estimate: Estimate
    samples: list[Sample]
    failures: int

    @property
    def seeds(self) -> int:
        """The fewest that it has on any environment."""
        return min(map(len, self.samples))


class Ranking(NamedTuple):
    """All the agents that played every one of some environments, the best first."""

    envs: tuple[str, ...]
    standings: list[Standing]

    @property
    def contenders(self) -> list[Standing]:
        """The standings without random play and the reference."""
        return [standing for standing in self.standings if standing.agent not in ANCHORS]

    def verdict(self) -> str:
        """The winner, or why none is named."""
        if len(self.contenders) < 2:
            return "No winner is named: fewer than two agents compete on these environments."
        first, *others = self.contenders
        if failing := [each.agent for each in self.contenders if each.failures]:
            return f"No winner is named: runs of {', '.join(failing)} failed."
        if (seeds := min(each.seeds for each in self.contenders)) < FEWEST_FOR_WINNER:
            return (
                f"Too few seeds to name a winner: {seeds}, where {FEWEST_FOR_WINNER} are needed"
                " and 10 are better."
            )
        leads = {each.agent: statistics.iqm_lead(first.samples, each.samples) for each in others}
        if close := [agent for agent, lead in leads.items() if not lead.low > 0]:
            return f"No clear winner: the lead of {first.agent} over {close[0]} may be chance."
        lead = leads[others[0].agent]
        return (
            f"{first.agent} wins: it leads {others[0].agent} by {lead.value:.3f}"
            f" (95% interval {show_interval(lead)})."
        )


class Summary:
    """The statistics of a results folder."""

    def __init__(self, results: Results) -> None:
        self.envs, self.agents = results.labels("env"), results.labels("agent")
        unscored = {run.env for run in results.finished() if run.score is None}
        self.scored_envs = [env for env in self.envs if env not in unscored]
        groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
        for record in results.rows():
            groups[record.env, record.agent].append(record)
        self.cells = {pair: Cell(runs, pair[0] not in unscored) for pair, runs in groups.items()}

    def played(self, env: str, agent: str) -> Cell | None:
        """A cell, if it has a finished run."""
        cell = self.cells.get((env, agent))
        return cell if cell and cell.runs else None

    @cached_property
    def rankings(self) -> list[Ranking]:
        """Agents are ranked only on environments that they have all played.

        Each agent's own set of them gives a ranking. The widest one with a contest is first.
        """
        reach = {
            agent: tuple(env for env in self.scored_envs if self.played(env, agent))
            for agent in self.agents
        }
        sets = [envs for agent, envs in reach.items() if envs and agent not in ANCHORS]
        fields = {
            envs: [agent for agent in self.agents if set(envs) <= set(reach[agent])]
            for envs in sets or filter(None, reach.values())
        }
        order = sorted(fields, key=lambda at: (len({*fields[at]} - {*ANCHORS}) < 2, -len(at)))
        return [self._ranking(envs, fields[envs]) for envs in order[:MOST_RANKINGS]]

    def _ranking(self, envs: tuple[str, ...], agents: list[str]) -> Ranking:
        standings = []
        for agent in agents:
            cells = [self.cells[env, agent] for env in envs]
            samples, failures = [cell.sample for cell in cells], sum(at.failures for at in cells)
            standings.append(Standing(agent, statistics.iqm(samples), samples, failures))
        return Ranking(envs, sorted(standings, key=lambda standing: -standing.estimate.value))

    def unranked(self) -> list[str]:
        """The agents that the first ranking leaves out."""
        ranked = {each.agent for ranking in self.rankings[:1] for each in ranking.standings}
        return [agent for agent in self.agents if agent not in ranked]

    def improvement(self, agent: str, other: str) -> tuple[Estimate, int] | None:
        """The chance that one agent beats another where both played, and how many such places."""
        pairs = [(self.played(env, agent), self.played(env, other)) for env in self.envs]
        samples = [(ours.sample, theirs.sample) for ours, theirs in pairs if ours and theirs]
        if not samples:
            return None
        return statistics.improvement(*zip(*samples, strict=True)), len(samples)


def show_number(value: float, is_score: bool = True) -> str:
    """A score to three places, or any other number to four digits."""
    if is_score and abs(value) < 100:
        return f"{value:z.3f}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:z.4g}"


def show_interval(estimate: Estimate, is_score: bool = True) -> str:
    """An estimate's interval, or nothing if it has none or all runs agree."""
    if not estimate.high - estimate.low > 1e-12:
        return ""
    return f"{show_number(estimate.low, is_score)} to {show_number(estimate.high, is_score)}"


def show_count(value: float) -> str:
    """A number of steps, as in 1.5M."""
    size, unit = next(pair for pair in COUNT_UNITS if abs(value) >= 0.9995 * pair[0] or not pair[1])
    return f"{value / size:.3g}{unit}"
