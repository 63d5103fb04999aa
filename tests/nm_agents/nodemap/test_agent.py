"""The agent, its files and `explain`, as users meet them."""

import json
import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple
from hypothesis import given, settings
from hypothesis import strategies as st

import nm_envs
from nm_agents.nodemap.edits import Editor
from nm_agents.nodemap.export import python_source
from nm_agents.nodemap.graph import Map
from nm_agents.nodemap.language import RECALL
from nm_agents.nodemap.learners import LEARNERS
from nm_agents.nodemap.library import STANDARD
from nm_agents.nodemap.policy import MapPolicy
from nm_agents.nodemap.wiring import Wiring
from nm_agents.nodemap.writing import write_map
from nm_envs.bench.interface import Interface
from nm_envs.cli import main
from nm_envs.contract import same
from nm_envs.errors import UsageError
from nm_render.scene import Text

SPACES = [
    (Box(-np.inf, np.inf, (3,)), Box(-np.inf, np.inf, (2,))),
    (Discrete(5, start=2), Discrete(3, start=-1)),
    (Tuple([Discrete(4), Box(0, 9, (2, 2))]), MultiDiscrete([2, 4], start=[5, 0])),
    (Dict(action_mask=MultiBinary(4), place=Box(-1, 1, (2,), float)), Discrete(4)),
    (Box(-1, 1, (2,)), Dict(push=Box(0, 7, (1,), np.int64), turn=Tuple([Discrete(2)]))),
]
MIDPOINT = "# the middle of the interval\nnumber = 499.5 * (low + high)\n"


@pytest.mark.parametrize(("observations", "actions"), SPACES)
@settings(max_examples=8)
@given(seed=st.integers(0, 2**32))
def test_the_exported_file_takes_the_same_valid_actions(observations, actions, seed):
    interface, generator = Interface(observations, actions), np.random.default_rng(seed)
    vocabulary = Wiring(interface, functions=(*STANDARD, *LEARNERS, RECALL)).vocabulary
    map = Editor(Map(()), vocabulary, generator).design()
    for _ in range(25):
        map = Editor(map, vocabulary, generator).edit()
    policy, module = MapPolicy(interface, write_map(map, vocabulary)), {}
    exec(python_source(policy), module)
    exported = module["Policy"]()
    observations.seed(seed)
    for step in range(12):
        if step % 6 == 0:
            policy.reset()
            exported.reset()
        observation = observations.sample()
        action = policy(observation)
        assert action in actions
        assert same(action, exported(observation))


def test_not_zero_and_nan_observations_never_reach_an_environment():
    policy = MapPolicy(Interface(Box(-1, 1, (1,)), Box(2, 4, (1,))), "action[0] = 1 / obs[0]")
    assert [policy(np.array([value]))[0] for value in (0.0, np.nan, 0.3125)] == [
        3,
        2,
        np.float32(3.2),
    ]


def test_it_learns_the_midpoint_search_as_a_line_that_a_person_can_read():
    run = nm_envs.train("NumberGuess,size=100,band=3", "nodemap", steps=1_500_000, tuning=True)
    assert run.score > 0.97
    assert run.policy.map.size < 20


def test_limits_on_size_and_functions_hold_and_fields_can_be_named():
    agent = "nodemap,max_nodes=7,functions=[abs,min],fields=[place,speed,angle,spin]"
    policy = nm_envs.train("CartPole-v1", agent, steps=15_000, episodes=2).policy
    assert all(size <= 7 for size, _, _ in policy.sizes)
    allowed = {"input", "weighted", "constant", "act", "add", "subtract", "multiply"}
    assert {n.function.name for n in policy.map.nodes} <= allowed | {"absolute", "minimum"}
    assert "obs[" not in policy.text


def test_a_hand_written_map_is_scored_as_written_and_evolved_from(tmp_path):
    (tmp_path / "mine.txt").write_text(MIDPOINT, encoding="utf-8-sig", newline="\r\n")
    agent = f"nodemap,start={tmp_path / 'mine.txt'}"
    scored = nm_envs.train("NumberGuess", agent, steps=0)
    assert scored.policy.text == "number = 499.5 * (low + high)"
    assert scored.mean_return == pytest.approx(-7.37, abs=0.15)
    assert nm_envs.train("NumberGuess", agent, steps=100_000).score > 0.98


def test_a_misspelt_output_is_not_silently_ignored(tmp_path):
    (tmp_path / "typo.txt").write_text("throttle = 1\nlaen = -angle")
    with pytest.raises(UsageError, match=r"laen.*did you mean 'lean'"):
        nm_envs.train("CarDrive", f"nodemap,start={tmp_path / 'typo.txt'}", steps=0)


def test_explain_prints_text_that_reads_back_and_writes_a_picture_and_a_module(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    run = nm_envs.train("CartPole-v1", "nodemap", steps=20_000, episodes=2)
    run.save("pole.json")
    options = [
        "--fields",
        "place,speed,angle,spin",
        "--sizes",
        "--picture",
        "m.svg",
        "--python",
        "p.py",
    ]
    assert main(["explain", "pole.json", *options]) == 0
    Path("again.txt").write_text(printed := capsys.readouterr().out)
    assert "patterns:" in printed
    assert "earned" in printed
    assert ElementTree.parse("m.svg").getroot().tag.endswith("svg")
    agent = "nodemap,start=again.txt,fields=[place,speed,angle,spin]"
    again = nm_envs.train("CartPole-v1", agent, steps=0, episodes=2)
    assert again.returns.tolist() == run.returns.tolist()
    observation, _ = gym.make("CartPole-v1").reset(seed=0)
    assert runpy.run_path("p.py")["Policy"]()(observation) == run.policy(observation)
    assert main(["explain", "pole.json", "--python", "p.py"]) == 2


def test_the_picture_shows_live_values():
    policy = MapPolicy(Interface(Box(-9, 9, (1,)), Box(-9, 9, (1,))), "action[0] = abs(obs[0]) + 1")
    policy.scene()
    policy(np.array([-2.5]))
    words = {shape.words for shape in policy.scene().shapes if isinstance(shape, Text)}
    assert {"obs[0]", "-2.50", "2.50", "action[0]", "3.50"} <= words


NOTEBOOK = """
from nm_agents.nodemap.language import Number, Type, function
SPAN = Type("span", width=2)

@function()
def span(a: Number, b: Number) -> Annotated[tuple[float, float], SPAN]:
    return a, b

@function("mid(s)")
def middle(s: Annotated[tuple[float, float], SPAN]) -> Number:
    return 499.5 * (s[0] + s[1])
"""
WORKER = """
import pickle, sys, nm_envs
from nm_agents.nodemap.agent import NodeMapAgent
extra = pickle.load(sys.stdin.buffer)
run = nm_envs.train("NumberGuess", lambda: NodeMapAgent(extra=extra, start="m.txt"), steps=20_000)
run.save("own.json")
print(run.score)
"""


def test_a_users_type_and_function_travel_to_a_worker_and_a_file_names_them(tmp_path):
    (tmp_path / "m.txt").write_text("number = mid(span(low, high))")
    (tmp_path / "cell.py").write_text(
        f"from typing import Annotated\n{NOTEBOOK}\nimport cloudpickle, sys\n"
        "sys.stdout.buffer.write(cloudpickle.dumps([span, middle]))"
    )
    sent = subprocess.check_output([sys.executable, "cell.py"], cwd=tmp_path)
    score = subprocess.check_output([sys.executable, "-c", WORKER], input=sent, cwd=tmp_path)
    assert float(score) > 0.98
    saved = json.loads((tmp_path / "own.json").read_text())
    saved["policy"]["map"] = ["number = mid(span(low, high))"]
    (tmp_path / "own.json").write_text(json.dumps(saved))
    with pytest.raises(UsageError, match="unknown function 'mid'"):
        nm_envs.load_policy(tmp_path / "own.json")
