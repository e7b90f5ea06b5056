"""The tables that a course has been given: who is in the class, and when each handed in."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime

from pydantic import BaseModel

from grader.lms import read_roster
from grader.records import Student, Submission
from grader.students.class_list import ClassList
from grader.students.columns import Named, plain
from grader.students.deadlines import Deadlines
from grader.students.roster import Roster
from grader.students.tables import Table
from grader.students.times import in_utc, read_times
from seqbook.errors import SeqbookError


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
        joined: list[Student],
        kept: list[KeptTable],
        named: Named,
        deadlines: Deadlines,
        say: Callable[[str], None],
    ) -> None:
        self.kept, self._named, self._deadlines, self._say = kept, named, deadlines, say
        self._joined = joined
        self._read: list[tuple[Table, Roster]] = []
        self._class_list: ClassList | None = None
        self.roster = self.read(roster) if roster else None
        if self.roster and self.roster.one_off and not self._kept_as(self.roster):
            self.kept.append(KeptTable(table=self.roster.columns.table))

    def read(self, table: Table) -> Roster:
        if not (found := [roster for known, roster in self._read if known == table]):
            self._read.append((table, roster := read_roster(table, self._named)))
            return roster
        return found[0]

    def class_list(self) -> ClassList:
        if not self._class_list:
            names = {each.assignment for each in self.kept} - {""}
            worksheets = {name: self._merged(name) for name in names}
            enrolling = [self.read(each.table) for each in self.kept if each.enrols]
            earlier = [self.read(each.table) for each in self.kept]
            self._class_list = ClassList(self.roster, self._joined, enrolling, worksheets, earlier)
        return self._class_list

    def last_worksheet(self, assignment: str) -> Roster | None:
        theirs = [each for each in self.kept if each.assignment == assignment]
        return self.read(theirs[-1].table) if theirs else None

    def enrol(self, new: Roster) -> bool:
        """Whether it replaces the roster. Another assignment's worksheet only adds to it."""
        old, self._class_list = self.roster, None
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

    def assignments_of(
        self, sheet: Roster, works: Iterable[Submission], or_others: bool = False
    ) -> set[str]:
        """Those whose work it lists; failing that, `or_others`, those with work from elsewhere."""
        votes, others = Counter[str](), set()
        sheets = [(k.assignment, self.read(k.table)) for k in self.kept if k.assignment]
        # Groups last all term, so only the participants' numbers tell one week's from another's.
        same = {name for name, other in sheets if _numbers(other) & _numbers(sheet)}
        for work in works:
            if work.receipt.lms != sheet.lms:
                others.add(work.assignment)
            elif sheet.members(work.student, work.receipt):
                is_listed = any(n == work.assignment and s.rows_of(work) for n, s in sheets)
                votes[work.assignment] += work.assignment in same or not (same or is_listed)
            elif rows := sheet.rows_of(work):  # the number may be a group's, and meet it by chance
                votes[work.assignment] += 1 if _may_be_called(rows[0], work, sheet) else -1
        return set(+votes) or (others if or_others else set())

    def place(self, sheet: Roster, works: Iterable[Submission], or_others: bool = False) -> str:
        """Keeps it for the one assignment that it fits, which it returns if there is one."""
        if len(names := self.assignments_of(sheet, works, or_others)) != 1:
            return ""
        kept, name, self._class_list = self.keep(sheet), min(names), None
        if kept.assignment in ("", name):
            self.kept.remove(kept)
        kept = KeptTable(table=kept.table, assignment=name, enrols=kept.enrols)
        try:
            granted = {f"{sheet.name}, line {s.line}": s for s in sheet.students if s.extension}
            texts = {place: student.extension for place, student in granted.items()}
            until = read_times(texts, self._deadlines.zone)
            kept.extensions = {granted[place].line: time for place, time in until.items()}
            kept.times = {s.line: t for s, t in self._deadlines.times_in(sheet, name).items()}
        except SeqbookError as error:
            self._say(f"The times in {sheet.name} are not used. {error}")
        self.kept.append(kept)
        in_use = [each for each, _ in self._newest_rows(name)]
        is_spent = [k.assignment == name and not k.enrols for k in self.kept]
        self.kept[:] = [
            k
            for k, spent in zip(self.kept, is_spent, strict=True)
            if not spent or any(k is u for u in in_use)
        ]
        return name

    def place_waiting(self, works: list[Submission]) -> None:
        """The worksheets that came before their downloads."""
        for kept in [each for each in self.kept if not each.assignment]:
            if (sheet := self.read(kept.table)).one_off:
                self.place(sheet, works)

    def _kept_as(self, sheet: Roster) -> KeptTable | None:
        return next((k for k in self.kept if k.table.rows == sheet.columns.table.rows), None)

    def _newest_rows(self, assignment: str) -> list[tuple[KeptTable, Student]]:
        """Each participant's, since a worksheet may be an old one, or list only one section."""
        rows: dict[str, tuple[float, KeptTable, Student]] = {}
        for kept in (each for each in self.kept if each.assignment == assignment):
            for row in self.read(kept.table).students:
                time = kept.times.get(row.line)
                stamp = in_utc(time, self._deadlines.zone).timestamp() if time else 0.0
                if stamp >= rows.get(row.lms_id, [0.0])[0]:
                    rows[row.lms_id] = stamp, kept, row
        return [(kept, row) for _, kept, row in rows.values()]

    def _merged(self, assignment: str) -> Roster:
        rows = self._newest_rows(assignment)
        students = [
            replace(row, handed_in=k.times.get(row.line), extended_until=k.extensions.get(row.line))
            for k, row in rows
        ]
        sheet = self.read(rows[-1][0].table)
        return Roster(students, sheet.columns, sheet.lms, sheet.one_off)


def _may_be_called(row: Student, work: Submission, sheet: Roster) -> bool:
    """With blind marking, either name is only the word for a participant."""
    label, name = sheet.columns.table.rows[row.line][0], work.receipt.name
    is_blind = plain(row.name) == plain(label) or plain(name) in plain(label)
    words = {*map(plain, row.name.split())} & {*map(plain, name.split())}
    return is_blind or row in sheet.named(name) or any(len(word) > 1 for word in words)


def _numbers(sheet: Roster) -> set[str]:
    return {student.lms_id for student in sheet.students} if sheet.one_off else set()
