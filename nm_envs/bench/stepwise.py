"""The loops that drive a step-by-step learner: from Python, or compiled with the rules."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, NoReturn

import gymnasium as gym
import numpy as np

from nm_envs.bench.interface import Interface
from nm_envs.bench.meter import Meter
from nm_envs.core.batch import Batch
from nm_envs.core.drivers import State, accept, drivers
from nm_envs.core.kernel import Singles, bind, kernel
from nm_envs.core.simulation import RUNNING, TERMINATED, TRUNCATED, Rules

NO_SECRET = -1


class Step(NamedTuple):
    """What a learner is told after acting. The arrays are rows, and its own to keep."""

    observation: Singles
    action: Singles
    reward: float
    next_observation: Singles
    terminated: bool
    truncated: bool
    info: dict[str, Any]


class Kernels(NamedTuple):
    """A compiled learner. Each kernel takes its mind first: a NamedTuple of numbers and arrays.

    `observe` gets the action, the reward, the next observation, the ending (RUNNING, or the bits
    TERMINATED and TRUNCATED), and what the ending revealed or NO_SECRET.
    """

    begin: Callable[[Any, Singles], None]  # an episode's first observation
    act: Callable[[Any, Singles, Singles], None]  # observation -> fills the action
    observe: Callable[[Any, Singles, float, Singles, int, int], None]


def drive(
    env: gym.Env[Any, Any],
    interface: Interface,
    begin: Callable[[Singles], None],
    act: Callable[[Singles], Singles],
    observe: Callable[[Step], None],
) -> NoReturn:
    """Play episodes on a metered environment until it raises BudgetSpent."""

    def read(observation: Any) -> Singles:
        row = np.empty(len(interface.fields), np.float32)
        interface.read(observation, row)
        return row

    while True:
        row, has_ended = read(env.reset()[0]), False
        begin(row)
        while not has_ended:
            action = act(row)
            observation, reward, terminated, truncated, info = env.step(interface.action(action))
            step = Step(row, action, float(reward), read(observation), terminated, truncated, info)
            observe(step)
            row, has_ended = step.next_observation, terminated or truncated


def drive_kernels(
    env: gym.Env[Any, Any], interface: Interface, reveals: str | None, kernels: Kernels, mind: Any
) -> NoReturn:
    """`drive` a compiled learner."""
    row, action = np.zeros(1, np.float32), np.zeros(len(interface.controls), np.float32)
    fill = bind(kernels.act, (mind,), (row, row))
    tell = bind(kernels.observe, (mind,), (row, 0.0, row, 0, 0))

    def act(observation: Singles) -> Singles:
        fill(observation, action)
        return action

    def observe(step: Step) -> None:
        ending = TERMINATED * bool(step.terminated) | TRUNCATED * bool(step.truncated)
        secret = int(step.info.get(reveals or "", NO_SECRET))
        tell(step.action, step.reward, step.next_observation, ending, secret)

    drive(env, interface, bind(kernels.begin, (mind,), (row,)), act, observe)


def drive_compiled(batch: Batch, meter: Meter, kernels: Kernels, mind: Any) -> NoReturn:
    """Do just what `drive_kernels` does, in one kernel, on a lane that has been started."""
    live = _lifetime(batch.simulation.rules, kernels)  # type: ignore[arg-type]
    observation, reveals = batch.observations[0], batch.simulation.reveals is not None
    kernels.begin(mind, observation)
    while live(batch.state, mind, observation, reveals, meter.take_batch()):
        pass
    raise batch.refuse(batch.actions[0])


@cache
def _lifetime(rules: Rules, kernels: Kernels) -> Callable[..., bool]:
    start, advance, *_ = drivers(rules)  # type: ignore[arg-type]
    begin, act, observe = kernels

    @kernel
    def live(state: State, mind: Any, observation: Singles, reveals: bool, steps: int) -> bool:
        lane, action = state.lanes[0], state.actions[0]
        for _ in range(steps):
            act(mind, observation, action)
            if not accept(action, state.choices):
                return False
            reward, has_ended = advance(lane, state.world, action, observation, state.limit)
            secret = lane.secret if has_ended and reveals else NO_SECRET
            observe(mind, action, reward, observation, lane.ending, secret)
            if lane.ending != RUNNING:
                start(lane, state.world, observation)
                begin(mind, observation)
        return True

    return live
