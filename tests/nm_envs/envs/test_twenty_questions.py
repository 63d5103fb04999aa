import pickle

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nm_envs
from nm_envs.envs.catalogue import BUILT_IN, everyday_things, read_catalogue
from nm_envs.errors import UsageError

PETS = "name,fur,legs,diet\ncat,yes,4,meat\nhen,no,2,seeds\nant,no,6,\n"
NAN = float("nan")


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return tmp_path / "table.csv"

    return write


def make(**options):
    return gym.make("nm_envs/TwentyQuestions-v0", **options)


@pytest.mark.parametrize(
    "text",
    [
        PETS,
        "\ufeffMy pets\n\n" + PETS.replace(",", ";").replace("yes", "TRUE").replace("\n", "\r\n"),
        PETS.replace("yes", "x").replace("no", ""),
        PETS.replace("yes", "1.0").replace("no", "0.0"),
        "fur,legs,diet,Name\nY,4,meat,cat\nn,2,seeds,hen\nN,6,NA,ant\n",
    ],
)
def test_columns_become_yes_or_no_questions_however_they_are_written(table, text):
    targets, questions, yes = read_catalogue(table(text))
    assert targets == ["cat", "hen", "ant"]
    assert questions == ["fur?", "legs: 2?", "legs: 4?", "legs: 6?", "diet: meat?"]
    np.testing.assert_equal(yes, [[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 1], [1, 0, NAN]])


def test_rows_that_share_a_name_are_one_target(table):
    targets, _, yes = read_catalogue(table("name,venomous\nfrog,0\nFrog,1\nnewt,0\n"))
    assert (targets, yes.tolist()) == (["frog", "newt"], [[0.5, 0]])


@given(st.lists(st.integers(-999, 999), min_size=9, max_size=33, unique=True))
def test_thresholds_tell_all_of_a_few_dozen_numbers_apart(tmp_path_factory, weights):
    path = tmp_path_factory.getbasetemp() / "weights.csv"
    path.write_text("name,kg\n" + "".join(f"thing {kg},{kg}\n" for kg in weights))
    catalogue = read_catalogue(path)
    assert catalogue.most_alike() == 1
    for question, answers in zip(catalogue.questions, catalogue.yes, strict=True):
        least = int(question.removeprefix("kg: at least ").removesuffix("?"))
        assert answers.tolist() == [kg >= least for kg in weights]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,fur\ncat,yes\n", "from 2 to"),
        ("name,fur\ncat,yes\n,no\ndog,no\n", "line 3: the target has no name"),
        ("name,fur,legs\ncat,,\ndog,,\n", "traits|header"),
    ],
)
def test_a_table_that_makes_no_quiz_is_refused(table, text, message):
    with pytest.raises(UsageError, match=message):
        make(catalogue=table(text))


def test_the_built_in_things_are_marked_and_can_all_be_told_apart():
    assert "model-labelled" in BUILT_IN.read_text().splitlines()[0]
    assert len(everyday_things().targets) >= 100
    assert everyday_things().most_alike() == 1


def test_answers_are_those_of_the_revealed_target(table):
    env = make(catalogue=table(PETS), render_mode="ansi")
    rows = [[1, -1, 1, -1, 1], [-1, 1, -1, -1, -1], [-1, -1, -1, 1, 0]]
    for seed in range(10):
        env.reset(seed=seed)
        for action in range(8):
            observation, reward, terminated, _, info = env.step(action)
            assert reward == -1
            assert observation[5:].tolist() == [later > action for later in range(8)]
            if terminated:
                break
        assert info == {"target": action - 5}
        assert observation[:5].tolist() == rows[info["target"]]
        assert env.render().endswith(f"It was: {['cat', 'hen', 'ant'][info['target']]}.")


def test_answers_are_wrong_or_unsure_as_often_as_asked(table):
    catalogue = table("name,fur\ncat,yes\ndog,yes\n")
    env = make(catalogue=catalogue, noise=0.25, unsure=0.2, turns=4000)
    env.reset(seed=0)
    answers = np.array([env.step(0)[0][0] for _ in range(4000)])
    assert [np.mean(answers == said) for said in (-1, 0, 1)] == pytest.approx(
        [0.2, 0.2, 0.6], abs=0.03
    )


def test_the_reference_guesses_through_targets_that_no_question_separates(table):
    twins = table("name,fur\n" + "".join(f"cat {number},yes\n" for number in range(30)))
    run = nm_envs.train(f"TwentyQuestions,catalogue={twins}", "reference", steps=0)
    assert set(run.returns) == set(range(-30, 0))


def test_the_reference_halves_the_field_and_survives_wrong_answers(table):
    rows = "".join(f"n{number},{','.join(f'{number:06b}')}\n" for number in range(64))
    label = f"TwentyQuestions,catalogue={table('name,a,b,c,d,e,f' + chr(10) + rows)}"
    assert nm_envs.train(label, "reference", steps=0).mean_return == pytest.approx(-6.5, abs=0.1)
    noisy = nm_envs.train("TwentyQuestions,noise=0.05,unsure=0.05", "reference", steps=0)
    assert np.mean(noisy.returns > -20) > 0.9


def test_a_copy_needs_no_file(table):
    env = make(catalogue=(path := table(PETS)))
    env.reset(seed=0)
    path.unlink()
    np.testing.assert_equal(pickle.loads(pickle.dumps(env)).step(0), env.step(0))
