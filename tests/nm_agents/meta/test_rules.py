import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nm_envs
from nm_agents.meta import pupil
from nm_agents.meta.earnings import WINDOWS, Ledger, book, curves, earned
from nm_agents.meta.lifetimes import Lifetimes
from nm_agents.meta.rule import Rule
from nm_agents.meta.rule_file import explain_rule, read_rule, write_rule
from nm_agents.meta.search_rule import SEARCH, RuleSearch
from nm_agents.meta.step_form import STEPS
from nm_envs.core.kernel import records
from nm_envs.envs.families import TRAINING, draw, in_other_units
from nm_envs.errors import UsageError

SAMPLE = Path(__file__).with_name("rule_v1.json")
MAZE = "TaskFamily,family=maze,instance=2"


def train(env, agent="meta", steps=6000, **settings):
    return nm_envs.train(env, agent, steps=steps, tuning=True, episodes=10, **settings)


def scores(rule, tasks):
    return Lifetimes(tasks, 0).run(rule).curves.mean(axis=1)


def test_an_empty_rule_plays_at_random():
    tasks = [draw(name, instance) for name in TRAINING for instance in range(3)]
    assert abs(scores(Rule.from_json(STEPS, {}), tasks).mean()) < 0.05


def test_lifetimes_side_by_side_earn_what_the_agent_earns_in_the_environment():
    tasks = [(name, at) for name in ("contextual-bandit", "cliff", "balance") for at in range(12)]
    together = scores(read_rule("steps"), [draw(*task) for task in tasks])
    alone = [earned(f"TaskFamily,family={name}", "meta", seed=at).mean() for name, at in tasks]
    assert together.mean() == pytest.approx(np.mean(alone), abs=0.05)
    assert together.mean() > 0.7


def test_units_of_reward_change_nothing():
    tasks, rule = [draw(name, at) for name in TRAINING for at in range(8)], read_rule("steps")
    scaled = [in_other_units(task, 100) for task in tasks]
    assert scores(rule, scaled).mean() == pytest.approx(scores(rule, tasks).mean(), abs=0.03)
    bandits = [draw("steady-bandit", instance) for instance in range(20)]
    shifted = [in_other_units(task, 1, 500) for task in bandits]
    assert scores(rule, shifted).mean() == pytest.approx(scores(rule, bandits).mean(), abs=0.03)


def test_sweeps_of_the_gap_find_the_optimal_policy_from_random_play(tmp_path):
    rule = Rule.from_json(STEPS, {"learn": "add_value = gap", "sweeps": 3, "discount": 0.98})
    write_rule(tmp_path / "planner.json", rule)
    agent = f"meta,rule='{tmp_path / 'planner.json'}'"
    assert train(MAZE, agent, 30_000).score > 0.95
    assert abs(earned(MAZE, agent, 30_000).mean()) < 0.15


def test_a_rule_that_divides_by_zero_does_no_harm():
    wild = {"choose": "score = 1 / tries", "learn": "add_value = exp(99 * tries) / ended"}
    assert np.isfinite(scores(Rule.from_json(STEPS, wild), [draw("maze", 0)])).all()


def test_the_agent_repeats_from_its_seed_obeys_masks_and_saves_its_policy(tmp_path):
    run, again = train(MAZE), train(MAZE)
    run.save(tmp_path / "maze.json")
    state = nm_envs.load_policy(tmp_path / "maze.json").state()
    assert run.score > 0.9
    assert np.array_equal(state["values"], again.policy.state()["values"])
    assert not state["tried"][:, 4:].any()


def test_the_agent_still_learns_when_its_places_run_out(monkeypatch):
    monkeypatch.setattr(pupil, "MOST_PLACES", 100)
    assert train("TaskFamily,family=balance,instance=0", steps=10_000).score > 0.5


def test_the_search_rule_climbs_a_bowl_in_any_units():
    def climb(scale, offset):
        spent = iter(np.linspace(0, 1, 61))
        search = RuleSearch(read_rule("search"), 20, np.random.default_rng(0), lambda: next(spent))
        for _ in range(60):
            search.tell(offset - scale * ((search.ask() - 0.5) ** 2).sum(axis=1, keepdims=True))
        return search.best()

    assert np.linalg.norm(climb(1, 0) - 0.5) < 0.25 * np.linalg.norm(np.full(20, 0.5))
    assert climb(100, -7) == pytest.approx(climb(1, 0), abs=1e-6)


def test_a_search_rule_moves_by_the_weighted_offsets():
    rule = Rule.from_json(SEARCH, {"weigh": "weight = lead", "move": "move = pull"})
    search = RuleSearch(rule, 3, np.random.default_rng(0), lambda: 0.0)
    candidates = search.ask()
    returns = candidates[:, 0] ** 3
    search.tell(returns[:, None])
    weights = returns - returns.mean()
    assert search.best() == pytest.approx(weights @ candidates / np.linalg.norm(weights))


def test_a_search_rule_gives_a_network_policy_that_is_saved(tmp_path):
    run = train(MAZE, "meta,rule=search", 20_000)
    run.save(tmp_path / "net.json")
    saved = nm_envs.load_policy(tmp_path / "net.json").state()
    assert np.array_equal(saved["weights"], run.policy.state()["weights"])


@given(st.lists(st.integers(0, 9), min_size=WINDOWS, max_size=WINDOWS), st.integers(1, 5))
def test_a_curve_is_the_mean_return_of_each_windows_episodes(rewards, length):
    ledgers = records(Ledger, 1)
    ledgers["lifetime"] = 2 * length * WINDOWS
    for step in range(2 * length * WINDOWS):
        book(ledgers[0], float(rewards[step // (2 * length)]), int((step + 1) % length == 0))
    assert curves(ledgers)[0] == pytest.approx(length * np.array(rewards))


def test_a_stored_file_is_read_and_explained():
    assert read_rule(SAMPLE).settings["discount"] == 0.9
    assert "add_value = 0.3 * error" in explain_rule(SAMPLE)
    assert explain_rule(__file__) is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_rule_saved_by_a_windows_editor_is_the_same(tmp_path, encoding):
    (tmp_path / "rule.json").write_text(SAMPLE.read_text(), encoding, newline="\r\n")
    assert explain_rule(tmp_path / "rule.json") == explain_rule(SAMPLE)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"learn": "add_valeu = gap"}, "nothing uses"),
        ({"learn": "add_value = eror"}, "did you mean 'error'"),
        ({"learn": "add_value = smooth(gap, 0.1)"}, "memory"),
        ({"discount": 1}, "discount must be"),
        ({"sweps": 1}, "did you mean 'sweeps'"),
        ({"choose": 3}, "must be text"),
    ],
)
def test_a_faulty_rule_is_refused_with_its_cause(tmp_path, parts, message):
    path = tmp_path / "rule.json"
    path.write_text(json.dumps(json.loads(SAMPLE.read_text()) | {"rule": parts}))
    with pytest.raises(UsageError, match=message):
        read_rule(path)
