import os
import time
from pathlib import Path

import pytest

from recpilot.errors import InputError
from recpilot.pilot.jobs import Job


@pytest.fixture
def work(monkeypatch):
    """A module that the job's process can import, and that imports little."""
    monkeypatch.syspath_prepend(Path(__file__).parent)
    import sample_jobs

    return sample_jobs


def finished(job):
    while job.running:
        time.sleep(0.01)
    return job.result, job.error


@pytest.mark.parametrize("seconds", [0, 3600])
def test_a_discarded_job_leaves_no_result_and_can_run_again(work, seconds):
    kept = []
    job = Job("earlier", kept.append)
    job.start(work.sleep, seconds)
    job.discard("Out of date.")
    assert finished(job) == (None, "Out of date.")
    job.start(work.sleep, 0)
    assert finished(job) == (kept[-1], None)
    assert (kept[-2], job.stage) == (None, ("Sleeping", 1, 2))
    assert kept[-1] != os.getpid()


def test_a_failure_is_reported_and_leaves_the_last_result(work):
    job = Job("earlier")
    job.start(work.fail, InputError("No such thing."))
    assert finished(job) == ("earlier", "The last run failed. No such thing.")
    job.start(work.fail, SystemExit(1))
    assert "stopped early" in finished(job)[1]
