import time

import pytest

from recpilot.pilot.jobs import Job


@pytest.mark.parametrize("work", [(abs, -1), (time.sleep, 3600)])
def test_a_discarded_job_leaves_no_result_and_can_run_again(work):
    def finish():
        while job.running:
            time.sleep(0.01)
        return job.result, job.error

    job = Job()
    job.start(*work)
    job.discard("Out of date.")
    assert finish() == (None, "Out of date.")
    job.start(abs, -2)
    assert finish() == (2, None)
