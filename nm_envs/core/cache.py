"""A disk cache for compiled kernels, addressed by what they compute.

numba's own cache goes stale when a callee in another file changes, and cannot hold closures,
generated code or notebook cells. Here a kernel's key is a hash of its bytecode and of every
constant and function that it reaches, so an entry is either right or absent. Each entry is one
file, written atomically, which lets many processes start cold at once. It ends with a checksum,
since damaged machine code would crash the process.
"""

import contextlib
import enum
import hashlib
import os
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import serialize, sigutils
from numba.core.compiler import CompileResult
from numba.core.extending import _Intrinsic
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from nm_envs.files import write_atomically

CHECKSUM_BYTES = 32


class KernelCache:
    """Stands in for the cache of one numba dispatcher."""

    def __init__(self, function: FunctionType, options: dict[str, Any]) -> None:
        self.cache_path = Path(os.environ.get("NM_ENVS_CACHE") or user_cache_path("nm-envs"))
        self._function = function
        self._options = options
        self._keys: dict[Any, str] = {}

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The stored machine code for these argument types, or None to have it compiled."""
        arguments, result = sigutils.normalize_signature(signature)
        versions = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
        facts = [repr((versions, context.codegen().magic_tuple(), self._options, result))]
        facts += [*_type_facts(arguments), *_facts(self._function, (), set())]
        key = self._keys[signature] = hashlib.sha256("\0".join(facts).encode()).hexdigest()[:32]
        content = _read_entry(self.cache_path / key)
        if content is None:
            # The symbol is named after this, and must not clash with one from another process.
            self._function.__qualname__ = f"{self._function.__name__}_{key}"
            return None
        # Not `context.refresh()`, which imports all that the compiler needs, SciPy's BLAS included.
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Store machine code. With nowhere to write, the next process compiles it again."""
        if compiled.library.has_dynamic_globals:
            return
        with contextlib.suppress(OSError):
            self.cache_path.mkdir(parents=True, exist_ok=True)
            content = serialize.dumps(compiled._reduce())
            write_atomically(self.cache_path / self._keys[signature], content + _checksum(content))


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _read_entry(path: Path) -> bytes | None:
    try:
        entry = path.read_bytes()
    except OSError:
        return None
    content, checksum = entry[:-CHECKSUM_BYTES], entry[-CHECKSUM_BYTES:]
    return content if checksum == _checksum(content) else None


def _type_facts(types: Any) -> Iterator[str]:
    for kind in types:
        yield str(kind)
        if isinstance(kind, numba.types.BaseNamedTuple):
            yield repr((kind.instance_class, kind.fields))
        if isinstance(kind, numba.types.BaseTuple):
            yield from _type_facts(kind)


def _facts(value: Any, names: tuple[str, ...], seen: set[int]) -> Iterator[str]:
    """All that numba would freeze into code that refers to `value` and uses the given names."""
    if isinstance(value, numba.core.dispatcher.Dispatcher):
        yield repr(value.targetoptions)
        yield from _facts(value.py_func, (), seen)
    elif isinstance(value, _Intrinsic):
        yield from _facts(value._defn, (), seen)
    elif isinstance(value, FunctionType):
        yield f"{value.__module__}.{value.__name__}"
        if id(value) not in seen and value.__module__.partition(".")[0] not in ("numba", "numpy"):
            seen.add(id(value))
            yield from _function_facts(value, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        for name in names:
            if name in vars(value):
                rest = tuple(other for other in names if other != name)
                yield from _facts(vars(value)[name], rest, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()))
    elif isinstance(value, tuple):
        yield repr((len(value), getattr(value, "_fields", None)))
        for item in value:
            yield from _facts(item, names, seen)
    elif isinstance(value, enum.EnumMeta):
        yield repr(list(value))
    elif isinstance(value, numba.types.ExternalFunction):
        yield f"{value.symbol} {value.sig}"
    elif callable(value) and str(getattr(value, "__module__", "")).partition(".")[0] == "numpy":
        yield f"{value.__module__}.{value.__name__}"  # its repr may hold this process's address
    else:
        yield repr((value, getattr(value, "_fields", None)))


def _function_facts(function: FunctionType, seen: set[int]) -> Iterator[str]:
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        constants = [constant for constant in code.co_consts if not isinstance(constant, CodeType)]
        yield repr((code.co_code, code.co_names, constants))
    names = tuple(dict.fromkeys(name for code in codes for name in code.co_names))
    reached = [function.__globals__[name] for name in names if name in function.__globals__]
    reached += [cell.cell_contents for cell in function.__closure__ or ()]
    for value in [*reached, function.__defaults__]:
        yield from _facts(value, names, seen)
