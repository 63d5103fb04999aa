"""The manual's `python` and `console` blocks run, and its links and paths lead somewhere."""

import re
import shlex
import sys
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

import pytest

from nm_envs.cli import main
from nm_envs.registry import environments

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SOURCE_PATH = re.compile(r"(?<![\w/.-])((?:[\w.]+/)+\w+\.py)\b")
SOURCE_ROOTS = ROOT, ROOT / "nm_envs", ROOT / "agents" / "nm_agents"
BUILT_IN = list(environments())  # before any test registers its own


def name_of(page):
    return page.name


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(read(page))], ids=name_of)
def test_a_pages_blocks_run_in_order(page, tmp_path, monkeypatch):
    """In a `console` block, a line that does not start with `nm-envs` is output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", notebook := ModuleType("__main__"))
    for language, block in BLOCK.findall(read(page)):
        if language == "python":
            exec(compile(block, f"<{page.name}>", "exec"), vars(notebook))
            continue
        commands = re.findall(r"^(?:\$ )?nm-envs (.*)", block.replace("\\\n", " "), re.MULTILINE)
        assert commands, block
        for command in commands:
            assert main(shlex.split(command, comments=True)) == 0, command


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_files_that_a_page_names_exist(page):
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", read(page)):
        assert (page.parent / link).exists(), link
    for path in SOURCE_PATH.findall(read(page)):
        assert any((root / path).exists() for root in SOURCE_ROOTS), path


def test_the_overviews_leave_nothing_out():
    readme = read(ROOT / "README.md")
    assert [name for name in BUILT_IN if name not in readme] == []
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == ["index.md"]
    for group, page in ("nm_envs.agents", "agents.md"), ("nm_envs.commands", "index.md"):
        text = read(ROOT / "docs" / page)
        assert [name for name in entry_points(group=group).names if f"`{name}`" not in text] == []
