"""`nm-envs list`."""

import inspect
from importlib.metadata import entry_points
from typing import Annotated, Any

import typer

from nm_envs.cli.terminal import print_table, printable
from nm_envs.errors import unknown


def list_names(
    name: Annotated[str | None, typer.Argument(help="Describe this one, with its options.")] = None,
) -> None:
    """List the environments and the agents, or describe one."""
    import pkgutil

    import gymnasium as gym

    from nm_envs.bench.agent import AGENTS
    from nm_envs.bench.sources import load_plugged_environments
    from nm_envs.registry import environments

    load_plugged_environments()
    envs = {short: gym.spec(full).kwargs["simulation"] for short, full in environments().items()}
    agents = {entry.name: entry.value for entry in entry_points(group=AGENTS)}

    def load(place: Any) -> Any:
        try:
            return pkgutil.resolve_name(place) if isinstance(place, str) else place
        except ImportError as error:
            return type("Broken", (), {"__doc__": f"(cannot be loaded: {error})"})

    if name is None:
        for title, places in ("Environment", envs), ("Agent", agents):
            rows = [(key, manual(load(place)).partition("\n")[0]) for key, place in places.items()]
            print_table([title, ""], rows)
        print("`nm-envs list NAME` describes one. Any Gymnasium id is an environment too.")
    elif name in (places := envs | agents):
        print(printable(manual(load(places[name]))))
    else:
        raise unknown("environment or agent", name, places)


def manual(kind: Any) -> str:
    """A class's docstring, the options that it inherits, and every option's default."""
    from nm_envs.bench.names import write_name

    text = inspect.cleandoc(kind.__doc__ or "")
    for base in getattr(kind, "__mro__", ())[1:]:
        if inherited := inspect.cleandoc(base.__doc__ or "").partition("Options:")[2]:
            text += inherited if "Options:" in text else f"\n\nOptions:{inherited}"
    parameters = inspect.signature(kind).parameters.values()
    defaults = [write_name("", {each.name: each.default})[1:] for each in parameters]
    return text + (f"\n\nDefaults: {', '.join(defaults)}" if defaults else "")
