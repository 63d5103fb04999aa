import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from nm_agents import CircleGrowthClassifier
from nm_envs.bench.judge import Judge
from nm_envs.bench.seeds import Purpose
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.envs.circle_data import PATTERNS
from nm_envs.errors import UsageError


def make(**options):
    return gym.make("nm_envs/CircleGrowth-v0", **options).unwrapped


def discs_of(env):
    discs = env.lane.dish.discs[: env.simulation.discs]
    return np.column_stack([discs["x"], discs["y"]]), discs["colour"].copy(), discs["radius"].copy()


def hidden_of(env, count=256):
    hidden = env.lane.hidden
    return np.column_stack([hidden.x, hidden.y])[:count], hidden.colour[:count]


def finish(env, seed, rate=lambda: 0.0):
    env.reset(seed=seed)
    total, has_ended = 0.0, False
    while not has_ended:
        _, reward, *endings, _ = env.step([rate()])
        total, has_ended = total + reward, any(endings)
    return total


def test_the_radii_approach_the_exact_ones_as_the_tick_shrinks():
    errors = []
    for tick in (0.02, 0.004, 0.0008):
        env = make(data="blobs", tick=tick)
        finish(env, 3)
        points, colours, radii = discs_of(env)
        errors.append(np.abs(radii - CircleGrowthClassifier().fit(points, colours).radii_).max())
        assert errors[-1] < 2 * tick
    assert errors[0] > 2 * errors[1] > 4 * errors[2]


@pytest.mark.parametrize("data", PATTERNS)
def test_the_return_is_the_gain_in_accuracy_and_only_touching_discs_stop(data):
    env, random = make(data=data), np.random.default_rng(0)
    total = finish(env, 1, lambda: random.uniform(-1, 1))
    (points, colours, radii), (hidden, truth) = discs_of(env), hidden_of(env)
    before, after = (
        100 * np.mean(colours[(cdist(hidden, points) - grown).argmin(axis=1)] == truth)
        for grown in (0, radii)
    )
    assert total == pytest.approx(after - before)
    touches = (cdist(points, points) < radii + radii[:, None]) & (colours != colours[:, None])
    assert (touches.any(axis=1) != env.lane.dish.discs["is_growing"][:60]).all()


def test_a_tick_runs_once_every_disc_has_its_rate():
    env, rates = make(), np.linspace(-1, 1, 60)
    env.reset(seed=0)
    for rate in rates:
        assert not discs_of(env)[2].any()
        env.step([rate])
    np.testing.assert_allclose(discs_of(env)[2], 0.01 * (1 + rates), atol=1e-8)


def test_each_disc_sees_its_own_neighbourhood():
    env = make()
    observation, _ = env.reset(seed=4)
    points, colours, _ = discs_of(env)
    for disc, apart in enumerate(cdist(points, points)):
        seen, others = (
            dict(zip(env.observation_names, observation, strict=True)),
            apart.argsort()[1:],
        )
        agrees = colours[others] == colours[disc]
        assert seen["agreement"] == 2 * agrees[:4].mean() - 1
        assert seen["wide_agreement"] == 2 * agrees[:8].mean() - 1
        assert seen["friend_distance"] == pytest.approx(5 * apart[others[agrees][0]])
        assert seen["rival_distance"] == pytest.approx(5 * apart[others[~agrees][0]])
        observation, *_ = env.step([0])


@pytest.mark.parametrize("noise", [0, 0.2])
def test_noise_is_the_share_of_wrong_labels(noise):
    env, wrong = make(data="s-form", noise=noise), []
    for seed in range(50):
        env.reset(seed=seed)
        points, colours, _ = discs_of(env)
        wrong.append(colours != (points[:, 0] > 0.5 - 0.28 * np.sin(2 * np.pi * points[:, 1])))
    assert np.mean(wrong) == pytest.approx(noise, abs=noise / 8)


def test_the_reference_is_six_points_above_uniform_growth():
    stage = Stage(env_source("CircleGrowth"), 0)
    judge, env = Judge(stage, Purpose.TUNING, 150), make()
    uniform = [finish(env, int(seed)) for seed in judge.seeds]
    assert judge.returns(stage.reference()).mean() > np.mean(uniform) + 6


@pytest.fixture
def table(tmp_path):
    rows = (f"{row * 1000};{row * 7 % 40},5;{'ab'[row // 20]}" for row in range(40))
    (tmp_path / "table.csv").write_text("\n".join(["mass;depth;kind", *rows]))
    return tmp_path / "table.csv"


def test_a_table_is_split_anew_into_discs_and_hidden_points(table):
    env, splits = make(data=table, noise=0), set()
    for seed in range(5):
        env.reset(seed=seed)
        (points, colours, _), (hidden, _) = discs_of(env), hidden_of(env, 20)
        rows = np.rint(39 * np.r_[points[:, 0], hidden[:, 0]])
        assert sorted(rows) == list(range(40))
        assert (colours == rows[:20] // 20).all()
        splits.add(frozenset(rows[:20]))
    assert len(splits) == 5


def test_wrong_data_is_refused(table):
    with pytest.raises(UsageError, match="did you mean 'spiral'"):
        make(data="spirals")
    with pytest.raises(UsageError, match="data must be a table"):
        make(x="mass")
    table.write_text("x,y,z,kind\n" + "1,2,3,a\n4,5,6,b\n" * 3)
    with pytest.raises(UsageError, match="name x and y"):
        make(data=table)
    with pytest.raises(UsageError, match="6 complete rows; 18 are needed"):
        make(data=table, x="x", y="z")
