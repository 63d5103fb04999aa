import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

from nm_agents import CircleGrowthClassifier


def grown_one_by_one(points, labels):
    apart = np.where(labels[:, None] != labels, cdist(points, points), np.inf)
    radii, is_growing = np.zeros(len(points)), np.ones(len(points), bool)
    while is_growing.any():
        times = np.where(is_growing, apart / 2, apart - radii).min(axis=1)
        first = np.where(is_growing, times, np.inf).argmin()
        radii[first], is_growing[first] = times[first], False
    return radii


@st.composite
def samples(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    count, features = draw(st.sampled_from([2, 9, 60, 250])), draw(st.integers(1, 5))
    labels = np.r_[0, 1, random.integers(draw(st.integers(2, 5)), size=count - 2)]
    points = random.normal(size=(count, features)) + draw(st.sampled_from([0, 8])) * labels[:, None]
    queries = random.uniform(points.min() - 1, points.max() + 1, (100, features))
    return points.round(draw(st.sampled_from([0, 9]))), labels, queries


@given(samples())
def test_it_equals_growing_the_discs_one_by_one(sample):
    points, labels, queries = sample
    model, radii = CircleGrowthClassifier().fit(points, labels), grown_one_by_one(points, labels)
    np.testing.assert_allclose(model.radii_, radii, atol=1e-9)
    edges = np.maximum(cdist(queries, points) - radii, 0)
    by_class = np.column_stack([edges[:, labels == each].min(axis=1) for each in model.classes_])
    np.testing.assert_allclose(model.class_distances(queries), by_class, atol=1e-9)
    chosen = by_class[np.arange(len(queries)), model.classes_.searchsorted(model.predict(queries))]
    np.testing.assert_allclose(chosen, by_class.min(axis=1), atol=1e-9)


@given(samples())
def test_every_disc_has_a_contact_and_contacts_lie_on_the_boundary(sample):
    points, labels, _ = sample
    model = CircleGrowthClassifier().fit(points, labels)
    assert set(model.contact_pairs_.ravel()) == set(range(len(points)))
    assert len({frozenset(pair) for pair in model.contact_pairs_.tolist()}) == len(model.contacts_)
    assert np.sort(model.class_distances(model.contacts_))[:, :2].max() < 1e-9
    np.testing.assert_allclose(model.contact_times_, model.radii_[model.contact_pairs_].max(axis=1))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_accepts_it():
    results = check_estimator(CircleGrowthClassifier())
    assert sum(result["status"] == "passed" for result in results) > 40


def test_equal_points_go_to_the_majority():
    model = CircleGrowthClassifier().fit([[0], [0], [0], [2], [2], [2], [5]], list("abbaaba"))
    assert model.radii_.tolist() == [0, 0, 0, 0, 0, 0, 3]
    assert model.predict([[0], [0.4], [1.7], [2]]).tolist() == list("bbaa")


def test_a_single_class_takes_everything():
    model = CircleGrowthClassifier().fit([[0, 0], [1, 1]], ["a", "a"])
    assert np.isinf(model.radii_).all()
    assert model.contacts_.shape == (0, 2)
    assert model.predict([[9, -9]]).tolist() == ["a"]


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_of_length_makes_no_difference(unit):
    model = CircleGrowthClassifier().fit(np.array([[0], [2], [5]]) * unit, [0, 1, 1])
    np.testing.assert_allclose(model.radii_ / unit, [1, 1, 4])


def test_it_is_as_accurate_as_the_nearest_neighbour():
    train, test = (make_moons(3000, noise=0.2, random_state=seed) for seed in (0, 1))
    peer = KNeighborsClassifier(1).fit(*train).score(*test)
    assert CircleGrowthClassifier().fit(*train).score(*test) > peer - 0.01
