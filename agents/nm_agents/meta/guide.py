"""What the master has learned about proposals: which patterns help, and a map that ranks them."""

import math
from typing import Any

import numpy as np

from nm_agents.meta.proposals import Proposal
from nm_agents.meta.rule import FUNCTIONS
from nm_agents.nodemap.edits import Editor
from nm_agents.nodemap.graph import Map
from nm_agents.nodemap.patterns import Patterns
from nm_agents.nodemap.probes import Probes
from nm_agents.nodemap.reading import read_map
from nm_agents.nodemap.vocabulary import Input, Output, Vocabulary
from nm_agents.nodemap.writing import write_map
from nm_envs.core.kernel import Floats

CRITIC = Vocabulary(
    (
        Input("promise", 0, 0.3),  # the score of the patterns gained, less that of those lost
        Input("best_pattern", 0, 0.2),  # among those gained
        Input("worst_pattern", 0, 0.2),
        Input("untested", 0.5, 0.5),  # the share of them that have never been tried
        Input("gained", 1, 1),  # the logarithm of 1 more than their number, as is the next
        Input("lost", 1, 1),
        Input("change", 0, 2),  # the logarithm of how far the outputs move
        Input("growth", 0, 5),  # in cost
    ),
    (Output("rank"),),
    FUNCTIONS,
    most_nodes=30,
)
FIRST_CRITIC = "rank = promise"
MOST_LESSONS, FEWEST_LESSONS = 800, 90
TELLING_GAIN = 0.02  # a round's best gain counts in full only if it is this large
DOUBT = 1.5  # standard errors by which a rival critic must predict better
CHALLENGES = 30  # edits of the critic after each round
PRICE = 0.001  # of a unit of the critic's cost, in correlation


class Guide:
    """It learns from lessons: what a proposal looked like, and how it then did among its rivals."""

    def __init__(self, saved: dict[str, Any] | None = None) -> None:
        saved = saved or {"critic": FIRST_CRITIC, "patterns": {}, "lessons": []}
        self.critic = read_map(saved["critic"], CRITIC)
        self.patterns = Patterns(saved["patterns"])
        self._lessons: list[list[float]] = saved["lessons"]

    def to_json(self) -> dict[str, Any]:
        """What the constructor takes."""
        critic = write_map(self.critic, CRITIC)
        return {"critic": critic, "patterns": self.patterns.tallies, "lessons": self._lessons}

    def looks(self, proposal: Proposal, parent_cost: float) -> list[float]:
        """The critic's inputs for a proposal."""
        gained, patterns = proposal.gained, self.patterns
        scores = [patterns.score(pattern) for pattern in gained] or [0.0]
        looks = (
            patterns.promise(gained, proposal.lost),
            max(scores),
            min(scores),
            sum(pattern not in patterns.tallies for pattern in gained) / max(len(gained), 1),
            math.log1p(len(gained)),
            math.log1p(len(proposal.lost)),
            math.log(proposal.change + 1e-3),
            proposal.rule.cost - parent_cost,
        )
        return [round(float(value), 4) for value in looks]

    def ranks(self, looks: list[list[float]]) -> Floats:
        """The critic's opinion of each proposal; the highest is the best."""
        return _opinions(self.critic, Probes(CRITIC, np.array(looks)))

    def note(self, proposals: list[Proposal], looks: list[list[float]], gains: Floats) -> None:
        """Take what some proposals gained over their parent.

        A loss counts as no gain, since it is simply reverted. Otherwise the guide would learn to
        favour changes that do nothing.
        """
        wins = gains.clip(0) / max(gains.max(), TELLING_GAIN)
        results = (wins - wins.mean()).tolist()
        for proposal, seen, result, win in zip(proposals, looks, results, wins, strict=True):
            self.patterns.credit(proposal.gained, result)
            self.patterns.credit(proposal.lost, -result)
            self._lessons.append([*seen, round(float(win), 4)])
        del self._lessons[:-MOST_LESSONS]

    def reflect(self, generator: np.random.Generator) -> None:
        """Breed a rival critic on older lessons, and keep it if it predicts the newest better."""
        if len(self._lessons) < FEWEST_LESSONS:
            return
        older, newest = np.split(np.array(self._lessons), [len(self._lessons) * 2 // 3])
        probes, rival = Probes(CRITIC, older[:, :-1]), self.critic
        best = _skill(rival, probes, older[:, -1])
        for _ in range(CHALLENGES):
            edited = Editor(rival, CRITIC, generator, probes).edit()
            if (skill := _skill(edited, probes, older[:, -1])) > best:
                rival, best = edited, skill
        test = Probes(CRITIC, newest[:, :-1]), newest[:, -1]
        if _skill(rival, *test) > _skill(self.critic, *test) + DOUBT / len(newest) ** 0.5:
            self.critic = rival


def _opinions(critic: Map, probes: Probes) -> Floats:
    opinions = probes.run(critic)[0]
    return np.where(np.isfinite(opinions), opinions, -np.inf)


def _skill(critic: Map, probes: Probes, wins: Floats) -> float:
    """How well the order of its opinions correlates with the wins, less its cost."""
    opinions = _opinions(critic, probes)
    ordered = np.sort(opinions)
    places = ordered.searchsorted(opinions, "left") + ordered.searchsorted(opinions, "right")
    size = places.std() * wins.std()
    return float((places * (wins - wins.mean())).mean() / size if size else 0) - PRICE * critic.cost
