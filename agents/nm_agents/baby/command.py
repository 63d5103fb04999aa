"""`nm-envs chat`."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from nm_agents.console import hear, open_console, say
from nm_envs.cli.arguments import check_new_file
from nm_envs.errors import UsageError
from nm_envs.files import write_atomically

GRAPH_HELP = "Instead of talking, draw what it has learned into a new .svg file."
HELP = "Reply to the baby, or press Enter to stay silent. Commands: /graph [PHRASE], /quit."


def chat(
    memory: Annotated[Path, typer.Option(help="The file that keeps what it learns.")],
    graph: Annotated[Path | None, typer.Option(help=GRAPH_HELP)] = None,
) -> None:
    """Raise a baby that learns to talk from what you reply."""
    from nm_agents.baby.chat import Chat
    from nm_agents.baby.graph import graph_text

    if graph is not None:
        _draw(memory, graph)
        return
    with closing(Chat(memory)) as talk, suppress(EOFError):
        open_console()
        say(f"{HELP}\nBaby: {talk.said}")
        while True:
            line = hear("You: ")
            command, _, rest = line.partition(" ")
            if command.casefold() in ("/quit", "/exit"):
                return
            if command.casefold() == "/graph":
                say(f"{graph_text(talk.baby, rest)}\nBaby: {talk.said}")
            elif command.startswith("/") and command[1:].isalpha():
                say(HELP)
            else:
                say(f"Baby: {talk.reply(line)}")
    say("")


def _draw(memory: Path, picture: Path) -> None:
    from nm_agents.baby.chat import Chat
    from nm_agents.baby.graph import graph_scene
    from nm_render.svg import svg

    if picture.suffix.lower() != ".svg":
        raise UsageError(f"--graph needs a name that ends in .svg, not {picture}")
    if not memory.expanduser().exists():
        raise UsageError(f"there is no memory at {memory}")
    check_new_file(picture)
    with closing(Chat(memory)) as talk:
        write_atomically(picture, svg(graph_scene(talk.baby)))
    say(f"saved {picture}")
