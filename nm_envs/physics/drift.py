"""How far the solver lets joints come apart, measured through pymunk's public API."""

from collections.abc import Callable

import numpy as np
import pymunk

from nm_envs.core.env import SimulationEnv
from nm_envs.core.kernel import Floats, Singles
from nm_envs.core.simulation import Simulation

EPISODE_STEPS = 1000


def play_for_drift(
    simulation: Simulation, policy: Callable[[Singles], Singles], steps: int
) -> Floats:
    """The drift after each step. What the simulation builds must be a space, or have one."""
    env, drifts = SimulationEnv(simulation), np.empty(steps)
    (built,) = env._batch.built
    space = built if isinstance(built, pymunk.Space) else built.space
    observation, _ = env.reset(seed=0)
    for step in range(steps):
        observation, _, terminated, truncated, _ = env.step(policy(observation))
        drifts[step] = joint_drift(space)
        if terminated or truncated or step % EPISODE_STEPS == EPISODE_STEPS - 1:
            observation, _ = env.reset()
    return drifts


def joint_drift(space: pymunk.Space) -> float:
    """The widest gap, in metres, at any pivot or groove in `space`."""
    return max(map(_gap, space.constraints))


def _gap(joint: pymunk.Constraint) -> float:
    if isinstance(joint, pymunk.PivotJoint):
        return abs(joint.a.local_to_world(joint.anchor_a) - joint.b.local_to_world(joint.anchor_b))
    if isinstance(joint, pymunk.GrooveJoint):
        pin = joint.a.world_to_local(joint.b.local_to_world(joint.anchor_b)) - joint.groove_a
        groove = joint.groove_b - joint.groove_a
        share = min(max(pin.dot(groove) / groove.dot(groove), 0.0), 1.0)
        return abs(pin - groove * share)
    return 0.0
