"""What an environment's author writes: rules for one lane, and a few Python hooks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete

from nm_envs.core.kernel import Floats, Record, Singles
from nm_envs.core.streams import Stream
from nm_envs.options import check_options
from nm_render.scene import Scene

# How a step ends. The last two are bits, since a time limit can fall on a terminal step.
RUNNING, TERMINATED, TRUNCATED = 0, 1, 2
REPLAY_FPS = 25


class Lane(Record):
    """The state of one episode. Environments add their own fields to these."""

    index: int  # this lane's row in any table of the world that has a row per lane
    random: Stream
    first_random: np.uint64  # where the stream stood when the episode began
    steps: int
    ending: int
    secret: int  # shown in `info` at the end, under the name in `Simulation.reveals`


class Rules(NamedTuple):
    """A lane's record and its kernels. Each takes the lane, then the simulation's world."""

    lane: type[Lane]
    start: Callable[[Any, Any], None]  # sets all that the last episode may have changed
    step: Callable[[Any, Any, Singles], tuple[float, int]]  # action -> reward, ending
    observe: Callable[[Any, Any, Singles], None]  # fills the observation; changes nothing else


class Reference(NamedTuple):
    """A good policy: the kernel `act(observation, briefing, memory, action)` fills the action.

    It never sees a lane. The briefing holds what follows from the options alone, and the memory
    is zero when an episode begins.
    """

    act: Callable[[Singles, Any, Floats, Singles], None]
    briefing: Any = ()
    memory: int = 0


class Choice(NamedTuple):
    """A discrete action. It reaches the rules as `int(action[0])`."""

    name: str
    options: int
    ordered: bool = False  # whether neighbouring options are alike, as guesses of a number are


@dataclass(frozen=True, kw_only=True)
class Simulation(ABC):
    """An environment's options, as dataclass fields, and what follows from them.

    Observation fields named `action_mask[0]`, `action_mask[1]`... tell agents which choices are
    open. The rules must still accept every choice.
    """

    rules: ClassVar[Rules]
    reveals: ClassVar[str | None] = None
    render_fps: ClassVar[int] = 50
    step_microseconds: ClassVar[float] = 0.02  # roughly; sizes batches and thread pools

    def __post_init__(self) -> None:
        check_options(self)

    @abstractmethod
    def fields(self) -> dict[str, tuple[float, float]]:
        """The name and bounds of each number in an observation."""

    @abstractmethod
    def actions(self) -> Choice | tuple[str, ...]:
        """One discrete choice, or the names of continuous controls in [-1, 1]."""

    @abstractmethod
    def world(self, lanes: int) -> Any:
        """What the kernels share: a NamedTuple of numbers and arrays."""

    @abstractmethod
    def reference(self) -> Reference:
        """The policy that scores 1."""

    @abstractmethod
    def scene(self, lane: Any, world: Any) -> Scene:
        """A picture of the lane."""

    def replay(self, lane: Any, world: Any) -> Iterator[Scene]:
        """If a step spans seconds, the last one as it happened, in REPLAY_FPS scenes a second."""
        return iter(())

    def build(self, lane: Any) -> Any:
        """Make what a new lane needs outside its record, such as bodies, and return it."""
        return None

    def prepare(self, built: Any, lane: Any, world: Any, action: Singles) -> None:
        """Do in Python what the coming step needs. Overriding this costs a call per step."""
        raise NotImplementedError

    def info(self, lane: Any, world: Any) -> dict[str, Any]:
        """The `info` of each reset and step. Overriding this costs a call per step."""
        raise NotImplementedError

    def infos(self, lanes: Any, world: Any) -> dict[str, Any]:
        """Every lane's `info`, as a new array for each key. It spares vectors a call per lane."""
        raise NotImplementedError

    def text(self, lane: Any, world: Any) -> str:
        """The lane in words. Overriding this adds the `ansi` render mode."""
        raise NotImplementedError

    def has(self, hook: str) -> bool:
        """Whether this simulation overrides a hook, such as `prepare` or `text`."""
        return getattr(type(self), hook) is not getattr(Simulation, hook)

    def observation_space(self) -> Box[np.float32]:
        """The space of `fields`."""
        low, high = np.array(list(self.fields().values()), np.float32).T
        return Box(low, high)

    def action_space(self) -> Box | Discrete[np.int64]:
        """The space of `actions`."""
        actions = self.actions()
        if isinstance(actions, Choice):
            return Discrete(actions.options)
        return Box(-1.0, 1.0, (len(actions),), np.float32)

    def action_names(self) -> tuple[str, ...]:
        """The name of each number in an action."""
        actions = self.actions()
        return (actions.name,) if isinstance(actions, Choice) else actions
