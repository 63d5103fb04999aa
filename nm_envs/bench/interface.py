"""What agents know of an environment: its spaces, as named numbers in rows."""

import math
import re
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

from nm_envs.bench.spaces import (
    Field,
    fields_of,
    flatten,
    identifier,
    space_from_json,
    space_to_json,
    unflatten,
)
from nm_envs.core.kernel import Singles
from nm_envs.errors import UsageError

MASK = "action_mask"


class Interface:
    """Any observation as a float32 row of `fields`, and any action as a row of `controls`.

    Both rows are in the environment's own units, except that a choice is numbered from 0
    whatever its `start`. A control with `levels` is a choice.
    """

    def __init__(
        self,
        observation_space: gym.Space[Any],
        action_space: gym.Space[Any],
        observation_names: Sequence[str] | None = None,
        action_names: Sequence[str] | None = None,
        ordered: bool = False,
    ) -> None:
        self.observation_space, self.action_space = observation_space, action_space
        self.fields = _named(fields_of(observation_space, "obs"), observation_names)
        self.controls = _named(fields_of(action_space, "action"), action_names)
        #: Whether neighbouring choices are alike, as guesses of a number are.
        self.ordered = ordered
        #: How many options there are if an action is one choice, and otherwise 0.
        self.choices = self.controls[0].levels if len(self.controls) == 1 else 0
        names = [field.name for field in self.fields]
        is_masked = f"{MASK}[{self.choices - 1}]" in names
        mask = [f"{MASK}[{choice}]" for choice in range(self.choices * is_masked)]
        #: The first of the fields that say which choices are open, or -1 if all always are.
        self.mask_at = names.index(mask[0]) if is_masked and mask[0] in names else -1
        if is_masked and names[self.mask_at :][: len(mask)] != mask:  # kernels would read past it
            raise UsageError(f"the fields from {mask[0]} to {mask[-1]} must follow one another")

        _, low, high, levels = (np.array(column) for column in zip(*self.controls, strict=True))
        self._low, self._high = low.astype(float), high.astype(float)
        self._is_choice, self._has_choices = levels > 0, bool(levels.any())
        self._start = int(action_space.start) if isinstance(action_space, Discrete) else None
        self._is_plain_box = (
            isinstance(action_space, Box)
            and action_space.shape == low.shape
            and np.dtype(action_space.dtype).kind == "f"
        )
        self._is_flat = isinstance(observation_space, Discrete) or (
            isinstance(observation_space, Box) and len(observation_space.shape) <= 1
        )

    @classmethod
    def of(cls, env: gym.Env[Any, Any]) -> "Interface":
        """An environment's interface. It takes the names that wrappers have left true."""
        inner = env.unwrapped
        sees_same = env.observation_space == inner.observation_space
        acts_same = env.action_space == inner.action_space
        return cls(
            env.observation_space,
            env.action_space,
            getattr(inner, "observation_names", None) if sees_same else None,
            getattr(inner, "action_names", None) if acts_same else None,
            acts_same and getattr(inner, "ordered_actions", False),
        )

    def renamed(self, observation_names: Sequence[str]) -> "Interface":
        """The same interface, with other names for its fields."""
        controls = [control.name for control in self.controls]
        spaces = self.observation_space, self.action_space
        return Interface(*spaces, observation_names, controls, self.ordered)

    def read(self, observation: Any, row: Singles) -> None:
        """Put an observation's numbers in `row`."""
        row[:] = observation if self._is_flat else flatten(self.observation_space, observation)

    def row(self, observation: Any) -> Singles:
        """An observation's numbers, in a new array."""
        row = np.empty(len(self.fields), np.float32)
        try:
            numbers = flatten(self.observation_space, observation)
            if len(numbers) != len(row):
                raise ValueError
            row[:] = numbers
        except (ValueError, TypeError, LookupError):
            shown = " ".join(repr(observation).split())[:200]
            raise UsageError(f"an observation has {len(row)} numbers here; got {shown}") from None
        return row

    def action(self, row: Singles) -> Any:
        """The environment's action for a row of controls. Quantities are clipped to bounds."""
        if self._start is not None:
            if 0 <= (choice := row.item(0)) < self.choices:
                return int(choice) + self._start
        elif not self._has_choices:
            values = np.minimum(np.maximum(row, self._low), self._high)
            if math.isfinite(values.sum()):
                if self._is_plain_box:
                    return values.astype(self.action_space.dtype)
                return unflatten(self.action_space, iter(values))
        else:
            values = row + np.where(self._is_choice, self._low, 0)
            clipped = values.clip(self._low, self._high)
            if np.isfinite(clipped).all() and (clipped == values)[self._is_choice].all():
                return unflatten(self.action_space, iter(clipped))
        raise UsageError(f"the action {row.tolist()} is not valid in {self.action_space}")

    def fits(self, other: "Interface") -> bool:
        """Whether a policy for this interface can play on `other`."""
        spaces = self.observation_space, self.action_space
        return spaces == (other.observation_space, other.action_space)

    def to_json(self) -> dict[str, Any]:
        """The interface as plain values and arrays."""
        return {
            "observation_space": space_to_json(self.observation_space),
            "action_space": space_to_json(self.action_space),
            "observation_names": [field.name for field in self.fields],
            "action_names": [control.name for control in self.controls],
            "ordered": self.ordered,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Interface":
        """The interface that `to_json` described."""
        spaces = space_from_json(saved["observation_space"]), space_from_json(saved["action_space"])
        names = saved["observation_names"], saved["action_names"]
        return cls(*spaces, *names, bool(saved["ordered"]))


def _named(fields: Any, names: Sequence[str] | None) -> tuple[Field, ...]:
    fields = tuple(fields)
    if names is None:
        names = [field.name for field in fields]
    # A formula must be able to hold each name, with or without an index.
    parts = [re.fullmatch(r"(.*?)(\[(?:0|[1-9][0-9]*)\])?", str(name), re.DOTALL) for name in names]
    names = [identifier(part[1]) + (part[2] or "") for part in parts if part]
    if len(names) != len(fields) or len(set(names)) != len(names):
        raise UsageError(
            f"expected {len(fields)} different names, one per number; got {names[:20]}"
        )
    return tuple(field._replace(name=name) for field, name in zip(fields, names, strict=True))
