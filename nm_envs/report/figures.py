"""The report's figures, as SVG."""

import io
import math
import warnings
from collections.abc import Callable
from functools import wraps
from itertools import cycle
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from nm_envs.bench import statistics
from nm_envs.bench.record import ANCHORS, CURVE_COLUMNS
from nm_envs.report.summary import Ranking, Summary, show_count
from nm_render import palette

Parameters = ParamSpec("Parameters")

INK, MUTED, FAINT = (f"#{bytes(rgb).hex()}" for rgb in (palette.INK, palette.MUTED, palette.FAINT))
STRONG = (palette.BLUE, palette.ORANGE, palette.GREEN, palette.PURPLE, palette.RED)
COLOURS = (
    *(f"#{bytes(rgb).hex()}" for rgb in (*STRONG, palette.LIGHT_BLUE)),
    *("#332288", "#999933", "#882255", "#5b3a1e"),  # four more, for the full suite
)
STYLE: dict[Any, Any] = {
    "axes.edgecolor": FAINT,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.labelcolor": MUTED,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "font.size": 9,
    "grid.color": "#edf0f4",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "nm-envs",
    "text.color": INK,
    "text.parse_math": False,  # a name may have dollar signs
    "xtick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.color": MUTED,
    "ytick.major.size": 0,
}
WIDTH, PLOT_HEIGHT, LINE_HEIGHT = 4.2, 2.0, 0.19  # inches
LONGEST_LABEL, MOST_LINES = 40, 20


def agent_colours(agents: list[str]) -> dict[str, str]:
    """Each agent's colour, in figures and on the page."""
    learners = (agent for agent in agents if agent not in ANCHORS)
    return dict(zip(learners, cycle(COLOURS), strict=False)) | dict.fromkeys(ANCHORS, MUTED)


def _as_svg(draw: Callable[Parameters, Figure]) -> Callable[Parameters, str]:
    @wraps(draw)
    def drawn(*arguments: Parameters.args, **options: Parameters.kwargs) -> str:
        # The browser sets the text, so a letter that matplotlib's font lacks does not matter.
        with mpl.rc_context(), warnings.catch_warnings(action="ignore", category=UserWarning):
            mpl.rcdefaults()
            mpl.rcParams.update(STYLE)
            text = io.StringIO()
            figure = draw(*arguments, **options)
            figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
        return text.getvalue()

    return drawn


def _short(label: str, most: int = LONGEST_LABEL) -> str:
    label = "".join(letter if letter.isprintable() else "?" for letter in label)
    return label if len(label) <= most else f"{label[: most // 2 - 1]}…{label[-most // 2 :]}"


def _line_chart(agents: list[str], colours: dict[str, str]) -> tuple[Figure, Axes]:
    """Margins are fixed, since matplotlib's own layout takes most of a figure's time."""
    labels = list(map(_short, agents))
    rows = math.ceil(len(labels) / max(1, 54 // (max(map(len, labels), default=0) + 5))) or 1
    columns, below = math.ceil(len(labels) / rows) or 1, 0.5 + LINE_HEIGHT * rows
    height = below + PLOT_HEIGHT + 0.3
    figure = Figure((WIDTH, height))
    axes = figure.add_axes((0.14, below / height, 0.82, PLOT_HEIGHT / height))
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    looks = {"handlelength": 1.2, "columnspacing": 1.2, "labelspacing": 0.3, "borderaxespad": 0.1}
    lines = [Line2D([], [], color=colours[agent], linewidth=2) for agent in agents]
    figure.legend(lines, labels, loc="lower center", ncols=columns, **looks)
    return figure, axes


def _mark_ends(draw_line: Callable[..., object]) -> None:
    for end in (0, 1):
        draw_line(end, color=MUTED, linewidth=0.7, linestyle=(0, (4, 3)), zorder=1)


@_as_svg
def ranking_figure(ranking: Ranking, colours: dict[str, str]) -> Figure:
    """Each agent's interquartile mean, with its interval."""
    standings = ranking.standings[:MOST_LINES]
    figure = Figure((6.4, 0.9 + 0.3 * len(standings)), layout="constrained")
    axes = figure.add_subplot()
    for row, standing in enumerate(standings):
        (value, low, high), colour = standing.estimate, colours[standing.agent]
        axes.plot(
            [low, high], [row, row], color=colour, linewidth=8, alpha=0.3, solid_capstyle="butt"
        )
        axes.plot(value, row, "o", color=colour)
    _mark_ends(axes.axvline)
    axes.set_yticks(range(len(standings)), [_short(each.agent) for each in standings], color=INK)
    axes.set_ylim(len(standings) - 0.5, -0.5)
    axes.set_xlabel("Score: interquartile mean and 95% interval (0 is random, 1 the reference)")
    envs = ", ".join(ranking.envs)
    axes.set_title(_short(envs, 60) if len(envs) <= 60 else f"{len(ranking.envs)} environments")
    return figure


@_as_svg
def profile_figure(ranking: Ranking, colours: dict[str, str]) -> Figure:
    """The share of each agent's runs that score above each threshold."""
    standings = (ranking.contenders or ranking.standings)[:MOST_LINES]
    figure, axes = _line_chart([standing.agent for standing in standings], colours)
    scores = np.concatenate([sample.values for each in standings for sample in each.samples])
    low, high = np.quantile(scores, (0.02, 0.98))
    thresholds = np.linspace(min(max(low, -1), 0) - 0.02, max(high, 1) + 0.05, 160)
    for standing in standings:
        share, *band = statistics.profile(standing.samples, thresholds)
        colour = colours[standing.agent]
        axes.plot(thresholds, share, color=colour, linewidth=1.8)
        if standing.seeds >= statistics.FEWEST_FOR_INTERVAL:
            axes.fill_between(thresholds, *band, color=colour, alpha=0.12, linewidth=0)
    axes.set(title="Share of runs above a score", xlabel="Score", ylim=(-0.02, 1.02))
    axes.margins(x=0)
    return figure


@_as_svg
def curve_figure(summary: Summary, env: str, unit: str, colours: dict[str, str]) -> Figure:
    """Learning curves by "steps" or "cpu_seconds". A band spans the middle half of the seeds."""
    cells = {agent: cell for agent in summary.agents if (cell := summary.played(env, agent))}
    points = (point for cell in cells.values() for run in cell.runs for point in run.curve)
    is_scored = all(point[-1] is not None for point in points)
    agents = [agent for agent in cells if not (is_scored and agent in ANCHORS)][:MOST_LINES]
    figure, axes = _line_chart(agents, colours)
    across, up = map(CURVE_COLUMNS.index, (unit, "score" if is_scored else "return"))
    spent = []
    for agent in agents:
        runs, colour = cells[agent].runs, colours[agent]
        length = min(len(run.curve) for run in runs)
        curves = np.array([run.curve[:length] for run in runs], float)
        x, y = (statistics.middle_mean(curves[:, :, column]) for column in (across, up))
        if not any(run.steps for run in runs):  # it learned nothing, so it is a level
            axes.axhline(y[-1], color=colour, linewidth=1.4, linestyle=(0, (4, 3)))
            continue
        axes.plot(x, y, "o-", color=colour, linewidth=1.8, markersize=4, markevery=[-1])
        band = np.quantile(curves[:, :, up], (0.25, 0.75), axis=0)
        axes.fill_between(x, *band, color=colour, alpha=0.14, linewidth=0)
        spent.append(x[-1])
    if is_scored:
        _mark_ends(axes.axhline)
    if spent and 0 < 10 * min(spent) < max(spent):
        axes.set_xscale("log")
        axes.minorticks_off()
    else:
        axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: show_count(value)))
    measure = "Score" if is_scored else "Return"
    axes.set_title(f"{measure} on {_short(env)}")
    axes.set_xlabel("Steps" if unit == "steps" else "CPU seconds")
    return figure
