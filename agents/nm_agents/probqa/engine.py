"""ProbQA as a Python class. Questions, answers and targets are numbered from 0."""

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nm_agents.probqa.choosing import NO_QUESTION, Desk, Ranking, choose, rank_targets
from nm_agents.probqa.knowledge import (
    DONT_KNOW,
    MOST_ANSWERS,
    MOST_COUNTS,
    UNASKED,
    Knowledge,
    Sheet,
    count_quiz,
    rule_out,
    start_posterior,
    weigh_answer,
)
from nm_envs.core.kernel import Floats, Singles, bind, kernel
from nm_envs.core.streams import draw_streams
from nm_envs.errors import UsageError
from nm_envs.options import whole_number


class ProbQa:
    """Learns from played quizzes which questions to ask, and what their answers say.

    `questions`, `answers` and `targets` say how many there are. `seed` fixes all of its chance.
    """

    def __init__(self, questions: int, answers: int, targets: int, seed: int | None = None) -> None:
        self._questions = whole_number("questions", questions, 0, MOST_COUNTS)
        self._answers = whole_number("answers", answers, 2, MOST_ANSWERS)
        self._targets = whole_number("targets", targets, 0, MOST_COUNTS)
        generator = np.random.default_rng(None if seed is None else whole_number("seed", seed))
        self._streams = draw_streams(generator)
        self._adopt(Knowledge.empty(self._questions, self._answers, self._targets))

    @classmethod
    def from_counts(
        cls, counts: ArrayLike, plays: ArrayLike | None = None, seed: int | None = None
    ) -> "ProbQa":
        """An engine that starts from another's `counts` and `plays`, or from a table of facts."""
        engine, knowledge = cls(0, 2, 0, seed), Knowledge.of(counts, plays)
        engine._questions, engine._answers, engine._targets = knowledge.counts.shape
        engine._adopt(knowledge)
        return engine

    @property
    def counts(self) -> Singles:
        """A copy of how often each answer was given, by question, answer and target."""
        return self._knowledge.counts[: self._questions, :, : self._targets].copy()

    @property
    def plays(self) -> Floats:
        """A copy of how often each target was the true one."""
        return self._knowledge.plays[: self._targets].copy()

    def start_quiz(self) -> "Quiz":
        """A new quiz. Several can be under way at once."""
        return Quiz(self)

    def add_question(self) -> int:
        """Gain a question, also for quizzes under way, and return its number."""
        self._grow(self._questions + 1, self._targets)
        return self._questions - 1

    def add_target(self) -> int:
        """Gain a target, also for quizzes under way, and return its number."""
        self._grow(self._questions, self._targets + 1)
        return self._targets - 1

    def _grow(self, questions: int, targets: int) -> None:
        rows, _, columns = self._knowledge.counts.shape
        if questions > rows or targets > columns:
            rows = rows if questions <= rows else questions + questions // 4
            columns = columns if targets <= columns else targets + targets // 4
            if rows * self._answers * columns > MOST_COUNTS:
                rows, columns = questions, targets
            self._adopt(self._knowledge.resized(rows, columns))
        self._questions, self._targets = questions, targets

    def _adopt(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        posterior, sheet = np.zeros(1), np.zeros(1, np.int8)
        shared = knowledge, Desk.of(knowledge), self._streams
        self._choose = bind(_choose, shared, (posterior, sheet))
        self._weigh = bind(weigh_answer, (knowledge,), (posterior, 0, 0))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_choose": None, "_weigh": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._adopt(self._knowledge)


class Quiz:
    """One search for a target. Nothing in it is counted until `learn`."""

    def __init__(self, engine: ProbQa) -> None:
        self._engine = engine
        self._turns: list[tuple[int, int | None]] = []  # (question, answer) or (target, None)
        self._is_learned = False
        #: The bits that the last `next_question` was expected to give.
        self.gain = 0.0
        self._replay()

    def next_question(self) -> int | None:
        """A question drawn by its priority, or None if all have been answered."""
        self._catch_up()
        question, self.gain = self._engine._choose(self._posterior, self._sheet)
        return None if question == NO_QUESTION else int(question)

    def answer(self, question: int, answer: int | None) -> None:
        """Take an answer, or None for "don't know". It replaces any earlier one."""
        self._catch_up()
        question = _index("question", question, len(self._sheet))
        answer = DONT_KNOW if answer is None else _index("answer", answer, self._engine._answers)
        self._turns.append((question, answer))
        if self._sheet[question] == UNASKED:
            self._take(question, answer)
        else:
            self._replay()

    def rule_out(self, target: int) -> None:
        """Take it as certain that `target` is not the one, as after a wrong guess."""
        self._catch_up()
        target = _index("target", target, len(self._posterior))
        self._turns.append((target, None))
        rule_out(self._posterior, target)

    def undo(self) -> None:
        """Take back the last `answer` or `rule_out`."""
        if not self._turns:
            raise UsageError("there is nothing to undo")
        self._turns.pop()
        self._replay()

    def top(self, count: int = 5) -> list[tuple[int, float]]:
        """The likeliest targets with their chances. Each answer shuffles those that are equal."""
        self._catch_up()
        count = min(_index("count", count, sys.maxsize), len(self._posterior))
        items, keys = np.zeros(count, np.int64), np.zeros(count)
        found = _top(items, keys, self._posterior, self._salt + (len(self._turns) << 32))
        return [(target, self._posterior.item(target)) for target in items.tolist()[:found]]

    def learn(self, target: int) -> None:
        """Count the answers for the true target, whether it was found or not."""
        self._catch_up()
        target = _index("target", target, len(self._posterior))
        if self._is_learned:
            raise UsageError("this quiz has been learned already; start a new one")
        count_quiz(self._engine._knowledge, self._sheet, target)
        self._is_learned = True

    def _catch_up(self) -> None:
        engine = self._engine
        if len(self._sheet) != engine._questions or len(self._posterior) != engine._targets:
            self._replay()

    def _replay(self) -> None:
        engine = self._engine
        self._salt = int(engine._streams["state"][0]) >> 8
        self._sheet = np.full(engine._questions, UNASKED, np.int8)
        self._posterior = np.zeros(engine._targets)
        start_posterior(engine._knowledge, self._posterior)
        answers = {question: answer for question, answer in self._turns if answer is not None}
        for question, answer in answers.items():
            self._take(question, answer)
        for target in (target for target, answer in self._turns if answer is None):
            rule_out(self._posterior, target)

    def _take(self, question: int, answer: int) -> None:
        self._sheet[question] = answer
        if answer != DONT_KNOW:
            self._engine._weigh(self._posterior, question, answer)


def _index(name: str, value: Any, count: int) -> int:
    if type(value) is int and 0 <= value < count:  # the full check costs more than the answer
        return value
    return whole_number(name, value, 0, count - 1)


@kernel
def _choose(
    knowledge: Knowledge, desk: Desk, streams: Any, posterior: Floats, sheet: Sheet
) -> tuple[int, float]:
    return choose(knowledge, desk, posterior, sheet, streams[0])


@kernel
def _top(items: Any, keys: Floats, posterior: Floats, salt: int) -> int:
    if len(keys):
        rank_targets(Ranking(items, keys), posterior, salt)
    found = 0
    for key in keys:
        found += key > 0
    return found
