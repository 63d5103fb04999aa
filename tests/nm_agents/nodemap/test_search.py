"""The search and the learners inside maps, on problems whose answers are known."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from nm_agents.episodes import EpisodeCount
from nm_agents.nodemap.island import Island
from nm_agents.nodemap.learners import LEARNERS
from nm_agents.nodemap.probes import Probes
from nm_agents.nodemap.reading import read_map
from nm_agents.nodemap.search import Search
from nm_agents.nodemap.trials import likely_leads, race
from nm_agents.nodemap.tuning import Tuner
from nm_agents.nodemap.vocabulary import Input, Output, Vocabulary
from nm_agents.nodemap.workshop import Workshop
from nm_agents.nodemap.writing import write_map

VOCABULARY = Vocabulary((Input("x"), Input("y"), Input("z")), (Output("out"),))
ROWS = np.random.default_rng(0).uniform(-1, 1, (64, 3))
X, Y, _ = ROWS.T


def returns(maps, wanted):
    probes = Probes(VOCABULARY, ROWS)
    return np.array([[-np.abs(probes.run(map)[0] - wanted).mean()] for map in maps])


def play(playing, score):
    trial = next(playing)
    while True:
        try:
            trial = playing.send(score(trial))
        except StopIteration as stop:
            return stop.value


def fit(wanted, trials=1200, scale=1.0, offset=0.0, **settings):
    probes = Probes(VOCABULARY, ROWS)
    search = Search(VOCABULARY, np.random.default_rng(1), probes=probes, episodes=1, **settings)
    for done in range(trials):
        search.tell(offset + scale * returns(search.ask().maps, wanted), done / trials)
    return search


def workshop():
    probes = Probes(VOCABULARY, ROWS)
    return Workshop(VOCABULARY, np.random.default_rng(0), probes, None, EpisodeCount(1))


def test_it_finds_a_small_formula_and_the_best_map_of_each_size():
    search = fit(2 * X * Y - X)
    assert returns([search.champion], 2 * X * Y - X) > -0.03
    assert search.champion.size <= 12
    sizes, means = zip(*((e.map.size, e.mean_return) for e in search.front()), strict=True)
    assert len(sizes) > 1
    assert (sizes, means) == (tuple(sorted(sizes)), tuple(sorted(means)))


def test_the_scale_of_reward_changes_nothing():
    plain, scaled = fit(np.abs(X), 60), fit(np.abs(X), 60, scale=1024.0)
    assert write_map(plain.champion, VOCABULARY) == write_map(scaled.champion, VOCABULARY)


def test_a_high_cost_buys_a_smaller_map():
    wanted = X + 0.2 * Y * Y
    assert fit(wanted, 150, cost_weight=0.2).champion.size < fit(wanted, 150).champion.size


def test_a_race_is_not_won_by_one_lucky_heat():
    steady, lucky = (read_map(f"out = {name}", VOCABULARY) for name in "xy")
    luck = iter([5.0, 0.0, 0.0])

    def score(trial):
        return np.array([[1.0], [next(luck)]]).repeat(trial.episodes, axis=1)

    assert play(race([steady, lucky], 1, price=0.0), score).finalists[0] == 0


def test_a_forecast_decides_only_where_luck_could_explain_the_result():
    noise = np.resize([30.0, -30.0], 16)
    played = np.array([0 * noise, 5 + noise, 5 + noise / 100, 5 + noise, 80 + noise])
    _, risky, clear, harmless, far = likely_leads(played, np.array([0, 4, 4, 0, 4]))
    assert risky < 0
    assert (clear, harmless, far) == pytest.approx((5, 0, 80), abs=1)


def test_what_an_island_gains_counts_before_the_next_retest():
    start = read_map("out = 0.1 * x", VOCABULARY)
    probes = Probes(VOCABULARY, ROWS)
    search = Search(VOCABULARY, np.random.default_rng(0), probes=probes, starts=[start], episodes=1)
    while search.islands[0].map is start:
        search.tell(returns(search.ask().maps, X), 0.0)
    assert search.champion is search.islands[0].map


def test_an_edit_of_a_forebear_can_replace_an_islands_map():
    island, forebear = Island(read_map("out = z", VOCABULARY)), read_map("out = x * y", VOCABULARY)
    play(island.edit(workshop(), forebear), lambda trial: returns(trial.maps, 1.2 * X * Y))
    assert returns([island.map], 1.2 * X * Y) > -0.1


def test_ties_leave_the_count_of_episodes_alone():
    count = EpisodeCount()
    for _ in range(30):
        count.note(np.full((5, 2), -100.0), 0.0)
    assert count.episodes == EpisodeCount().episodes == 2


def test_pruning_drops_the_least_needed_term_and_makes_up_for_it():
    probes = Probes(VOCABULARY, np.column_stack([X, X, Y]))  # y repeats x
    tuner = Tuner(read_map("out = 2 * x + 0.5 * y + 0.4 * z", VOCABULARY), probes, step=0.05)
    (pruned,) = tuner.pruned([1], most_nodes=99)
    assert write_map(pruned, VOCABULARY) == "out = 2.5 * x + 0.4 * z"


def test_tuning_goes_back_when_its_centre_falls_off_a_ridge():
    tuner = Tuner(read_map("out = 2 * x", VOCABULARY), Probes(VOCABULARY, ROWS), step=0.1)
    for centres_return in (-10.0, -90.0):
        maps = tuner.ask(np.random.default_rng(0))
        tuner.tell(np.arange(len(maps), dtype=float))
        moved = tuner.centre
        tuner.retreat_if_lost(centres_return + np.arange(8))
    assert moved.tolist() != tuner.centre.tolist() == [2.0]
    assert tuner.step < 0.1


def test_maps_that_behave_alike_are_proposed_once():
    shop = workshop()
    children = shop.propose(read_map("out = abs(x) + y", VOCABULARY), 40)
    assert len({shop.probes.behaviour(child) for child in children}) == len(children) > 30


LEARNING = [
    "network(x, y, weights=[0.1, 0.1, 0, 0.1, -0.1, 0.1, 0, 0.1])",
    "genetic(x, weights=[0, 0, 0, 0, 0])",
    "(lambda a, b: a * b)(x, y)",
]


@pytest.mark.parametrize("learner", LEARNING)
def test_a_learner_raises_the_return_of_a_frozen_map_and_survives_edits_elsewhere(learner):
    first = read_map(f"out = {learner} + 0.5 * z", VOCABULARY)
    wanted, island, shop = np.tanh(2 * X) + 0.5 * ROWS[:, 2], Island(first), workshop()
    for _ in range(30):
        play(island.practise(shop), lambda trial: returns(trial.maps, wanted))
    before, after = returns([first, island.map], wanted).ravel()
    assert after > before / 3
    assert [node.function for node in island.map.nodes] == [node.function for node in first.nodes]
    assert island.map.constants.tolist() == [0.5]

    def knowledge(map):
        return [(node.weights, node.state) for node in map.nodes if node.function in LEARNERS]

    learned = island.map
    assert knowledge(learned.tuned(np.array([0.7]))) == knowledge(learned) != knowledge(first)

    def only_the_parent_does_well(trial):
        return np.array([[float(map is learned)] for map in trial.maps])

    play(island.edit(shop), only_the_parent_does_well)
    assert island.map is learned


def test_the_example_fits_a_formula_to_a_table(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "fit_formula.py"))
    lines = ["Width;Height;Area", *(f"{w};{h};{w * h}" for w in range(1, 9) for h in range(1, 9))]
    (tmp_path / "rooms.csv").write_text("\n".join(lines))
    assert example["fit"](*example["from_file"](tmp_path / "rooms.csv", "area"), trials=400) < 0.5
