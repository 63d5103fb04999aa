"""Find a hidden number from answers that say which way it lies, and roughly how far."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from nm_envs.core.kernel import Floats, Ints, Singles, kernel
from nm_envs.core.simulation import (
    RUNNING,
    TERMINATED,
    TRUNCATED,
    Choice,
    Lane,
    Reference,
    Rules,
    Simulation,
)
from nm_envs.core.streams import below, uniform
from nm_envs.options import option
from nm_render import palette
from nm_render.scene import Circle, Line, Scene, Shape, Text, box

MOST_QUESTIONS = 100
LARGEST_SIZE = 20_000  # the reference's plan takes time in the square of the size

# Where the hidden number lies, seen from the guess.
MUCH_LOWER, SLIGHTLY_LOWER, EQUAL, SLIGHTLY_HIGHER, MUCH_HIGHER = range(-2, 3)
ANSWERS = ("much lower", "slightly lower", "equal", "slightly higher", "much higher")


class Quiz(Lane):
    """One quiz. The hidden number is the lane's secret."""

    guess: int
    answer: int
    low: int
    high: int


class World(NamedTuple):
    """The options, as kernels see them."""

    size: int
    band: int
    noise: float
    hints: bool
    least_gaps: Ints  # by answer, and one more: where its values of `number - guess` begin


@kernel
def true_answer(number: int, guess: int, band: int) -> int:
    """The honest answer to `guess`."""
    gap = number - guess
    return int(gap > 0) + int(gap > band) - int(gap < 0) - int(gap < -band)


@kernel
def narrow(low: int, high: int, answer: int, guess: int, world: World) -> tuple[int, int]:
    """The interval that an answer leaves. After a contradiction it trusts only that answer."""
    first = guess + world.least_gaps[answer - MUCH_LOWER]
    last = guess + world.least_gaps[answer - MUCH_LOWER + 1] - 1
    if first > high or last < low:
        low, high = 0, world.size - 1
    return min(max(first, low), high), max(min(last, high), low)


@kernel
def start(quiz: Quiz, world: World) -> None:
    """Hide a number."""
    quiz.secret = below(quiz.random, world.size)
    quiz.guess, quiz.answer = (world.size - 1) // 2, EQUAL
    quiz.low, quiz.high = 0, world.size - 1


@kernel
def step(quiz: Quiz, world: World, action: Singles) -> tuple[float, int]:
    """Answer a guess."""
    guess = int(action[0])
    answer = true_answer(quiz.secret, guess, world.band)
    if world.noise > 0 and answer != EQUAL and uniform(quiz.random) < world.noise:
        answer = (MUCH_LOWER, SLIGHTLY_LOWER, SLIGHTLY_HIGHER, MUCH_HIGHER)[below(quiz.random, 4)]
    quiz.guess, quiz.answer = guess, answer
    quiz.low, quiz.high = narrow(quiz.low, quiz.high, answer, guess, world)
    if answer == EQUAL:
        return -1.0, TERMINATED
    return -1.0, TRUNCATED if quiz.steps >= MOST_QUESTIONS else RUNNING


@kernel
def observe(quiz: Quiz, world: World, observation: Singles) -> None:
    """Numbers are shown as shares of the largest one."""
    share = 1.0 / (world.size - 1)
    observation[0] = quiz.guess * share
    observation[1] = quiz.answer
    if world.hints:
        observation[2] = quiz.low * share
        observation[3] = quiz.high * share


class Briefing(NamedTuple):
    """What the reference knows before a quiz."""

    world: World
    plan: Ints  # by an interval's length: the best guess, counted from its low end


@kernel
def fill_plan(plan: Ints, questions: Ints, band: int) -> None:
    """Dynamic programming: `questions[n]` is the least total for finding each of n numbers."""
    for length in range(1, len(plan)):
        for offset in range((length + 1) // 2):  # the other half mirrors this one
            total = length
            for side in (offset, length - 1 - offset):
                total += questions[min(side, band)] + questions[max(side - band, 0)]
            if offset == 0 or total <= questions[length]:
                questions[length], plan[length] = total, offset


@cache
def optimal_plan(size: int, band: int) -> Ints:
    """The guesses that need the fewest questions on average, when answers are honest."""
    plan = np.zeros(size + 1, np.int64)
    fill_plan(plan, np.zeros_like(plan), band)
    return plan


@kernel
def follow_plan(observation: Singles, briefing: Briefing, memory: Floats, action: Singles) -> None:
    """The reference without noise. It remembers the interval, so it needs no hints."""
    world, answer = briefing.world, int(observation[1])
    low, high = 0, world.size - 1
    if answer != EQUAL:
        guess = round(observation[0] * (world.size - 1))
        low, high = narrow(int(memory[0]), int(memory[1]), answer, guess, world)
    memory[0], memory[1] = low, high
    action[0] = low + briefing.plan[high - low + 1]


@kernel
def follow_belief(observation: Singles, world: World, belief: Floats, action: Singles) -> None:
    """The reference with noise: update the chance of each number, and guess their median."""
    guess, answer = round(observation[0] * (world.size - 1)), int(observation[1])
    total = 0.0
    for number in range(world.size):
        if answer == EQUAL:  # nothing has been asked yet
            belief[number] = 1.0
        else:
            fits = true_answer(number, guess, world.band) == answer
            belief[number] *= (number != guess) * (world.noise / 4 + fits * (1 - world.noise))
        total += belief[number]
    lower = 0.0
    for number in range(world.size):
        belief[number] /= total
        if lower < 0.5:
            action[0] = number
        lower += belief[number]


@dataclass(frozen=True, kw_only=True)
class NumberGuess(Simulation):
    """Find a hidden number in as few questions as possible.

    Observation: the last `guess`; its `answer`, which says that the number is much lower (-2),
    slightly lower (-1), equal (0), slightly higher (1) or much higher (2); and the interval from
    `low` to `high` that the answers leave. Numbers are shown divided by `size` - 1. Before the
    first question, the answer is 0 and the guess is the middle.

    Action: a number below `size`.

    Reward: -1 for each question.

    Ending: terminated on "equal", truncated after 100 questions. Then `info["number"]` holds the
    hidden number.

    Options:
        size: how many numbers there are.
        band: how far "slightly" reaches.
        noise: the chance that a wrong guess gets one of the four other answers at random.
            "Equal" is always true, so a quiz cannot be won by luck of the noise. When answers
            contradict each other, the interval starts again from the last one.
        hints: false leaves out `low` and `high`, so that an agent must remember.
    """

    size: int = option(1000, 2, LARGEST_SIZE)
    band: int = option(32, 0, LARGEST_SIZE)
    noise: float = option(0.0, 0, 1)
    hints: bool = True

    rules = Rules(Quiz, start, step, observe)
    reveals = "number"
    render_fps = 2

    def fields(self) -> dict[str, tuple[float, float]]:
        interval = {"low": (0.0, 1.0), "high": (0.0, 1.0)} if self.hints else {}
        return {"guess": (0, 1), "answer": (MUCH_LOWER, MUCH_HIGHER), **interval}

    def actions(self) -> Choice:
        return Choice("number", self.size, ordered=True)

    def world(self, lanes: int) -> World:
        far = self.size + self.band
        least_gaps = np.array([-far, -self.band, 0, 1, self.band + 1, far], np.int64)
        return World(self.size, self.band, self.noise, self.hints, least_gaps)

    def reference(self) -> Reference:
        if self.noise:
            return Reference(follow_belief, self.world(1), memory=self.size)
        plan = optimal_plan(self.size, self.band)
        return Reference(follow_plan, Briefing(self.world(1), plan), memory=2)

    def text(self, lane: Quiz, world: World) -> str:
        if lane.steps == 0:
            return f"I am thinking of a number from 0 to {self.size - 1}."
        return f"Is it {lane.guess}? {ANSWERS[lane.answer - MUCH_LOWER].capitalize()}."

    def scene(self, lane: Quiz, world: World) -> Scene:
        def across(number: int) -> float:
            return number / (self.size - 1)

        shapes: list[Shape] = [
            Text((0.5, 0.17), self.text(lane, world), size=32),
            Line([(0, 0), (1, 0)], palette.FAINT, 0.02),
            Text((0, -0.06), "0", palette.MUTED),
            Text((1, -0.06), str(self.size - 1), palette.MUTED),
        ]
        if self.hints:
            low, high = across(lane.low), across(lane.high)
            left = lane.high - lane.low + 1
            shapes += [
                box(low - 0.002, -0.022, high + 0.002, 0.022, palette.LIGHT_BLUE),
                Text((0.5, -0.17), f"{left} left: {lane.low} to {lane.high}", palette.BLUE, 24),
            ]
        if lane.steps:
            x = across(lane.guess)
            colour = palette.GREEN if lane.answer == EQUAL else palette.ORANGE
            shapes += [Line([(x, 0), (x, 0.06)], colour, 0.004), Circle((x, 0.06), 0.014, colour)]
        return Scene(shapes, (0.5, 0), 1.16, f"question {lane.steps}")
