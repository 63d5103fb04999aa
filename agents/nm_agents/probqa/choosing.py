"""Choosing the next question, and the leading targets.

Weighing every question against every target is too slow. A sample of the targets screens all the
questions, and then all the targets weigh the few that pass.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from nm_agents.probqa.knowledge import (
    ENTROPY_UNIT,
    UNASKED,
    WHOLE,
    Bytes,
    Knowledge,
    Sheet,
)
from nm_envs.core.kernel import Floats, Ints, Singles, kernel, summing_kernel
from nm_envs.core.streams import GOLDEN_GAMMA, Stream, fraction, uniform
from nm_envs.envs.twenty_questions import surprise

SAMPLE = 20  # targets that screen the questions
SHORTLIST = 8  # questions that are weighed in full
LEAST_WEIGHT = 0.002  # of a sampled target: near misses show where the leaders may yet differ
CURIOSITY = 2e-5  # the most that a question scores for being blank
OPTIMISM = 0.9  # how far blank cells are trusted to vary as the known ones do
MOVEMENT = 0.3  # the power of the distance in a priority, where that of the entropy is 1
SCREEN_SHARE = 0.01  # of a question's screening score in its priority; it orders hopeless ones
SHARPNESS = 32  # a question's chance goes with this power of its priority
NEGLIGIBLE = 1e-9
NO_QUESTION = -1


class Ranking(NamedTuple):
    """The items with the highest keys so far, best first. An empty place has the key 0."""

    items: Ints
    keys: Floats

    @classmethod
    def of(cls, length: int) -> "Ranking":
        """A ranking with so many places."""
        return cls(np.zeros(length, np.int64), np.zeros(length))


class Desk(NamedTuple):
    """Working space for `choose`. Sums are over the sample, each target with its weight."""

    sample: Ranking  # of targets; the last place only sets the bar for the others
    shortlist: Ranking  # of questions
    lots: Floats  # by target: its key in the sample
    weights: Singles  # by target: the posterior
    votes: Singles  # by answer and question: the sum of shares
    squares: Singles  # by question: the sum of squared shares
    known: Singles  # by question: the sum of votes
    scores: Singles  # by question

    @classmethod
    def of(cls, knowledge: Knowledge) -> "Desk":
        """A desk that is large enough for the knowledge."""
        questions, answers, targets = knowledge.counts.shape
        shapes = targets, (answers, questions), questions, questions, questions
        rows = (np.zeros(shape, np.float32) for shape in shapes)
        return cls(Ranking.of(SAMPLE + 1), Ranking.of(SHORTLIST), np.zeros(targets), *rows)


@kernel
def clear(values: Any) -> None:
    """Set a row of numbers to 0."""
    for index in range(len(values)):
        values[index] = 0


@kernel
def enter(ranking: Ranking, item: int, key: float) -> float:
    """Rank an item whose key beats the last one. Returns the key to beat next."""
    items, keys = ranking
    place = len(keys) - 1
    while place and keys[place - 1] < key:
        items[place], keys[place] = items[place - 1], keys[place - 1]
        place -= 1
    items[place], keys[place] = item, key
    return float(keys[-1])


@kernel
def rank_targets(leaders: Ranking, posterior: Floats, salt: int) -> None:
    """Rank the likeliest targets. `salt` shuffles those that are equally likely."""
    clear(leaders.keys)
    bar = 0.0
    for target in range(len(posterior)):
        if posterior[target] > bar:
            key = posterior[target] * (1 - NEGLIGIBLE * fraction(salt + target))
            if key > bar:
                bar = enter(leaders, target, key)


@kernel
def rank(ranking: Ranking, keys: Any) -> None:
    """Rank the items with the highest positive keys."""
    clear(ranking.keys)
    bar = 0.0
    for item in range(len(keys)):
        if keys[item] > bar:
            bar = enter(ranking, item, np.float64(keys[item]))


@kernel
def draw_sample(desk: Desk, posterior: Floats, stream: Stream) -> None:
    """Priority sampling: likely targets are sure of a place, and each other stands in for many."""
    lots, state = desk.lots[: len(posterior)], stream.state
    for target in range(len(posterior)):  # `uniform`, in a form that compiles to vector code
        state += GOLDEN_GAMMA
        lots[target] = posterior[target] / (1 - fraction(state))
    stream.state = state
    rank(desk.sample, lots)


@kernel
def poll(knowledge: Knowledge, desk: Desk, posterior: Floats, questions: int) -> float:
    """Fill in the sample's votes and squares. Returns its whole weight."""
    squares, total = desk.squares, 0.0
    clear(squares)
    for answer in range(len(desk.votes)):
        clear(desk.votes[answer])
    for place in range(SAMPLE):
        if desk.sample.keys[place] > 0:
            target = desk.sample.items[place]
            weight = np.float32(max(posterior[target], desk.sample.keys[-1], LEAST_WEIGHT))
            total += float(weight)
            for answer in range(len(desk.votes)):
                shares, votes = knowledge.profiles[target, answer], desk.votes[answer]
                for question in range(questions):
                    share = np.float32(shares[question])
                    votes[question] += weight * share
                    squares[question] += weight * share * share
    return total


@kernel
def screen(desk: Desk, weight: float, sheet: Sheet, salt: int) -> None:
    """Score each open question by the variance of the sample's answers to it."""
    known, scores = desk.known, desk.scores
    clear(known)
    clear(scores)
    for answer in range(len(desk.votes)):
        votes = desk.votes[answer]
        for question in range(len(sheet)):
            known[question] += votes[question]
            scores[question] += votes[question] * votes[question]
    for question in range(len(sheet)):
        agreement = scores[question] * WHOLE / (known[question] + NEGLIGIBLE)
        variance = max(desk.squares[question] - agreement, 0) * (1 / WHOLE**2)
        blank = max(1 - known[question] * (1 / (WHOLE * weight + NEGLIGIBLE)), 0)
        score = variance / (1 - OPTIMISM * blank) + CURIOSITY * blank * fraction(salt + question)
        scores[question] = (score + NEGLIGIBLE) * (sheet[question] == UNASKED)


@summing_kernel
def moments(weights: Singles, values: Bytes) -> tuple[float, float, float]:
    """The sums of w v, w w v and w w v v."""
    mean = overlap = square = np.float32(0)
    for target in range(len(weights)):
        part = weights[target] * np.float32(values[target])
        mean += part
        overlap += part * weights[target]
        square += part * part
    return float(mean), float(overlap), float(square)


@kernel
def appraise(knowledge: Knowledge, weights: Singles, question: int) -> tuple[float, float]:
    """The bits of entropy that a question should remove, and how far it should move the posterior.

    The distance is Euclidean, as a root mean square over answers. Blank cells add to neither.
    """
    known = entropy = after = before = 0.0
    for answer in range(knowledge.shares.shape[1]):
        mean, overlap, square = moments(weights, knowledge.shares[question, answer])
        known += mean / WHOLE
        entropy += surprise(mean / WHOLE)
        after += square / (mean + NEGLIGIBLE) / WHOLE
        before += overlap / WHOLE
    within = moments(weights, knowledge.entropy[question])[0] * ENTROPY_UNIT
    return max(entropy - surprise(known) - within, 0.0), math.sqrt(max(after * known - before, 0.0))


@kernel
def draw_salt(stream: Stream) -> int:
    """A number to hash with items, so that each has a random number of its own."""
    return int(uniform(stream) * 2**53)


@kernel
def choose(
    knowledge: Knowledge, desk: Desk, posterior: Floats, sheet: Sheet, stream: Stream
) -> tuple[int, float]:
    """Draw a question not yet asked, or NO_QUESTION. Also returns the bits that it should give."""
    draw_sample(desk, posterior, stream)
    screen(desk, poll(knowledge, desk, posterior, len(sheet)), sheet, draw_salt(stream))
    rank(desk.shortlist, desk.scores[: len(sheet)])
    weights = desk.weights[: len(posterior)]
    for target in range(len(posterior)):  # the squares of tiny numbers would be slow subnormals
        weights[target] = posterior[target] if posterior[target] > NEGLIGIBLE else 0.0
    chosen, chosen_gain, total = NO_QUESTION, 0.0, 0.0
    for place in range(SHORTLIST):
        question, score = desk.shortlist.items[place], desk.shortlist.keys[place]
        if score > 0:
            gain, distance = appraise(knowledge, weights, question)
            odds = (gain * distance**MOVEMENT + SCREEN_SHARE * score + NEGLIGIBLE) ** SHARPNESS
            total += odds
            if uniform(stream) * total <= odds:
                chosen, chosen_gain = question, gain
    return chosen, chosen_gain
