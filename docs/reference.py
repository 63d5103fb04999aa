"""A MkDocs hook that writes the reference for environments and agents from their docstrings."""

import inspect
import pkgutil
import re
from importlib.metadata import entry_points
from typing import Any

import gymnasium as gym
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from nm_envs.bench.agent import AGENTS
from nm_envs.bench.names import write_name
from nm_envs.cli.listing import manual
from nm_envs.core.simulation import Choice
from nm_envs.registry import environments
from nm_render.svg import svg

SECTION = re.compile(r"^(Observation|Action|Reward|Ending): (.)", re.MULTILINE)
OPTION = re.compile(r"^    (\w[\w, ]*): (.*(?:\n        .*)*)", re.MULTILINE)
POSING_STEPS = 2  # so that a picture shows something happening


def on_config(config: MkDocsConfig) -> None:
    """List the environments' pages."""
    (section,) = (item["Environments"] for item in config.nav if "Environments" in item)
    section[1:1] = [f"environments/{name}.md" for name in environments()]


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Add a page and a picture for each environment."""
    for name, env_id in environments().items():
        with gym.make(env_id) as env:
            for suffix, content in ("md", _environment(name, env)), ("svg", _picture(env)):
                files.append(
                    File.generated(config, f"environments/{name}.{suffix}", content=content)
                )


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    """Fill the last section of the two overviews."""
    references = {"environments.md": _environment_table, "agents.md": _agents}
    if page.file.src_uri not in references:
        return markdown
    overview, heading, _stand_in = markdown.partition("## Reference\n")
    return overview + heading + "\n" + references[page.file.src_uri]()


def _environment_table() -> str:
    lines = ["| Environment | Goal |", "|---|---|"]
    for name, env_id in environments().items():
        simulation = pkgutil.resolve_name(gym.spec(env_id).kwargs["simulation"])
        lines.append(f"| [{name}](environments/{name}.md) | {manual(simulation).splitlines()[0]} |")
    return "\n".join(lines)


def _environment(name: str, env: Any) -> str:
    simulation = env.unwrapped.simulation
    goal, _, rest = _described(type(simulation), "## Options").partition("\n\n")
    actions = simulation.actions()
    action = f"1 of {actions.options:,}" if isinstance(actions, Choice) else _numbers(len(actions))
    modes = ", ".join(f"`{mode}`" for mode in env.metadata["render_modes"])
    facts = [
        "| Id | Observation | Action | Render modes |",
        "|---|---|---|---|",
        f"| `{env.spec.id}` | {_numbers(len(simulation.fields()))} | {action} | {modes} |",
    ]
    rest = SECTION.sub(lambda match: f"## {match[1]}\n\n{match[2].upper()}", rest)
    return "\n\n".join([f"# {name}", goal, f"![{name}]({name}.svg)", "\n".join(facts), rest])


def _numbers(count: int) -> str:
    return f"{count:,} number{'s' * (count != 1)}"


def _picture(env: Any) -> str:
    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(POSING_STEPS):
        env.step(env.action_space.sample())
    return svg(env.unwrapped.scene())


def _agents() -> str:
    entries = sorted(entry_points(group=AGENTS), key=lambda entry: entry.name)
    return "\n\n".join(f"### `{entry.name}`\n\n{_described(entry.load())}" for entry in entries)


def _described(kind: type, heading: str = "") -> str:
    """A class's docstring, with its options as a table."""
    prose, _, options = manual(kind).partition("\n\nDefaults: ")[0].partition("\n\nOptions:")
    parameters = inspect.signature(kind).parameters
    rows = []
    for names, meaning in OPTION.findall(options):
        names = names.split(", ")
        defaults = (write_name("", {"": parameters[name].default})[2:] for name in names)
        cells = (", ".join(f"`{word}`" for word in words) for words in (names, defaults))
        meaning = " ".join(meaning.split())
        rows.append(f"| {' | '.join(cells)} | {meaning[0].upper()}{meaning[1:]} |")
    table = ["", heading, "", "| Option | Default | Meaning |", "|---|---|---|", *rows]
    return "\n".join([prose, *(table if rows else [])])
