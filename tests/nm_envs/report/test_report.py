"""Statistics, merging and the page, on results that are made up for the purpose."""

import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from nm_envs import load_policy
from nm_envs.bench.record import Record
from nm_envs.bench.results import Results, writing
from nm_envs.cli import main
from nm_envs.report.summary import Summary

SAMPLE = Path(__file__).with_name("results_v1")
NOISE = np.array([0.0, 0.02, -0.02, 0.01, -0.01, 0.03])


def fill(folder, scores, *, steps=100, first_seed=0, episodes=10, files=None):
    """`scores` has a list for each (env, agent), in which a status stands for a run without one."""
    with writing(folder) as results:
        for (env, agent), values in scores.items():
            results.adopt(
                {"benchmark": {}, f"env {env}": {"steps": steps}, f"agent {agent}": {}}, []
            )
            for seed, score in enumerate(values, first_seed):
                if isinstance(score, str):
                    results.add(Record(env, agent, seed, score, "a reason"))
                    continue
                numbers = {"mean_return": 10.0 * score, "score": float(score), "episodes": episodes}
                numbers |= {"curve": [[1.0, steps, 1.0, 10.0 * score, float(score)]]}
                numbers |= {"steps": steps, "cpu_seconds": 1.0, "files": files or {}}
                results.add(Record(env, agent, seed, "ok", **numbers))
    return results


@pytest.mark.parametrize(
    ("theirs", "verdict"),
    [
        (0.5 + NOISE, "ours wins: it leads theirs by 0.300"),
        (0.79 + NOISE, "No clear winner"),
        (0.5 + NOISE[:4], "Too few seeds"),
        ([*(0.5 + NOISE), "failed"], "runs of theirs failed"),
        (["unsupported"], "fewer than two"),
    ],
)
def test_a_winner_is_named_only_on_good_evidence(tmp_path, theirs, verdict):
    scores = {("E", "ours"): 0.8 + NOISE, ("E", "theirs"): theirs, ("E", "reference"): [1] * 6}
    assert verdict in Summary(fill(tmp_path, scores)).rankings[0].verdict()


def test_an_agent_is_never_ranked_on_what_it_did_not_play(tmp_path):
    scores = {(env, agent): [0.4] * 3 for env in ("Easy", "Hard") for agent in ("a", "b")}
    scores |= {("Easy", "narrow"): [0.9] * 3, ("Hard", "narrow"): ["unsupported"] * 3}
    summary = Summary(fill(tmp_path, scores))
    ranked = {at.envs: [each.agent for each in at.standings] for at in summary.rankings}
    assert ranked == {("Easy", "Hard"): ["a", "b"], ("Easy",): ["narrow", "a", "b"]}
    assert summary.unranked() == ["narrow"]
    assert summary.improvement("narrow", "a")[1] == 1


def test_more_episodes_do_not_hide_the_spread_between_seeds(tmp_path):
    scores = {("E", "a"): [0.1, 0.9, 0.2, 0.8, 0.5]}
    few, many = (
        Summary(fill(tmp_path / str(count), scores, episodes=count)).cells["E", "a"].estimate
        for count in (10, 10**6)
    )
    assert few == many
    assert many.high - many.low > 0.5


def test_merging_counts_each_run_once_and_leaves_the_sources_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(Path("one"), {("E", "a"): [0.1, 0.2, "failed"]})
    fill(Path("two"), {("E", "a"): [0.2, 0.3], ("E", "b"): [0.7]}, first_seed=1)
    assert main(["report", "one", "two", "one"]) == 0
    assert [run.score for run in Results(Path("runs/merged")).rows()] == [0.1, 0.2, 0.3, 0.7]
    assert len(Results(Path("one")).finished()) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [({"steps": 7}, "steps for env E was 100 and is now 7"), ({"files": {"z.csv": "2"}}, "z.csv")],
)
def test_results_that_disagree_are_not_merged(tmp_path, capsys, change, message):
    one, two, out = (tmp_path / name for name in ("one", "two", "out"))
    fill(one, {("E", "a"): [0.1]}, files={"z.csv": "1"})
    fill(two, {("E", "b"): [0.1]}, **change)
    assert main(["report", str(one), str(two), "--out", str(out)]) == 2
    assert message in capsys.readouterr().err
    assert not out.exists()


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("bench.json", {"version": 2}),
        ("bench.json", {"settings": 3}),
        ("records/E_a_0.json", {"score": "high"}),
        ("records/E_a_0.json", {"curve": [[1]]}),
        ("records/E_a_0.json", {"env": "Other"}),
        ("records/E_a_0.json", {"policy_format": "../x"}),
    ],
)
def test_a_damaged_file_is_named(tmp_path, capsys, file, change):
    fill(tmp_path, {("E", "a"): [0.1]})
    path = tmp_path / file
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert main(["report", str(tmp_path)]) == 2
    assert str(path) in capsys.readouterr().err


def test_names_stay_text_in_the_page_the_figures_and_the_tables(tmp_path, capsys):
    env, agent = "=1+1 <script>$x_$\x1b[2J", "../<b>猫"
    fill(tmp_path, {(env, agent): [0.5], (env, "_other"): ["failed"]})
    assert main(["report", str(tmp_path)]) == 0
    assert "\x1b" not in capsys.readouterr().out
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<script>" not in page
    assert "../&lt;b&gt;猫" in page
    assert agent in ElementTree.parse(tmp_path / "figures/ranking.svg").getroot().itertext()
    with (tmp_path / "results.csv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file))["env"] == f"'{env}"


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """A folder of format version 1, with the report built again."""
    folder = shutil.copytree(SAMPLE, tmp_path_factory.mktemp("sample") / "results")
    assert main(["report", str(folder)]) == 0
    return folder


def test_the_first_format_is_still_read(sample):
    with (sample / "results.csv").open() as file:
        rows = {row["agent"]: row for row in csv.DictReader(file)}
    assert [float(rows[agent]["score"]) for agent in ("random", "reference")] == [0, 1]
    assert load_policy(sample / rows["random"]["policy"]).interface.choices == 1000


def test_the_page_works_offline_on_a_phone_and_a_desktop(sample):
    webdriver = pytest.importorskip("selenium.webdriver")
    from selenium.webdriver.support.wait import WebDriverWait

    if not (driver_path := shutil.which("chromedriver")):
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    for argument in ("--headless=new", "--no-sandbox", "--disable-gpu"):
        options.add_argument(argument)
    alone = shutil.copy(sample / "report.html", sample.parent)
    with webdriver.Chrome(options, webdriver.ChromeService(driver_path)) as browser:
        browser.set_network_conditions(offline=True, latency=0, throughput=0)
        browser.get(Path(alone).as_uri())
        ask = browser.execute_script
        for width in (360, 1400):
            screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
            browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
            assert ask("return document.documentElement.scrollWidth") <= width
        assert ask("return [...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
        is_playing = "return document.querySelector('video').currentTime > 0"
        ask("document.querySelector('video').scrollIntoView()")
        WebDriverWait(browser, 30).until(lambda _: ask(is_playing))
        assert "What nodemap learned" in ask("return document.body.innerText")
        assert browser.get_log("browser") == []
