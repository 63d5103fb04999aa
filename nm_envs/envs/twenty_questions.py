"""Name a hidden thing, from a catalogue, by asking yes-or-no questions about it."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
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
from nm_envs.envs.catalogue import Catalogue, everyday_things, read_catalogue
from nm_envs.envs.words import file_path, one_line
from nm_envs.options import option
from nm_render import palette
from nm_render.scene import Scene, Shape, Text

USUAL_TURNS = 20
SHOWN_TURNS = 10
NO, DONT_KNOW, YES = -1, 0, 1
ANSWERS = {NO: "No", DONT_KNOW: "Don't know", YES: "Yes"}
COLOURS = {NO: palette.RED, DONT_KNOW: palette.MUTED, YES: palette.GREEN}


class World(NamedTuple):
    """The catalogue and the options, as kernels see them, and each lane's quiz so far."""

    yes: Floats  # by question and target: the chance of a yes, or NaN
    noise: float
    unsure: float
    turns: int
    sheets: Singles  # by lane: its observation
    transcripts: Ints  # by lane and turn modulo SHOWN_TURNS: the action and its answer


@kernel
def start(quiz: Lane, world: World) -> None:
    """Hide a target, and open every action."""
    questions, targets = world.yes.shape
    quiz.secret = below(quiz.random, targets)
    sheet = world.sheets[quiz.index]
    for field in range(len(sheet)):
        sheet[field] = field >= questions


@kernel
def answer_question(quiz: Lane, world: World, question: int) -> int:
    """What is said to a question about the hidden target."""
    chance = world.yes[question, quiz.secret]
    if math.isnan(chance) or uniform(quiz.random) < world.unsure:
        return DONT_KNOW
    answer = YES if uniform(quiz.random) < chance else NO
    return -answer if uniform(quiz.random) < world.noise else answer


@kernel
def step(quiz: Lane, world: World, action: Singles) -> tuple[float, int]:
    """Answer a question or a guess."""
    choice, questions, sheet = int(action[0]), len(world.yes), world.sheets[quiz.index]
    if choice < questions:
        answer = answer_question(quiz, world, choice)
        sheet[choice] = answer
    else:
        answer = YES if choice - questions == quiz.secret else NO
    sheet[questions + choice] = 0
    line = world.transcripts[quiz.index, quiz.steps % SHOWN_TURNS]
    line[0], line[1] = choice, answer
    if choice - questions == quiz.secret:
        return -1.0, TERMINATED
    return -1.0, TRUNCATED if quiz.steps >= world.turns else RUNNING


@kernel
def observe(quiz: Lane, world: World, observation: Singles) -> None:
    """Show the answers, then the mask."""
    sheet = world.sheets[quiz.index]
    for field in range(len(sheet)):
        observation[field] = sheet[field]


@kernel
def surprise(chance: float) -> float:
    """An outcome's part of an entropy, in bits."""
    return -chance * math.log2(chance) if chance > 0 else 0.0


@kernel
def worth_of_guess(chance: float) -> float:
    """In bits: what a guess tells, and the turn, worth about a bit, that it saves if right."""
    return surprise(chance) + surprise(1 - chance) + chance


class Briefing(NamedTuple):
    """What the reference knows before a quiz. Tables are by target, then by question."""

    yes: Singles  # the chance of hearing yes
    no: Singles
    entropy: Singles  # of the answer, in bits

    @classmethod
    def of(cls, yes: Floats, noise: float, unsure: float) -> "Briefing":
        """The briefing for a catalogue's chances."""
        truth = yes.T * (1 - noise) + (1 - yes.T) * noise
        said_yes, said_no = np.nan_to_num([truth, 1 - truth]) * (1 - unsure)
        chances = np.array([said_yes, said_no, 1 - said_yes - said_no]).clip(1e-30)
        entropy = -(chances * np.log2(chances)).sum(axis=0)
        return cls(*(np.ascontiguousarray(table, "f4") for table in (said_yes, said_no, entropy)))


@kernel
def update_belief(observation: Singles, briefing: Briefing, belief: Floats, last: int) -> None:
    """Bayes' rule for the last action, which is -1 before the first."""
    questions = briefing.yes.shape[1]
    total = 1e-300
    for target in range(len(belief)):
        if last < 0:
            belief[target] = 1
        elif last >= questions:
            belief[target] *= target != last - questions
        else:
            yes, no = briefing.yes[target, last], briefing.no[target, last]
            answer = observation[last]
            belief[target] *= yes if answer == YES else no if answer == NO else max(1 - yes - no, 0)
        total += belief[target]
    for target in range(len(belief)):
        belief[target] /= total


@kernel
def ask_by_gain(observation: Singles, briefing: Briefing, memory: Floats, action: Singles) -> None:
    """The reference: ask what tells the most, unless guessing the likeliest is worth more."""
    targets, questions = briefing.yes.shape
    belief, sums = memory[1 : 1 + targets], memory[1 + targets :]
    update_belief(observation, briefing, belief, int(memory[0]) - 1)
    sums[:] = 0
    yes, no, within = sums[:questions], sums[questions : 2 * questions], sums[2 * questions :]
    likeliest = 0
    for target in range(targets):
        chance = belief[target]
        if chance > belief[likeliest]:
            likeliest = target
        for question in range(questions if chance > 0 else 0):
            yes[question] += chance * briefing.yes[target, question]
            no[question] += chance * briefing.no[target, question]
            within[question] += chance * briefing.entropy[target, question]
    choice, best = questions + likeliest, worth_of_guess(belief[likeliest])
    for question in range(questions):
        if observation[questions + question]:
            gain = surprise(yes[question]) + surprise(no[question]) - within[question]
            gain += surprise(1 - yes[question] - no[question])
            if gain > best:
                choice, best = question, gain
    action[0], memory[0] = choice, choice + 1


@dataclass(frozen=True, kw_only=True)
class TwentyQuestions(Simulation):
    """Name a hidden target in as few turns as possible.

    Observation: the last `answer` to each question, which is yes (1), no (-1), or 0 for "don't
    know" and before it is asked; and an `action_mask` that is 1 for each action not yet taken.

    Action: below the number of questions, ask that question. From there on, guess a target, in
    the catalogue's order. A guess is always answered truly.

    Reward: -1 for each turn.

    Ending: terminated on the right guess, truncated after `turns`. Then `info["target"]` holds
    the hidden target's number.

    Options:
        catalogue: a table with a row for each target, a column of names, and columns of traits.
            By default, about a hundred everyday things, whose answers are model-labelled.
        noise: the chance that a yes or a no is turned into the other.
        unsure: the chance of "don't know", which is also the answer for an empty cell.
        turns: the length of a quiz. By default 20, and if no question separates some targets, as
            many more as it takes to guess through the largest such group.
    """

    catalogue: str | os.PathLike[str] | None = None
    noise: float = option(0.0, 0, 1)
    unsure: float = option(0.0, 0, 1)
    turns: int | None = option(None, 1, 10**6)

    rules = Rules(Lane, start, step, observe)
    reveals = "target"
    render_fps = 2
    step_microseconds = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.contents  # a bad file is refused now, and a copy needs no file

    @cached_property
    def contents(self) -> Catalogue:
        """The names of the targets, the words of the questions, and the true answers."""
        if self.catalogue is None:
            return everyday_things()
        return read_catalogue(file_path("catalogue", self.catalogue))

    @cached_property
    def _turns(self) -> int:
        return self.turns or USUAL_TURNS + self.contents.most_alike() - 1

    def fields(self) -> dict[str, tuple[float, float]]:
        answers = (f"answer[{question}]" for question in range(len(self.contents.questions)))
        mask = (f"action_mask[{choice}]" for choice in range(self.actions().options))
        return {**dict.fromkeys(answers, (NO, YES)), **dict.fromkeys(mask, (0, 1))}

    def actions(self) -> Choice:
        return Choice("ask_or_guess", sum(self.contents.yes.shape))

    def world(self, lanes: int) -> World:
        sheets = np.zeros((lanes, len(self.fields())), np.float32)
        transcripts = np.zeros((lanes, SHOWN_TURNS, 2), np.int64)
        return World(self.contents.yes, self.noise, self.unsure, self._turns, sheets, transcripts)

    def reference(self) -> Reference:
        questions, targets = self.contents.yes.shape
        briefing = Briefing.of(self.contents.yes, self.noise, self.unsure)
        return Reference(ask_by_gain, briefing, memory=1 + targets + 3 * questions)

    def text(self, lane: Lane, world: World) -> str:
        if lane.steps == 0:
            return f"I am thinking of one of {len(self.contents.targets)} things."
        words, answer = self._turn(lane, world, lane.steps)
        return one_line(f"{words} {ANSWERS[answer]}.{self._outcome(lane)}")

    def scene(self, lane: Lane, world: World) -> Scene:
        shapes: list[Shape] = []
        for row, turn in enumerate(range(max(lane.steps - SHOWN_TURNS, 0) + 1, lane.steps + 1)):
            (words, answer), y = self._turn(lane, world, turn), 135 - 28 * row
            shapes += [
                Text((-255, y), str(turn), palette.MUTED, 22, "right"),
                Text((-240, y), one_line(words, 48), size=24, align="left"),
                Text((180, y), ANSWERS[answer], COLOURS[answer], 24, "left"),
            ]
        if lane.steps == 0:
            shapes.append(Text((0, 0), self.text(lane, world), size=32))
        shapes.append(Text((0, -165), one_line(self._outcome(lane), 50), palette.BLUE, 30))
        return Scene(shapes, (0, 0), 600, f"turn {lane.steps} of {world.turns}")

    def _turn(self, lane: Lane, world: World, turn: int) -> tuple[str, int]:
        choice, answer = world.transcripts[lane.index, turn % SHOWN_TURNS].tolist()
        targets, questions, _ = self.contents
        if choice < len(questions):
            return questions[choice], answer
        return f"I guess: {targets[choice - len(questions)]}?", answer

    def _outcome(self, lane: Lane) -> str:
        return f" It was: {self.contents.targets[lane.secret]}." if lane.ending else ""
