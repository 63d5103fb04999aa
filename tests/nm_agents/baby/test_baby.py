import io
import shutil
from collections import Counter
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nm_envs
from nm_agents.baby.chat import Chat
from nm_agents.baby.mind import Baby
from nm_envs.cli import main
from nm_envs.errors import UnsupportedError

LIKE, YO = "Oh you like me, huh", "Yo, how you doing?"


def test_the_posts_example():
    baby = Baby()
    assert baby.speak() == "*waaa*"
    baby.learn("*waaa*", "What's wrong?")
    assert baby.reactions("*waaa*") == {"What's wrong?": 0}
    assert baby.speak("What's wrong?") == "*cooo*"
    baby.learn("*cooo*", LIKE)
    assert baby.reactions("*cooo*") == {LIKE: 0}
    assert [phrase.words for phrase in baby.phrases] == ["*waaa*", "*cooo*", "What's wrong?", LIKE]

    # The post strengthens *cooo* here, against its own third rule.
    baby.learn(YO, LIKE)
    assert baby.reactions("*cooo*") == baby.reactions(YO) == {LIKE: 0}
    assert list(baby.alike(YO)) == ["*cooo*"]
    baby.learn("*cooo*", "oh you like me, HUH?")
    assert baby.reactions("*cooo*") == {LIKE: 1}


def test_silence_is_not_stored_and_does_not_make_it_repeat_itself():
    baby, said = Baby(), []
    for _ in range(4):
        said.append(baby.speak())
        baby.learn(said[-1], None)
    assert said == ["*waaa*", "*cooo*"] * 2
    assert baby.reactions("*waaa*") == {}


LETTERS = st.sampled_from("abcdef")


@given(st.lists(st.tuples(LETTERS, st.none() | LETTERS), max_size=25), LETTERS)
def test_it_answers_as_people_did_or_to_something_alike_or_from_curiosity(turns, heard):
    baby, links = Baby(), Counter(turn for turn in turns if turn[1])
    for turn in turns:
        baby.learn(*turn)

    def strongest(said):
        drawn = {reply: count for (cause, reply), count in links.items() if cause == said}
        return {reply for reply, count in drawn.items() if count == max(drawn.values())}

    def chance(said):
        tries = sum(turn[0] == said for turn in turns)
        once = sum(cause == said and count == 1 for (cause, _), count in links.items())
        return (once + 0.3) / (tries + 1) if tries else 2

    siblings = {reply for cause, reply in links if (cause, heard) in links}
    peers = {cause for cause, reply in links if (heard, reply) in links}
    assert sorted(baby.alike(heard)) == sorted((siblings | peers) - {heard})
    if answers := strongest(heard) or set().union(*map(strongest, siblings)):
        assert baby.speak(heard) in answers
    baby.learn("*waaa*", None)
    baby.learn("*cooo*", None)
    turns = [*turns, ("*waaa*", None), ("*cooo*", None)]
    best = max(chance(phrase.words) for phrase in baby.phrases)
    assert chance(baby.speak()) == pytest.approx(best)


def test_the_agent_is_as_curious_as_the_mind_that_hears_the_words():
    env, baby = gym.make("nm_envs/ChatBaby-v0"), Baby()
    policy, observation = nm_envs.train("ChatBaby", "baby", steps=0).policy, env.reset(seed=0)[0]
    for _ in range(200):
        observation, *_, info = env.step(policy(observation))
        assert baby.find(info["said"]).promise == pytest.approx(baby.find(baby.speak()).promise)
        baby.learn(info["said"], info["heard"])


def test_the_agent_is_above_random_talk_and_can_be_saved(tmp_path):
    run = nm_envs.train("ChatBaby", "baby", steps=0, seed=1)
    assert run.score > 0.2
    run.save(tmp_path / "baby.json")
    assert nm_envs.load_policy(tmp_path / "baby.json")(run.file.stage().make().reset()[0]) == 0
    with pytest.raises(UnsupportedError, match="ChatBaby"):
        nm_envs.train("CartPole-v1", "baby", steps=0)


@pytest.fixture
def chat(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(typed):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed), "utf-8"))
        assert main(["chat", "--memory", "baby.db"]) == 0
        return capsys.readouterr().out

    return run


def test_a_later_chat_answers_with_what_it_was_told(chat):
    assert "Baby: Привет!" in chat("Привет!\n\n元気です。\n".encode())
    shown = chat("ПРИВЕТ\n/graph привет\n/quit\nnever read\n".encode())
    assert shown.count("Baby: 元気です。") == 3  # untried, as the answer, and after the graph
    assert "Привет!\n  -0-> 元気です。" in shown


def test_odd_input_does_no_harm(chat):
    shown = chat(b"\x1b[2Jhi\xff\n\n" + b"long " * 1000 + b"\n/grpah\n/graph\n")
    assert "\x1b" not in shown
    assert "ignored" in shown
    assert "phrases: 3, reactions: 1" in shown


def test_the_graph_is_drawn_as_svg_and_overwrites_nothing(chat):
    chat(b"<b>&hi\n")
    command = ["chat", "--memory", "baby.db", "--graph", "graph.svg"]
    assert main(command) == 0
    assert {"*waaa*", "<b>&hi"} <= set(ElementTree.parse("graph.svg").getroot().itertext())
    assert main(command) == 2
    assert main(["chat", "--memory", "absent.db", "--graph", "other.svg"]) == 2
    assert not Path("absent.db").exists()


def test_a_memory_of_format_1_is_read(tmp_path):
    path = shutil.copy(Path(__file__).with_name("format-1.db"), tmp_path)
    with closing(Chat(Path(path))) as talk:
        assert talk.baby.reactions("*waaa*") == {"What's wrong?": 0}
        assert talk.baby.find("*cooo*").tries == 1
