"""Writing `report.html`, its figures and the CSV files, from a results folder alone."""

import math
from base64 import b64encode
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from nm_envs.bench.record import ANCHORS, Exhibit, Record, safe_name
from nm_envs.bench.results import SHARED, Results, policy_name
from nm_envs.bench.sheets import write_sheets
from nm_envs.bench.statistics import Estimate
from nm_envs.files import write_atomically
from nm_envs.report import figures
from nm_envs.report.summary import Ranking, Summary, show_count, show_interval, show_number

REPORT = "report.html"
MOST_DUELLISTS, MOST_PROBLEMS = 12, 100


class Shown(NamedTuple):
    """A run that the page shows."""

    record: Record
    exhibit: Exhibit
    policy: str | None  # its path in the folder
    film: str  # these two are data URIs, or empty
    picture: str


def write_report(results: Results) -> Summary:
    """Write all that follows from the records."""
    write_sheets(results)
    summary = Summary(results)
    colours = figures.agent_colours(summary.agents)
    (results.folder / "figures").mkdir(exist_ok=True)

    def keep(name: str, svg: str) -> str:
        content = svg.encode(errors="replace")
        write_atomically(results.folder / "figures" / f"{name}.svg", content)
        return _uri("image/svg+xml", content)

    profile = ""
    if summary.rankings:
        keep("ranking", figures.ranking_figure(summary.rankings[0], colours))
        profile = keep("profile", figures.profile_figure(summary.rankings[0], colours))
    curves = {
        env: {
            unit: keep(
                f"{safe_name(env)}_{unit}", figures.curve_figure(summary, env, unit, colours)
            )
            for unit in ("steps", "cpu_seconds")
        }
        for env in dict.fromkeys(record.env for record in results.finished())
    }
    shown = defaultdict(list)
    for key, is_best in results.highlights().items():
        if exhibit := results.exhibit(key):
            record, path = results.records[key], results.film_path(key)
            film = _uri("video/mp4", path.read_bytes()) if is_best and path.exists() else ""
            picture = exhibit.picture and keep(key.stem, exhibit.picture)
            shown[key.env].append(Shown(record, exhibit, policy_name(record), film, picture))

    templates = Environment(
        loader=PackageLoader("nm_envs.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": show_number, "interval": show_interval, "count": show_count}
    page = templates.get_template(REPORT).render(
        results=results,
        summary=summary,
        colours=colours,
        profile=profile,
        curves=curves,
        shown=shown,
        placer=_placer,
        anchors=ANCHORS,
        is_tuning=results.settings.get(SHARED, {}).get("tuning"),
        statuses=Counter(record.status for record in results.records.values()),
        duels=_duels(summary),
        problems=problems(results.rows()),
        most_problems=MOST_PROBLEMS,
        machine=_machine(results.finished()),
        files=sorted(results.files()),
    )
    write_atomically(results.folder / REPORT, page.encode(errors="replace"))
    return summary


def problems(records: list[Record]) -> list[list[Record]]:
    """The runs that have something to explain, with alike ones together and failures first."""
    groups = defaultdict(list)
    for record in sorted(records, key=lambda record: record.status):
        if record.reason or record.status != "ok":
            groups[record.env, record.agent, record.status, record.reason].append(record)
    return list(groups.values())


def _uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def _placer(ranking: Ranking) -> Any:
    """Gives a score's place along a ranking's axis, in percent."""
    ends = [end for each in ranking.standings for end in each.estimate if not math.isnan(end)]
    low, high = min(0, *ends), max(1, *ends)
    return lambda score: round(2 + 96 * (score - low) / (high - low), 2)


def _duels(summary: Summary) -> dict[str, dict[str, tuple[Estimate, int] | None]]:
    ranked = [each.agent for ranking in summary.rankings for each in ranking.standings]
    playing = {agent for (_, agent), cell in summary.cells.items() if cell.runs} - {*ANCHORS}
    agents = [agent for agent in dict.fromkeys(ranked + summary.agents) if agent in playing]
    duels: dict[str, dict[str, tuple[Estimate, int] | None]] = {
        agent: dict.fromkeys(agents[:MOST_DUELLISTS]) for agent in agents[:MOST_DUELLISTS]
    }
    for place, agent in enumerate(duels):
        for other in agents[:place]:
            if duel := summary.improvement(agent, other):
                (chance, low, high), envs = duel
                duels[agent][other] = duel
                duels[other][agent] = Estimate(1 - chance, 1 - high, 1 - low), envs
    return duels


def _machine(runs: list[Record]) -> dict[str, str]:
    """Every platform and version that a run met."""
    met: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        for name, value in run.machine.items():
            met[name].add(value)
    return {name: ", ".join(sorted(values)) for name, values in met.items()}
