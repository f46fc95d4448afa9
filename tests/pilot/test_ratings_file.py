"""What a restart with another `--ratings` does."""

from contextlib import closing

import numpy as np
import pytest

from recpilot.errors import InputError
from recpilot.pilot.study import open_pilot
from recpilot.reading.ratings import read_ratings
from recpilot.service.loading import read_pilot
from recpilot.service.store import Rating


def generated(seed):
    """Every seed uses the same ids."""
    rng = np.random.default_rng(seed)
    return [
        (f"u{u}", f"i{i}", rng.integers(1, 6)) for u in range(40) for i in rng.permutation(60)[:12]
    ]


ROWS = generated(0)


@pytest.fixture
def file(tmp_path):
    def read(rows, name="ratings.csv"):
        lines = "".join(f"{user},{item},{rating}\n" for user, item, rating in rows)
        (tmp_path / name).write_text(f"user,item,rating\n{lines}")
        return read_ratings(tmp_path / name)

    return read


def stored(database):
    columns = read_pilot(database).to_columns()
    return sorted(zip(columns["user"], columns["item"], columns["rating"], strict=True))


def test_a_deleted_user_stays_deleted(database, start, file):
    start(database, ratings=file(ROWS)).forget("u7")
    grown = [*ROWS, ("u7", "new", 1), ("new", "i0", 2)]
    start(database, ratings=file(grown)).add_ratings([Rating("u7", "i0", "scanning", 3)])
    start(database, ratings=file(grown[1:]))
    others = [row for row in grown[1:] if row[0] != "u7"]
    assert stored(database) == sorted([*others, ("u7", "i0", 3)])


def test_a_file_never_replaces_a_rating_from_the_api(database, start, file):
    user, item, _ = ROWS[0]
    start(database, ratings=file(ROWS)).add_ratings([Rating(user, item, "scanning", 1.5)])
    start(database, ratings=file(ROWS[:-1]))
    assert stored(database) == sorted([(user, item, 1.5), *ROWS[1:-1]])


@pytest.mark.parametrize(
    ("rows", "name"),
    [
        ([(f"0{u}", i, r) for u, i, r in ROWS], "ratings.csv"),
        ([(f"0{u}", i, r) for u, i, r in ROWS[5:]], "corrected.csv"),
        ([(u, f"0{i}", r) for u, i, r in ROWS], "corrected.csv"),
        ([(u, i, 6 - r) for u, i, r in ROWS], "ratings.csv"),
        (ROWS[:60], "ratings.csv"),
    ],
)
def test_a_changed_file_replaces_its_earlier_rows(start, file, tmp_path, rows, name):
    start(ratings=file(ROWS))
    pilot = start(ratings=file(rows, name))
    assert stored(str(tmp_path / "study.db")) == sorted(rows)
    assert set(pilot.catalog.items) == {item for _, item, _ in rows}


@pytest.mark.parametrize("name", ["ratings.csv", "other.csv"])
def test_an_unrelated_file_is_refused_unless_forced(database, start, file, name):
    start(database, ratings=file(ROWS))
    for seed in (1, 2, 3):
        with pytest.raises(InputError, match=r"another file.*--replace-ratings"):
            start(database, ratings=file(generated(seed), name))
    assert stored(database) == sorted(ROWS)
    with closing(open_pilot(database, ratings=file(generated(1), name), replace_ratings=True)):
        assert stored(database) == sorted(generated(1))


def test_a_few_corrections_in_another_file_do_not_wipe_the_rest(start, file):
    start(ratings=file(ROWS))
    with pytest.raises(InputError, match="holds 30 of the 480"):
        start(ratings=file(ROWS[:30], "patch.csv"))
