"""What ProbQA has counted, and the posterior over targets that follows from it."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nm_envs.core.kernel import Floats, Singles, kernel, summing_kernel
from nm_envs.envs.twenty_questions import surprise
from nm_envs.errors import UsageError

MOST_COUNTS = 10**8  # questions x answers x targets; each takes about 7 bytes
WHOLE = 255  # a share of 1, in the tables of bytes
ENTROPY_UNIT = 1 / 50  # bits, in the table of bytes
MOST_ANSWERS = 32  # so that an entropy fits in a byte

SLIP = 0.01  # the chance allowed for an answer that has nothing to do with the target
DOUBT = 0.1  # how far a target that was never asked a question may differ from its rivals
FAINTEST = 1e-200  # no run of answers rules a target out for good

UNASKED, DONT_KNOW = -1, -2  # on a sheet of answers

Bytes = NDArray[np.uint8]
Sheet = NDArray[np.int8]  # by question: the answer in one quiz


class Knowledge(NamedTuple):
    """The counts, and compact tables that follow from them. All may have room to spare.

    A cell is a question and a target. Its shares are its squared counts, scaled to sum to WHOLE.
    """

    counts: Singles  # by question, answer and target
    plays: Floats  # by target: its quizzes
    shares: Bytes  # by question, answer and target
    profiles: Bytes  # the shares again, by target, answer and question
    entropy: Bytes  # by question and target: of the cell's shares
    blank: Bytes  # by question and target: 1 if the cell has no counts

    @classmethod
    def empty(cls, questions: int, answers: int, targets: int) -> "Knowledge":
        """Knowledge of nothing."""
        if questions * answers * targets > MOST_COUNTS:
            size = f"{questions:,} questions x {answers} answers x {targets:,} targets"
            raise UsageError(f"{size} is over the limit of {MOST_COUNTS:,} counts")
        return cls(
            np.zeros((questions, answers, targets), np.float32),
            np.zeros(targets),
            np.zeros((questions, answers, targets), np.uint8),
            np.zeros((targets, answers, questions), np.uint8),
            np.zeros((questions, targets), np.uint8),
            np.ones((questions, targets), np.uint8),
        )

    @classmethod
    def of(cls, counts: ArrayLike, plays: ArrayLike | None) -> "Knowledge":
        """The knowledge in some counts, by question, answer and target."""
        table = np.asarray(counts)
        if table.ndim != 3 or not 2 <= table.shape[1] <= MOST_ANSWERS:
            raise UsageError(f"counts must be questions x 2 to {MOST_ANSWERS} answers x targets")
        knowledge = cls.empty(*table.shape)
        knowledge.counts[:] = _amounts("counts", table, table.shape)
        if plays is not None:
            knowledge.plays[:] = _amounts("plays", np.asarray(plays), table.shape[2:])
        refresh_all(knowledge)
        return knowledge

    def resized(self, questions: int, targets: int) -> "Knowledge":
        """A copy with room for so many questions and targets."""
        resized = self.empty(questions, self.counts.shape[1], targets)
        tables: Iterable[tuple[Any, Any]] = zip(self, resized, strict=True)
        for old, new in tables:
            shared = tuple(map(slice, np.minimum(old.shape, new.shape)))
            new[shared] = old[shared]
        return resized


def _amounts(name: str, values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    is_valid = values.shape == shape and values.dtype.kind in "biuf"
    if not (is_valid and 0 <= values.min(initial=0) <= values.max(initial=0) <= 1e15):
        raise UsageError(f"{name} must be numbers from 0 to 1e15, in the shape {shape}")
    return values


@kernel
def refresh(knowledge: Knowledge, question: int, target: int) -> None:
    """Bring the tables up to date with the counts of a cell."""
    counts = knowledge.counts[question, :, target]
    total = entropy = 0.0
    for count in counts:
        total += np.float64(count) ** 2
    if total == 0:
        return
    for answer in range(len(counts)):
        share = np.float64(counts[answer]) ** 2 / total
        knowledge.shares[question, answer, target] = round(share * WHOLE)
        knowledge.profiles[target, answer, question] = round(share * WHOLE)
        entropy += surprise(share)
    knowledge.entropy[question, target] = round(entropy / ENTROPY_UNIT)
    knowledge.blank[question, target] = 0


@kernel
def refresh_all(knowledge: Knowledge) -> None:
    """`refresh` every cell."""
    for question in range(len(knowledge.counts)):
        for target in range(len(knowledge.plays)):
            refresh(knowledge, question, target)


@kernel
def count_quiz(knowledge: Knowledge, sheet: Sheet, target: int) -> None:
    """Learn that these were the answers about `target`."""
    knowledge.plays[target] += 1
    for question in range(len(sheet)):
        if sheet[question] >= 0:
            knowledge.counts[question, sheet[question], target] += 1
            refresh(knowledge, question, target)


@kernel
def start_posterior(knowledge: Knowledge, posterior: Floats) -> None:
    """Fill in the chance of each target before any answer.

    It follows how often each was played, as far as that differs by more than luck would make it.
    """
    count = len(posterior)
    plays = knowledge.plays[:count]
    mean = plays.sum() / count
    variance = 0.0
    for played in plays:
        variance += (played - mean) ** 2 / count
    luck = mean * (1 + 3 * math.sqrt(2 / count))  # three deviations above a Poisson variance
    trust = 1 - luck / variance if variance > luck else 0.0
    for target in range(count):
        posterior[target] = 1 + mean + trust * (plays[target] - mean)
    normalise(posterior)


@kernel
def weigh_answer(knowledge: Knowledge, posterior: Floats, question: int, answer: int) -> None:
    """Bayes' rule. A blank cell is expected to answer as the likely targets do.

    An even chance for blank cells would let a well-known target beat its less-known twin on every
    answer that the two share.
    """
    shares, blank = knowledge.shares[question, answer], knowledge.blank[question]
    even = 1 / knowledge.shares.shape[1]
    unknown = weighted_sum(posterior, blank)
    agreeing = weighted_sum(posterior, shares) / WHOLE
    doubt = DOUBT * unknown + FAINTEST
    expected = (agreeing + doubt * even) / (max(1 - unknown, agreeing) + doubt)
    for target in range(len(posterior)):
        fit = shares[target] * (1 / WHOLE) + blank[target] * expected
        posterior[target] *= (1 - SLIP) * fit + SLIP * even
    normalise(posterior)


@kernel
def rule_out(posterior: Floats, target: int) -> None:
    """Take it as certain that `target` is not the one."""
    posterior[target] = 0
    normalise(posterior)


@summing_kernel
def weighted_sum(posterior: Floats, values: Bytes) -> float:
    """The expectation of a number that each target has."""
    total = 0.0
    for target in range(len(posterior)):
        total += posterior[target] * values[target]
    return total


@summing_kernel
def normalise(posterior: Floats) -> None:
    """Scale to a sum of 1, unless every target is ruled out."""
    total = 0.0
    for target in range(len(posterior)):
        total += posterior[target]
    scale = 1 / max(total, FAINTEST**1.5)
    for target in range(len(posterior)):
        chance = posterior[target]
        posterior[target] = max(chance * scale, FAINTEST) if chance > 0 else 0.0
