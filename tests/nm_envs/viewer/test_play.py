import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.viewer.controls import PITCH, TOP
from nm_envs.viewer.game import Game
from nm_envs.viewer.seat import Seat
from nm_envs.viewer.sliders import TRACK
from nm_render.canvas import pixels
from nm_render.page import Input
from nm_render.scene import Text


def start(env, seed=0):
    game = Game(Seat("you", Stage(env_source(env), 0)), seed)
    assert pixels(game.page()).std() > 0
    return game


def press(game, *keys, typed=""):
    game.update(Input(keys, frozenset(keys), typed))


def click(game, panel, x, y):
    """At a point of the scene (panel 0) or of the picture beside it (1)."""
    scene, (left, top), _ = game.page().panels[panel]
    scale = 600 / scene.width
    point = left + 300 + (x - scene.centre[0]) * scale, top + 200 - (y - scene.centre[1]) * scale
    game.update(Input(clicks=(point,)))


def words_on(game):
    return [shape.words for shape in game.page().shapes if isinstance(shape, Text)]


class Echo(gym.Env):
    observation_space = Discrete(1)

    def __init__(self, action_space, fps):
        self.action_space, self.metadata, self.actions = action_space, {"render_fps": fps}, []

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        assert action in self.action_space
        self.actions.append(np.asarray(action).tolist())
        return 0, 0.0, False, False, {}


def echo(action_space, fps=50):
    game = start(lambda: Echo(action_space, fps))
    return game, game.seat.native.actions


def test_a_few_choices_have_a_key_each():
    game, actions = echo(Discrete(3, start=-1))
    press(game, "2", "left", "7")
    press(game)
    click(game, 1, 50, TOP - PITCH)
    assert actions == [1, -1, 0]


def test_many_choices_are_searched():
    game, actions = echo(Discrete(500))
    press(game, "return", typed="42")
    press(game, "down", "down", "return")
    press(game, "return", typed="no such thing")
    assert actions == [42, 2]


def test_continuous_controls_wait_for_a_key_and_then_follow_it():
    game, actions = echo(Box(-2, 3, (2,)))
    press(game)
    press(game, "right", "down")
    press(game)
    press(game, "p")
    assert actions == [[3, -2], [0, 0]]


def test_slow_environments_are_played_in_turns_with_sliders():
    game, actions = echo(MultiDiscrete([3, 5], start=[1, 0]), fps=1)
    press(game, "right")
    click(game, 1, TRACK[1], TOP - PITCH)
    press(game, "return")
    assert actions == [[2, 4]]


def test_a_number_is_typed_or_clicked():
    game = start("NumberGuess")
    press(game, "return", typed="1000")
    assert game.seat.steps == 0
    press(game, "backspace", "return")
    assert game.seat.native.lane.guess == 100
    click(game, 0, game.seat.native.lane.secret / 999, 0)
    assert (game.seat.total, game.seat.ending) == (-2, "terminated")
    press(game, "n")
    assert (game.seed, game.seat.steps) == (1, 0)


def test_twenty_questions_is_won_by_typing_the_target():
    game = start("TwentyQuestions")
    press(game, *["down"] * 30, "return")
    assert {"answer[30]", "search", "enter"} <= set(words_on(game))
    assert "answer[29]" not in words_on(game)
    target = game.seat.native.simulation.contents.targets[game.seat.native.lane.secret]
    press(game, "n", "return", typed=f"guess: {target.upper()}")
    assert (game.seat.total, game.seat.ending) == (-2, "terminated")


def test_the_baby_can_say_what_it_has_heard():
    game = start("ChatBaby,silence=0")
    press(game, "return")
    heard = game.seat.native.lane.heard
    press(
        game, "return", typed=game.seat.native.simulation.caregiver.phrases[heard][:30] + " (new)"
    )
    assert (game.seat.steps, game.seat.native.lane.said) == (2, heard)


def test_a_task_offers_only_the_actions_that_it_has():
    game = start("TaskFamily,family=maze")
    press(game, "9", "1")
    assert (game.seat.steps, game.seat.native.lane.action) == (1, 1)


def test_a_clicked_disc_stays_small():
    game = start("CircleGrowth")
    discs = game.seat.native.lane.dish.discs[:60]
    click(game, 0, discs["x"][7], discs["y"][7])
    press(game, "space")
    assert discs["radius"].tolist() == [0.01 * (disc != 7) for disc in range(60)]


def test_a_car_is_shown_as_it_is_designed_and_then_raced():
    game = start("CarDesign")
    click(game, 1, TRACK[1], TOP)
    long_car = pixels(game.page().panels[0].picture)
    click(game, 1, TRACK[0], TOP)
    assert (pixels(game.page().panels[0].picture) != long_car).any()
    press(game, "return")
    assert game.seat.observed("last_length") == -1


def jabs(step, seat):
    return ["right"] * (seat.observed("distance") > 0.6) + ["as"[step // 20 % 2]] * (step % 20 == 0)


@pytest.mark.parametrize(
    ("env", "keys", "least"),
    [
        ("CarDrive", lambda step, seat: ["right"], 30),
        (
            "StickWalk",
            lambda step, seat: [("left", "right")[step // 17 % 2]] * (step % 17 == 0),
            15,
        ),
        ("StickFight,opponent=easy", jabs, 0),
    ],
)
def test_plain_keys_play_well_and_no_keys_do_not(env, keys, least):
    game, totals = start(env), []
    for player in (keys, lambda step, seat: ["x"]):
        returns = []
        for _ in range(3):
            press(game, "n")
            while not game.seat.ending:
                press(game, *player(game.seat.steps, game.seat))
            returns.append(game.seat.total)
        totals.append(np.mean(returns))
    assert totals[0] > least > totals[1]
