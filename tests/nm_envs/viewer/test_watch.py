import queue

import cloudpickle
import gymnasium as gym
import imageio.v2 as imageio
import numpy as np
import pytest
from PIL import Image

import nm_envs
from nm_envs.bench.policy import RandomPolicy
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.cli import main
from nm_envs.viewer import champions
from nm_envs.viewer.playback import Playback
from nm_envs.viewer.seat import Seat
from nm_render.page import Input
from nm_render.scene import Scene, Text


@pytest.fixture
def stage():
    return Stage(env_source("NumberGuess"), 0)


def press(playback, *keys, frames=1):
    playback.update(Input(keys))
    for _ in range(frames - 1):
        playback.update(Input())


def words(shapes):
    return [shape.words for shape in shapes if isinstance(shape, Text)]


def test_keys_pause_step_hurry_and_restart(stage):
    seat = Seat("random", stage, RandomPolicy(stage.interface))
    playback = Playback([seat], 5)
    press(playback, frames=50)
    assert seat.steps == 2  # NumberGuess shows two steps a second
    press(playback, "+", "+", frames=50)
    assert seat.steps == 10
    seen = seat.observation
    press(playback, "space", frames=50)
    press(playback, "right")
    assert seat.steps == 11
    press(playback, "r", *["right"] * 10)
    assert (seat.observation == seen).all()
    press(playback, "n", *["right"] * 10)
    assert playback.seed == 6
    assert (seat.observation != seen).any()


def test_policies_side_by_side_meet_one_episode_and_then_the_next(stage):
    seats = [Seat("a", stage, stage.reference()), Seat("b", stage, RandomPolicy(stage.interface))]
    playback = Playback(seats, 3)
    press(playback, *["right"] * 100)
    env = gym.make("nm_envs/NumberGuess-v0")
    env.reset(seed=3)
    assert [seat.native.lane.secret for seat in seats] == [env.unwrapped.lane.secret] * 2
    shown = words(playback.page().shapes)
    assert {"a", "b", "guess", "low", f"return {-seats[0].steps}"} <= set(shown)
    press(playback, "space", frames=105)
    assert playback.seed == 4


def test_a_policys_picture_shows_the_observation_on_screen(stage):
    class Pictured(RandomPolicy):
        last = None

        def __call__(self, observation):
            self.last = observation[0]
            return super().__call__(observation)

        def scene(self):
            return Scene([Text((0, 0), str(self.last))], (0, 0), 1)

    seat = Seat("mine", stage, Pictured(stage.interface))
    playback = Playback([seat], 0)
    press(playback, "right")
    assert words(playback.page().panels[1].picture.shapes) == [str(seat.observation[0])]


def test_a_policy_with_no_picture_shows_its_description(stage):
    class Described(RandomPolicy):
        def describe(self):
            return "guess = luck"

    page = Playback([Seat("mine", stage, Described(stage.interface))], 0).page()
    assert words(page.panels[1].picture.shapes) == ["guess = luck"]


def test_the_newest_champion_follows_once_the_last_has_had_its_turn(stage):
    waiting, seat = queue.Queue(), Seat("first", stage, RandomPolicy(stage.interface))
    succession = champions.Succession(seat, 0, waiting)
    for title in ("second", "third"):
        waiting.put((title, cloudpickle.dumps(stage.reference())))
    press(succession, frames=200)
    assert seat.title == "first"
    press(succession, frames=55)
    assert (seat.title, seat.steps) == ("third", 0)


def test_train_offers_every_champion_and_saves_before_it_waits(tmp_path, monkeypatch):
    events, out = [], tmp_path / "policy.json"

    class Window:
        def offer(self, title, policy):
            events.append(title.partition(":")[0])

        def wait(self):
            events.append(out.exists())

        def close(self):
            events.append("closed")

    monkeypatch.setattr("nm_render.window.has_display", lambda: True)
    monkeypatch.setattr(champions, "ChampionWindow", lambda env, seed: Window())
    options = ["--agent", "random-search", "--steps", "50k", "--episodes", "5", "--out", str(out)]
    assert main(["train", "--env", "NumberGuess", "--watch", *options]) == 0
    assert events[0] == "5% trained"
    assert events[-3:] == ["trained", True, "closed"]


def test_a_recording_shows_a_saved_policy_beside_the_reference(tmp_path, capsys):
    saved, out = tmp_path / "saved.json", tmp_path / "a.gif"
    nm_envs.train("NumberGuess", "reference", steps=1, episodes=2).save(saved)
    assert (
        main(["watch", "--policy", str(saved), "--policy", "reference", "--record", str(out)]) == 0
    )
    first, second, _ = (line.rpartition(": ")[2] for line in capsys.readouterr().out.splitlines())
    assert first == second
    with Image.open(out) as gif:
        assert gif.width > 1200
        assert gif.n_frames == int(first.split()[3]) + 1


def test_a_foreign_environment_is_drawn_by_its_own_renderer():
    stage = Stage(env_source("CartPole-v1"), 0)
    seat = Seat("random", stage, RandomPolicy(stage.interface))
    env = gym.make("CartPole-v1", render_mode="rgb_array")
    env.reset(seed=0)
    assert np.array_equal(seat.picture(), env.render())


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("watch NumberGuess", "no display for a window; without one, use --record"),
        ("play NumberGuess", "--record"),
        ("train --env NumberGuess --watch", "--record"),
        ("watch", "name an environment"),
        ("watch CartPole-v1", "has no reference"),
        ("watch NumberGuess --record a.avi", "must end in .gif or .mp4"),
        ("watch NumberGuess --record mine.gif", "nothing is overwritten"),
        ("watch NumberGuess --speed 0", "speed must be"),
        ("watch NumberGuess --policy lost.json", "cannot read lost.json"),
        ("watch NumberGuess,size=9 --policy saved.json", "other spaces"),
        ("play NumberGuess --policy saved.json", "has no opponent"),
    ],
)
def test_misuse_names_its_cause(tmp_path, monkeypatch, capsys, command, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.gif").touch()
    nm_envs.train("NumberGuess", "random", steps=1, episodes=2).save("saved.json")
    assert main(command.split()) == 2
    assert cause in capsys.readouterr().err


def test_gymnasiums_record_video_works(tmp_path):
    pytest.importorskip("moviepy")
    env = gym.make("nm_envs/NumberGuess-v0", render_mode="rgb_array", max_episode_steps=3)
    with gym.wrappers.RecordVideo(env, str(tmp_path / "videos"), lambda episode: True) as env:
        env.reset(seed=0)
        for guess in range(3):
            env.step(guess)
    (video,) = (tmp_path / "videos").glob("*.mp4")
    with imageio.get_reader(video) as reader:
        assert reader.count_frames() == 4


def test_a_race_is_replayed_before_the_next_try():
    stage = Stage(env_source("CarDesign"), 0)
    seat = Seat("reference", stage, stage.reference())
    playback, places = Playback([seat], 0), []
    for _ in range(11):
        press(playback, frames=50)
        places.append(seat.picture().centre[0])
    assert seat.steps == 1
    assert places == sorted(set(places))
    assert places[-1] == seat.native.lane["distances"][0] == pytest.approx(10 * seat.reward)
    press(playback, "right")
    assert (seat.steps, seat.is_replaying) == (2, False)
