"""Arguments that several commands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

from nm_envs.errors import UsageError

POWERS = {"": 1, "k": 10**3, "m": 10**6}


def count(text: str | int) -> int:
    """A whole number, also written as 1,000,000, 1e6 or 1M."""
    digits = re.sub(r"[,_](?=\d{3}(\D|$))", "", str(text).strip().lower())
    if match := re.fullmatch(r"(\d{1,18}(?:\.\d+)?(?:e\d{1,2})?)([km]?)", digits):
        value = round(float(match[1]) * POWERS[match[2]], 6)
        if value.is_integer():
            return int(value)
    raise typer.BadParameter(f"{text!r} is not a whole number such as 500000, 5e5 or 500k")


def check_new_file(path: Path) -> None:
    """Refuse, before any work, a path that exists. Its folder is made."""
    if path.exists():
        raise UsageError(f"{path} exists, and nothing is overwritten; choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)


ENV_HELP = "A short name, a Gymnasium id or module:factory, with any ,option=value."
AGENT_HELP = "A name or module:Class, with any ,option=value."

Steps = Annotated[
    int | None, typer.Option(parser=count, metavar="COUNT", help="A run's budget in steps.")
]
CpuSeconds = Annotated[float | None, typer.Option(help="A run's budget in CPU time.")]
Episodes = Annotated[
    int | None,
    typer.Option(
        parser=count, metavar="COUNT", help="Episodes to judge on: 100, or 1000 if they are cheap."
    ),
]
Tuning = Annotated[
    bool, typer.Option("--tuning", help="Judge on other episodes than the held-out ones.")
]
PolicyAgent = Annotated[
    str | None, typer.Option(help="The module:Class that saved the policy, if it is your own.")
]
