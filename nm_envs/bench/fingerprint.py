"""All the code that an agent or an environment is made of, so that an edit is never missed.

What can be imported is known by its module's source, and by that of all that the module imports,
libraries apart. What cannot, as in a notebook, is known by its bytecode and all that this reaches.
"""

import dis
import inspect
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, reduce
from itertools import accumulate
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from nm_envs.bench.modules import digest, is_installed, outline, source_digest, source_of

SUITE = ("nm_envs", "nm_agents")  # followed even where they are installed
DRAWING = "nm_render"  # no result depends on it
LONGEST_PATH = 1024
MEMBER = re.compile(r"([\w./\\]+):\w[\w./-]*")  # text that names a module, and something in it


class Fingerprint:
    """What a class, a factory or a Gymnasium spec depends on, given its options."""

    def __init__(self, maker: Any, options: Mapping[str, Any], modules: Iterable[str] = ()) -> None:
        #: Hashes, each under a phrase that says what it is of.
        self.digests: dict[str, str] = {}
        #: The user's own modules, and those that a cluster must have installed, by name.
        self.own_modules: dict[str, Path] = {}
        self.installed_modules: dict[str, Path] = {}
        #: Modules that were loaded in a way that no other process can repeat by name.
        self.loose_modules: set[str] = set()
        #: Files that a string in the user's code may mean, by where they would lie on a worker.
        self.named_files: dict[str, Path] = {}
        #: The registered environments that such a string may mean.
        self.specs: dict[str, EnvSpec] = {}

        self._followed = {*SUITE, _home(maker)} - {"gymnasium"}
        self._modules: set[str] = set()
        self._texts: set[str] = set()
        self._seen: dict[int, Any] = {}  # holds them too, so that no id comes twice
        for module in modules:
            self._add_module(module)
        of_options = self._digest(options)
        #: Those of `named_files` that options name.
        self.option_files = list(self.named_files)
        self.digests["the definition"] = of_options + self._digest(maker)

    def _digest(self, value: Any) -> str:
        return digest("\0".join(self._facts(value)).encode(errors="backslashreplace"))

    def _facts(self, value: Any) -> Iterator[str]:
        yield type(value).__name__
        if isinstance(value, str | PurePath):
            self._add_text(str(value))
            yield str(value)
        elif value is None or isinstance(value, int | float | complex | np.generic):
            yield repr(value)
        elif isinstance(value, bytes | bytearray):
            yield digest(bytes(value))
        elif isinstance(value, set | frozenset):
            yield from sorted(map(self._digest, value))
        elif isinstance(value, tuple):
            for item in value:
                yield from self._facts(item)
            yield "end"
        elif isinstance(value, ModuleType):
            self._add_module(value.__name__)
            yield value.__name__
        elif _has_own_name(value) and not self._is_loose(value.__module__):
            self._add_module(value.__module__)
            yield f"{value.__module__}:{value.__qualname__}"
        elif id(value) not in self._seen:
            self._seen[id(value)] = value
            yield from self._facts(self._parts(value))

    def _parts(self, value: Any) -> tuple[Any, ...]:
        if type(value) is list:
            return tuple(value)
        if type(value) is dict:
            return tuple(value.items())
        if isinstance(value, CodeType):
            for instruction in dis.get_instructions(value):
                if instruction.opname == "IMPORT_NAME":
                    for name in ("", *value.co_names):
                        self._add_module(f"{instruction.argval}.{name}".rstrip("."))
            return value.co_code, " ".join(value.co_names).encode(), value.co_consts
        if isinstance(value, FunctionType):
            return _function_parts(value)
        if isinstance(value, type):
            return _class_parts(value)
        if isinstance(value, EnvSpec):
            for place in (value.entry_point, value.kwargs.get("simulation")):
                if isinstance(place, str):
                    self._add_module(place.partition(":")[0])
            limit, wrappers = value.max_episode_steps, value.additional_wrappers
            return value.entry_point, value.kwargs, limit, value.reward_threshold, wrappers
        return _object_parts(value)

    def _is_loose(self, module: str) -> bool:
        file = getattr(sys.modules[module], "__file__", None) or ""
        if file.endswith(".py") and not is_installed(Path(file)) and source_of(module) is None:
            self.loose_modules.add(module)
        return module in self.loose_modules

    def _add_module(self, name: str) -> None:
        for module in accumulate(name.split("."), "{}.{}".format):
            top = module.partition(".")[0]
            if module in self._modules or top in ("__main__", DRAWING):
                continue
            self._modules.add(module)
            if (path := source_of(module)) is None:
                continue
            if is_installed(path) and top not in self._followed:
                return
            self.digests[f"the code of {module}"] = source_digest(path)
            imports, texts = outline(module, path)
            if top in SUITE or is_installed(path):
                self.installed_modules[module] = path
                if path.name == "__init__.py":
                    self._add_package_data(module, path.parent)
            else:
                self.own_modules[module] = path
                for text in sorted(texts):
                    self._add_text(text)
                    self._add_file(path.parent, text, own_place(module, path).parent)
            for imported in sorted(imports):
                self._add_module(imported)

    def _add_package_data(self, package: str, folder: Path) -> None:
        for path in sorted(folder.iterdir()):
            if path.name.startswith((".", "__")) or path.suffix in (".py", ".typed"):
                continue
            if path.is_file():
                self.digests[f"the file {package}/{path.name}"] = source_digest(path)
            elif not (path / "__init__.py").exists():
                self._add_package_data(f"{package}/{path.name}", path)

    def _add_text(self, text: str) -> None:
        if text in self._texts or len(text) > LONGEST_PATH:
            return
        self._texts.add(text)
        self._add_file(Path(), text, PurePath())
        if match := MEMBER.fullmatch(text):
            self._add_module(re.sub(r"[/\\]", ".", match[1].removesuffix(".py")).lstrip("."))
        if (spec := gym.registry.get(text.rpartition(":")[2])) and spec.id not in self.specs:
            self.specs[spec.id] = spec
            self.digests[f"the registration of {spec.id}"] = self._digest(spec)

    def _add_file(self, folder: Path, text: str, place: PurePath) -> None:
        path = os.path.expanduser(text)  # noqa: PTH111
        if os.path.isfile(folder / path):  # noqa: PTH113 (it takes any text without raising)
            self.named_files[str(place / text) if place.parts else text] = folder / path


def own_place(module: str, path: Path) -> PurePath:
    """Where a module's file lies, from the folder that it is imported from."""
    depth = module.count(".") + (2 if path.name == "__init__.py" else 1)
    return PurePath(*path.parts[-depth:])


def _home(maker: Any) -> str:
    """The package that defines something. Its code counts even if it is an installed one."""
    if isinstance(maker, EnvSpec):
        maker = maker.kwargs.get("simulation") or maker.entry_point
    place = maker if isinstance(maker, str) else getattr(maker, "__module__", None) or ""
    top = place.partition(":")[0].partition(".")[0]
    return "" if top in sys.stdlib_module_names else top


def _has_own_name(value: Any) -> bool:
    if not (isinstance(value, type) or inspect.isroutine(value)):
        return False
    module = getattr(value, "__module__", None)
    if module == "__main__" or module not in sys.modules:
        return False
    with suppress(AttributeError):
        return reduce(getattr, value.__qualname__.split("."), sys.modules[module]) is value
    return False


def _function_parts(function: FunctionType) -> tuple[Any, ...]:
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    loads = (step for code in codes for step in dis.get_instructions(code))
    names = sorted({step.argval for step in loads if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")})
    reached = [function.__globals__.get(name) for name in names]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it is empty
            reached.append(cell.cell_contents)
    return function.__code__, function.__defaults__, function.__kwdefaults__, *reached


def _class_parts(kind: type) -> tuple[Any, ...]:
    """Python adds data of its own to a class as it is used, so that is left out."""
    members = {
        name: member
        for name, member in vars(kind).items()
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        if name != "__annotate_func__"  # it reaches the class's line number
    }
    return kind.__name__, kind.__bases__, repr(inspect.get_annotations(kind)), members


def _object_parts(value: Any) -> tuple[Any, ...]:
    if isinstance(value, staticmethod | classmethod):
        return (value.__func__,)
    if isinstance(value, property):
        return value.fget, value.fset
    if isinstance(value, cached_property):
        return (value.func,)
    if isinstance(value, np.ndarray):
        content = value.tolist() if value.dtype.hasobject else value.tobytes()
        return repr((value.dtype, value.shape)), content
    try:
        if inner := getattr(value, "py_func", None) or getattr(value, "__wrapped__", None):
            return (inner,)  # of a kernel, or of a cached function
        if hasattr(value, "__array__"):
            return np.asarray(value.detach() if hasattr(value, "detach") else value), type(value)
        recipe = value.__reduce_ex__(4)
    except Exception:  # pickle has its own way with it, as with a regular expression, or none
        return type(value), repr(value).partition(" at 0x")[0]
    if isinstance(recipe, str):
        return (recipe,)
    return tuple(tuple(part) if isinstance(part, Iterator) else part for part in recipe)
