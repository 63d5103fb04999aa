"""One round of one line of descent. It yields the trials it needs, and is sent the results."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from nm_agents.meta.guide import Guide
from nm_agents.meta.proposals import Proposal, Proposer, count_constants, retuned
from nm_agents.meta.rule import Rule
from nm_envs.core.kernel import Floats

CHILDREN, DRAFTS = 12, 6  # drafts for each child
FAVOURITES = 6  # children that the guide picks; the rest come as drawn, so that it goes on learning
FINALISTS = (4, 2)  # in the second heat and the third
PAIRS, TUNING_STEP = 12, 0.3
PRICE = 3e-4  # of a unit of cost, in fitness
DOUBT, TELLING_COST = 1.3, 2.0  # standard errors by which a rule that costs so much more must win
HOPELESS = 0.03  # a rule no fitter than this is replaced by new designs, not edited

#: A round's samples of tasks, and their lengths in first heats. Tuning has the last three.
SAMPLES = (1, 2, 8, 1, 1, 1)
FIRST_TUNING_SAMPLE = 3


class Result(NamedTuple):
    """The rule that goes on, its fitness in the second heat, and how many rivals were tried."""

    rule: Rule
    fitness: float
    candidates: int


#: Yields rules with the index of a sample, and is sent each one's fitness by task.
Round = Generator[list[tuple[Rule, int]], list[Floats], Result]


def edit(
    parent: Rule,
    others: list[Rule],
    is_afresh: bool,
    guide: Guide | None,
    generator: np.random.Generator,
) -> Round:
    """Race some changes against the parent. Without a guide they are taken as they come."""
    proposer = Proposer(parent, others, generator)
    found = {proposer.unchanged.behaviour: proposer.unchanged}
    for _ in range(CHILDREN * DRAFTS):
        draft = proposer.draw(is_afresh)
        if draft.behaviour not in found or draft.rule.cost < found[draft.behaviour].rule.cost:
            found[draft.behaviour] = draft
        if guide is None and len(found) > CHILDREN:
            break
    drafts: list[Proposal] = [it for it in found.values() if it is not proposer.unchanged]
    if guide and drafts:
        looks = [guide.looks(draft, parent.cost) for draft in drafts]
        order = np.argsort(-guide.ranks(looks), kind="stable")
        picked = [*order[:FAVOURITES], *np.sort(order[FAVOURITES:])[: CHILDREN - FAVOURITES]]
        drafts, looks = [drafts[at] for at in picked], [looks[at] for at in picked]
    rules = [parent, *(draft.rule for draft in drafts)]
    first = np.array((yield [(rule, 0) for rule in rules]))
    gains = _gains(rules, first)
    if guide and drafts:
        guide.note(drafts, looks, gains[1:])
    kept = [0, *1 + np.argsort(-gains[1:], kind="stable")[: FINALISTS[0]]]
    rule, fitness = yield from _final([rules[at] for at in kept], first[kept])
    return Result(rule, fitness, len(drafts))


def tune(parent: Rule, generator: np.random.Generator) -> Round:
    """Find the slope of fitness in the constants from mirrored pairs, and race steps along it."""
    moves = TUNING_STEP * generator.standard_normal((PAIRS, count_constants(parent)))
    samples = range(FIRST_TUNING_SAMPLE, len(SAMPLES))
    pairs = yield [
        (retuned(parent, sign * move), samples[index % len(samples)])
        for index, move in enumerate(moves)
        for sign in (1, -1)
    ]
    leads = np.reshape(pairs, (PAIRS, 2, -1)).mean(axis=2) @ (1, -1)
    step = leads @ moves / (np.linalg.norm(leads) or 1)
    rules = [parent, *(retuned(parent, length * step) for length in (0.4, 1))]
    rule, fitness = yield from _final(rules, np.zeros((len(rules), 0)))
    return Result(rule, fitness, 2 * PAIRS + 2)


def _gains(rules: list[Rule], fitness: Floats) -> Floats:
    """Each rule's lead over the first, less the price of its cost."""
    worth: Floats = fitness.mean(axis=1) - PRICE * np.array([rule.cost for rule in rules])
    return worth - float(worth[0])


def _final(
    rules: list[Rule], first: Floats
) -> Generator[list[tuple[Rule, int]], list[Floats], tuple[Rule, float]]:
    """The winner of the later heats. The first heat, which picked the lucky, does not decide it."""
    second = np.array((yield [(rule, 1) for rule in rules]))
    gains = _gains(rules, np.hstack([first, second]))
    kept = [0, *(at for at in np.argsort(-gains, kind="stable") if gains[at] > 0)][
        : 1 + FINALISTS[1]
    ]
    if len(kept) == 1:
        return rules[0], float(second[0].mean())
    rules = [rules[at] for at in kept]
    later = np.hstack([second[kept], (yield [(rule, 2) for rule in rules])])
    luck = (later - later[0]).std(axis=1) / later.shape[1] ** 0.5
    growth = np.array([rule.cost - rules[0].cost for rule in rules]) / TELLING_COST
    winner = int(np.argmax(_gains(rules, later) - DOUBT * luck * growth.clip(-0.4, 1)))
    return rules[winner], float(second[kept[winner]].mean())
