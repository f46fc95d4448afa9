import threading
from concurrent.futures import CancelledError
from contextvars import copy_context

import pytest

from recpilot.kernels import threads
from recpilot.kernels.threads import BUDGET, CoreBudget, in_blocks


def with_budget(budget, *arguments):
    context = copy_context()
    context.run(BUDGET.set, budget)
    context.run(in_blocks, *arguments)


@pytest.mark.parametrize("idle", [0, 1, 3])
@pytest.mark.parametrize(("count", "block"), [(0, 4), (3, 4), (4, 4), (5, 4), (100, 7), (50, 1)])
def test_each_place_is_in_one_block(idle, count, block):
    spans = []
    with_budget(
        CoreBudget(idle), lambda first, last, to: to.append((first, last)), count, block, spans
    )
    assert [place for span in sorted(spans) for place in range(*span)] == list(range(count))
    assert all(last - first <= block for first, last in spans)


def test_no_idle_core_means_no_other_thread():
    threads = set()
    with_budget(CoreBudget(0), lambda *_: threads.add(threading.get_ident()), 50, 1)
    assert threads == {threading.get_ident()}


def test_an_idle_core_is_borrowed_and_given_back():
    budget, meeting = CoreBudget(1), threading.Barrier(2, timeout=30)
    with_budget(budget, lambda *_: meeting.wait(), 2, 1)
    assert budget.idle.acquire(blocking=False)
    assert not budget.idle.acquire(blocking=False)


def test_an_error_in_a_helper_reaches_the_caller():
    meeting, caller = threading.Barrier(2, timeout=30), threading.get_ident()

    def fail_in_helper(*_):
        meeting.wait()
        if threading.get_ident() != caller:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        with_budget(CoreBudget(1), fail_in_helper, 2, 1)


def test_a_stopped_crew_starts_no_further_block():
    budget, started = CoreBudget(0), []

    def stop(first, _):
        started.append(first)
        budget.stopped.set()

    with pytest.raises(CancelledError):
        with_budget(budget, stop, 10, 1)
    assert started == [0]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "6400000 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, files, expected):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(threads, "_CGROUP", tmp_path)
    monkeypatch.setattr(threads.os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert threads.cores.__wrapped__() == expected
