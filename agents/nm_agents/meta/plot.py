"""The champion beside the baselines: over the search, and over a lifetime."""

import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from nm_render import palette

COLOURS = np.array([palette.BLUE, palette.ORANGE, palette.GREEN]) / 255


def progress_picture(state: dict[str, Any]) -> bytes:
    """A PNG of a master's state."""
    figure = Figure((10, 4), layout="constrained")
    search, life = figure.subplots(1, 2, sharey=True)
    _, candidates, scores = np.array(state["history"]).T
    search.plot(candidates, scores, color=COLOURS[0], marker=".", drawstyle="steps-post")
    curves = {"champion": state["champion"]["curve"]} | state["baselines"]
    for colour, (name, curve) in zip(COLOURS, curves.items(), strict=False):
        shares = (np.arange(len(curve)) + 0.5) / len(curve)
        life.plot(shares, curve, color=colour, label=f"{name} ({np.mean(curve):.3f})")
        if name != "champion":
            search.axhline(float(np.mean(curve)), color=colour, linestyle="--")
    search.set(title="Area under the learning curve", xlabel="candidates tried", xlim=(0, None))
    search.set_ylabel("score on fixed tasks of the training families")
    life.set(title="Learning curve", xlabel="share of the lifetime", xlim=(0, 1))
    life.legend(loc="lower right", frameon=False)
    for axes in (search, life):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()
