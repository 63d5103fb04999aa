"""Python values as strict JSON. What JSON lacks becomes an object with one `$tag`."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nm_envs.errors import UsageError

Arrays = dict[str, NDArray[Any]]
NUMBER_KINDS = "biuf"


def to_plain(value: Any, arrays: Arrays | None = None) -> Any:
    """`value` ready for `json.dumps`. Given `arrays`, its arrays are moved there by name."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in NUMBER_KINDS:
        if arrays is not None:
            arrays[name := f"array{len(arrays)}"] = value
            return {"$stored": name}
        numbers = value.ravel().tolist()
        if not np.isfinite(value).all():
            numbers = [number if math.isfinite(number) else str(number) for number in numbers]
        return {"$array": [value.dtype.name, value.shape, numbers]}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: to_plain(item, arrays) for key, item in value.items()}
        return {"$dict": [to_plain(list(pair), arrays) for pair in value.items()]}
    if isinstance(value, bytes):
        return {"$bytes": value.hex()}
    if type(value) in (list, tuple, set):
        items = [to_plain(item, arrays) for item in value]
        return items if isinstance(value, list) else {f"${type(value).__name__}": items}
    raise UsageError(f"a {type(value).__name__} cannot be saved; use numbers, text and arrays")


def from_plain(value: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    """The value that `to_plain` described."""
    match value:
        case list():
            return [from_plain(item, arrays) for item in value]
        case {"$float": text}:
            return float(text)
        case {"$stored": name}:
            return arrays[name]
        case {"$array": [kind, shape, numbers]} if np.dtype(kind).kind in NUMBER_KINDS:
            return np.array(numbers, kind).reshape(shape)
        case {"$dict": pairs}:
            return dict(from_plain(pairs, arrays))
        case {"$bytes": digits}:
            return bytes.fromhex(digits)
        case {"$tuple": items}:
            return tuple(from_plain(items, arrays))
        case {"$set": items}:
            return set(from_plain(items, arrays))
        case dict():
            return {key: from_plain(item, arrays) for key, item in value.items()}
    return value
