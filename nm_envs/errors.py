"""Errors that are the user's to fix, and that a command prints as one line."""

from collections.abc import Iterable
from difflib import get_close_matches


class UsageError(ValueError):
    """A wrong name, option, number, action or file."""


class UnsupportedError(UsageError):
    """This agent cannot play this environment."""


def unknown(kind: str, name: object, known: Iterable[str]) -> UsageError:
    """The error for a name that does not exist, with the nearest one that does."""
    by_folded = {choice.casefold(): choice for choice in known}
    if not by_folded:
        return UsageError(f"unknown {kind} {name!r}; there are none")
    (nearest,) = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0)
    choices = f" (choose from {', '.join(by_folded.values())})" if 1 < len(by_folded) < 16 else ""
    return UsageError(f"unknown {kind} {name!r}; did you mean {by_folded[nearest]!r}?{choices}")
