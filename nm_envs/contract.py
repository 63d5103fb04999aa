"""What every environment meets, as pytest tests. To inherit them:

class TestMaze(Contract):
    name = "Maze"
"""

import copy
import gc
import hashlib
import os
import pickle
import random
import subprocess
import sys
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Discrete
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics

from nm_envs.bench.judge import Judge
from nm_envs.bench.policy import RandomPolicy
from nm_envs.bench.seeds import Purpose
from nm_envs.bench.sources import EnvSource
from nm_envs.bench.stage import Stage
from nm_envs.registry import environments

Env = gym.Env[Any, Any]
LANES = 3


def play(env: Env, steps: int, seed: int = 0) -> list[Any]:
    """All that an environment returns under seeded random actions, across resets."""
    space = copy.deepcopy(env.action_space)
    space.seed(seed)
    results: list[Any] = []
    for _ in range(steps):
        results.append(env.step(space.sample()))
        if results[-1][2] or results[-1][3]:
            results.append(env.reset())
    return results


def fingerprint(env: Env, steps: int = 200) -> str:
    """A hash of the observations, rewards and endings that follow from seed 0."""
    results = [env.reset(seed=0), *play(env, steps)]
    numbers = np.concatenate([np.hstack(result[:-1]) for result in results])
    return hashlib.sha256(numbers.tobytes()).hexdigest()


def same(first: Any, second: Any) -> bool:
    """Whether two results are equal bit for bit."""
    return data_equivalence(first, second, exact=True)


class Contract:
    """Set `name`, and whatever else differs from the defaults."""

    name: ClassVar[str]
    options: ClassVar[dict[str, Any]] = {}
    endings: ClassVar[set[str]] = {"terminated", "truncated"}  # those that can happen
    steady_fields: ClassVar[set[str]] = set()  # prefixes of fields that these options hold still
    steps: ClassVar[int] = 150  # the length of most tests; lower it if a step is slow
    episodes: ClassVar[int] = 8  # of each kind of play
    resets: ClassVar[int] = 10_000

    def make(self, **settings: Any) -> Env:
        """The environment under test."""
        return gym.make(environments()[self.name], **self.options | settings)

    def make_vec(self, mode: str = "vector_entry_point", **settings: Any) -> Any:
        """A few lanes of it."""
        return gym.make_vec(environments()[self.name], LANES, mode, **self.options | settings)

    def stage(self) -> Stage:
        """It, as agents meet it."""
        return Stage(EnvSource(self.name, gym.spec(environments()[self.name]), self.options), 0)

    @pytest.mark.filterwarnings("error")
    def test_gymnasium_accepts_it(self, monkeypatch: pytest.MonkeyPatch) -> None:
        monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
        monkeypatch.setattr(type(self.stage().simulation), "render_fps", 1000)
        check_env(self.make().unwrapped)

    def test_stable_baselines_accepts_it(self, recwarn: pytest.WarningsRecorder) -> None:
        checker = pytest.importorskip("stable_baselines3.common.env_checker")
        recwarn.clear()
        checker.check_env(self.make().unwrapped)
        assert not recwarn.list

    def test_fields_are_named_and_bounded_and_controls_are_unit_floats(self) -> None:
        interface = self.stage().interface
        assert all(-100 <= field.low < field.high <= 100 for field in interface.fields)
        assert not any(field.name.startswith("obs[") for field in interface.fields)
        if not interface.choices:
            assert interface.action_space.dtype == np.float32
            assert all(control[1:3] == (-1, 1) for control in interface.controls)

    def _kinds_of_play(self, env: Env) -> Iterator[Callable[[Any], Any]]:
        stage, space = self.stage(), env.action_space
        ends = (0, space.n - 1) if isinstance(space, Discrete) else (space.low, space.high)  # type: ignore[attr-defined]
        for policy in (RandomPolicy(stage.interface), stage.reference()):
            for _ in range(self.episodes):
                policy.reset()
                yield policy
        for end in ends:
            yield partial(lambda action, _: action, end)

    def test_whole_episodes_stay_in_the_space_vary_every_field_and_end_every_way(self) -> None:
        env, seen, endings = self.stage().make(), [], set()
        for seed, policy in enumerate(self._kinds_of_play(env)):
            seen.append(env.reset(seed=seed)[0])
            terminated = truncated = False
            while not (terminated or truncated):
                observation, reward, terminated, truncated, _ = env.step(policy(seen[-1]))
                assert np.isfinite(float(reward))
                seen.append(observation)
            endings.add("terminated" if terminated else "truncated")
        low, high = np.min(seen, axis=0), np.max(seen, axis=0)
        assert low in env.observation_space
        assert high in env.observation_space
        still = np.array(env.get_wrapper_attr("observation_names"))[low == high].tolist()
        assert not [name for name in still if not name.startswith(tuple(self.steady_fields))]
        assert endings == self.endings

    def test_a_seed_fixes_an_episode_in_a_used_environment(self) -> None:
        used = self.make()
        used.reset(seed=9)
        play(used, 2 * self.steps, seed=9)
        random.seed(1)
        assert fingerprint(used, self.steps) == fingerprint(self.make(), self.steps)

    def test_a_seed_fixes_an_episode_in_another_process(self) -> None:
        job = cloudpickle.dumps(partial(fingerprint, self.make(), self.steps))
        code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)())"
        settings = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": os.pathsep.join(sys.path)}
        printed = subprocess.check_output([sys.executable, "-c", code], input=job, env=settings)
        assert printed.decode().strip() == fingerprint(self.make(), self.steps)

    @pytest.mark.parametrize("mode", AutoresetMode)
    @pytest.mark.parametrize(("threads", "seed"), [(1, 5), (2, [8, 1, 3])])
    def test_the_native_vector_equals_sync(self, mode: Any, threads: int, seed: Any) -> None:
        limit: dict[str, Any] = {"max_episode_steps": max(2, self.steps // 4)}
        native = self.make_vec(autoreset_mode=mode, threads=threads, **limit)
        sync = self.make_vec("sync", vector_kwargs={"autoreset_mode": mode}, **limit)
        assert same(native.reset(seed=seed), sync.reset(seed=seed))
        sync.action_space.seed(0)
        for step in range(self.steps):
            actions = sync.action_space.sample()
            result = native.step(actions)
            assert same(result, sync.step(actions))
            mask = (result[2] | result[3]) & (mode is AutoresetMode.DISABLED)
            mask[1] |= step == self.steps // 2
            if mask.any():
                mine, theirs = ({"reset_mask": mask.copy()} for _ in range(2))
                assert same(native.reset(options=mine), sync.reset(options=theirs))

    def test_vector_wrappers_work_on_it(self) -> None:
        envs = RecordEpisodeStatistics(NormalizeObservation(self.make_vec(max_episode_steps=2)))
        envs.reset(seed=0)
        infos = [envs.step(envs.action_space.sample())[4] for _ in range(2)]
        assert any("episode" in info for info in infos)

    def test_async_vectors_work_under_spawn(self) -> None:
        make = partial(gym.make, gym.spec(environments()[self.name]), **self.options)
        envs = gym.vector.AsyncVectorEnv([make], context="spawn")
        try:
            assert same(envs.reset(seed=3)[0][0], self.make().reset(seed=3)[0])
        finally:
            envs.close()

    @pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
    def test_a_copy_made_in_mid_episode_continues_alike(self, clone: Callable[[Any], Any]) -> None:
        env = self.make(render_mode="rgb_array")
        env.reset(seed=2)
        play(env, self.steps // 5 + 1)
        env.render()
        twin = clone(env)
        assert same(play(twin, self.steps), play(env, self.steps))

        envs = self.make_vec()
        envs.reset(seed=2)
        envs.action_space.seed(0)
        for _ in range(self.steps // 2):
            envs.step(envs.action_space.sample())
        twin = clone(envs)
        for _ in range(self.steps):
            actions = envs.action_space.sample()
            assert same(twin.step(actions), envs.step(actions))

    def test_results_are_fresh_objects(self) -> None:
        env = self.make()
        first = env.reset(seed=0)
        kept = copy.deepcopy(first)
        later = play(env, 3)
        assert same(first, kept)
        assert len({id(result[-1]) for result in [first, *later]}) == len(later) + 1

    def test_memory_is_flat_over_many_resets(self) -> None:
        env = self.make()
        env.reset(seed=0)
        play(env, 2)
        tracemalloc.start()
        for _ in range(self.resets):
            env.reset()
        gc.collect()
        grown, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert grown < 8 * self.resets + 20_000

    def test_a_bad_action_is_refused_and_changes_nothing(self) -> None:
        env, twin = self.make().unwrapped, self.make().unwrapped
        space = env.action_space
        wrong: list[Any] = [None, "left", np.zeros((2, 1000)), np.full(space.shape or (), np.nan)]
        wrong += [-1, space.n, 0.5, 2**70] if isinstance(space, Discrete) else [[]]
        assert same(env.reset(seed=1), twin.reset(seed=1))
        envs = self.make_vec()
        envs.reset(seed=1)
        for action in wrong:
            with pytest.raises(ValueError, match="action"):
                env.step(action)
            with pytest.raises(ValueError, match="action"):
                envs.step([space.sample(), action, space.sample()])
        assert same(play(env, 3), play(twin, 3))

    def test_continuous_actions_are_clipped(self) -> None:
        env, twin = self.make(), self.make()
        if isinstance(env.action_space, Discrete):
            pytest.skip("the action is a choice")
        assert same(env.reset(seed=1), twin.reset(seed=1))
        high = np.ones(env.action_space.shape or (), np.float32)
        assert same(env.unwrapped.step(high * np.inf), twin.unwrapped.step(high))

    def test_an_unknown_option_is_named(self) -> None:
        with pytest.raises(ValueError, match="nonesuch"):
            self.make(nonesuch=1)

    def test_every_mode_renders_after_another_environment_closes(
        self, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
        envs = {mode: self.make(render_mode=mode) for mode in self.make().metadata["render_modes"]}
        for env in envs.values():
            env.reset(seed=0)
        envs.pop("human").close()
        for mode, env in envs.items():
            before: Any = env.render()
            play(env, min(self.steps, 21))
            assert not same(before, env.render())
            assert isinstance(before, str) if mode == "ansi" else before.shape == (400, 600, 3)

    def test_the_reference_is_far_above_random_play(self) -> None:
        stage = self.stage()
        judge = Judge(stage, Purpose.TUNING, 4 * self.episodes)
        lead = judge.returns(stage.reference()) - judge.returns(RandomPolicy(stage.interface))
        assert lead.mean() > 3 * lead.std(ddof=1) / len(lead) ** 0.5
