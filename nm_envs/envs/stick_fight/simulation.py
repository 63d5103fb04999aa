"""The fight for one player: the rules, with an opponent on side 1."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pymunk

from nm_envs.core.kernel import Singles, kernel
from nm_envs.core.simulation import Reference, Rules, Simulation
from nm_envs.envs.stick_fight.bout import FIELDS, Bout, fight, open_bout, sense
from nm_envs.envs.stick_fight.boxer import STRENGTHS, Boxer, box
from nm_envs.envs.stick_fight.opponent import Corner, opposing_policy
from nm_envs.envs.stick_fight.picture import bout_scene
from nm_envs.physics.figure import CONTROL_NAMES
from nm_envs.physics.ring import build_ring
from nm_render.scene import Scene


class Foe(NamedTuple):
    """Who plays side 1. Unless it is scripted, `StickFight.prepare` chooses its actions."""

    is_scripted: bool
    boxer: Boxer


@kernel
def start(lane: Bout, foe: Foe) -> None:
    """Open a bout."""
    open_bout(lane)
    sense(lane, 1, lane.foe_observation)


@kernel
def step(lane: Bout, foe: Foe, action: Singles) -> tuple[float, int]:
    """Box against the opponent."""
    if foe.is_scripted:
        box(lane.foe_observation, foe.boxer, lane.first_angles[:0], lane.foe_action)  # no memory
    reward, ending = fight(lane, action, lane.foe_action)
    sense(lane, 1, lane.foe_observation)
    return reward, ending


@kernel
def observe(lane: Bout, foe: Foe, observation: Singles) -> None:
    """Sense the bout from side 0."""
    sense(lane, 0, observation)


@dataclass(frozen=True, kw_only=True)
class StickFight(Simulation):
    """Win a ten-second bout between two of StickWalk's figures, in a ring 4 m wide.

    Observation: the body's own fields, as in StickWalk; the `distance` between the hips (m); the
    foe's speed towards us (2 m/s), its lean backwards (rad) and its hips' height (m); how far each
    of its gloves is ahead of our head and above it (m); the `room` behind us (m); our `lead` (200
    points); the `clock`, from 0 to 1; and StickWalk's beat, which each side starts at random.

    Action: a target angle for each hip, knee, shoulder and elbow, as in StickWalk.

    Reward: points scored less points conceded, over 200, then 1 for a win or -1 for a loss. A glove
    that is swung at 1 m/s and lands with 3 N s or more scores its impulse on the torso, and twice
    that on the head. Pushing and holding an arm out score nothing, and gloves block gloves.

    Ending: terminated when a figure falls or its hips leave the ring, and so loses, or after 500
    steps, when the one with more points wins, or else the one with more room behind it.
    `info["outcome"]` is then 1 for a win, -1 for a loss, or 0 if both went down at once.

    Options:
        opponent: `easy`, `medium` or `hard`, which is the reference; the path of a saved policy;
            or, from Python, a policy, any function from an observation to an action, or a `Boxer`.
    """

    opponent: Any = "medium"
    policy: Any = field(default=None, init=False, repr=False, compare=False)

    rules = Rules(Bout, start, step, observe)
    reveals = "outcome"
    step_microseconds = 9.0

    def __post_init__(self) -> None:
        if self._boxer() is None:
            policy = opposing_policy(self.opponent, self.observation_space(), self.action_space())
            object.__setattr__(self, "policy", policy)

    def _boxer(self) -> Boxer | None:
        opponent = self.opponent
        scripted = STRENGTHS.get(opponent.casefold()) if isinstance(opponent, str) else opponent
        return Boxer(*map(float, scripted)) if isinstance(scripted, Boxer) else None

    def fields(self) -> dict[str, tuple[float, float]]:
        return FIELDS

    def actions(self) -> tuple[str, ...]:
        return CONTROL_NAMES

    def world(self, lanes: int) -> Foe:
        return Foe(self.policy is None, self._boxer() or Boxer())

    def build(self, lane: Bout) -> pymunk.Space | Corner:
        space = build_ring(lane.ring)
        return space if self.policy is None else Corner(space, lane, self.policy)

    def prepare(self, built: Corner, lane: Bout, world: Foe, action: Singles) -> None:
        built.choose(lane)

    def has(self, hook: str) -> bool:
        return self.policy is not None if hook == "prepare" else super().has(hook)

    def reference(self) -> Reference:
        return Reference(box, Boxer())

    def scene(self, lane: Bout, world: Foe) -> Scene:
        return bout_scene(lane)
