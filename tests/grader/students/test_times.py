"""Dates as people write them, and the days by which work is late."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.records import Receipt, Submission
from grader.students.deadlines import Deadlines
from grader.students.times import in_utc, read_time, read_times
from seqbook.errors import SeqbookError
from tests.classroom import RULES

TAIPEI = ZoneInfo("Asia/Taipei")
DUE = datetime(2026, 1, 15, 17, tzinfo=TAIPEI)


def handed_in(time):
    return Submission(student="a", assignment="toy", receipt=Receipt(handed_in=time))


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-02 17:00",
        "2026/01/02T17:00:00",
        "Friday, 2 January 2026, 5:00 PM",
        "Jan 2, 2026 5pm",
    ],
)
def test_a_time_in_any_clear_spelling(text):
    assert read_time(text, "here", end_of_day=True) == datetime(2026, 1, 2, 17)


@pytest.mark.parametrize("text", ["01/02/2026 17:00", "15 January", "soon", "2026-01-02 17:00 XYZ"])
def test_an_unclear_time_is_refused(text):
    with pytest.raises(SeqbookError, match=r"here: .* Write it as"):
        read_time(text, "here")


def deadline_of(tmp_path, text):
    (path := tmp_path / "deadlines.toml").write_text(text)
    return Deadlines(path, ["toy"]).of["toy"]


@pytest.mark.parametrize(
    ("due", "time", "days"),
    [
        ('"2026-07-01 17:00"', datetime(2026, 7, 1, 16, 0, tzinfo=UTC), 0),  # summer time
        ('"2026-07-01 17:00"', datetime(2026, 7, 1, 16, 0, 1, tzinfo=UTC), 1),
        ("2026-07-01", datetime(2026, 7, 1, 23, 59), 0),
        ("2026-07-01T17:00:00-04:00", datetime(2026, 7, 1, 22, 0), 0),
        ('"2026-01-14 23:59 UTC-12"', datetime(2026, 1, 15, 11, 58), 0),
        ('"2026-01-14 23:59 AoE"', datetime(2026, 1, 15, 12, 0), 1),
        ('"2026-03-28 17:00"', datetime(2026, 3, 29, 17, 30), 1),  # that day has 23 hours
        ('"2026-07-01 17:00"\ngrace_minutes = 15', datetime(2026, 7, 1, 17, 15), 0),
        ('"2026-07-01 17:00"', datetime(2026, 7, 9, 17, 0), 8),
    ],
)
def test_days_late(tmp_path, due, time, days):
    deadline = deadline_of(tmp_path, RULES.replace('"2026-01-15 17:00"', due) + "most_percent = 50")
    lateness = deadline.lateness(handed_in(time))
    assert (lateness.days or 0, lateness.percent) == (days, min(10 * days, 50))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("London", "Londres", "must begin with a zone"),
        ('timezone = "Europe/London"', "", "must begin with a zone"),
        ("[toy]", "[toi]", "toi is not one of toy"),
        ("2026-01-15", "15/01/26", "more than one date"),
        ("percent_per_day", "percent", "percent: Extra inputs"),
        ("= 10", "= 110", "percent_per_day"),
        ('"2026-01-15 17:00"', "15 January", "quotation marks"),
    ],
)
def test_a_slip_in_the_deadlines_is_named(tmp_path, old, new, words):
    with pytest.raises(SeqbookError, match=words):
        deadline_of(tmp_path, RULES.replace(old, new))


def test_an_extension_never_ends_before_the_due_date(tmp_path):
    early = datetime(2026, 1, 10, tzinfo=UTC)
    assert not deadline_of(tmp_path, RULES).lateness(handed_in(datetime(2026, 1, 14)), early).days


@pytest.mark.parametrize(
    "text",
    [
        "2026/01/15 4:10:00 PM GMT+8",
        "2026/01/15 下午 4:10:00 GMT+8",
        "2026-01-15 16:10 (UTC+08:00)",
        "2026-01-15 03:10 utc−5",
        "2026-01-15 13:40 GMT+5:30",
        "Thu Jan 15 2026 16:10:00 GMT+0800 (Taipei Standard Time)",
        "2026-01-15 08:10:00.000000 UTC",
        "2026-01-15T08:10Z",
        "2026-01-15 00:10:00 -0800",
        "2026-01-15 09:10 Europe/Berlin",
        "2026-01-15 16:10 CST",
        "2026年1月15日 下午 04:10",
        "２０２６年１月１５日　１６：１０",
        "2026年 01月 15日(四) 16:10",
        "2026. 1. 15. 오후 4:10:00",
        "Donnerstag, 15. Januar 2026, 16:10",
        "15.01.2026 16.10 Uhr",
        "jeudi 15 janvier 2026, 16h10",
        "1/15/26 4:10 PM",
        "15/01/26 16:10",
        "15-Jan-2026 16:10",
    ],
)
def test_one_moment_in_many_spellings(text):
    (time,) = read_times({"here": text}, TAIPEI, DUE).values()
    assert in_utc(time, TAIPEI) == datetime(2026, 1, 15, 8, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    "texts",
    [
        ["26/01/19 16:10"],
        ["115/01/15"],
        ["民國115年1月15日 16:10"],
        ["15/01/2569 16:10"],
        ["46037.67"],
        ["2026-01-15 16:10 EST"],
        ["15. Januar 2026 16:10 EST"],
        ["03.02.2026 16:10"],
        ["13/01/2026 16:10", "01/14/2026 16:10"],
    ],
)
def test_a_time_that_could_be_misread_is_refused(texts):
    with pytest.raises(SeqbookError, match="Write it as"):
        read_times(dict(enumerate(texts)), TAIPEI, DUE)


@pytest.mark.parametrize(("other", "month"), [("13.02.2026 9:00", 2), ("02.13.2026 9:00", 3)])
def test_another_row_settles_the_order_of_day_and_month(other, month):
    assert read_times({"a": "03.02.2026 9:00", "b": other}, TAIPEI, DUE)["a"].month == month


@given(
    st.datetimes(datetime(2025, 8, 1), datetime(2026, 7, 1)),
    st.sampled_from(["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%y/%m/%d %H:%M", "%d.%m.%y %H.%M"]),
)
def test_a_time_is_read_rightly_or_not_at_all(time, form):
    try:
        assert read_times({"": time.strftime(form)}, TAIPEI, DUE)[""] == time.replace(
            second=0, microsecond=0
        )
    except SeqbookError as refusal:
        assert "Write it as" in str(refusal)
