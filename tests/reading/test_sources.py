import bz2
import datetime
import gzip
import io
import json
import lzma
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from recpilot.reading import limits

CSV = "user,item,rating,timestamp\n196,007,4.5,1704067200\n196,7,0,1704153600\n22,7,3,\n"
DAYS = [datetime.datetime(2024, 1, 1), datetime.datetime(2024, 1, 2), None]
COLUMNS = {"user": [196, 196, 22], "item": ["007", "7", "7"], "rating": [4.5, 0, 3.0], "time": DAYS}


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(list(row))
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


ROWS = [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]
SOURCES = {
    "gzip": lambda: gzip.compress(CSV.encode()),
    "bzip2": lambda: bz2.compress(CSV.encode()),
    "xz": lambda: lzma.compress(CSV.encode()),
    "zip": lambda: zipped({"ml/ratings.csv": CSV, "ml/tags.csv": "a,b"}),
    "UTF-16": lambda: CSV.encode("utf-16"),
    "xlsx": lambda: workbook(about=[["Made in", 2024]], data=[["Survey"], [], *ROWS]),
    "Parquet": lambda: pd.DataFrame(COLUMNS).to_parquet(),
    "JSON Lines": lambda: pl.DataFrame(COLUMNS).write_ndjson(),
    "JSON": lambda: json.dumps(json.loads(pl.DataFrame(COLUMNS).write_json()), indent=1),
    "JSON of mixed types": lambda: pl.DataFrame(COLUMNS).write_ndjson().replace(":22", ':"22"'),
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "pandas with an index": lambda: pd.DataFrame(COLUMNS).set_index(["user", "item"]),
    "pandas with float ids": lambda: pd.DataFrame(COLUMNS).astype({"user": float}),
    "pandas with categories": lambda: pd.DataFrame(COLUMNS).astype({"item": "category"}),
    "pandas with mixed ids": lambda: pd.DataFrame(COLUMNS | {"user": [196, "196", 22.0]}),
    "Polars": lambda: pl.DataFrame(COLUMNS),
    "Polars with categories": lambda: pl.DataFrame(COLUMNS).cast({"item": pl.Categorical}),
    "Polars with dates": lambda: pl.DataFrame(COLUMNS).cast({"time": pl.Date}),
    "Arrow": lambda: pa.table(COLUMNS),
    "Arrow in slices": lambda: pa.concat_tables([pa.table(COLUMNS)[:1], pa.table(COLUMNS)[1:]]),
    "a dict": lambda: COLUMNS,
}


@pytest.mark.parametrize("name", SOURCES)
def test_every_format_gives_the_same_ratings(read, name):
    assert read(SOURCES[name]()).digest() == read(CSV).digest()


@pytest.mark.parametrize("name", ["my ratings (2).csv", "it's [1]*?.CSV", 'say "é".xlsx', "~$r"])
def test_an_awkward_name_is_only_a_name(read, save, name):
    assert read(save(CSV, name)).account.source == name


def test_a_pipe(read):
    out, into = os.pipe()
    os.write(into, gzip.compress(CSV.encode()))
    os.close(into)
    assert len(read(Path(f"/dev/fd/{out}"))) == 3
    os.close(out)


def test_a_workbook_names_rows_and_sheets(read, refusal):
    assert "row 7: 'four'" in refusal(workbook(data=[[], ["Survey"], *ROWS, [1, 2, "four"]]))
    two = workbook(May=ROWS, June=[*ROWS, [1, 2, 3]])
    assert "--sheet" in refusal(two)
    assert len(read(two, sheet="June")) == 4
    assert "'May', 'June'" in refusal(two, sheet="July")


def test_one_workbook_or_zip_can_hold_both_tables(read):
    book = workbook(items=[["item", "title"], [7, "Heat"]], ratings=ROWS)
    archive = zipped({"ml/ratings.csv": CSV, "ml/movies.csv": "movieId,title\n7,Heat\n"})
    assert read(book, book).catalog.titles == read(archive, archive).catalog.titles == ("Heat",)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"", "is empty"),
        (b"user,item,rating\n", "no rows"),
        (b"user,item,rating\n,,\n", "no rows"),
        (gzip.compress(CSV.encode())[:-12], "cut short"),
        (b"PAR1 and no more", "Parquet"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
        (b"<!DOCTYPE html><p>Sign in, please", "web page"),
        (b'{"user": 1, "item": 2}\n\n{"user": 1,\n', "line 3"),
        (zipped({"a.csv": CSV, "b.csv": "id,title\n1,Up"}), "not parts of one table"),
        (pd.DataFrame(COLUMNS)[:0], "no rows"),
        (pd.DataFrame(COLUMNS | {"user": [2.0**60, 1, 2]}), "lost digits"),
        (pl.DataFrame(COLUMNS | {"rating": [1, float("nan"), 2]}, strict=False), "row 2"),
        (7, "Cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_source_gets_one_message(refusal, source, message):
    assert message in refusal(source)


def test_a_missing_file_or_a_folder(refusal, tmp_path):
    assert "There is no file" in refusal(tmp_path / "absent.csv")
    assert "holds no table" in refusal(tmp_path)


def test_limits_on_cells_and_columns(refusal):
    assert "line 5" in refusal(CSV + "1," + "x" * (limits.CELL_BYTES + 1) + ",3,\n")
    assert "20,000 columns" in refusal("user,item," + "x," * limits.COLUMNS + "\n1,2\n")


def test_limits_on_size(refusal, save, monkeypatch):
    os.truncate(huge := save(CSV, "huge.csv"), limits.BYTES + 1)
    assert "4,000,000,000 bytes" in refusal(huge)
    huge.unlink()
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1000)
    assert "expands" in refusal(gzip.compress(b"0" * 2_000_000))
    assert "expands" in refusal(zipped({"a.csv": "0" * 2_000_000}))


def test_a_stray_cell_in_a_far_corner_is_refused(refusal):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ900000"] = 1
    book.save(content := io.BytesIO())
    assert "ZZ900000" in refusal(content.getvalue())


def test_imports_stay_light(save):
    script = f"""
import sys, recpilot.reading.options
assert not {{"pyarrow", "numba"}} & set(sys.modules)
from recpilot.reading.ratings import read_ratings
read_ratings({str(save(CSV))!r})
assert not {{"pandas", "fastexcel"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
