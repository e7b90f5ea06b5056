"""Due dates, extensions and late penalties, from the course's `deadlines.toml`."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, ValidationError

from grader.records import Student, Submission
from grader.students.policy import read_toml
from grader.students.roster import Roster
from grader.students.times import FAR, in_utc, read_time, read_times
from seqbook.errors import SeqbookError

TEMPLATE = """\
# Due dates are optional. Take away the # signs to use them.

# timezone = "Europe/London"
# most_extra_percent = 25    # of an assignment's points, as a marker's extra credit

# [01_backprop]
# due = "2027-01-15 17:00"
# percent_per_day = 10    # of the assignment's points, for each day or part of a day
# most_percent = 50
# grace_minutes = 15

# [01_backprop.extensions]    # by id, e-mail address, name or group
# "s0000001" = "2027-01-18 17:00"
"""


class Rules(BaseModel, extra="forbid"):
    due: str | datetime | date
    percent_per_day: float = Field(0, ge=0, le=100)
    most_percent: float = Field(100, ge=0, le=100)
    grace_minutes: float = Field(0, ge=0, le=10**6)
    extensions: dict[str, str | datetime | date] = {}


@dataclass(frozen=True)
class Lateness:
    days: int | None = None
    percent: float = 0.0
    # Why the penalty cannot be worked out, if it cannot.
    unknown: str = ""
    # Of the student's budget.
    days_used: int = 0
    # In place of a percentage: the points that it costs, given each answer's automatic ones.
    penalty: Callable[[dict[str, float]], float] | None = None


@dataclass(frozen=True)
class Deadline:
    due: datetime
    extensions: dict[str, datetime]
    zone: tzinfo
    rules: Rules

    def lateness(self, work: Submission, extension: datetime | None = None) -> Lateness:
        due, receipt = max(extension or self.due, self.due), work.receipt
        time = receipt.handed_in and in_utc(receipt.handed_in, self.zone)
        if time and work.timing in ("download", "given") and time > self.due - FAR:
            return self.at(time, due)
        if work.timing == "on-time" or (work.collected and not self.at(work.collected, due).days):
            return Lateness()
        if not self.after(1).percent or (receipt.late is False and work.timing == "download"):
            return Lateness()
        if work.timing == "undecided":
            was = f"of {time.astimezone(self.zone):%Y-%m-%d %H:%M}" if time else "that was here"
            return Lateness(
                unknown=f"A file came after the one {was}. Say which time counts: --student "
                f'"{work.student}" with --time earlier, or --time "2027-01-31 17:00".'
            )
        is_flat = self.after(1).percent == self.rules.most_percent  # any lateness costs the same
        if receipt.late and is_flat and due == self.due and not self.rules.grace_minutes:
            return Lateness(None, self.rules.most_percent)
        why = "The LMS calls it late, and gives no time." if receipt.late else "It has no time."
        why = f"Its time, {time.date()}, is far from the due date." if time else why
        return Lateness(
            unknown=f"{why} Give the class's with --times FILE, or one with --student "
            f'"{work.student}" and --time "2027-01-31 17:00" or --time on-time.'
        )

    def at(self, time: datetime, due: datetime) -> Lateness:
        is_late = (over := time - due) > timedelta(minutes=self.rules.grace_minutes)
        return self.after(math.ceil(over / timedelta(days=1))) if is_late else Lateness()

    def after(self, days: int) -> Lateness:
        return Lateness(days, min(days * self.rules.percent_per_day, self.rules.most_percent))


class Deadlines:
    def __init__(self, path: Path, assignments: list[str]) -> None:
        sections = read_toml(path)
        self.most_extra_percent = sections.pop("most_extra_percent", 25)
        if not (isinstance(self.most_extra_percent, int | float) and self.most_extra_percent >= 0):
            raise SeqbookError(f"{path}: write most_extra_percent as a number, such as 25.")
        self.is_zone_known = "timezone" in sections
        zone = sections.pop("timezone", "" if sections.keys() - {"timezone"} else "UTC")
        if unknown := sections.keys() - set(assignments):
            raise SeqbookError(f"{path}: {min(unknown)} is not one of {', '.join(assignments)}.")
        try:
            self.zone: tzinfo = ZoneInfo(zone)
        except (KeyError, ValueError, TypeError, OSError):
            example = 'timezone = "Europe/London"'
            raise SeqbookError(f"{path} must begin with a zone: {example}") from None
        self.of = {name: self._read(each, f"{path}, {name}") for name, each in sections.items()}

    def in_order(self, assignments: Iterable[str]) -> list[str]:
        """By due date. One that has none stays behind the one that is named before it."""
        dues, last = {}, datetime.min.replace(tzinfo=UTC)
        for name in assignments:
            dues[name] = last = self.of[name].due if name in self.of else last
        return sorted(dues, key=dues.__getitem__)

    def times_in(self, table: Roster, assignment: str) -> dict[Student, datetime]:
        """When its students handed in. A doubt about any of them refuses the table."""
        rows = {f"{table.name}, line {row.line}": row for row in table.students if row.times}
        for place, row in rows.items():
            if len(row.times) > 1:
                raise SeqbookError(
                    f"{place}: {row.id} has several times ({'; '.join(row.times)}). Keep only the "
                    "row for the work that counts."
                )
        deadline, texts = self.of.get(assignment), {p: row.times[0] for p, row in rows.items()}
        starts = read_times(texts, self.zone, deadline.due if deadline else None)
        ends = read_times(texts, self.zone, deadline.due, end_of_day=True) if deadline else {}
        for place in ends:
            span = (in_utc(times[place], self.zone) for times in (starts, ends))
            if deadline and len({deadline.at(time, deadline.due).percent for time in span}) > 1:
                raise SeqbookError(
                    f"{place}: {texts[place]!r} has no hour, which the penalty needs."
                )
        return {row: starts[place] for place, row in rows.items()}

    def moment(self, text: str, place: str) -> datetime:
        """Of a deadline, for which a date alone means the end of that day."""
        return in_utc(read_time(text, place, self.zone, end_of_day=True), self.zone)

    def _read(self, section: object, place: str) -> Deadline:
        try:
            rules = Rules.model_validate(section)
        except ValidationError as error:
            fault = error.errors()[0]
            raise SeqbookError(
                f"{place}: {fault['loc'][:1] and fault['loc'][0]}: {fault['msg']}."
            ) from None
        extensions = {who: self.moment(str(time), place) for who, time in rules.extensions.items()}
        return Deadline(self.moment(str(rules.due), place), extensions, self.zone, rules)


def has_passed(time: datetime) -> bool:
    return datetime.now(UTC) > time
