"""A new environment. Its rules are written once, and give both an `Env` and a `VectorEnv`.

nm-envs bench --env own_environment:Docking --agent nodemap --agent cma-es --steps 200k
"""

from dataclasses import dataclass
from typing import NamedTuple

import nm_envs
from nm_envs.core.kernel import clip, kernel
from nm_envs.core.simulation import RUNNING, TERMINATED, Lane, Reference, Rules, Simulation
from nm_envs.core.streams import between
from nm_envs.options import option
from nm_render.palette import BLUE, FAINT, GREEN
from nm_render.scene import Circle, Scene, box

EDGE = 1.0  # m from the dock; a boat that drifts further is lost
THRUST = 0.002  # m a step, gained in each step
SLOW = 0.002  # m a step


class Boat(Lane):
    position: float
    speed: float


class Harbour(NamedTuple):
    dock: float


@kernel
def start(boat, harbour):
    boat.position, boat.speed = between(boat.random, -0.8, 0.8), 0.0


@kernel
def step(boat, harbour, action):
    boat.speed += THRUST * action[0]
    boat.position += boat.speed
    if abs(boat.position) > EDGE:
        return -1.0, TERMINATED
    if abs(boat.position) < harbour.dock and abs(boat.speed) < SLOW:
        return 1.0, TERMINATED
    return -0.01 * abs(boat.position), RUNNING


@kernel
def observe(boat, harbour, observation):
    observation[0] = clip(boat.position / EDGE, -1.0, 1.0)
    observation[1] = clip(10 * boat.speed, -1.0, 1.0)


@kernel
def steer(observation, briefing, memory, action):
    action[0] = clip(-8 * observation[0] - 12 * observation[1], -1.0, 1.0)


@dataclass(frozen=True, kw_only=True)
class Docking(Simulation):
    """Bring a boat to rest at the dock.

    Options:
        dock: how far the dock reaches to each side, in metres.
    """

    dock: float = option(0.05, 0.001, 0.5)

    rules = Rules(Boat, start, step, observe)

    def fields(self):
        return {"position": (-1, 1), "speed": (-1, 1)}

    def actions(self):
        return ("thrust",)

    def world(self, lanes):
        return Harbour(self.dock)

    def reference(self):
        return Reference(steer)

    def scene(self, lane, world):
        water = box(-EDGE, -0.01, EDGE, 0.01, FAINT)
        dock = box(-self.dock, -0.1, self.dock, -0.06, GREEN)
        return Scene([water, dock, Circle((lane.position, 0), 0.04, BLUE)], (0, 0), 2.2 * EDGE)


nm_envs.register("Docking", Docking, max_episode_steps=200)
