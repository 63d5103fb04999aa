"""Source files of modules, and what they import, found without running them."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


class Outline(NamedTuple):
    """What a module's source refers to."""

    imports: frozenset[str]  # some are names within modules, and not modules
    texts: frozenset[str]  # its string literals, any of which may name a file or an environment


def source_of(module: str) -> Path | None:
    """The `.py` file of a module, if it has one."""
    top, *parts = module.split(".")
    if not top:
        return None
    # As a new worker would find it, whatever this process has loaded.
    specs = (finder.find_spec(top, None) for finder in sys.meta_path)
    spec = next(filter(None, specs), None) or PathFinder.find_spec(top, [str(Path.cwd())])
    if spec is None:
        return None
    if parts:
        stems = [Path(folder, *parts) for folder in spec.submodule_search_locations or ()]
        paths = [path for stem in stems for path in (stem / "__init__.py", Path(f"{stem}.py"))]
    else:
        paths = [Path(spec.origin)] if spec.origin else []
    return next((path for path in paths if path.suffix == ".py" and path.is_file()), None)


def is_installed(path: Path) -> bool:
    """Whether a file belongs to Python or to an installed library."""
    is_library = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return is_library or path.is_relative_to(STANDARD_LIBRARY)


def source_digest(path: Path) -> str:
    """A hash of source code that is the same on every platform."""
    return digest(path.read_bytes().replace(b"\r\n", b"\n"))


def digest(content: bytes) -> str:
    """A short hash."""
    return hashlib.sha256(content).hexdigest()[:16]


def outline(module: str, path: Path) -> Outline:
    """What a module imports, at its top or in its functions, and the strings in it."""
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    return _outline(path.read_bytes(), package)


@lru_cache(1024)
def _outline(source: bytes, package: str) -> Outline:
    imports, texts = set[str](), set[str]()
    try:
        tree = ast.parse(source)
    except SyntaxError:  # importing it will say so
        tree = ast.parse("")
    for node in _live_nodes(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            texts.add(node.value)
        elif isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            anchor = package.rsplit(".", node.level - 1)[0] if node.level else ""
            base = ".".join(filter(None, (anchor, node.module)))
            imports.update(f"{base}.{alias.name}" for alias in node.names)
    return Outline(frozenset(imports), frozenset(texts))


def _live_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, ast.If) and getattr(node.test, "id", None) == "TYPE_CHECKING":
            waiting += node.orelse
        else:
            waiting += ast.iter_child_nodes(node)
