import json
import os
import shutil
from pathlib import Path

import pytest

import recpilot as rp
from recpilot.report.folder import LEDGER, NAMES, check_writable, write_files

SAVED = sorted(Path(__file__).parent.glob("version_*/*.json"))
FIRST = {"results.json": "1", "report.html": "one", "modes_users.csv": "é", "modes_gains.csv": "g"}


def texts(folder):
    return {f.name: f.read_text("utf-8-sig") for f in folder.iterdir() if f.name != LEDGER}


def test_its_own_files_are_replaced_or_removed_and_edited_ones_stay(tmp_path):
    write_files(tmp_path, FIRST)
    write_files(tmp_path, {"report.html": "redrawn"})
    check_writable(tmp_path)
    (tmp_path / "modes_gains.csv").write_text("edited")
    write_files(tmp_path, {"results.json": "2", "report.html": "two"}, only_these=True)
    expected = {"results.json": "2", "report.html": "two", "modes_gains.csv": "edited"}
    assert texts(tmp_path) == expected


@pytest.mark.parametrize("name", FIRST)
@pytest.mark.parametrize("ours_before", [False, True])
def test_a_foreign_or_edited_file_is_refused_and_nothing_changes(tmp_path, name, ours_before):
    if ours_before:
        write_files(tmp_path, FIRST)
    (tmp_path / name).write_text("mine")
    before = texts(tmp_path)
    for attempt in (check_writable, lambda folder: write_files(folder, dict.fromkeys(FIRST, "x"))):
        with pytest.raises(rp.InputError, match=name):
            attempt(tmp_path)
    assert texts(tmp_path) == before


def test_a_folder_of_the_first_release_is_its_own_until_edited(tmp_path):
    shutil.copyfile(
        SAVED[0].parent.with_name("version_1") / "default.json", tmp_path / "results.json"
    )
    for name in ("report.html", "accuracy_curve.csv"):
        (tmp_path / name).write_text("as saved")
    check_writable(tmp_path)
    for file in tmp_path.iterdir():
        saved = file.stat().st_mtime
        os.utime(file, (saved, saved + 60))
        with pytest.raises(rp.InputError, match=file.name):
            check_writable(tmp_path)
        os.utime(file, (saved, saved))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_names_of_the_tables_are_known_beforehand(path):
    assert {f"{name}.csv" for name in rp.load_results(path).tables()} <= set(NAMES)


@pytest.mark.parametrize("key", ["curve", "models"])
def test_results_with_an_empty_part_are_called_damaged(tmp_path, key):
    saved = json.loads(SAVED[0].read_bytes())
    saved["accuracy"][key] = []
    (tmp_path / "results.json").write_text(json.dumps(saved))
    with pytest.raises(rp.InputError, match="damaged"):
        rp.load_results(tmp_path)
