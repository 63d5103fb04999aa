"""Time the whole suite beside its peers, as Markdown tables. It needs the `peers` group.

python benchmarks/speed.py                        every section
python benchmarks/speed.py targets threads        some of them
python benchmarks/speed.py --write docs/speed.md  put the tables in that page as well
"""

import argparse
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import speed_agents
import speed_environments
import speed_program
from threadpoolctl import threadpool_limits
from timing import settle

from nm_envs.core.threads import usable_cores
from nm_envs.files import write_atomically

LIBRARIES = ("gymnasium", "numba", "numpy", "pymunk")


def machine() -> str:
    """The hardware and the versions."""
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    processor = named[1] if named else platform.processor()
    versions = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"Measured on {usable_cores()} cores ({processor}), with {system}, {versions}."


def script(name: str, *arguments: str) -> str:
    """What another script prints. It is fenced, unless it holds a table."""
    command = sys.executable, Path(__file__).with_name(name), *arguments
    printed = subprocess.check_output(command, text=True).strip()
    return printed if re.search(r"^\|", printed, re.MULTILINE) else f"```text\n{printed}\n```"


def sections(scratch: Path, gymnax: Path | None) -> dict[str, Callable[[], str]]:
    """What makes each section, by its name."""
    return {
        "machine": machine,
        "targets": speed_environments.targets,
        "variants": speed_environments.variants,
        "batched": partial(speed_environments.batched, gymnax),
        "environments": speed_environments.everything,
        "threads": speed_environments.threads,
        "rendering": speed_environments.rendering,
        "training": speed_agents.training,
        "agents": speed_agents.agents,
        "nodemap": partial(script, "nodemap_speed.py"),
        "meta": partial(script, "meta.py"),
        "probqa": partial(script, "probqa.py", "--speed"),
        "baby": partial(script, "baby.py", "--speed"),
        "circles": partial(script, "circle_growth.py"),
        "start-up": partial(speed_program.start_up, scratch),
        "commands": partial(speed_program.commands, scratch),
        "runner": partial(script, "runner.py"),
        "quick": partial(script, "runner.py", "bookkeeping"),
        "readers": partial(speed_program.readers, scratch),
    }


def place_of(name: str, page: Path) -> re.Match[str] | None:
    """Where a section lies in a page."""
    pattern = f"(?<=<!-- {name} -->\n).*?(?=<!-- /{name} -->)"
    return re.search(pattern, page.read_text(encoding="utf-8"), re.DOTALL)


def main(scratch: Path) -> None:
    """Print the chosen sections, and write each into the page as soon as it is measured."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = list(sections(scratch, None))
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(names))
    parser.add_argument("--write", type=Path, metavar="PAGE", help="a page with markers")
    parser.add_argument("--gymnax", type=Path, metavar="PYTHON", help="a Python that has gymnax")
    arguments = parser.parse_args()
    chosen, page = arguments.sections or names, arguments.write
    for path in filter(None, (page, arguments.gymnax)):
        if not path.is_file():
            parser.error(f"{path} is not a file")
    for name in chosen:
        if name not in names:
            parser.error(f"unknown section {name!r}; choose from {', '.join(names)}")
        if page and not place_of(name, page):
            parser.error(f"{page} lacks the lines <!-- {name} --> and <!-- /{name} -->")
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    for name in chosen:
        settle()
        with threadpool_limits(1):  # idle BLAS threads spin, which would count as CPU time
            text = sections(scratch, arguments.gymnax)[name]()
        print(f"## {name}\n\n{text}\n", flush=True)
        if page and (place := place_of(name, page)):
            before, after = place.string[: place.start()], place.string[place.end() :]
            write_atomically(page, f"{before}\n{text}\n\n{after}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
