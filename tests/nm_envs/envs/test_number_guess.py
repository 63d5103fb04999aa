from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage


def hide(env, number, seed=0):
    observation, _ = env.reset(seed=seed)
    env.unwrapped.lane.secret = number
    return observation


def honest(number, guess, band):
    return int(np.sign(number - guess)) * (2 if abs(number - guess) > band else 1)


def questions_by_number(options):
    """How many questions the reference asks for each number. It must find them all."""
    stage = Stage(env_source(f"NumberGuess,{options}"), 0)
    env, policy, counts = stage.make(), stage.reference(), []
    for number in range(env.action_space.n):
        observation, terminated, asked = hide(env, number, seed=number), False, 0
        policy.reset()
        while not terminated:
            observation, reward, terminated, truncated, _ = env.step(policy(observation))
            assert not truncated
            asked -= reward
        counts.append(asked)
    return counts


def fewest_questions(numbers, band):
    """The least total over every way of asking, guesses outside the candidates included."""

    @cache
    def total(candidates):
        totals = []
        for guess in numbers:
            answers = {honest(number, guess, band) for number in candidates} - {0}
            groups = [tuple(n for n in candidates if honest(n, guess, band) == a) for a in answers]
            if candidates not in groups:
                totals.append(len(candidates) + sum(map(total, groups)))
        return min(totals)

    return total(tuple(numbers))


def least_total_by_intervals(size, band):
    totals = np.zeros(size + 1, int)
    for length in range(1, size + 1):
        lower = np.arange(length)
        one_side = totals[np.minimum(lower, band)] + totals[np.maximum(lower - band, 0)]
        totals[length] = length + (one_side + one_side[::-1]).min()
    return totals[size]


@pytest.mark.parametrize("options", ["hints=true", "hints=false"])
def test_the_reference_takes_7_217_questions_over_all_numbers(options):
    assert sum(questions_by_number(options)) == least_total_by_intervals(1000, 32) == 7217


@pytest.mark.parametrize(("size", "band"), [(2, 0), (13, 0), (17, 1), (24, 3), (9, 20)])
def test_no_way_of_asking_beats_the_reference(size, band):
    total = sum(questions_by_number(f"size={size},band={band}"))
    assert total == fewest_questions(range(size), band)


@pytest.mark.parametrize("options", ["noise=0.1", "noise=0.3,hints=false"])
def test_the_reference_finds_every_number_through_noise(options):
    assert 7.217 < np.mean(questions_by_number(options)) < 20


@given(st.integers(2, 60), st.integers(0, 70), st.data())
def test_answers_are_honest_and_the_interval_is_what_they_leave(size, band, data):
    numbers = st.integers(0, size - 1)
    env, number = gym.make("nm_envs/NumberGuess-v0", size=size, band=band), data.draw(numbers)
    hide(env, number)
    left = range(size)
    for guess in data.draw(st.lists(numbers, min_size=1, max_size=8)):
        observation, reward, terminated, _, info = env.step(guess)
        answer = honest(number, guess, band)
        left = [other for other in left if honest(other, guess, band) == answer]
        shown = observation * [size - 1, 1, size - 1, size - 1]
        assert shown == pytest.approx([guess, answer, left[0], left[-1]], abs=1e-4)
        assert (reward, terminated) == (-1, guess == number)
        assert info == ({"number": number} if terminated else {})
        if terminated:
            break


def test_noise_replaces_its_share_of_answers_but_never_says_equal():
    env, answers = gym.make("nm_envs/NumberGuess-v0", noise=0.4), []
    for seed in range(40):
        hide(env, 900, seed)
        answers += [env.step(0)[0][1] for _ in range(100)]
    shares = [answers.count(answer) / len(answers) for answer in (-2, -1, 1, 2)]
    assert shares == pytest.approx([0.1, 0.1, 0.1, 0.7], abs=0.025)
    assert 0 not in answers


def test_the_hundredth_question_ends_the_quiz_and_reveals_the_number():
    env = gym.make("nm_envs/NumberGuess-v0")
    for last_guess, ending in (0, (False, True)), (5, (True, False)):
        hide(env, 5)
        assert all(env.step(0)[2:] == (False, False, {}) for _ in range(99))
        assert env.step(last_guess)[2:] == (*ending, {"number": 5})


def test_without_hints_an_observation_tells_nothing_of_earlier_answers():
    env = gym.make("nm_envs/NumberGuess-v0", hints=False)
    assert env.unwrapped.observation_names == ("guess", "answer")
    seen = []
    for earlier in 100, 690:
        hide(env, 700)
        env.step(earlier)
        seen.append(env.step(999)[0].tolist())
    assert seen == [[1, -2], [1, -2]]
