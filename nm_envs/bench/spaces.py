"""Gymnasium spaces as flat rows of numbers, and as JSON."""

import keyword
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

from nm_envs.errors import UnsupportedError

MOST_NUMBERS = 2**20  # in an observation or an action; also the most options of a choice


class Field(NamedTuple):
    """One number of an observation or an action."""

    name: str
    low: float
    high: float
    levels: int = 0  # how many categories the whole numbers from `low` stand for; 0 for a quantity


def fields_of(space: Space[Any], name: str, is_root: bool = True) -> Iterator[Field]:
    """A field for each number in `space`, named as a Python expression."""
    if isinstance(space, Dict):
        for key, part in space.items():
            yield from fields_of(part, identifier(key if is_root else f"{name}_{key}"), False)
    elif isinstance(space, Tuple):
        for index, part in enumerate(space):
            yield from fields_of(part, f"{name}_{index}", False)
    else:
        lows, highs = (np.ravel(bound).tolist() for bound in _bounds(space))
        for index, (low, high) in enumerate(zip(lows, highs, strict=True)):
            levels = 0 if isinstance(space, Box) else int(high - low + 1)
            if levels > MOST_NUMBERS:
                raise UnsupportedError(f"{space} has over {MOST_NUMBERS:,} options")
            yield Field(f"{name}[{index}]" if space.shape else name, low, high, levels)


def identifier(text: str) -> str:
    """`text` as a name that Python can read."""
    name = re.sub(r"\W", "_", unicodedata.normalize("NFKC", str(text)))
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"_{name}"


def _bounds(space: Space[Any]) -> tuple[Any, Any]:
    if np.prod(space.shape or (), dtype=float) > MOST_NUMBERS:
        raise UnsupportedError(f"a space of shape {space.shape} has over {MOST_NUMBERS:,} numbers")
    match space:
        case Box():
            return space.low.astype(float), space.high.astype(float)
        case Discrete():
            return space.start, space.start + space.n - 1
        case MultiDiscrete():
            return space.start, space.start + space.nvec - 1
        case MultiBinary():
            return np.zeros(space.shape, int), np.ones(space.shape, int)
    raise UnsupportedError(f"{type(space).__name__} spaces are not supported")


def flatten(space: Space[Any], value: Any) -> Any:
    """The numbers of `value`, in the order of the space's fields."""
    if isinstance(space, Dict):
        return np.concatenate([flatten(part, value[key]) for key, part in space.items()])
    if isinstance(space, Tuple):
        return np.concatenate([flatten(*pair) for pair in zip(space, value, strict=True)])
    return np.ravel(value)


def unflatten(space: Space[Any], numbers: Iterator[float]) -> Any:
    """The value in `space` that the next few numbers stand for."""
    if isinstance(space, Dict):
        return {key: unflatten(part, numbers) for key, part in space.items()}
    if isinstance(space, Tuple):
        return tuple(unflatten(part, numbers) for part in space)
    if isinstance(space, Discrete):
        return int(next(numbers))
    shape = space.shape or ()
    values = np.fromiter(numbers, float, int(np.prod(shape))).reshape(shape)
    return (values if np.dtype(space.dtype).kind == "f" else values.round()).astype(space.dtype)


def space_to_json(space: Space[Any]) -> dict[str, Any]:
    """A space as plain values and arrays."""
    if isinstance(space, Dict):
        return {"Dict": [[key, space_to_json(part)] for key, part in space.items()]}
    if isinstance(space, Tuple):
        return {"Tuple": [space_to_json(part) for part in space]}
    kinds = (Box, Discrete, MultiDiscrete, MultiBinary)
    low, high = (np.asarray(bound, space.dtype) for bound in _bounds(space))
    return {next(kind.__name__ for kind in kinds if isinstance(space, kind)): [low, high]}


def space_from_json(saved: dict[str, Any]) -> Space[Any]:
    """The space that `space_to_json` described."""
    ((kind, content),) = saved.items()
    if kind == "Dict":
        return Dict([(key, space_from_json(part)) for key, part in content])
    if kind == "Tuple":
        return Tuple([space_from_json(part) for part in content])
    low, high = content
    if kind == "Box":
        return Box(low, high, dtype=low.dtype)
    if kind == "Discrete":
        return Discrete(int(high - low + 1), start=int(low))
    if kind == "MultiDiscrete":
        return MultiDiscrete(high - low + 1, low.dtype, start=low)
    return MultiBinary(low.shape[0] if low.ndim == 1 else low.shape)
