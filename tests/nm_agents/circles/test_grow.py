import re

import imageio.v3 as imageio
import numpy as np
import pytest

from nm_agents import CircleGrowthClassifier
from nm_agents.circles import stages
from nm_envs.cli import main
from nm_envs.envs.circle_picture import boundary_lines
from nm_render import palette


@pytest.fixture
def table(tmp_path):
    """Only the column of tiny numbers tells the classes apart."""
    random = np.random.default_rng(0)
    rows = [
        f"{random.uniform(0, 9000):.0f},{(row % 2 + random.uniform(0, 0.2)) / 1000:.6f},{kind}"
        for row, kind in enumerate(["[red]", "<b>x</b>"] * 20)
    ]
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["mass,depth,[bold]kind", *rows, "5,,[red]", "NA,0.001,[red]"]))
    return path


def test_it_scales_columns_counts_missing_rows_and_draws_the_boundary(table, capsys):
    out = table.with_name("out.png")
    assert main(["grow", str(table), "--x", "Mass", "--y", "depth", "--out", str(out)]) == 0
    printed = capsys.readouterr().out
    assert "40 rows of mass and depth, in 2 classes of [bold]kind" in printed
    assert "missing cell: 2" in printed
    assert re.search(r"circle growth +100.0%\s+1-NN +100.0%", printed)
    last_stage = imageio.imread(out)[600:, 900:]
    assert (np.abs(last_stage - palette.GREEN).max(axis=2) < 30).sum() > 400


def test_it_writes_an_animation(table, monkeypatch):
    monkeypatch.setattr(stages, "GROWING", 4)
    monkeypatch.setattr(stages, "SHRINKING", 3)
    assert main(["grow", str(table), "--out", str(table.with_name("out.gif"))]) == 0
    assert len(imageio.imread(table.with_name("out.gif"), index=None)) == 9


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "no display for a window; without one, use --out"),
        (["--out", "picture.jpg"], "must end in .png"),
        (["--x", "mas"], "did you mean 'mass'"),
        (["--x", "mass", "--y", "mass"], "three different columns"),
        (["--x", "mass", "--y", "[bold]kind", "--label", "depth"], "is not a number"),
    ],
)
def test_misuse_names_its_cause(table, capsys, words, cause):
    assert main(["grow", str(table), *words]) == 2
    assert cause in capsys.readouterr().err


def test_it_overwrites_nothing(table):
    out = table.with_name("out.png")
    out.write_text("mine")
    assert main(["grow", str(table), "--out", str(out)]) == 2
    assert out.read_text() == "mine"


def test_the_boundary_runs_between_a_spirals_arms_and_never_across_them():
    along = np.linspace(0.15, 1, 150)
    arm = 0.45 * along * np.exp(4j * np.pi * along)
    points = 0.5 + np.r_[arm, -arm].view(float).reshape(-1, 2)
    model = CircleGrowthClassifier().fit(points, np.repeat([0, 1], 150))
    path = np.concatenate([line.points for line in boundary_lines(model.class_distances)])
    assert np.abs(model.decision_function(path)).max() < 0.003
    assert np.linalg.norm(path[:, None] - points, axis=2).min() > 0.03
    assert np.linalg.norm(path[:, None] - model.contacts_, axis=2).min(axis=0).max() < 0.005
