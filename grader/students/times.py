"""Reads dates and times as people and LMSs write them, and refuses what could mean two things."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from dateutil import parser

from seqbook.errors import SeqbookError

FAR = timedelta(days=180)
# Date libraries follow POSIX, in which GMT+8 lies west of Greenwich. People mean the east.
_OFFSET = re.compile(r"\(?(?:GMT|UTC?)\s*([-+−–])\s*(\d\d?)(?::?(\d\d))?\)?", re.IGNORECASE)
_ZONE_NAME = re.compile(r"[(\[]?\b([A-Z][a-z]+(?:/[A-Z][A-Za-z_-]+)+)[)\]]?")
_NUMERIC = re.compile(r"(?<![\d:.])(\d{1,4})([./-]) ?(\d\d?)\2 ?(\d{1,4})(?![\d:])\.?")
_WEEKDAY = re.compile(r"\((?:[^\0-\x7f]+|[A-Z][a-z]{2}|[A-Z][a-z]+day)\)")
_HOUR = re.compile(r"\d\s*(?:[:h时時点點시]|[ap]\.?m\b|uhr)|\dT\d", re.IGNORECASE)
# Where the year, the month and the day stand.
_ORDERS = {"day first": (2, 1, 0), "month first": (2, 0, 1), "year first": (0, 1, 2)}


class _UnknownZone(Exception):
    pass


def read_times(
    texts: Mapping[str, str], zone: tzinfo, due: datetime | None = None, end_of_day: bool = False
) -> dict[str, datetime]:
    """By the place where each stands. One that shows the order of day and month settles all.

    A date alone means the start of that day, or with `end_of_day` its last second.
    """
    readings = {place: _readings(text, zone, end_of_day) for place, text in texts.items()}
    orders = set(_ORDERS) - ({"year first"} if due else set())  # `due` shows up such a misreading
    times = {}
    for place, each in readings.items():
        if not (orders := orders & each.keys()):
            fault = (
                "is not written as the other dates are" if each else "is not a date to be sure of"
            )
            raise _refusal(place, texts[place], fault if len(texts) > 1 else "cannot be read")
    for place, each in readings.items():
        if len({each[order] for order in orders}) > 1:
            raise _refusal(place, texts[place], "could be more than one date")
        times[place] = time = each[min(orders)]
        if time.year < 2000 or (due and abs(in_utc(time, zone) - due) > FAR):
            fault = (
                f"would be {time.date()}, which is far from {'the due date' if due else 'today'}"
            )
            raise _refusal(place, texts[place], fault)
    return times


def read_time(text: str, place: str, zone: tzinfo = UTC, end_of_day: bool = False) -> datetime:
    return read_times({place: text}, zone, None, end_of_day)[place]


def in_utc(time: datetime, zone: tzinfo) -> datetime:
    """Differences are taken in UTC, so that a change of the clocks does not bend them."""
    return (time if time.tzinfo else time.replace(tzinfo=zone)).astimezone(UTC)


def _refusal(place: str, text: str, fault: str) -> SeqbookError:
    return SeqbookError(
        f"{place}: {text!r} {fault}. Write it as 2027-01-31 17:00, and any zone as +08:00."
    )


@lru_cache(maxsize=4096)
def _readings(text: str, zone: tzinfo, end_of_day: bool) -> dict[str, datetime]:
    """By the order of its numbers, for each order that makes it a date."""
    try:
        text, own_zone = _without_zone(unicodedata.normalize("NFKC", text[:200]))
    except (ValueError, KeyError, OSError):
        return {}
    spellings = dict.fromkeys(_ORDERS, text)
    if found := _NUMERIC.search(text):
        # What is left may be a time with a point for its colon.
        rest = re.sub(r"(?<![\d:])(\d\d?)\.(\d\d)\b", r"\1:\2", text.replace(found[0], "\0", 1))
        days = {order: _day(found.group(1, 3, 4), places) for order, places in _ORDERS.items()}
        spellings = {order: rest.replace("\0", day) for order, day in days.items() if day}
    times = {spelling: _parse(spelling, zone) for spelling in set(spellings.values())}
    for spelling, time in times.items():
        if time and end_of_day and not _HOUR.search(spelling) and not time.hour + time.minute:
            time = time.replace(hour=23, minute=59, second=59)
        times[spelling] = time.replace(tzinfo=own_zone) if time and own_zone else time
    return {order: time for order, spelling in spellings.items() if (time := times[spelling])}


def _without_zone(text: str) -> tuple[str, tzinfo | None]:
    text = re.sub(r"\bAoE\b", "UTC-12", _WEEKDAY.sub(" ", text), flags=re.IGNORECASE)
    if found := _OFFSET.search(text):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        rest = re.sub(r"\(\D*\)", "", text.replace(found[0], " "))  # the zone's name, in words
        return rest, timezone(offset if found[1] == "+" else -offset)
    if found := _ZONE_NAME.search(text):
        return text.replace(found[0], " "), ZoneInfo(found[1])
    return text, None


def _day(numbers: tuple[str, ...], places: tuple[int, int, int]) -> str:
    year, month, day = numbers if len(numbers[0]) > 2 else (numbers[place] for place in places)
    try:
        return date(int(year) + 2000 * (len(year) == 2), int(month), int(day)).isoformat()
    except ValueError:
        return ""


def _parse(text: str, zone: tzinfo) -> datetime | None:
    def zone_called(name: str | None, offset: int | None) -> tzinfo | None:
        """An abbreviation such as CST means several, so only the course's own is taken."""
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if name and name not in {zone.tzname(datetime(2026, month, 1)) for month in (1, 7)}:
            raise _UnknownZone
        return None

    try:
        # A date that lacks a part gets two readings.
        defaults = datetime(2001, 1, 1), datetime(2003, 3, 3)
        times = {parser.parse(text, default=each, tzinfos=zone_called) for each in defaults}
        return times.pop() if len(times) == 1 else None
    except (_UnknownZone, OverflowError):
        return None
    except ValueError:
        import dateparser  # it knows other languages, and takes a second to load them

        strictly = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
        time = dateparser.parse(text, settings=strictly) if re.search(r"\d{4}", text) else None
        return None if time and time.tzinfo and not re.search(r"[-+]\d\d:?\d\d$", text) else time
