"""From what a user names to something that makes environments."""

import dataclasses
import pkgutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from typing import Any
from weakref import WeakValueDictionary

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, find_highest_version, get_env_id, parse_env_id
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from nm_envs.bench.names import parse_name, write_name
from nm_envs.core.env import SimulationEnv
from nm_envs.core.simulation import Simulation
from nm_envs.errors import UsageError, unknown
from nm_envs.options import construct, number, whole_number
from nm_envs.plugins import import_own
from nm_envs.registry import environments

ADAPTER = f"{SimulationEnv.__module__}:{SimulationEnv.__name__}"
EPISODE_CAP = 1000  # steps, for a foreign environment with no time limit of its own

_made: WeakValueDictionary[int, Any] = WeakValueDictionary()  # by factories, and still alive


@dataclass(frozen=True)
class EnvSource:
    """Makes environments. It can be sent to a worker that has registered nothing."""

    label: str  # as the user typed it
    maker: EnvSpec | Callable[..., gym.Env[Any, Any]]
    options: dict[str, Any]
    reference_return: float | None = None  # what scores 1 where there is no reference policy

    @property
    def saved_name(self) -> str:
        """Its name in a file, where a user's `Pendulum` class must not pass for Gymnasium's."""
        is_bare = not isinstance(self.maker, EnvSpec) and self.label.isidentifier()
        return f"{self.maker.__module__}:{self.label}" if is_bare else self.label

    def make(self, seed: int = 0, render_mode: str | None = None) -> gym.Env[Any, Any]:
        """A new environment for the run with this seed, whose episodes all end."""
        options = self.options | ({"render_mode": render_mode} if render_mode else {})
        limit = options.pop("max_episode_steps", None)
        limit = limit if limit is None else whole_number("max_episode_steps", limit, 1)
        try:
            if isinstance(self.maker, EnvSpec):
                if _has_instances(self.maker) and "instance" not in options:
                    options["instance"] = seed
                env = gym.make(self.maker, limit, disable_env_checker=True, **options)
            else:
                env = construct(self.maker, **options)
                if not isinstance(env, gym.Env):
                    raise UsageError(f"{self.label} made {env!r}, not a Gymnasium environment")
                if id(env.unwrapped) in _made:  # episodes played side by side would be mixed up
                    raise UsageError(f"{self.label} must make a new environment at every call")
                _made[id(env.unwrapped)] = env.unwrapped
                env = TimeLimit(env, limit) if limit else env
        except (TypeError, gym.error.Error) as error:
            reason = str(error).partition(" was raised from")[0]
            raise UsageError(f"cannot make {self.label}: {reason}") from error
        except (AssertionError, ImportError, LookupError, ValueError) as error:
            if self._is_foreign and (self.options or isinstance(error, ImportError)):
                reason = f"{type(error).__name__}: {error}"
                raise UsageError(f"cannot make {self.label}: {reason}") from error
            raise  # a fault in its code, for which the traceback is wanted
        if isinstance(env.unwrapped, SimulationEnv) or _time_limits(env):
            return env
        return TimeLimit(env, EPISODE_CAP)

    def try_options(self, env: gym.Env[Any, Any]) -> None:
        """Take a step if a foreign environment was given options, which it may not have checked."""
        if self._is_foreign and self.options.keys() - {"max_episode_steps"}:
            try:
                env.reset(seed=0)
                env.step(env.action_space.sample())
            except (ArithmeticError, LookupError, TypeError, ValueError) as error:
                reason = f"{type(error).__name__}: {error}"
                raise UsageError(f"{self.label} fails at its first step: {reason}") from error

    @property
    def _is_foreign(self) -> bool:
        return isinstance(self.maker, EnvSpec) and self.maker.entry_point != ADAPTER


def env_source(env: "str | EnvSource | EnvSpec | Callable[..., Any]") -> EnvSource:
    """Resolve a short name, a Gymnasium id, `module:Id` or `module:factory`, with any options."""
    if isinstance(env, EnvSource):
        return env
    if isinstance(env, EnvSpec):
        return EnvSource(env.id, env, {}, env.reward_threshold)
    if callable(env):
        return EnvSource(callable_name(env), _as_maker(env), {})
    if not isinstance(env, str):
        raise UsageError(f"env must be a name or a function that makes an environment, not {env!r}")
    name, options = parse_name(env)
    maker = _find_maker(name)
    reference_return = options.pop("reference_return", None)
    if reference_return is not None:
        reference_return = number("reference_return", reference_return)
    elif isinstance(maker, EnvSpec) and not options:
        reference_return = maker.reward_threshold
    return EnvSource(env, maker, options, reference_return)


def callable_name(factory: Callable[..., Any]) -> str:
    """A name for a class or a factory that is the same in every process."""
    if not isinstance(factory, partial):
        return str(getattr(factory, "__name__", type(factory).__name__))
    plain = str, int, float, list, tuple, type(None)
    options = {name: value for name, value in factory.keywords.items() if isinstance(value, plain)}
    words = [callable_name(factory.func), *(word for word in factory.args if isinstance(word, str))]
    return write_name(" ".join(words), options)


def load_plugged_environments() -> None:
    """Import the modules in the `nm_envs.envs` entry points, which register their own."""
    for entry in entry_points(group="nm_envs.envs"):
        entry.load()


def _find_maker(name: str) -> Any:
    load_plugged_environments()
    module_name, _, name = name.rpartition(":")
    members = vars(import_own(module_name)) if module_name else {}
    if callable(members.get(name)):
        return _as_maker(members[name])
    ours = environments()
    name = ours.get(name.removesuffix("-v0"), name)
    if name not in gym.registry and name.replace("/", "_").isidentifier():
        with suppress(gym.error.Error):  # it is no id at all
            namespace, bare, _ = parse_env_id(name)
            name = get_env_id(namespace, bare, find_highest_version(namespace, bare))
    if name not in gym.registry:
        factories = [key for key, value in members.items() if callable(value)]
        raise unknown("environment", name, [*ours, *gym.registry, *factories])
    return gym.registry[name]


def _as_maker(factory: Callable[..., Any]) -> Any:
    """A `Simulation` class stands for its registered environment, or for one with the usual cap."""
    if not (isinstance(factory, type) and issubclass(factory, Simulation)):
        return factory
    names = factory, f"{factory.__module__}:{factory.__qualname__}"
    for spec in gym.registry.values():
        if spec.entry_point == ADAPTER and spec.kwargs.get("simulation") in names:
            return spec
    settings = {"simulation": factory}
    return EnvSpec(factory.__name__, ADAPTER, max_episode_steps=EPISODE_CAP, kwargs=settings)


def _has_instances(spec: EnvSpec) -> bool:
    kind = spec.kwargs.get("simulation") if spec.entry_point == ADAPTER else None
    kind = pkgutil.resolve_name(kind) if isinstance(kind, str) else kind
    return kind is not None and "instance" in {field.name for field in dataclasses.fields(kind)}


def _layers(env: gym.Env[Any, Any]) -> list[gym.Env[Any, Any]]:
    return [env, *_layers(env.env)] if isinstance(env, gym.Wrapper) else [env]


def _time_limits(env: gym.Env[Any, Any]) -> list[int]:
    return [layer._max_episode_steps for layer in _layers(env) if isinstance(layer, TimeLimit)]


def bare_simulation(env: gym.Env[Any, Any]) -> tuple[Simulation, int | None] | None:
    """The simulation and its time limit, if running it directly would skip no wrapper's work."""
    *wrappers, inner = _layers(env)
    harmless = (OrderEnforcing, PassiveEnvChecker, TimeLimit)
    if type(inner) is not SimulationEnv or any(type(layer) not in harmless for layer in wrappers):
        return None
    return inner.simulation, min(_time_limits(env), default=None)
