"""Reporting on results that are there already, from one folder or several."""

from collections.abc import Sequence
from pathlib import Path

from nm_envs.bench.results import MANIFEST, Results, numbered, summarise_differences, writing
from nm_envs.errors import UsageError
from nm_envs.report.page import write_report
from nm_envs.report.summary import Summary

USUAL_FOLDER = Path("runs", "merged")


def rebuild(folders: Sequence[Path], out: Path | None = None) -> tuple[Results, Summary]:
    """Write one folder's report again, or copy several into `out` and write the report there."""
    for folder in folders:
        if not (folder / MANIFEST).is_file():
            raise UsageError(f"{folder} is not a results folder: it has no {MANIFEST}")
    sources = {folder.resolve(): Results(folder) for folder in folders}
    if out is None:
        free = (folder for folder in numbered(USUAL_FOLDER) if not folder.exists())
        out = folders[0] if len(sources) == 1 else next(free)
    sources.pop(out.resolve(), None)
    everyone = [Results(out), *sources.values()]
    for place, second in enumerate(everyone):
        for first in everyone[:place]:
            if differences := first.differences(second.binding_settings(), second.files()):
                raise UsageError(
                    f"cannot merge {first.folder} and {second.folder}: "
                    f"{summarise_differences(differences)}"
                )
    with writing(out) as results:
        for source in sources.values():
            results.absorb(source)
        return results, write_report(results)
