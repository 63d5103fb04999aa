from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nm_envs.envs.car_design import BEST_CARS, track_of
from nm_envs.physics.car import DESIGN
from nm_envs.physics.terrain import height_at

ID = "nm_envs/CarDesign-v0"
DEFAULT = np.zeros(len(DESIGN))
designs = st.lists(st.sampled_from([-1, 1]) | st.floats(-1, 1), min_size=10, max_size=10)


def mean_speed(env, design, tracks):
    speeds = []
    for seed in range(tracks):
        env.reset(seed=seed)
        speeds.append(env.step(design)[1])
    return np.mean(speeds)


@pytest.fixture(scope="module")
def env():
    return gym.make(ID)


@given(design=designs, other=designs)
def test_a_race_does_not_depend_on_the_cars_before_it(env, design, other):
    env.reset(seed=3)
    first, _, third = (env.step(car) for car in (design, other, design))
    assert first[1] == third[1]
    assert (first[2], third[2]) == (False, True)


def test_the_best_car_depends_on_the_track():
    flat, rough = gym.make(ID, hills=0, bumps=0), gym.make(ID, hills=1, bumps=1)
    flat_car, rough_car = BEST_CARS
    assert mean_speed(flat, flat_car, 1) > 1.1 * mean_speed(flat, rough_car, 1)
    assert mean_speed(rough, rough_car, 40) > 1.1 * mean_speed(rough, flat_car, 40)
    assert mean_speed(flat, flat_car, 1) > mean_speed(flat, DEFAULT, 1)
    assert mean_speed(rough, rough_car, 40) > mean_speed(rough, DEFAULT, 40)


def test_every_corner_of_the_bounds_races_within_the_laws_of_motion():
    env = gym.make(ID, hills=1, bumps=1)
    lane, corners = env.unwrapped.lane, np.array(list(product((-1, 1), repeat=len(DESIGN))))
    for seed, design in enumerate(corners):
        env.reset(seed=seed)
        speed = env.step(design)[1]
        chassis, rear, front = lane.rig.poses[:3]
        assert -1 < speed < 30
        assert lane.top_speed < 45
        assert chassis.y > height_at(lane.ground, track_of(lane), chassis.x) - 0.2
        for wheel in (rear, front):
            assert np.hypot(wheel.x - chassis.x, wheel.y - chassis.y) < 2.5


@given(design=designs)
def test_every_design_stands_still_when_parked(design):
    env = gym.make("nm_envs/CarDrive-v0", design=design)
    env.reset(seed=0)
    for _ in range(99):
        angle, spin, speed, climb, *_ = env.step([0, 0])[0]
    assert abs(angle) < 0.35
    assert max(abs(spin), abs(speed), abs(climb)) < 0.1


def test_the_observation_reports_the_last_race():
    env = gym.make(ID, hills=0.25, bumps=0)
    env.reset(seed=0)
    observation, reward, *_ = env.step(BEST_CARS[1])
    seen = dict(zip(env.unwrapped.observation_names, observation.tolist(), strict=True))
    assert (seen["hills"], seen["bumps"], seen["flipped"], seen["stuck"]) == (0.25, 0, 0, 0)
    assert seen["tries_left"] == pytest.approx(2 / 3)
    assert seen["top_speed"] > seen["mean_speed"] == pytest.approx(reward / 10)
    assert [seen[f"last_{name}"] for name in DESIGN] == pytest.approx(BEST_CARS[1])
