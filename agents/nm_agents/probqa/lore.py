"""What `nm-envs ask` remembers, in words, and the engine that follows from it.

Its events are:

    ["table", targets, questions, rows]   by question, the chance of a yes for each target, or null
    ["turns", turns]                      the quiz under way
    ["quiz", target, turns]               a finished quiz
    ["fact", target, question, answer]    something that a person taught

A turn is [question, answer], or [target, "wrong"] for a guess.
"""

from pathlib import Path
from typing import Any

import numpy as np

from nm_agents.journal import Journal
from nm_agents.probqa.engine import ProbQa
from nm_envs.core.kernel import Floats
from nm_envs.envs.catalogue import MOST_CELLS, Catalogue
from nm_envs.envs.words import phrase_key
from nm_envs.errors import UsageError

NO, YES, DONT_KNOW, WRONG = "no", "yes", "don't know", "wrong"
ANSWER_NUMBERS = {NO: 0, YES: 1, DONT_KNOW: None}
FACT_WEIGHT = 2  # in answers, so that one slip in play does not undo a fact

Turn = tuple[str, str]


class Names:
    """Phrases, numbered in the order met. Letter case and end punctuation do not count."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self._numbers: dict[str, int] = {}

    def __contains__(self, phrase: str) -> bool:
        return phrase_key(phrase) in self._numbers

    def number(self, phrase: str) -> int:
        """A phrase's number, which is new if the phrase is."""
        number = self._numbers.setdefault(phrase_key(phrase), len(self.words))
        if number == len(self.words):
            self.words.append(phrase)
        return number


class Lore:
    """Targets, questions and answers, as a memory file has them."""

    def __init__(self, path: Path) -> None:
        self.targets, self.questions = Names(), Names()
        self.unfinished: list[Turn] = []
        self._tables: list[tuple[list[int], list[int], Floats]] = []
        self._answers: list[tuple[int, int, int, int]] = []  # question, answer, target, weight
        self._plays: list[int] = []
        self._last_table: Any = None
        self.journal = Journal(path, "ask", self._apply)

    def add_table(self, catalogue: Catalogue) -> None:
        """Take in a table. Where it overlaps an earlier one, it replaces it."""
        questions = len(self.questions.words) + sum(
            q not in self.questions for q in catalogue.questions
        )
        targets = len(self.targets.words) + sum(t not in self.targets for t in catalogue.targets)
        if questions * targets > MOST_CELLS:
            size = f"{questions:,} questions x {targets:,} targets"
            raise UsageError(f"with this table the memory would hold {size}, over {MOST_CELLS:,}")
        rows = np.where(np.isnan(catalogue.yes), np.array(None), catalogue.yes).tolist()
        event = ["table", catalogue.targets, catalogue.questions, rows]
        if event != self._last_table:
            self.journal.add(event)

    def engine(self) -> ProbQa:
        """An engine that knows all that has been saved, by this program or another."""
        self.journal.catch_up()
        counts = np.zeros((len(self.questions.words), 2, len(self.targets.words)), np.float32)
        for questions, targets, yes in self._tables:
            shares = np.nan_to_num(np.stack([1 - yes, yes], axis=1))
            # The engine squares its counts.
            counts[np.ix_(questions, [0, 1], targets)] = FACT_WEIGHT * np.sqrt(shares)
        *cells, weights = np.array(self._answers, np.int64).reshape(-1, 4).T
        np.add.at(counts, tuple(cells), weights)
        plays = np.bincount(np.array(self._plays, np.int64), minlength=counts.shape[2])
        return ProbQa.from_counts(counts, plays)

    def _apply(self, event: Any) -> None:
        match event:
            case ["table", targets, questions, rows]:
                yes = np.array(rows, float).reshape(len(questions), len(targets))
                numbers = map(self.questions.number, questions), map(self.targets.number, targets)
                self._tables.append((list(numbers[0]), list(numbers[1]), yes))
                self._last_table = event
            case ["turns", turns]:
                self.unfinished = [(subject, answer) for subject, answer in turns]
            case ["quiz", target, turns]:
                self.unfinished = []
                self._plays.append(self.targets.number(target))
                for question, answer in turns:
                    if answer != WRONG:
                        self._count(question, answer, target, 1)
            case ["fact", target, question, answer]:
                self._count(question, answer, target, FACT_WEIGHT)
            case _:
                raise ValueError("it is of no known kind")

    def _count(self, question: str, answer: str, target: str, weight: int) -> None:
        if (number := ANSWER_NUMBERS[answer]) is not None:
            row, column = self.questions.number(question), self.targets.number(target)
            self._answers.append((row, number, column, weight))
