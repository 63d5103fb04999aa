"""`nm-envs ask`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from nm_agents.console import open_console, say

TABLE_HELP = "Targets and their traits, to add to the memory. Default: everyday things."


def ask(
    memory: Annotated[Path, typer.Option(help="The file that keeps what it learns.")],
    table: Annotated[Path | None, typer.Argument(help=TABLE_HELP)] = None,
) -> None:
    """Think of something, and ProbQA will ask its way to it."""
    from nm_agents.probqa.game import play
    from nm_agents.probqa.lore import Lore
    from nm_envs.envs.catalogue import everyday_things, read_catalogue

    catalogue = None if table is None else read_catalogue(table)
    lore = Lore(memory)
    with closing(lore.journal):
        if catalogue or not lore.targets.words:
            lore.add_table(catalogue or everyday_things())
        open_console()
        try:
            play(lore)
        except EOFError:
            say("")
        say(f"All is saved in {memory}.")
