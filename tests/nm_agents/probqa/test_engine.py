import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from nm_agents import ProbQa
from nm_agents.probqa.choosing import appraise
from nm_agents.probqa.knowledge import SLIP, Knowledge
from nm_envs.errors import UsageError


def random_counts(seed, shape=(6, 3, 9)):
    return np.random.default_rng(seed).integers(1, 9, shape)


def shares_of(counts):
    return counts**2 / (counts**2).sum(axis=1, keepdims=True)


def chances(quiz):
    return [chance for _, chance in sorted(quiz.top(1000))]


def play(engine, quizzes, noise=0.0):
    """Guess numbers below 64 from "lower", "equal" and "higher". Returns each quiz's length."""
    chance, lengths = random.Random(0), []
    for _ in range(quizzes):
        number, quiz, length = chance.randrange(64), engine.start_quiz(), 0
        while length < 40 and not (length and quiz.top(1)[0][0] == number):
            question = quiz.next_question()
            honest = 1 + (number > question) - (number < question)
            quiz.answer(question, chance.randrange(3) if chance.random() < noise else honest)
            length += 1
        quiz.learn(number)
        lengths.append(length)
    return np.array(lengths)


def test_it_learns_binary_search_from_nothing():
    lengths = play(ProbQa(64, 3, 64, seed=0), 1500)
    assert lengths[:20].mean() > 25
    assert lengths[-500:].max() < 12
    assert lengths[-500:].mean() < np.log2(64)


def test_it_survives_wrong_answers():
    assert np.mean(play(ProbQa(64, 3, 64, seed=0), 2500, noise=0.1)[-500:] < 40) > 0.95


def test_a_seed_fixes_it_and_a_copy_goes_on_alike():
    first, second = ProbQa(64, 3, 64, seed=1), ProbQa(64, 3, 64, seed=1)
    np.testing.assert_equal(play(first, 50), play(second, 50))
    np.testing.assert_equal(play(pickle.loads(pickle.dumps(first)), 50), play(second, 50))


@given(st.integers(0, 999), st.dictionaries(st.integers(0, 5), st.none() | st.integers(0, 2)))
def test_the_posterior_follows_bayes_rule(seed, answers):
    counts = random_counts(seed) + 4
    quiz, expected = ProbQa.from_counts(counts).start_quiz(), np.ones(9)
    for question, answer in answers.items():
        quiz.answer(question, answer)
        if answer is not None:
            expected *= (1 - SLIP) * shares_of(counts)[question, answer] + SLIP / 3
    assert chances(quiz) == pytest.approx(expected / expected.sum(), rel=0.06)
    leading = [chance for _, chance in quiz.top(4)]
    assert leading == pytest.approx(sorted(chances(quiz), reverse=True)[:4])


@given(st.integers(0, 999))
def test_gain_and_distance_match_their_definitions(seed):
    counts, posterior = random_counts(seed), np.random.default_rng(seed).dirichlet(np.ones(9))
    joint = shares_of(counts)[0] * posterior
    answers = joint.sum(axis=1)
    after = joint / answers[:, None]
    gain = entropy(posterior, base=2) - answers @ entropy(after, base=2, axis=1)
    distance = np.sqrt(answers @ ((after - posterior) ** 2).sum(axis=1))
    found = appraise(Knowledge.of(counts, None), posterior.astype(np.float32), 0)
    assert found == pytest.approx((gain, distance), abs=0.015)


def test_questions_are_drawn_among_the_best():
    answers = np.array([[0, 0, 1, 1], [0, 1, 0, 1], [0, 0, 0, 1], [1, 1, 1, 1]])
    engine = ProbQa.from_counts(np.stack([1 - answers, answers], axis=1), seed=0)
    assert {engine.start_quiz().next_question() for _ in range(100)} == {0, 1}


def test_the_prior_follows_favourites_but_not_luck():
    counts = np.zeros((1, 2, 4))
    assert chances(ProbQa.from_counts(counts, [9, 11, 12, 8]).start_quiz()) == [0.25] * 4
    favoured = chances(ProbQa.from_counts(counts, [700, 100, 100, 100]).start_quiz())
    assert favoured == pytest.approx([0.7, 0.1, 0.1, 0.1], abs=0.01)


def test_an_answer_can_be_replaced_and_anything_undone():
    engine = ProbQa.from_counts(random_counts(0))
    quiz, plain = engine.start_quiz(), engine.start_quiz()
    plain.answer(0, 2)
    quiz.answer(0, 1)
    before = chances(quiz)
    quiz.answer(0, 2)
    assert chances(quiz) == chances(plain)
    quiz.rule_out(3)
    assert 3 not in dict(quiz.top(9))
    quiz.undo()
    quiz.undo()
    assert chances(quiz) == before


def test_it_grows_from_nothing_in_the_middle_of_quizzes():
    engine = ProbQa(0, 2, 0, seed=0)
    quiz = engine.start_quiz()
    assert (quiz.next_question(), quiz.top()) == (None, [])
    for number in range(12):
        quiz = engine.start_quiz()
        assert (engine.add_question(), engine.add_target()) == (number, number)
        while (question := quiz.next_question()) is not None:
            quiz.answer(question, int(question == number))
        quiz.learn(number)
    np.testing.assert_equal(engine.counts[:, 1], np.eye(12))
    np.testing.assert_equal(engine.counts[:, 0], np.triu(np.ones((12, 12)), 1))
    np.testing.assert_equal(engine.plays, np.ones(12))


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda quiz: quiz.answer(6, 0), "question"),
        (lambda quiz: quiz.answer(-1, 0), "question"),
        (lambda quiz: quiz.answer(0, 3), "answer"),
        (lambda quiz: quiz.answer(0, 0.5), "answer"),
        (lambda quiz: quiz.learn(9), "target"),
        (lambda quiz: quiz.rule_out("cat"), "target"),
        (lambda quiz: quiz.undo(), "nothing to undo"),
        (lambda quiz: [quiz.learn(0), quiz.learn(0)], "already"),
        (lambda _: ProbQa(10**5, 5, 10**5), "limit"),
        (lambda _: ProbQa.from_counts(np.full((2, 2, 2), np.nan)), "counts"),
        (lambda _: ProbQa.from_counts(np.ones((2, 2, 2)), [1]), "plays"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(UsageError, match=message):
        misuse(ProbQa(6, 3, 9).start_quiz())
