"""The `nm-envs` program. Each command is a function in the `nm_envs.commands` entry points.

A command's module loads for `--help`, so it keeps its heavy imports inside the function.
"""

import io
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import EntryPoint, entry_points, version

import typer

from nm_envs.cli.terminal import printable
from nm_envs.errors import UsageError, unknown

HELP = "Fast Gymnasium environments, and agents that learn programs you can read."
WRONG_USE, INTERRUPTED = 2, 130  # exit statuses


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    if words == ["--version"]:
        print(f"nm-envs {version('nm-envs')}")
        return 0
    try:
        status = _program(words[0])(words, "nm-envs", standalone_mode=False)
    except typer.TyperException as error:
        return _refuse(error.format_message())
    except (UsageError, OSError) as error:
        return _refuse(str(error))
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    return int(status or 0)


def _program(word: str) -> typer.Typer:
    entries = entry_points(group="nm_envs.commands")
    if not word.startswith("-") and word not in entries.names:
        raise unknown("command", word, sorted(entries.names))
    program = typer.Typer(
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    program.callback(help=HELP)(lambda: None)
    for entry in entries.select(name=word) or entries:
        program.command(entry.name)(_load(entry))
    return program


def _load(entry: EntryPoint) -> Callable[..., object]:
    try:
        command: Callable[..., object] = entry.load()
    except ImportError as error:  # one package's broken command must not take the others down
        reason = f"{entry.name} cannot be loaded: {error}"

        def command() -> None:
            """(cannot be loaded)"""
            raise UsageError(reason)

    return command


def _refuse(message: str) -> int:
    print(f"nm-envs: {printable(' '.join(message.splitlines()))}", file=sys.stderr)
    return WRONG_USE
