"""ProbQA under its post's rules: 1000 questions x 5 answers x 1000 targets.

    python benchmarks/probqa.py --plot probqa.png    the post's two plots
    python benchmarks/probqa.py --noise 0.1          one answer in ten is random
    python benchmarks/probqa.py --speed              questions a second, beside plain NumPy

Question i asks how the hidden number compares with i, and "slightly" means within 32. A quiz is won
once the number ranks first after an answer, within 100 questions. Won or lost, it is then learned.
"""

import argparse
import random
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from nm_agents import ProbQa

SIZE, ANSWERS, BAND, MOST_QUESTIONS, WINDOW = 1000, 5, 32, 100, 256


class Record(NamedTuple):
    """By quiz."""

    asked: Any  # questions so far, at its end
    lengths: Any
    won: Any


def play(engine: Any, questions: int, noise: float, chance: random.Random) -> Record:
    """Play and learn whole quizzes, through the public methods, for so many questions."""
    lengths, won, total = [], [], 0
    while total < questions:
        number, quiz, length, is_won = chance.randrange(SIZE), engine.start_quiz(), 0, False
        while length < MOST_QUESTIONS and not is_won:
            question = quiz.next_question()
            gap = number - question
            answer = 2 + (gap > 0) + (gap > BAND) - (gap < 0) - (gap < -BAND)
            quiz.answer(question, chance.randrange(ANSWERS) if chance.random() < noise else answer)
            length, is_won = length + 1, quiz.top(1)[0][0] == number
        quiz.learn(number)
        lengths.append(length)
        won.append(is_won)
        total += length
    return Record(np.cumsum(lengths), np.array(lengths), np.array(won))


class PlainNumPy:
    """The same search with whole arrays: every question against every target that is still likely.

    It caches likelihoods, their squares and their entropies, and sums with single-precision BLAS.
    """

    def __init__(self, counts: Any, seed: int) -> None:
        self.counts = np.ascontiguousarray(counts.transpose(2, 0, 1)) + np.float32(0.03)
        self.likelihoods = np.empty_like(self.counts)
        self.squares = np.empty_like(self.counts)
        self.entropies = np.empty((SIZE, SIZE), np.float32)
        self.generator = np.random.default_rng(seed)
        self.refresh(slice(None))

    def refresh(self, cells: Any) -> None:
        squares = self.counts[cells] ** 2
        shares = self.likelihoods[cells] = squares / squares.sum(axis=-1, keepdims=True)
        self.squares[cells] = shares**2
        self.entropies[cells] = -(shares * np.log2(shares)).sum(axis=-1)

    def start_quiz(self) -> "PlainNumPy":
        self.posterior = np.full(SIZE, 1 / SIZE, np.float32)
        self.answers: dict[int, int] = {}
        return self

    def next_question(self) -> int:
        likely: Any = np.flatnonzero(self.posterior > 1e-4 * self.posterior.max())
        likely = likely if len(likely) < SIZE // 4 else slice(None)  # copying many rows is slower
        chances = self.posterior[likely]
        table = self.likelihoods.reshape(SIZE, -1)[likely]
        expected = (chances @ table).reshape(SIZE, ANSWERS)
        gain = -(expected * np.log2(expected)).sum(axis=1) - chances @ self.entropies[likely]
        after = (chances**2 @ self.squares.reshape(SIZE, -1)[likely]).reshape(SIZE, ANSWERS)
        distance = np.sqrt(((after / expected).sum(axis=1) - chances @ chances).clip(0))
        odds = ((gain.clip(0) * distance**0.3).astype(float) + 1e-9) ** 32
        odds[list(self.answers)] = 0
        return int(self.generator.choice(SIZE, p=odds / odds.sum()))

    def answer(self, question: int, answer: int) -> None:
        self.answers[question] = answer
        self.posterior *= self.likelihoods[:, question, answer]
        self.posterior /= self.posterior.sum()
        self.posterior[self.posterior < 1e-15] = 0  # their squares would be slow subnormals

    def top(self, count: int) -> list[tuple[int, float]]:
        return [(int(self.posterior.argmax()), float(self.posterior.max()))]

    def learn(self, target: int) -> None:
        questions = list(self.answers)
        self.counts[target, questions, list(self.answers.values())] += 1
        self.refresh((target, questions))


def compare_speed(seed: int) -> None:
    """Time both engines on the same trained counts, and ProbQa from nothing as well."""

    def rate(engine: Any, questions: int) -> float:
        began = time.process_time()
        asked = play(engine, questions, 0, chance).asked[-1]
        return float(asked / (time.process_time() - began))

    chance, engine = random.Random(seed), ProbQa(SIZE, ANSWERS, SIZE, seed)
    play(engine, 1, 0, chance)  # compiles
    learning, learned = rate(engine, 300_000), rate(engine, 100_000)
    plain = rate(PlainNumPy(engine.counts, seed), 3000)
    print("questions a CPU second, from Python")
    print(f"  ProbQa, learning {learning:9,.0f}   (target 30,000; the post had 291)")
    print(f"  ProbQa, learned  {learned:9,.0f}")
    print(f"  plain NumPy      {plain:9,.0f}   ProbQa is {learned / plain:.0f}x (target 20x)")


def windows(record: Record) -> tuple[Any, Any, Any]:
    """For each 256 quizzes: the questions so far, the share won, and the wins' mean length."""
    whole = len(record.won) // WINDOW * WINDOW
    asked, lengths, won = (column[:whole].reshape(-1, WINDOW) for column in record)
    return asked[:, -1], won.mean(axis=1), (lengths * won).sum(axis=1) / won.sum(axis=1).clip(1)


def report(record: Record) -> None:
    """Print the figures that the post gives."""
    print("questions   quizzes   missed      won   questions a win")
    for end in range(150_000, record.asked[-1] + 1, 150_000):
        part = (record.asked > end - 150_000) & (record.asked <= end)
        won, length = record.won[part], record.lengths[part & record.won].mean()
        print(f"{end:9,} {len(won):9,} {(~won).sum():8,} {won.mean():8.2%} {length:10.2f}")
    asked, share, _ = windows(record)
    if len(reached := asked[share >= 0.995]):
        print(f"the first window of {WINDOW} quizzes with 99.5% won ends at {reached[0]:,}")
    print(f"the last miss ends at {record.asked[~record.won][-1]:,} of {record.asked[-1]:,}")


def plot(record: Record, path: Path) -> None:
    """Draw the post's two plots."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    asked, share, length = windows(record)
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    titles = "Quizzes won, %", "Questions in a quiz that is won"
    for axes, values, title in zip(
        figure.subplots(1, 2), (100 * share, length), titles, strict=True
    ):
        axes.plot(asked, values, linewidth=1)
        axes.set(title=title, xlabel="questions answered", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--questions", type=int, default=1_500_000)
    parser.add_argument("--noise", type=float, default=0.0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    if arguments.speed:
        with threadpool_limits(1):
            compare_speed(arguments.seed)
        return
    engine = ProbQa(SIZE, ANSWERS, SIZE, arguments.seed)
    record = play(engine, arguments.questions, arguments.noise, random.Random(arguments.seed))
    report(record)
    if arguments.plot:
        plot(record, arguments.plot)


if __name__ == "__main__":
    main()
