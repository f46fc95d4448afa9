import runpy

import pytest
from numba.core.caching import IndexDataCacheFile

SOURCE = "from recpilot.kernels.compiling import kernel\n@kernel\ndef twice(x): return 2 * x\n"


@pytest.fixture
def fresh(tmp_path):
    (tmp_path / "small.py").write_text(SOURCE)
    return lambda: runpy.run_path(str(tmp_path / "small.py"), run_name=__name__)["twice"]


def test_a_cache_that_cannot_be_written_costs_only_time(fresh, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full_disk)
    assert fresh()(2) == 4


def test_the_cache_is_used_unless_it_is_damaged(fresh, tmp_path):
    def hits():
        twice = fresh()
        assert twice(2) == 4
        return sum(twice.stats.cache_hits.values())

    assert (hits(), hits()) == (0, 1)
    for index in tmp_path.rglob("*.nbi"):
        index.write_bytes(b"")
    assert hits() == 0
