import numpy as np
import pymunk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nm_envs.core.kernel import records
from nm_envs.core.streams import draw_streams
from nm_envs.envs.car_drive import HILLS
from nm_envs.physics import bridge, terrain


@given(st.integers(0, 1000), st.lists(st.floats(-5, 40), min_size=1, max_size=8))
def test_the_ground_that_bodies_meet_is_the_one_that_is_sensed_and_drawn(seed, moves):
    space, (rig,), (ground,) = (
        bridge.new_space(1),
        records(bridge.Rig, 1),
        records(terrain.Ground, 1),
    )
    terrain.add_tiles(space, friction=1.0)
    bridge.attach(rig, space, 1)
    terrain.new_ground(ground, HILLS, rig, draw_streams(np.random.default_rng(seed))[0])
    nodes = np.arange(-60, 440)
    profile = np.empty(len(nodes))
    terrain.fill_profile(ground, HILLS, nodes[0], profile)
    for x in np.cumsum(moves) + 0.013:
        terrain.follow(ground, HILLS, rig, x)
        for near in (x - 2, x, x + 2):
            drawn = np.interp(near, nodes * HILLS.spacing, profile)
            met = space.segment_query_first((near, 20), (near, -20), 0, pymunk.ShapeFilter())
            assert met.point.y == pytest.approx(drawn, abs=1e-6)
            assert terrain.height_at(ground, HILLS, near) == pytest.approx(drawn, abs=1e-6)
