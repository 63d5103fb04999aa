import numpy as np
import pytest

from nm_envs.bench.policy import RandomPolicy
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.physics.drift import play_for_drift


@pytest.mark.parametrize("name", ["CarDrive", "StickWalk,rough=true", "StickFight"])
def test_joints_drift_under_half_a_centimetre(name):
    stage = Stage(env_source(name), 0)
    for policy in (RandomPolicy(stage.interface), stage.reference()):
        assert np.percentile(play_for_drift(stage.simulation, policy, 600), 99) < 0.005
