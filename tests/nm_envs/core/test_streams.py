import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nm_envs.core.kernel import records
from nm_envs.core.streams import (
    GOLDEN_GAMMA,
    Stream,
    below,
    between,
    draw_streams,
    normal,
    scramble,
    streams_for,
    uniform,
)

WORDS = st.integers(0, 2**64 - 1)


def stream_at(state):
    stream = records(Stream, 1)[0]
    stream.state = state
    return stream


def test_the_words_are_those_of_splitmix64():
    published = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]  # from state 0
    states = (np.uint64(count * int(GOLDEN_GAMMA) % 2**64) for count in (1, 2, 3))
    assert [scramble(state) for state in states] == published
    stream = stream_at(0)
    assert [uniform(stream) for _ in published] == [(word >> 11) / 2**53 for word in published]


@given(WORDS, st.integers(1, 2**40))
def test_draws_stay_in_their_ranges(state, count):
    stream = stream_at(state)
    assert 0 <= below(stream, count) < count
    assert -3 <= between(stream, -3.0, 5.0) < 5


def test_a_draw_of_exactly_zero_gives_a_finite_normal():
    before_zero = 2**64 - int(GOLDEN_GAMMA)
    assert uniform(stream_at(before_zero)) == 0
    assert np.isfinite(normal(stream_at(before_zero)))


@pytest.mark.parametrize(("draw", "law"), [(uniform, "uniform"), (normal, "norm")])
def test_draws_follow_their_law_along_a_stream_and_across_episodes(draw, law):
    stream = draw_streams(np.random.default_rng(0))[0]
    along = [draw(stream) for _ in range(5000)]
    across = [draw(stream) for stream in streams_for(np.arange(5000))]
    for sample in along, across:
        assert stats.kstest(sample, law).pvalue > 0.001
        assert abs(np.corrcoef(sample[1:], sample[:-1])[0, 1]) < 0.05


def test_a_policys_stream_is_not_that_of_the_lane_with_the_same_number():
    episodes = np.arange(1000)
    assert not {*streams_for(episodes)["state"].tolist()} & {*map(scramble, episodes)}
