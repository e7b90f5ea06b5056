"""Gives each student one identity for the term, to which every download's own ids are matched."""

from collections import defaultdict
from dataclasses import dataclass, replace

from grader.records import Receipt, Student, Submission
from grader.students.columns import plain
from grader.students.roster import Roster, spellings


@dataclass(frozen=True)
class Match:
    """One person whom a submission is from."""

    # Those on the roster who it could be, and their row on the assignment's worksheet.
    people: list[Student]
    row: Student | None = None
    group: str = ""

    @property
    def person(self) -> Student | None:
        return self.people[0] if len(self.people) == 1 else None


class ClassList:
    def __init__(
        self,
        roster: Roster | None,
        joined: list[Student],
        enrolling: list[Roster],
        worksheets: dict[str, Roster],
        earlier: list[Roster],
    ) -> None:
        """`enrolling` add more who have joined, and `earlier` more ids for the same people."""
        for rows in (*(sheet.students for sheet in enrolling), joined):
            if roster and (new := [_alone(row) for row in rows if _is_new(row, roster)]):
                roster = Roster(roster.students + new, roster.columns, roster.lms, roster.one_off)
        if roster and roster.one_off:  # its numbers and groups were one assignment's
            roster = Roster([*map(_alone, roster.students)], roster.columns)
        self.roster, self.worksheets = roster, worksheets
        self._aliases: dict[Student, set[str]] = defaultdict(set)
        for row in (row for table in earlier for row in table.students):
            if roster and len(twins := roster.twins(row)) == 1:
                self._aliases[twins[0]] |= _ids_of(row)

    def match(self, work: Submission) -> list[Match]:
        """Several for a group's work."""
        student, receipt = work.student, work.receipt
        if sheet := self.worksheets.get(work.assignment):
            if members := sheet.members(student, receipt):
                return [Match(self._twins(row), row, row.group) for row in members]
            if len(rows := sheet.find(student, receipt)) == 1:
                own = self._find(student, receipt) if receipt.lms != sheet.lms else []
                return [Match(own or self._twins(rows[0]), rows[0])]
        if work.members:
            return [Match(self._twins(each) or [each], None, each.group) for each in work.members]
        members = self.roster.members(student, receipt) if self.roster else []
        matches = [Match([member], None, member.group) for member in members]
        return matches or [Match(self._find(student, receipt))]

    def names_of(self, work: Submission | None, match: Match) -> set[str]:
        """Every id, address and name by which the instructor may mean this person."""
        names = {plain(match.group)}
        if work:
            ids = work.student, work.receipt.key, work.receipt.email
            names |= {each.casefold() for each in ids} | spellings(work.receipt.name)
        for row in filter(None, (match.person, match.row)):
            names |= _ids_of(row) | spellings(row.name) | self._aliases.get(row, set())
        return names - {""}

    def _find(self, student: str, receipt: Receipt) -> list[Student]:
        return self.roster.find(student, receipt) if self.roster else []

    def _twins(self, row: Student) -> list[Student]:
        return self.roster.twins(row) if self.roster else []


def is_called(who: str, names: set[str]) -> bool:
    return who.strip().casefold() in names or plain(who) in names


def download_id(row: Student) -> str:
    """The id that a worksheet's student has when they hand in by themselves."""
    return row.name if row.name.endswith(row.lms_id) else f"{row.name}_{row.lms_id}"


def _ids_of(row: Student) -> set[str]:
    numbered = [download_id(row), f"participant {row.lms_id}", row.lms_id] if row.lms_id else []
    return {*row.keys, *(each.casefold() for each in numbered)}


def _alone(row: Student) -> Student:
    return replace(row, group="")


def _is_new(row: Student, roster: Roster) -> bool:
    """A row without a name, from blind marking, could be anyone."""
    if not row.line:  # the instructor's own word, though someone else has that name
        return not roster.keyed(row.keys)
    return not roster.twins(row) and not row.name.endswith(row.lms_id)
