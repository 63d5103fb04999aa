"""Settings of environments and agents, checked once at the edge."""

import dataclasses
import inspect
import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, Literal, TypeVar, get_args, get_origin

import numpy as np

from nm_envs.errors import UsageError, unknown

T = TypeVar("T")


def option(default: T, low: float, high: float = math.inf) -> T:
    """A dataclass field whose numbers must lie from `low` to `high`, both included."""
    return dataclasses.field(default=default, metadata={"low": low, "high": high})


def whole_number(name: str, value: Any, low: float = 0, high: float = math.inf) -> int:
    """`value` as an int, or an error that says what is allowed."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise UsageError(f"{name} must be a whole number{_span(low, high)}, not {value!r}")
    return int(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a finite float, or an error that says what is allowed."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and abs(value) < 1e300 and low <= value <= high):
        raise UsageError(f"{name} must be a number{_span(low, high)}, not {value!r}")
    return float(value)


def _span(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:,} to {high:,}"
    return f" of at least {low:,}" if low > -math.inf else ""


def check_options(settings: Any) -> None:
    """Check a dataclass's fields against their annotations and `option` ranges.

    It knows `bool`, `int`, `float`, `Literal` and `tuple[X, ...]`, each with or without `| None`,
    and stores the values as exactly those types. Fields of other types are left to their class.
    """
    for field in dataclasses.fields(settings):
        if field.init:
            value = _checked(field.name, getattr(settings, field.name), field.type, field.metadata)
            object.__setattr__(settings, field.name, value)


def _checked(name: str, value: Any, kind: Any, bounds: Mapping[str, float]) -> Any:
    arguments = get_args(kind)
    if type(None) in arguments:
        return None if value is None else _checked(name, value, arguments[0], bounds)
    if kind is int:
        return whole_number(name, value, **bounds)
    if kind is float:
        return number(name, value, **bounds)
    if kind is bool:
        if not isinstance(value, bool | np.bool_):
            raise UsageError(f"{name} must be true or false, not {value!r}")
        return bool(value)
    if get_origin(kind) is Literal and value not in arguments:
        raise unknown(name, value, arguments)
    if get_origin(kind) is tuple:
        items = value if isinstance(value, list | tuple | np.ndarray) else [value]
        return tuple(_checked(name, item, arguments[0], bounds) for item in items)
    return value


def construct(factory: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Call `factory`, but answer an option that it does not take with the nearest that it does."""
    parameters = list(inspect.signature(factory).parameters.values())[len(arguments) :]
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters):
        names = [parameter.name for parameter in parameters]
        for name in options:
            if name not in names:
                raise unknown("option", name, names)
    return factory(*arguments, **options)
