from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

from nm_envs.envs.caregiver import built_in_caregiver
from nm_envs.envs.dialogues import read_dialogues
from nm_envs.envs.words import phrase_key
from nm_envs.errors import UsageError

TALK = "categories:\n- test\nconversations:\n- - Hello\n  - Yes\n  - 1.10\n- - hello!\n  - 你好\n"


@pytest.fixture
def dialogues(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "talk.yml").write_bytes(text.encode(encoding))
        return tmp_path / "talk.yml"

    return write


def make(**options):
    return gym.make("nm_envs/ChatBaby-v0", **options)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TALK, "utf-8"),
        (TALK.replace("\n", "\r\n\r\n").replace("conv", "Conv"), "utf-8-sig"),
        (TALK + "  -\n-\n", "utf-16"),
        ('[[Hello, Yes, 1.10], ["hello!", 你好]]', "utf-8"),
        (TALK.replace("- - hello", "conversations:\n- - hello"), "utf-8"),
    ],
)
def test_every_line_is_read_as_text(dialogues, text, encoding):
    expected = [["Hello", "Yes", "1.10"], ["hello!", "你好"]]
    assert read_dialogues(dialogues(text, encoding)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no dialogues"),
        ("conversations:\n- Hello\n", "line 2: expected a list"),
        ("conversations:\n- - Hello\n  - Note: this\n", "line 3: .*quotes"),
        ("conversations:\n- - Hello\n  - *sigh\n", "line 3: .*quotes"),
        ("conversations:\n- - &more words\n", "line 2: .*quotes"),
        ('conversations:\n- - "Hello\n', "line 3"),
        pytest.param("[" * 100_000, "nest", id="deep"),
        ("[" * 20 + "]" * 20, "nested over 16 deep"),
        pytest.param("#" * 5_000_000, "larger", id="large"),
        pytest.param(str([[f"n{n}"] for n in range(10_000)]), "over 10,000", id="many"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(dialogues, text, message):
    with pytest.raises(UsageError, match=message):
        make(dialogues=dialogues(text))


@pytest.mark.parametrize(
    ("first", "second", "match"),
    [
        ("How  are you?!", "how are you", True),
        ("¿Qué tal?", "que\u0301 tal", True),
        ("STRASSE…", "Straße", True),
        ("你好。", "你好", True),
        ("كيف حالك؟", "كيف حالك", True),
        ("नमस्ते।", "नमस्ते", True),
        ("C#", "C", False),
        ("?", "!", False),
    ],
)
def test_phrases_match_without_case_and_end_punctuation(first, second, match):
    assert (phrase_key(first) == phrase_key(second)) == match


def test_all_of_a_file_can_be_reached_and_finding_it_ends_the_childhood(dialogues):
    env, met, terminated = make(dialogues=dialogues(TALK), turns=10_000), set(), False
    env.reset(seed=0)
    env.action_space.seed(0)
    while not terminated:
        _, reward, terminated, _, info = env.step(env.action_space.sample())
        if reward > 0:
            met.add((info["said"], info["heard"]))
    openings = {("*waaa*", "Hello"), ("*cooo*", "Hello")}
    assert met == openings | {("Hello", "Yes"), ("Hello", "你好"), ("Yes", "1.10")}
    assert info["found"] == 1


def test_rewards_and_observations_follow_from_the_words_alone():
    env, generator = make(instance=3), np.random.default_rng(0)
    phrases = env.unwrapped.simulation.caregiver.phrases
    for seed in range(2):
        env.reset(seed=seed)
        known, tries, met = {"*waaa*", "*cooo*"}, Counter(), {words: Counter() for words in phrases}
        for action in generator.integers(len(phrases), size=200) % generator.integers(1, 77, 200):
            observation, reward, *_, info = env.step(action)
            said, heard = info["said"], info["heard"]
            assert said == (phrases[action] if phrases[action] in known else "*babble*")
            assert reward == (1 if heard and not met[said][heard] else -0.1)
            tries[said] += 1
            if heard:
                known.add(heard)
                met[said][heard] += 1
            counts = [(1, len(met[p]), list(met[p].values()).count(1)) for p in phrases]
            shares = np.array(counts).T / [tries[words] + 1 for words in phrases]
            number = phrases.index(heard) + 1 if heard else 0
            expected = [number / len(phrases), *(p in known for p in phrases), *shares.ravel()]
            np.testing.assert_allclose(observation, expected, rtol=1e-6)


def test_the_caregiver_is_silent_as_often_as_asked():
    env = make(silence=0.3, turns=3000)
    env.reset(seed=0)
    assert np.mean([not env.step(0)[4]["heard"] for _ in range(3000)]) == pytest.approx(
        0.3, abs=0.03
    )


def test_instances_share_their_phrases_and_differ_in_their_replies():
    caregivers = [built_in_caregiver(instance) for instance in range(20)]
    assert len({tuple(caregiver.phrases) for caregiver in caregivers}) == 1
    assert len({str(caregiver.replies) for caregiver in caregivers}) == 20
    assert built_in_caregiver(7) == caregivers[7]
