"""Talking with a person in a terminal, or through a pipe."""

import io
import sys
from contextlib import suppress
from importlib import import_module

from nm_envs.cli.terminal import printable

LONGEST_LINE = 2000  # letters


def open_console() -> None:
    """Give a terminal line editing, and let no byte that is typed stop the program."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    if sys.stdin.isatty():
        with suppress(ImportError):  # Windows has none, and edits lines itself
            import_module("readline")


def say(words: str) -> None:
    """Print words, which may be a user's, as plain text."""
    print(printable(words), flush=True)


def hear(prompt: str) -> str:
    """The next line, with its spacing tidied. Raises EOFError when the input ends."""
    while True:
        try:
            line = " ".join(input(printable(prompt)).split())
        finally:
            if not sys.stdin.isatty():
                print()
        if len(line) <= LONGEST_LINE:
            return line
        say(f"That is over {LONGEST_LINE:,} letters, so I have ignored it.")
