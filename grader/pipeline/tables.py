"""Applies the instructor's tables and words to the work: its groups, and its times."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from grader.intake import timing
from grader.intake.resubmission import is_same
from grader.pipeline.publishing import work_out_grades
from grader.pipeline.workspace import Workspace
from grader.records import Grade, Key, Submission
from grader.students.class_list import Match, is_called
from grader.students.columns import IDENTIFYING, NAMING, plain, require_named
from grader.students.tables import as_csv_file, read_table
from grader.students.times import read_time
from seqbook.errors import SeqbookError


class GivenTables:
    """Those that came with one command."""

    def __init__(
        self,
        space: Workspace,
        assignment: str | None,
        roster: Path | None,
        times: Path | None,
        named: Mapping[str, str],
    ) -> None:
        self._space, self._assignment = space, assignment
        given = {path: read_table(path) for path in (roster, times) if path}
        own = [read_table(space.folder.roster)] if named and space.folder.roster.is_file() else []
        require_named(named.items(), [*given.values(), *own])
        tables = space.read_tables(named, is_roster_replaced=bool(roster))
        self._times = tables.read(given[times]) if times else None
        self._roster = tables.read(given[roster]) if roster else None
        for table, kinds in ((self._times, ("date", "time")), (self._roster, ("group",))):
            if table:
                space.say(
                    f"Read {table.name}: {table.columns.describe(*IDENTIFYING, *NAMING, *kinds)}."
                )
        is_replaced = self._roster and tables.enrol(self._roster)
        everyone = tables.class_list().roster
        space.save_tables()
        if roster and everyone:
            if is_replaced:
                space.folder.replace(space.folder.roster, as_csv_file(roster, given[roster]))
            space.say(f"The roster has {len(everyone.students)} students.")

    def with_times(self, works: list[Submission], by_hand: bool) -> list[Submission]:
        """For new work. A table is for one assignment, though a folder may hold others."""
        space, zone = self._space, self._space.deadlines.zone
        changed = [w for w in works if not (old := space.work(w.key)) or not is_same(w, old)]
        name = self._name(changed or works, "--times") if self._times and works else None
        placed = self._place_worksheets(works, name)
        given = self._given([work for work in works if work.assignment == name])
        people, timed = space.tables.class_list(), []
        for work in works:
            time, old = (
                given.get(work.student) if work.assignment == name else None,
                space.work(work.key),
            )
            if time and self._times and (by_hand or timing.fits(time, work, old, True, zone)):
                confirmed = time if self._times.one_off else None
                work = work.but(handed_in=time, timing="given", confirmed=confirmed)
            elif not (time or work.receipt.handed_in) and (
                time := timing.worksheet_time(work, people)
            ):
                if timing.fits(time, work, old, work.assignment in placed, zone):
                    work = work.but(handed_in=time, confirmed=time)
            elif time and not work.receipt.handed_in:
                space.say(f"{work.student}: {time} was the time of another file, and is not used.")
            timed.append(work)
        return timed

    def apply_alone(self) -> None:
        """Tables that came without a download are for work that the course has."""
        space, table = self._space, self._times
        works = [w for w in space.works() if self._assignment in (None, w.assignment)]
        if self._roster and self._assignment:
            for work in works:
                space.put(work.but(members=[]))
        if table:
            listed = space.tables.assignments_of(table, works) if table.one_off else set()
            name = self._name([w for w in works if w.assignment in listed] or works, "--times")
            works = [w for w in space.works() if w.assignment == name]
            given = self._given(works)
            # A worksheet may show a later file than ours, so it overrules no time.
            for work in (
                w for w in works if w.student in given and not (listed and w.receipt.handed_in)
            ):
                space.put(work.but(handed_in=given[work.student], timing="given"))
        self._place_worksheets(works, name if table else None)

    def set_time(self, student: str | None, time: str, handed_in: set[Key] | None) -> None:
        space, word = self._space, time.strip().lower().replace(" ", "-")
        changes: dict[str, object] = {"timing": "on-time" if word == "on-time" else "download"}
        if word not in ("on-time", "earlier"):
            moment = read_time(time, "--time", space.deadlines.zone, end_of_day=True)
            changes = {"timing": "given", "handed_in": moment}
        grades = [
            grade
            for grade in work_out_grades(space)[0]
            if grade.submission and self._assignment in (None, grade.assignment)
            if handed_in is None or grade.submission.key in handed_in
        ]
        if student:
            names = sorted({grade.assignment for grade in grades})
            grades = [*filter(None, (called(space, student, name, grades) for name in names))]
            if not grades and handed_in is None:
                raise SeqbookError(f"grades.csv has no work by {student}.")
        lacking = [grade for grade in grades if grade.lacks_time]
        if not (
            works := [g.submission for g in lacking or (grades if student else []) if g.submission]
        ):
            space.say("No work lacks a time, so --time changes nothing.")
            return
        self._name(works, "--time")
        people = space.tables.class_list()
        for work in works:  # the instructor's word also settles what a worksheet says
            space.put(work.but(**changes, confirmed=timing.worksheet_time(work, people)))

    def _place_worksheets(self, works: list[Submission], timed: str | None) -> set[str]:
        """Returns the assignments that this command's worksheets are for."""
        tables, placed = self._space.tables, set()
        if (sheet := self._times) and sheet.one_off and timed:
            if not tables.place(sheet, [w for w in works if w.assignment == timed], or_others=True):
                raise SeqbookError(f"{sheet.name} is another assignment's worksheet.")
            placed.add(timed)
        if (sheet := self._roster) and sheet.one_off:
            placed.add(tables.place(sheet, works))
        tables.place_waiting([*works, *self._space.works()])
        return placed

    def _given(self, works: list[Submission]) -> dict[str, datetime]:
        if not (table := self._times):
            return {}
        space = self._space
        times = timing.times_in(table, works, space.tables.class_list(), space.deadlines)
        if lacking := [work.student for work in works if work.student not in times]:
            space.say(f"No time in {table.name}: {', '.join(lacking)}")
        return times

    def _name(self, works: list[Submission], option: str) -> str:
        names = {work.assignment for work in works}
        if not self._assignment and len(names) != 1:
            which = ", ".join(sorted(names)) or "nothing has been graded yet"
            raise SeqbookError(f"Say with --assignment what {option} is for: {which}.")
        return self._assignment or min(names)


def complete_from_tables(space: Workspace) -> None:
    """Gives work the times that it lacks. A group's members are fixed, since groups may change."""
    space.tables.place_waiting(space.works())
    space.save_tables()
    people, regrouped = space.tables.class_list(), set()
    for work in space.works():
        if work.assignment in people.worksheets and not work.receipt.handed_in:
            time = timing.worksheet_time(work, people)
            work = timing.with_later_worksheet(work, time, space.deadlines.zone)
        members = people.roster.members(work.student, work.receipt) if people.roster else []
        if members and work.members and {m.id for m in members} != {m.id for m in work.members}:
            regrouped.add(work.assignment)
        space.put(work if work.members or not members else work.but(members=members))
    for name in sorted(regrouped - people.worksheets.keys()):
        space.say(
            f"{name} keeps the groups that it was handed in by. If the roster corrects them, run "
            f"seqbook grade with --roster and --assignment {name}, and no download."
        )


def called(space: Workspace, who: str, assignment: str, grades: list[Grade]) -> Grade | None:
    """By any id, address or name by which the course knows them. A group must be named as one."""
    people, grades = space.tables.class_list(), [g for g in grades if g.assignment == assignment]

    def names(grade: Grade) -> set[str]:
        match = Match([grade.person] if grade.person else [], grade.row, grade.group)
        return people.names_of(grade.submission, match) | {grade.student.casefold()}

    found = [g for g in grades if g.student == who] or [
        g for g in grades if is_called(who, names(g))
    ]
    if len({grade.group or grade.student for grade in found}) > 1:
        raise SeqbookError(f"{who} could be {' or '.join(grade.student for grade in found)}.")
    if found and (group := found[0].group) and not plain(who).startswith(plain(group)):
        raise SeqbookError(
            f'{who} handed in {assignment} with a group. To change it for them all, name "{group}".'
        )
    return next(iter(found), None)
