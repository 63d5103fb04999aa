import json

import numpy as np
import pytest
from filelock import FileLock

from nm_agents.meta import session
from nm_agents.meta.courses import COURSES, Sample, try_rule
from nm_agents.meta.guide import Guide
from nm_agents.meta.master import Master, here
from nm_agents.meta.proposals import Proposer
from nm_agents.meta.rule import Rule
from nm_agents.meta.rule_file import read_rule
from nm_agents.meta.step_form import STEPS
from nm_envs.cli import main
from nm_envs.errors import UsageError

PLAIN = {"choose": "score = value", "learn": "add_value = 0.3 * error"}


@pytest.fixture(autouse=True)
def _short_heats(monkeypatch):
    bandits = {"training": ("steady-bandit",), "choosing": ("contextual-bandit",), "heat": 1}
    monkeypatch.setitem(COURSES, "steps", COURSES["steps"]._replace(**bandits))
    bowls = {"training": ("bowl",), "choosing": ("ledge",), "heat": 1, "baselines": {}}
    monkeypatch.setitem(COURSES, "search", COURSES["search"]._replace(**bowls))


def train(folder, rounds, families=(), **given):
    with session.opened(folder, given, families) as master:
        session.train(master, folder, here, rounds, 600, lambda share: None)
    return json.loads((folder / session.CHECKPOINT).read_text())


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    train(tmp_path / "broken", 2, seed=3)
    assert train(tmp_path / "broken", 4) == train(tmp_path / "whole", 4, seed=3)
    assert read_rule(tmp_path / "whole" / session.CHAMPION).form is STEPS
    assert (tmp_path / "whole" / session.PICTURE).read_bytes().startswith(b"\x89PNG")


def test_a_search_from_nothing_learns_to_climb():
    master = Master.new("search", "nothing", 0)
    for _ in range(6):
        master.play_round()
    unseen = Sample("search", ("bowl",), 0, 10)
    assert try_rule((unseen, {})).fitness.mean() == 0
    assert try_rule((unseen, master.champion.to_json())).fitness.mean() > 0.3


def test_a_family_can_be_added_on_resuming_but_not_a_held_out_one(tmp_path):
    before = train(tmp_path, 1)
    after = train(tmp_path, 2, ["delayed"])
    assert after["families"] == ["steady-bandit", "delayed"]
    assert after["baselines"].keys() == before["baselines"].keys()
    assert after["baselines"] != before["baselines"]
    with pytest.raises(UsageError, match="kept out of training"):
        train(tmp_path, 3, ["windy"])


def test_another_runs_folder_is_left_alone(tmp_path):
    (tmp_path / session.CHECKPOINT).write_text(json.dumps(Master.new("steps", "nothing", 5).state))
    with pytest.raises(UsageError, match="--seed 5"):
        train(tmp_path, 1, seed=6)
    with FileLock(tmp_path / session.LOCK), pytest.raises(UsageError, match="is running"):
        train(tmp_path, 1)
    (tmp_path / session.CHECKPOINT).rename(tmp_path / session.CHAMPION)
    with pytest.raises(UsageError, match="choose another folder"):
        train(tmp_path, 1)


@pytest.mark.parametrize(
    "content", ["{", "[]", '{"format": "nm-envs master", "version": 1, "kind": "steps"}']
)
def test_the_command_names_a_damaged_checkpoint(tmp_path, capsys, content):
    (tmp_path / session.CHECKPOINT).write_text(content)
    assert main(["meta-train", "--out", str(tmp_path)]) == 2
    assert "cannot resume" in capsys.readouterr().err


def test_every_proposal_reads_back_from_its_text_and_behaves_alike():
    generator = np.random.default_rng(0)
    proposer = Proposer(read_rule("steps"), [Rule.from_json(STEPS, PLAIN)], generator)
    for _ in range(60):
        proposal = proposer.draw(is_afresh=False)
        again = Rule.from_json(STEPS, proposal.rule.to_json())
        assert Proposer(again, [], generator).unchanged.behaviour == proposal.behaviour


def test_the_critic_learns_what_predicts_a_gain():
    generator, guide, parent = np.random.default_rng(0), Guide(), Rule.from_json(STEPS, PLAIN)
    proposer = Proposer(parent, [], generator)

    def lesson(count):  # here, the less a change costs, the more it gains
        drafts = [proposer.draw(is_afresh=False) for _ in range(count)]
        gains = np.array([1 / draft.rule.cost for draft in drafts])
        return drafts, [guide.looks(draft, parent.cost) for draft in drafts], gains

    for _ in range(10):
        guide.note(*lesson(30))
        guide.reflect(generator)
    _, looks, gains = lesson(100)
    assert "growth" in guide.to_json()["critic"]
    assert gains[np.argsort(-guide.ranks(looks))[:20]].mean() > np.quantile(gains, 0.6)


@pytest.mark.parametrize(
    ("kind", "parts", "left"),
    [
        ("steps", {"choose": "score = value + a + b", "learn": PLAIN["learn"]}, []),
        ("steps", PLAIN | {"learn": [PLAIN["learn"], "add_a = b", "add_b = reward - b"]}, []),
        ("steps", {"choose": "score = a", "learn": "add_a = reward - a"}, ["a", "add_a"]),
        ("search", {"weigh": "weight = rank", "move": "move = 0.25 * pull + a + agreement"}, []),
    ],
)
def test_tidying_drops_only_the_free_numbers_that_do_nothing(kind, parts, left):
    rule = Rule.from_json(COURSES[kind].form, parts)
    names = {node.name for map in rule.tidied().maps.values() for node in map.nodes}
    assert sorted(names & {"a", "b", "add_a", "add_b", "agreement"}) == left
    sample = Sample(kind, COURSES[kind].training, 0, 3)
    before, after = (try_rule((sample, it.to_json())).curves for it in (rule, rule.tidied()))
    np.testing.assert_allclose(after, before)
