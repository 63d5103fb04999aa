import ctypes
import os
import signal
import time

import pytest

from nm_envs.bench.pool import Pool
from nm_envs.bench.worker import heartbeat
from nm_envs.errors import UsageError


def test_no_job_harms_another(tmp_path):
    def job(kind):
        print("noise on the standard output")
        if kind == "crash":
            ctypes.string_at(0)
        if kind == "exit":
            raise SystemExit(3)
        while kind == "hang":
            time.sleep(0.1)
        if kind == "killed" and not (tmp_path / "once").exists():
            (tmp_path / "once").touch()
            os.kill(os.getpid(), signal.SIGTERM)
        for _ in range(20 * (kind == "slow")):
            time.sleep(0.1)
            heartbeat(0.5)
        return os.environ["OMP_NUM_THREADS"]

    kinds, heard = ["crash", "exit", "hang", "killed", "slow"], set()
    with Pool(2, patience=1) as pool:
        ended = pool.outcomes(job, kinds, lambda *beat: heard.add(beat))
        outcomes = {kinds[index]: outcome for index, outcome in ended}
        assert pool.map(abs, range(0, -50, -1)) == list(range(50))
        with pytest.raises(RuntimeError, match="TypeError"):
            pool.map(abs, ["text"])
    assert outcomes["killed"] == outcomes["slow"] == "1"
    assert heard == {(4, 0.5)}
    assert "hung" in outcomes["hang"].reason
    assert outcomes["exit"].reason == "SystemExit: 3"
    assert all("in job" in outcomes[kind].traceback for kind in kinds[:3])


@pytest.mark.parametrize("settings", [(0,), (1, "tcp://127.0.0.1:1"), (1, None, 0)])
def test_wrong_settings_are_refused(settings):
    with pytest.raises(UsageError):
        Pool(*settings)
