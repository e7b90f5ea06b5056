"""The tables that a course has been given: who is in the class, and when each handed in."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import BaseModel

from grader.intake.resubmission import is_same
from grader.lms import read_roster
from grader.records import Student, Submission
from grader.students.class_list import ClassList
from grader.students.columns import Named
from grader.students.deadlines import Deadlines
from grader.students.roster import Roster
from grader.students.tables import Table
from grader.students.times import in_utc, read_times
from seqbook.errors import SeqbookError

_ANY_ZONE = timedelta(hours=14)


class KeptTable(BaseModel):
    """An LMS's worksheet for one assignment, or a roster that has been replaced."""

    table: Table
    # Empty until work has come that fits it.
    assignment: str = ""
    # It was given as a roster, so whoever is on it is in the class.
    enrols: bool = False
    # By line.
    times: dict[int, datetime] = {}
    extensions: dict[int, datetime] = {}


class ClassTables:
    def __init__(
        self,
        roster: Table | None,
        kept: list[KeptTable],
        named: Named,
        deadlines: Deadlines,
        say: Callable[[str], None],
    ) -> None:
        self.kept, self._named, self._deadlines, self._say = kept, named, deadlines, say
        self._read: dict[str, Roster] = {}
        self.roster = self.read(roster) if roster else None
        if self.roster and self.roster.one_off and not self._kept_as(self.roster):
            self.kept.append(KeptTable(table=self.roster.columns.table))

    def read(self, table: Table) -> Roster:
        if (key := table.model_dump_json()) not in self._read:
            self._read[key] = read_roster(table, self._named)
        return self._read[key]

    def class_list(self) -> ClassList:
        worksheets = {
            each.assignment: self._with_times(each) for each in self.kept if each.assignment
        }
        enrolling = [self.read(each.table) for each in self.kept if each.enrols]
        return ClassList(
            self.roster, enrolling, worksheets, [self.read(k.table) for k in self.kept]
        )

    def enrol(self, new: Roster) -> bool:
        """Whether it replaces the roster. Another assignment's worksheet only adds to it."""
        old = self.roster
        if old and new.one_off and not (old.one_off and _numbers(old) & _numbers(new)):
            self.keep(new).enrols = True
            return False
        for each in self.kept:
            each.enrols = False
        if old and not self._kept_as(old):
            self.kept.append(KeptTable(table=old.columns.table))
        self.roster = new
        if new.one_off:
            self.keep(new)
        return True

    def keep(self, sheet: Roster) -> KeptTable:
        if not (kept := self._kept_as(sheet)):
            self.kept.append(kept := KeptTable(table=sheet.columns.table))
        return kept

    def assignments_of(self, sheet: Roster, works: Iterable[Submission]) -> set[str]:
        """Those whose work it lists. A participant's number belongs to one assignment."""
        theirs = [work for work in works if work.receipt.lms == sheet.lms]
        found = {work.assignment for work in theirs if _rows_in(sheet, work)}
        # Groups last all term, so their names fit every assignment.
        same = (
            k for k in self.kept if k.assignment and _numbers(self.read(k.table)) & _numbers(sheet)
        )
        return {each.assignment for each in same if sheet.has_groups()} or found

    def assign(self, sheet: Roster, assignment: str) -> None:
        """It takes the place of that assignment's earlier worksheet, unless that is the newer."""
        kept = self.keep(sheet)
        if kept.assignment not in ("", assignment):
            self.kept.append(kept := KeptTable(table=kept.table))
        kept.assignment, zone = assignment, self._deadlines.zone
        try:
            granted = {f"{sheet.name}, line {s.line}": s for s in sheet.students if s.extension}
            until = read_times({place: s.extension for place, s in granted.items()}, zone)
            kept.extensions = {granted[place].line: time for place, time in until.items()}
            kept.times = {s.line: t for s, t in self._deadlines.times_in(sheet, assignment).items()}
        except SeqbookError as error:
            self._say(f"The times in {sheet.name} are not used. {error}")
        rivals = [each for each in self.kept if each.assignment == assignment and each is not kept]
        newest = max([kept, *rivals], key=lambda each: self._latest(each))
        others = [
            k for k in self.kept if k is not newest and (k.assignment != assignment or k.enrols)
        ]
        self.kept[:] = [*others, newest]

    def assign_waiting(self, works: list[Submission]) -> set[str]:
        """Places the worksheets that came before their downloads. Returns their assignments."""
        placed = set()
        for kept in [each for each in reversed(self.kept) if not each.assignment]:
            if (sheet := self.read(kept.table)).one_off:
                names = self.assignments_of(sheet, works) - {k.assignment for k in self.kept}
                if len(names) == 1:
                    self.assign(sheet, min(names))
                    placed |= names
        return placed

    def _latest(self, kept: KeptTable) -> float:
        zone = self._deadlines.zone
        return max((in_utc(time, zone).timestamp() for time in kept.times.values()), default=0.0)

    def _kept_as(self, sheet: Roster) -> KeptTable | None:
        return next((k for k in self.kept if k.table.rows == sheet.columns.table.rows), None)

    def _with_times(self, kept: KeptTable) -> Roster:
        sheet, times, until = self.read(kept.table), kept.times, kept.extensions
        students = [
            replace(s, handed_in=times.get(s.line), extended_until=until.get(s.line))
            for s in sheet.students
        ]
        return Roster(students, sheet.columns, sheet.lms, sheet.one_off)


def given_times(
    works: list[Submission], table: Roster, people: ClassList, deadlines: Deadlines
) -> tuple[list[Submission], list[str]]:
    """With the times that the instructor's table has for them, and the students whom it lacks."""
    if not table.columns.places.keys() & {"date", "time"}:
        raise SeqbookError(
            f'{table.name} has no column of times. Give it the header "time", or name its own: '
            '--columns "time=HEADER".'
        )
    times = {name: deadlines.times_in(table, name) for name in {work.assignment for work in works}}
    timed, lacking = [], []
    for work in works:
        rows = _rows_in(table, work)
        if not (table.one_off and work.receipt.lms == table.lms):
            known = [p for match in people.match(work) for p in (match.person, match.row) if p]
            rows = table.keyed(key for person in known for key in person.keys) or rows
        found = [in_utc(times[work.assignment][r], deadlines.zone) for r in rows if r.times]
        if not found:
            timed.append(work)
            lacking.append(work.student)
            continue
        time = times[work.assignment][[row for row in rows if row.times][found.index(max(found))]]
        confirmed = time if table.one_off else None
        timed.append(work.but(handed_in=time, timing="given", confirmed=confirmed))
    return timed, lacking


def with_worksheet_time(
    new: Submission, old: Submission | None, time: datetime | None, came_together: bool
) -> Submission:
    """A worksheet that came earlier may have the time of an earlier file."""
    if not time or new.timing != "download" or new.receipt.handed_in:
        return new
    known = old and (old.confirmed or old.receipt.handed_in or old.after)
    if old and known and not (came_together and is_same(new, old)):
        since = time.replace(tzinfo=None) - known.replace(tzinfo=None)
        is_that_download = is_same(new, old) and new.receipt.saved == old.receipt.saved
        if not since or (not came_together and (since.days < 0 or is_that_download)):
            return new
    return new.but(handed_in=time, confirmed=time)


def with_later_worksheet(
    work: Submission, time: datetime | None, deadlines: Deadlines
) -> Submission:
    """For work that came without a time. One after it was collected is another file's."""
    if not time or work.receipt.handed_in or work.timing != "download":
        return work
    if work.after and in_utc(time, deadlines.zone) <= in_utc(work.after, deadlines.zone):
        return work
    is_too_late = work.collected and in_utc(time, deadlines.zone) > work.collected + _ANY_ZONE
    return work.but(confirmed=work.collected) if is_too_late else work.but(handed_in=time)


def despite(old: Submission, refused: Submission) -> Submission:
    """The work that stands, when the worksheet's time is that of a file which does not count."""
    if not (time := refused.confirmed):
        return old
    if not old.receipt.handed_in:
        return old.but(after=time)
    return old if refused.attempted else old.but(confirmed=time)


def worksheet_time(work: Submission, people: ClassList) -> datetime | None:
    rows = [match.row for match in people.match(work) if match.row]
    return max(filter(None, (row.handed_in for row in rows)), default=None)


def _rows_in(table: Roster, work: Submission) -> list[Student]:
    """A group's members, or the one row that is surely the student's."""
    found = table.find(work.student, work.receipt)
    return table.members(work.student, work.receipt) or found * (len(found) == 1)


def _numbers(sheet: Roster) -> set[str]:
    return {student.lms_id for student in sheet.students} if sheet.one_off else set()
