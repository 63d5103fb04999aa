"""Many small tasks behind one pair of spaces, for judging how fast a learner learns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nm_envs.core.kernel import Floats, Ints, Singles, kernel
from nm_envs.core.simulation import (
    RUNNING,
    TERMINATED,
    TRUNCATED,
    Choice,
    Lane,
    Reference,
    Rules,
    Simulation,
)
from nm_envs.core.streams import normal, uniform
from nm_envs.envs.families import TRAINING, Problem, draw, family_named
from nm_envs.envs.families.problem import END, LARGEST_FIELD, MOST_ACTIONS, STATE_FIELDS
from nm_envs.options import option
from nm_render import palette
from nm_render.scene import Circle, Scene, Shape, Text


class Visit(Lane):
    """One episode."""

    state: int
    action: int
    reward: float


class World(NamedTuple):
    """A `Problem`, as kernels see it."""

    shown: Singles
    starts: Floats
    successors: Ints
    chances: Floats
    rewards: Floats
    horizon: int
    noise: float


def world_of(problem: Problem) -> World:
    """The tables of a task, in the one layout that the kernels are compiled for."""
    kinds = {
        "shown": np.float32,
        "starts": float,
        "successors": np.int64,
        "chances": float,
        "rewards": float,
    }
    tables = {
        name: np.array(getattr(problem, name), kind, order="C") for name, kind in kinds.items()
    }
    return World(**tables, horizon=int(problem.horizon), noise=float(problem.noise))


@kernel
def pick(chances: Floats, luck: float) -> int:
    """The index on which a uniform number falls."""
    picked = 0
    for index in range(len(chances)):
        if chances[index] > 0 and luck >= 0:
            picked = index
        luck -= chances[index]
    return picked


@kernel
def start(visit: Visit, world: World) -> None:
    """Draw the first state."""
    visit.state, visit.action, visit.reward = pick(world.starts, uniform(visit.random)), 0, 0.0


@kernel
def step(visit: Visit, world: World, action: Singles) -> tuple[float, int]:
    """Draw an outcome."""
    state, visit.action = visit.state, int(action[0]) % world.chances.shape[1]
    outcome = pick(world.chances[state, visit.action], uniform(visit.random))
    phase = min(visit.steps - 1, world.horizon - 1) * len(world.rewards) // world.horizon
    visit.reward = world.rewards[phase, state, visit.action, outcome]
    if world.noise > 0:
        visit.reward += world.noise * normal(visit.random)
    if world.successors[state, visit.action, outcome] == END:
        return visit.reward, TERMINATED
    visit.state = world.successors[state, visit.action, outcome]
    return visit.reward, TRUNCATED if visit.steps >= world.horizon else RUNNING


@kernel
def observe(visit: Visit, world: World, observation: Singles) -> None:
    """The state's numbers, then the mask."""
    for field in range(STATE_FIELDS):
        observation[field] = world.shown[visit.state, field]
    for action in range(MOST_ACTIONS):
        observation[STATE_FIELDS + action] = action < world.chances.shape[1]


@kernel
def follow_plan(observation: Singles, briefing: Any, steps: Floats, action: Singles) -> None:
    """The optimal policy. It counts its steps, and finds its state by what is shown."""
    shown, plan = briefing
    for state in range(len(shown)):
        differences = 0
        for field in range(STATE_FIELDS):
            differences += shown[state, field] != observation[field]
        if differences == 0:
            action[0] = plan[min(int(steps[0]), len(plan) - 1), state]
            break
    steps[0] += 1


@dataclass(frozen=True, kw_only=True)
class TaskFamily(Simulation):
    """Earn as much as possible while learning a small task that was drawn at random.

    Tasks are bandits, chains, grids, random processes and coarse control problems. They differ in
    size, horizon, noise, and the scale, offset and sign of their rewards. The reference is the
    task's optimal policy, and so the only one in the suite that knows its task.

    Observation: up to three numbers, `state[0]` to `state[2]`, from 0 to 31. They are whole, except
    in control tasks. `action_mask` says which actions the task has.

    Action: one of 10. One that the task lacks counts as its remainder by the number of actions.

    Reward: the task's own, in units from 0.01 to 100.

    Ending: terminated where the task says so, and truncated at its horizon.

    Options:
        instance: which task it is. `reset(seed)` fixes only an episode's chance.
        family: the kind of task, such as "maze", or `module:function` for one of your own. By
            default, the instances take the training families in turn.
    """

    instance: int = option(0, 0, 2**63 - 1)
    family: str | None = None

    rules = Rules(Visit, start, step, observe)
    render_fps = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        family_named(self.kind)

    @property
    def kind(self) -> str:
        """The name of the task's family."""
        return list(TRAINING)[self.instance % len(TRAINING)] if self.family is None else self.family

    @cached_property
    def problem(self) -> Problem:
        """The task, with the `lifetime` in steps that it is meant to be learned in."""
        return draw(self.kind, self.instance)

    def fields(self) -> dict[str, tuple[float, float]]:
        state = {f"state[{at}]": (0.0, float(LARGEST_FIELD)) for at in range(STATE_FIELDS)}
        return state | {f"action_mask[{at}]": (0.0, 1.0) for at in range(MOST_ACTIONS)}

    def actions(self) -> Choice:
        return Choice("action", MOST_ACTIONS)

    def world(self, lanes: int) -> World:
        return world_of(self.problem)

    def reference(self) -> Reference:
        return Reference(follow_plan, (self.world(1).shown, self.problem.solution.plan), memory=1)

    def text(self, lane: Visit, world: World) -> str:
        state = ", ".join(f"{value:.3g}" for value in world.shown[lane.state])
        last = f"action {lane.action} paid {lane.reward:z.3g}; " if lane.steps else ""
        return f"Step {lane.steps}: {last}state ({state})"

    def scene(self, lane: Visit, world: World) -> Scene:
        """The states side by side, green or red where an action pays more or less than usual.

        A ring marks those from which the episode can end.
        """
        across, up, layer = world.shown.T.astype(float)
        across = across + layer * (across.max() + 2)
        width = max(np.ptp(across) + 2, 2.1 * (np.ptp(up) + 1), 8)
        middle = (across.min() + across.max()) / 2, (up.min() + up.max()) / 2
        pay = (world.rewards[0] * world.chances).sum(axis=2)
        lead = ((pay - np.median(pay)) / (abs(pay).max() or 1)).round(6)  # less rounding errors
        lead = np.take_along_axis(lead, abs(lead).argmax(axis=1)[:, None], 1)[:, 0]
        strength = np.sqrt(abs(lead) / (abs(lead).max() or 1))
        shapes: list[Shape] = [
            Circle(
                (x, y),
                0.45,
                palette.blend(palette.FAINT, palette.GREEN if gain > 0 else palette.RED, share),
            )
            for x, y, gain, share in zip(across, up, lead, strength, strict=True)
        ]
        ends = ((self.problem.successors == END) & (self.problem.chances > 0)).any(axis=(1, 2))
        shapes += [
            Circle((across[at], up[at]), 0.45, palette.MUTED, 0.08) for at in ends.nonzero()[0]
        ]
        shapes += [
            Circle((across[lane.state], up[lane.state]), 0.3, palette.INK),
            Text((middle[0], middle[1] - 0.295 * width), self.text(lane, world), palette.MUTED),
        ]
        return Scene(shapes, middle, width, f"{self.kind} {self.instance}")
