"""Kernels: plain Python functions that numba compiles, and the records that they work on."""

import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba._dispatcher import compute_fingerprint
from numpy.typing import NDArray

from nm_envs.core.cache import KernelCache

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])

_entry_points: dict[Any, Any] = {}

# numba says this, at a page's length, when one kernel has met both a record and its subclass.
warnings.filterwarnings("ignore", "(?s).*has been considered a subtype of", numba.NumbaWarning)


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, keep the result on disk, and release the GIL.

    A kernel makes no arrays: it fills the ones that it is given, element by element. In return,
    passing arrays around costs nothing. Indices are not checked unless NUMBA_BOUNDSCHECK=1.
    """
    return _compile(function, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    """A kernel that may make arrays. The plain kernels that it calls must not return any."""
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they vectorise. It must meet no NaN or inf."""
    return _compile(function, _nrt=False, fastmath=True)


def inlined_kernel(function: Function) -> Function:
    """A kernel that is copied into its callers. It suits small ones that take tuples of arrays."""
    return _compile(function, _nrt=False, forceinline=True)


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = numba.njit(**options)(function)
    dispatcher._cache = KernelCache(dispatcher.py_func, options)
    return cast(Function, dispatcher)


def specialise(function: Function, *examples: Any) -> Function:
    """A kernel's entry point for arguments of exactly the examples' types.

    Calling it skips numba's type dispatch, which takes longer than a small step does. Nothing
    checks the arguments, so never pass it a user's value.
    """
    # The fingerprint is how numba's own dispatch tells types apart, far faster than `typeof`.
    key = function, compute_fingerprint(examples), tuple(map(type, examples))
    if key not in _entry_points:
        types = tuple(numba.typeof(example) for example in examples)
        _entry_points[key] = cast(Any, function).compile(types)
    return cast(Function, _entry_points[key])


def bind(function: Callable[..., Any], first: tuple[Any, ...], later: tuple[Any, ...]) -> Any:
    """`specialise` a kernel with its first arguments given, and examples of the later ones."""
    return partial(specialise(function, *first, *later), *first)


class Record:
    """Declares named fields in flat memory. Kernels and NumPy hold the instances.

    A field is an `int`, `float`, `bool`, NumPy scalar type or another record. An array of fixed
    length is `Annotated[Floats, 8]`, or `Annotated[list[SomeRecord], 8]`.
    """


@cache
def layout(record: type[Record]) -> np.dtype[np.void]:
    """The NumPy type of a record."""
    hints = get_type_hints(record, include_extras=True)
    fields = [(name, _field_type(hint)) for name, hint in hints.items()]
    return np.dtype((np.record, np.dtype(fields, align=True)))


def _field_type(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        array, *shape = get_args(hint)
        element = get_args(array)[-1]
        if get_origin(element) is np.dtype:
            (element,) = get_args(element)
        return np.dtype((_field_type(element), tuple(shape)))
    return layout(hint) if issubclass(hint, Record) else np.dtype(hint)


def records(record: type[Record], count: int) -> Any:
    """An array of `count` zeroed records."""
    return np.zeros(count, layout(record))  # type: ignore[arg-type]


@kernel
def clip(value: float, low: float, high: float) -> float:
    """The number from `low` to `high` that is nearest to `value`."""
    return min(max(value, low), high)
