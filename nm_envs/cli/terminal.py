"""Tables and progress bars. Whatever a user named is shown as plain text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from nm_envs.steering import STEERING


def printable(text: object) -> str:
    """`text` with the characters that could steer a terminal spelled out. Newlines stay."""
    return STEERING.sub(lambda found: "\n" if found[0] == "\n" else repr(found[0])[1:-1], str(text))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, numbers_from: int | None = None
) -> None:
    """Print a table, with the columns from `numbers_from` on aligned right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(header):
        is_number = numbers_from is not None and index >= numbers_from
        justify = "right" if is_number else "left"
        table.add_column(Text(printable(title)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console().print(table)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """Show a bar on a terminal, and yield `update(share, note="")`."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.percentage:3.0f}%"),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    with Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not console.is_terminal,
    ) as progress:
        bar = progress.add_task(printable(title), total=1, note="")

        def update(share: float, note: str | None = None) -> None:
            progress.update(bar, completed=share)
            if note is not None:
                progress.update(bar, note=printable(note))

        yield update


def show_return(mean_return: float, score: float | None) -> str:
    """A return, with its score if it has one."""
    return f"return {mean_return:.4g}" + ("" if score is None else f", score {score:.3f}")
