import datetime
from math import nan

import pytest

MOMENTS = [datetime.datetime(2024, 1, 2, 0, 30), datetime.datetime(2024, 2, 29, 15, 4)]
SECONDS = [moment.replace(tzinfo=datetime.UTC).timestamp() for moment in MOMENTS]


def table(cells, name="timestamp"):
    rows = (f"u{row};i{row};{1 + row};{cell}\n" for row, cell in enumerate(cells))
    return f"user;item;rating;{name}\n" + "".join(rows)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y %H:%M:%S",
        "%d-%b-%Y %H:%M",
        "%B %d, %Y, %I:%M%p",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%Y%m%d%H%M%S",
    ],
)
def test_written_times(read, form):
    assert read(table((m.strftime(form) for m in MOMENTS), "Date")).times.tolist() == SECONDS


@pytest.mark.parametrize("unit", [1, 10**3, 10**6, 10**9])
def test_epochs(read, unit):
    assert read(table(int(s) * unit for s in SECONDS)).times == pytest.approx(SECONDS, abs=1e-3)


def test_spreadsheet_days(read):
    assert read(table([s / 86400 + 25569 for s in SECONDS], "date")).times.tolist() == SECONDS


@pytest.mark.parametrize(
    "other",
    [
        "2024-02-29T10:04-05:00",
        "2024-02-29T11:34-0330",
        "2024-02-29 15:04",
        "2024/02/29 4:04:00 PM GMT+1",
        "2024/02/29 8:34:00 PM GMT+5:30",
        "2024/02/29 10:04:00 AM EST",
        "Thu Feb 29 2024 16:04:00 GMT+0100 (Central European Standard Time)",
    ],
)
def test_zones(read, other):
    assert read(table(["2024-01-02 06:00:00 +0530", other])).times.tolist() == SECONDS


def test_an_open_order_is_asked_about(read, refusal):
    text = table(["01/02/2024", "03/02/2024"])
    assert "line 2: '01/02/2024'" in refusal(text)
    assert "--date-order" in refusal(text)
    for order, days in (("day-first", 2), ("month-first", 60)):
        first, second = read(text, date_order=order).times
        assert second - first == days * 86400


@pytest.mark.parametrize("cell", ["30/02/2024", "01/13/2024", "yesterday"])
def test_a_faulty_time_is_refused(read, refusal, cell):
    text = table(["13/01/2024", "14/01/2024", cell])
    assert f"line 4: '{cell}'" in refusal(text)
    assert read(text, time_column="none").times is None


@pytest.mark.parametrize("cells", [["Weekend", "Weekday"], [35, 120]])
def test_a_column_called_time_may_hold_something_else(read, cells):
    assert read(table(cells, "Time")).times is None


def test_a_date_and_a_clock_in_two_columns(read):
    text = table((m.strftime("%Y-%m-%d;%H:%M") for m in MOMENTS), "Date;Time")
    assert read(text).times.tolist() == SECONDS


def test_empty_times_and_bare_dates_among_full_ones(read):
    times = read(table(["", "29/02/2024 15:04", "NULL", "02/01/2024", ""])).times.tolist()
    assert times == pytest.approx([nan, SECONDS[1], nan, SECONDS[0] - 1800, nan], 0, 0, True)
