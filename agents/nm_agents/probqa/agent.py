"""ProbQA as an agent, for the environments that are quizzes."""

from typing import Any, NamedTuple

import numpy as np

from nm_agents.probqa.choosing import (
    NO_QUESTION,
    Desk,
    Ranking,
    appraise,
    choose,
    draw_salt,
    rank_targets,
)
from nm_agents.probqa.knowledge import (
    DONT_KNOW,
    MOST_COUNTS,
    UNASKED,
    Knowledge,
    Sheet,
    count_quiz,
    rule_out,
    start_posterior,
    weigh_answer,
    weighted_sum,
)
from nm_envs.bench.agent import Agent
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import Actor, Policy, bind_actor
from nm_envs.bench.stepwise import NO_SECRET, Kernels
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Floats, Ints, Singles, kernel
from nm_envs.core.streams import draw_streams, streams_for
from nm_envs.envs.number_guess import ANSWERS, MUCH_LOWER
from nm_envs.envs.twenty_questions import worth_of_guess
from nm_envs.errors import UnsupportedError

BLANK_WORTH = 0.5  # bits: what it is worth, while learning, to fill in a blank cell
NOT_BEGUN = -1


class Form(NamedTuple):
    """How a quiz lies in an interface. The first actions ask, and the last ones guess."""

    questions: int
    answers: int
    targets: int
    first_guess: int  # 0 if every guess is also a question, as with numbers

    @classmethod
    def of(cls, interface: Interface) -> "Form":
        """The form of NumberGuess or TwentyQuestions."""
        names, choices = [field.name for field in interface.fields], interface.choices
        if choices and names[:2] == ["guess", "answer"]:
            form = cls(choices, len(ANSWERS), choices, 0)
        elif names[0] == "answer[0]" and 0 < interface.mask_at < choices:
            form = cls(interface.mask_at, 2, choices - interface.mask_at, interface.mask_at)
        else:
            raise UnsupportedError("probqa plays quizzes: NumberGuess and TwentyQuestions")
        if form.questions * form.answers * form.targets > MOST_COUNTS:
            raise UnsupportedError(f"probqa would need over {MOST_COUNTS:,} counts here")
        return form


class Player(NamedTuple):
    """Knowledge, and a quiz in each of some lanes."""

    form: Form
    knowledge: Knowledge
    desk: Desk
    leader: Ranking
    blank_worth: float
    streams: Any
    posteriors: Floats
    sheets: Sheet
    last_actions: Ints

    @classmethod
    def of(cls, form: Form, knowledge: Knowledge, streams: Any, blank_worth: float) -> "Player":
        """A player with a lane for each stream."""
        lanes = len(streams)
        quizzes = np.zeros((lanes, form.targets)), np.zeros((lanes, form.questions), np.int8)
        space = Desk.of(knowledge), Ranking.of(1)
        last_actions = np.full(lanes, NOT_BEGUN, np.int64)
        return cls(form, knowledge, *space, blank_worth, streams, *quizzes, last_actions)


@kernel
def open_quiz(player: Player, lane: int) -> None:
    """Start a lane's quiz."""
    start_posterior(player.knowledge, player.posteriors[lane])
    for question in range(player.form.questions):
        player.sheets[lane, question] = UNASKED


@kernel
def listen(player: Player, lane: int, observation: Singles) -> None:
    """Take in what came of a lane's last action. Had a guess been right, the quiz would be over."""
    form, action, posterior = player.form, player.last_actions[lane], player.posteriors[lane]
    if action < form.questions:
        if form.first_guess == 0:
            answer = observation[1] - MUCH_LOWER
        else:
            answer = (observation[action] + 1) / 2 if observation[action] else DONT_KNOW
        if 0 <= answer < form.answers:
            player.sheets[lane, action] = int(answer)
            weigh_answer(player.knowledge, posterior, action, int(answer))
        else:
            player.sheets[lane, action] = DONT_KNOW
    if action >= form.first_guess:
        rule_out(posterior, action - form.first_guess)


@kernel
def move(player: Player, lane: int) -> int:
    """Ask the drawn question, or guess the likeliest target, whichever is worth more."""
    knowledge, posterior, stream = player.knowledge, player.posteriors[lane], player.streams[lane]
    action, gain = choose(knowledge, player.desk, posterior, player.sheets[lane], stream)
    rank_targets(player.leader, posterior, draw_salt(stream))
    target = player.leader.items[0]
    worth = worth_of_guess(posterior[target])
    if player.form.first_guess == 0:
        worth = max(worth, posterior[target] + appraise(knowledge, player.desk.weights, target)[0])
    if action != NO_QUESTION:
        gain += player.blank_worth * weighted_sum(posterior, knowledge.blank[action])
    if action == NO_QUESTION or worth >= gain:
        action = player.form.first_guess + target
    player.last_actions[lane] = action
    return action


@kernel
def _begin(player: Player, observation: Singles) -> None:
    open_quiz(player, np.int64(0))  # type: ignore[arg-type]


@kernel
def _act(player: Player, observation: Singles, action: Singles) -> None:
    action[0] = move(player, np.int64(0))  # type: ignore[arg-type]


@kernel
def _observe(
    player: Player, action: Singles, reward: float, observation: Singles, ending: int, secret: int
) -> None:
    listen(player, np.int64(0), observation)  # type: ignore[arg-type]
    if secret != NO_SECRET and secret < player.form.targets:
        count_quiz(player.knowledge, player.sheets[0], secret)


@kernel
def _play(player: Player, observations: Singles, live: Ints, actions: Singles) -> None:
    for lane in live:
        if player.last_actions[lane] == NOT_BEGUN:
            open_quiz(player, lane)
        else:
            listen(player, lane, observations[lane])
        actions[lane, 0] = move(player, lane)


class ProbQaPolicy(Policy):
    """Plays quizzes from counts that no longer change."""

    def __init__(self, interface: Interface, knowledge: Knowledge) -> None:
        super().__init__(interface)
        self._form, self._knowledge = Form.of(interface), knowledge

    def actor(self, episodes: Ints) -> Actor:
        player = Player.of(self._form, self._knowledge, streams_for(episodes), 0.0)
        return bind_actor(_play, player)

    def state(self) -> dict[str, Any]:
        counts = self._knowledge.counts.ravel()
        places = np.flatnonzero(counts)
        return {"places": places, "counts": counts[places], "plays": self._knowledge.plays}

    def describe(self) -> str:
        questions, answers, targets, _ = self._form
        return (
            f"Counts over {questions:,} questions x {answers} answers x {targets:,} targets, from"
            f" {self._knowledge.plays.sum():,.0f} quizzes. It has answers for"
            f" {1 - self._knowledge.blank.mean():.0%} of the pairs of question and target."
        )


class ProbQaAgent(Agent):
    """Learns from played quizzes which question to ask next."""

    def learn(self, task: Task) -> None:
        self._interface, form = task.interface, Form.of(task.interface)
        if task.reveals is None:
            raise UnsupportedError("probqa learns from the target that a quiz reveals at its end")
        self._knowledge = Knowledge.empty(*form[:3])
        player = Player.of(form, self._knowledge, draw_streams(task.generator), BLANK_WORTH)
        task.teach(Kernels(_begin, _act, _observe), player)

    def policy(self) -> Policy:
        questions, _, targets = self._knowledge.counts.shape
        return ProbQaPolicy(self._interface, self._knowledge.resized(questions, targets))

    @classmethod
    def restore(cls, interface: Interface, state: dict[str, Any]) -> Policy:
        counts = np.zeros(Form.of(interface)[:3], np.float32)
        counts.ravel()[state["places"]] = state["counts"]
        return ProbQaPolicy(interface, Knowledge.of(counts, state["plays"]))
