"""Ways of playing an environment, each as work for `timing.race`. Actions are chosen beforehand."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.box2d.bipedal_walker import BipedalWalkerHeuristics
from gymnasium.envs.box2d.lunar_lander import heuristic as land
from gymnasium.vector.utils import batch_space
from timing import Work, time_once

from nm_envs.bench.meter import Stopwatch
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.registry import environments

OURS = environments()
LAKE_MOVES = (0, 3, 3, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0)  # the best move on each square
PEER_MICROSECONDS = 50.0
CALL_MICROSECONDS = 10_000  # work comes in pieces about this long
LEAD_IN_STEPS, LEAD_IN_MICROSECONDS = 100, 300_000

Env = gym.Env[Any, Any]


def make(name: str, **options: Any) -> Env:
    """One of ours by its short name, or a peer."""
    return gym.make(OURS.get(name, name), **options)


def make_vec(name: str, lanes: int, threads: int = 1) -> Any:
    """A native vector environment."""
    if name in OURS:
        return gym.make_vec(OURS[name], lanes, threads=threads)
    return gym.make_vec(name, lanes, "vector_entry_point")


def step_cost(env: Any) -> float:
    """Roughly the microseconds of one lane's step."""
    simulation = getattr(env.unwrapped, "simulation", None)
    return getattr(simulation, "step_microseconds", PEER_MICROSECONDS)


def _samples(space: gym.Space[Any], count: float) -> list[Any]:
    space.seed(0)
    return [space.sample() for _ in range(int(count))]


def random_play(env: Env, units: Callable[[], int] | None = None) -> Work:
    """Steps through `gym.make`. With `units`, each step counts for as many as that says."""
    env.reset(seed=0)
    actions = _samples(env.action_space, np.clip(CALL_MICROSECONDS / step_cost(env), 200, 2000))
    if units is None:
        return lambda: _play(env, actions)
    return lambda: sum(_play(env, [action]) * units() for action in actions)


def _play(env: Env, actions: list[Any]) -> int:
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return len(actions)


def _skilled_player(name: str, env: Env) -> Callable[[], Callable[[Any], Any]]:
    """Makes a fresh policy for each episode."""
    if name in OURS:
        reference = Stage(env_source(name), 0).reference()

        def fresh() -> Callable[[Any], Any]:
            reference.reset()
            return reference

        return fresh
    return {
        "FrozenLake-v1": lambda: LAKE_MOVES.__getitem__,
        "CartPole-v1": lambda: lambda seen: int(seen @ (0.1, 0.5, 10, 2) > 0),
        "LunarLander-v3": lambda: lambda seen: land(env, seen),
        "BipedalWalker-v3": lambda: BipedalWalkerHeuristics().step_heuristic,
    }[name]


def reference_play(name: str) -> Work:
    """Whole episodes of skilled play through `gym.make`, recorded once and then replayed."""
    env, actions = make(name), list[Any]()
    new_policy, (observation, _) = _skilled_player(name, env), env.reset(seed=0)
    while len(actions) < min(2000, 5 * CALL_MICROSECONDS / step_cost(env)):
        policy, has_ended = new_policy(), False
        while not has_ended:
            action = policy(observation)
            actions.append(action.copy() if isinstance(action, np.ndarray) else action)
            observation, _, *endings, _ = env.step(action)
            has_ended = any(endings)
        observation, _ = env.reset()

    def work() -> int:
        env.reset(seed=0)
        return _play(env, actions)

    return work


def vector_play(envs: Any, seed: int | None = 0) -> Work:
    """Random steps of a vector environment, after a lead-in that spreads the lanes' episodes."""
    lanes, space = envs.num_envs, batch_space(envs.single_action_space, envs.num_envs)
    envs.reset(seed=seed)
    cost = 1e6 * min(time_once(partial(envs.step, action)) for action in _samples(space, 2))
    steps = int(np.clip(CALL_MICROSECONDS / max(cost, 1), 1, 500))
    lead_in = int(min(LEAD_IN_STEPS, LEAD_IN_MICROSECONDS / max(cost, 1)))
    actions = _samples(space, max(steps, lead_in, 2))
    for action in actions[:lead_in]:
        envs.step(action)

    def work() -> int:
        piece = actions[:steps]
        for action in piece:
            envs.step(action)
        actions[:] = actions[steps:] + piece
        return steps * lanes

    return work


def vector_reference_play(name: str, lanes: int, steps: int) -> Work:
    """The reference in every lane, recorded once and then replayed."""
    envs, live, actions = make_vec(name, lanes), np.arange(lanes), []
    act = Stage(env_source(name), 0).reference().actor(live)
    observations, _ = envs.reset(seed=0)
    rows = np.zeros((lanes, len(envs.action_names)), np.float32)
    for _ in range(steps):
        act(observations, live, rows)
        actions.append(rows.reshape(envs.action_space.shape).astype(envs.action_space.dtype))
        observations = envs.step(actions[-1])[0]

    def work() -> int:
        envs.reset(seed=0)
        for action in actions:
            envs.step(action)
        return steps * lanes

    return work


def resets(env: Env) -> Work:
    """Resets through `gym.make`."""
    env.reset(seed=0)
    return lambda: len([env.reset() for _ in range(50)])


def frames(name: str, stopwatch: Stopwatch) -> Work:
    """`rgb_array` frames. The stopwatch pauses for a random step before each."""
    env = make(name, render_mode="rgb_array")
    env.reset(seed=0)
    actions = _samples(env.action_space, 30)

    def work() -> int:
        for action in actions:
            stopwatch.on_start()
            _play(env, [action])
            stopwatch.on_end()
            env.render()
        return len(actions)

    return work


def two_player_play() -> Work:
    """Random play by both sides of StickFight's `ParallelEnv`."""
    from nm_envs.envs.stick_fight.parallel import parallel_env

    env, rows = parallel_env(), np.random.default_rng(0).uniform(-1, 1, (200, 2, 8))
    actions = [dict(zip(env.possible_agents, row, strict=True)) for row in rows]

    def work() -> int:
        for action in actions:
            if not env.agents:
                env.reset()
            env.step(action)
        return len(actions)

    return work
