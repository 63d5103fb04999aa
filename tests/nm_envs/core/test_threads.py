import gc
import multiprocessing
import threading
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nm_envs.core.kernel import kernel
from nm_envs.core.threads import Crew


@kernel
def visit(visits, labour, first, last):
    for lane in range(first, last):
        if visits[lane] < 0:
            raise ArithmeticError("a bad lane")
        for _ in range(2000):
            labour[lane] = np.sqrt(labour[lane] + 1)
        visits[lane] += 1
    return (first + last - 1) * (last - first) // 2


def crew_for(threads, lanes):
    visits = np.zeros(lanes, np.int64)
    return Crew(threads, lanes, visit, (visits, np.zeros(lanes))), visits


@given(st.integers(1, 4), st.integers(4, 100))
def test_each_lane_is_worked_once_in_each_step(threads, lanes):
    crew, visits = crew_for(threads, lanes)
    for step in range(1, 6):
        assert crew.run() == sum(range(lanes))
        assert (visits == step).all()
    crew.close()


def test_helpers_take_a_part_of_the_work_and_then_sleep():
    crew, _ = crew_for(2, 4000)
    own, whole = time.thread_time(), time.process_time()
    for _ in range(5):
        crew.run()
    assert time.thread_time() - own < 0.9 * (time.process_time() - whole)
    whole = time.process_time()
    time.sleep(0.1)
    assert time.process_time() - whole < 0.03


@pytest.mark.parametrize("lane", [0, 2000])
def test_an_error_on_any_thread_reaches_the_caller(lane):
    crew, visits = crew_for(2, 4000)
    visits[lane] = -1
    with pytest.raises(ArithmeticError, match="a bad lane"):
        crew.run()
    visits[:] = 0
    crew.run()
    assert (visits == 1).all()


def test_helpers_leave_when_their_crew_is_dropped():
    before = set(threading.enumerate())
    crew, _ = crew_for(3, 9)
    crew.run()
    helpers = set(threading.enumerate()) - before
    del crew
    gc.collect()
    for helper in helpers:
        helper.join(10)
    assert [helper.is_alive() for helper in helpers] == [False, False]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_does_the_work_without_the_helpers():
    crew, visits = crew_for(2, 8)
    crew.run()

    def carry_on():
        crew.run()
        crew.close()
        assert (visits == 2).all()

    child = multiprocessing.get_context("fork").Process(target=carry_on, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0
