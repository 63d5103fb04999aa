"""How the speed scripts measure, and how they print."""

import gc
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

ROUNDS = 3

Name = TypeVar("Name")
#: Does a little work, and returns how many units it did.
Work = Callable[[], int]
Clock = Callable[[], float]


def race(
    works: Mapping[Name, Work], seconds: float = 0.24, clock: Clock = time.process_time
) -> dict[Name, float]:
    """Each work's units a second. They take turns, so a slow spell of the machine hits them all.

    Each is called once off the clock, and then gets at least `seconds` in all.
    """
    for work in works.values():
        work()
    units, spent = dict.fromkeys(works, 0), dict.fromkeys(works, 0.0)
    for turn in range(1, ROUNDS + 1):
        for name, work in works.items():
            while spent[name] < seconds * turn / ROUNDS:
                began = clock()
                units[name] += work()
                spent[name] += clock() - began
    return {name: units[name] / spent[name] for name in works}


def settle() -> None:
    """Keep the garbage collector off all that earlier measurements have loaded."""
    gc.collect()
    gc.freeze()


def time_once(job: Callable[[], object], clock: Clock = time.process_time) -> float:
    """The seconds that one call takes."""
    began = clock()
    job()
    return clock() - began


def short(rate: float | None) -> str:
    """A rate to three figures, as in 12.3k or 1.20M."""
    if rate is None:
        return "-"
    rate = float(f"{rate:.3g}")
    unit, suffix = (1e6, "M") if rate >= 1e6 else (1e3, "k") if rate >= 1e3 else (1, "")
    return f"{rate / unit:#.3g}".rstrip(".") + suffix


def times(ratio: float, target: float | None = None) -> str:
    """A ratio, with the least that it should be."""
    shown = f"{ratio:.2f}x" if ratio < 3 else f"{ratio:.1f}x"
    if target is None:
        return shown
    return f"{shown} ({target:g}x)" if ratio >= target else f"**{shown}** ({target:g}x)"


def duration(seconds: float, target: float | None = None) -> str:
    """A time, with the most that it should be."""
    shown = f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"
    if target is None:
        return shown
    return f"{shown} ({target:g} s)" if seconds <= target else f"**{shown}** ({target:g} s)"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1) -> str:
    """A Markdown table. All but its first `words` columns are aligned right."""
    rule = ["---"] * words + ["---:"] * (len(header) - words)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
