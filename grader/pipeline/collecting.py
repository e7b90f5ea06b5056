"""Takes a download and the class's tables into the course, before any of it is graded.

From then on the course itself knows what is left to do, so a run can end at any moment.
"""

from collections.abc import Mapping
from pathlib import Path

from grader.intake import class_tables, resubmission
from grader.intake.owners import Files, Owners
from grader.intake.selection import Scorer, Selection
from grader.intake.uploads import Download
from grader.pipeline.publishing import work_out_grades
from grader.pipeline.workspace import Workspace
from grader.records import Entry, Grade, Key, Leftovers, Receipt, Submission, points_of, usable_id
from grader.store import submitted
from grader.students.class_list import Match, is_called
from grader.students.columns import IDENTIFYING, NAMING, require_named
from grader.students.roster import Roster
from grader.students.tables import as_csv_file, read_table
from grader.students.times import read_time
from seqbook.errors import SeqbookError


class Collector:
    def __init__(self, space: Workspace, score: Scorer, assignment: str | None) -> None:
        space.require_assignment(assignment)
        self._space, self._score, self._assignment = space, score, assignment
        self.leftovers = Leftovers()
        self._times: Roster | None = None
        # The worksheets that came with this command.
        self._sheets: list[Roster] = []

    def read_tables(
        self, roster: Path | None, times: Path | None, named: Mapping[str, str]
    ) -> None:
        space = self._space
        given = {path: read_table(path) for path in (roster, times) if path}
        own = [read_table(space.folder.roster)] if named and space.folder.roster.is_file() else []
        require_named(named, [*given.values(), *own])
        if named:
            space.named_columns |= named
            vars(space).pop("tables", None)
        try:
            tables = space.tables
        except SeqbookError:
            if not roster:
                raise
            tables = space.tables = space.read_tables(with_roster=False)  # it is being replaced
        read = {path: tables.read(table) for path, table in given.items()}
        if times:
            self._times = read[times]
            used = self._times.columns.describe(*IDENTIFYING, *NAMING, "date", "time")
            space.say(f"Read {times.name}: {used}.")
        if roster:
            if tables.enrol(read[roster]):
                space.folder.replace(space.folder.roster, as_csv_file(roster, given[roster]))
            used = read[roster].columns.describe(*IDENTIFYING, *NAMING, "group")
            everyone = tables.class_list().roster or read[roster]
            space.say(f"Read {roster.name}: {used}.")
            space.say(f"The roster has {len(everyone.students)} students.")
        self._sheets = [sheet for sheet in read.values() if sheet.one_off]
        space.save_tables()

    def collect(self, place: Path, student: str | None, replace: bool) -> set[Key]:
        """Returns the submissions that now count."""
        space = self._space
        space.folder.refuse_as_download(place)
        with space.folder.scratch() as scratch:
            download = Download(scratch)
            works = self._select(download, self._owners(download, place, student), self._assignment)
            if not works and not self.leftovers.unplaced:
                raise SeqbookError("There are no submissions there. Give each student a folder.")
            works = self._as_student(works, student) if student else works
            works = self._with_times(resubmission.with_lasting_ids(works, space.works()))
            taken = self._later_work(self._joined_with_anonymous(works), bool(student or replace))
            keys = {work.key for work in taken}
            space.gradebook.set_state("leftovers", Leftovers, Leftovers(unfinished=str(place)))
            with space.gradebook.transaction():
                for work in works:
                    if work.key not in keys and (old := self._earlier(work)):
                        space.put(class_tables.despite(old, work))
                for work in taken:
                    self._keep(work, by_hand=bool(student))
                space.gradebook.set_state("leftovers", Leftovers, self.leftovers)
                space.save_tables()
        return keys

    def finish(self, student: str | None, time: str | None, handed_in: set[Key] | None) -> None:
        """Takes in what is new in `submitted/`, and gives times to the work that is here."""
        space = self._space
        space.require_whole_download()
        self._collect_in_place(space.uncollected())
        with space.gradebook.transaction():
            if handed_in is None:
                self._times_alone()
            fill_in_times(space)
            if time:
                self._set_time(student, time, handed_in)

    def _owners(self, download: Download, place: Path, student: str | None) -> dict[str, Files]:
        uploads = download.list_files(place)
        if student:
            return {usable_id(student): [(Receipt(), upload) for upload in uploads]}
        owners = Owners(download, self._space.assignments, self._space.tables.roster)
        owners.sort(uploads, in_archive=place.is_file())
        self.leftovers.unplaced += owners.unplaced
        return owners.files

    def _select(
        self, download: Download, files: dict[str, Files], fallback: str | None
    ) -> list[Submission]:
        recordings = {name: self._space.recording(name) for name in self._space.assignments}
        selection = Selection(recordings, download, self._space.cache, self.leftovers)
        return selection.choose(files, fallback, self._score)

    def _as_student(self, works: list[Submission], who: str) -> list[Submission]:
        """Lets `--student` be any id, address or name by which the course knows them."""
        grades, placed = work_out_grades(self._space)[0], []
        for work in works:
            known = self._called(
                who, [grade for grade in grades if grade.assignment == work.assignment]
            )
            self._space.say(f"This is graded as {known.title}." if known else f"{who} is new.")
            own = known and (known.submission.student if known.submission else known.student)
            placed.append(work.but(student=usable_id(own or who)))
        return placed

    def _called(self, who: str, grades: list[Grade]) -> Grade | None:
        people = self._space.tables.class_list()

        def names(grade: Grade) -> set[str]:
            match = Match([grade.person] if grade.person else [], grade.row, grade.group)
            return people.names_of(grade.submission, match) | {grade.student.casefold()}

        found = [g for g in grades if g.student == who] or [
            g for g in grades if is_called(who, names(g))
        ]
        if len({grade.group or grade.student for grade in found}) > 1:
            raise SeqbookError(f"{who} could be {' or '.join(grade.student for grade in found)}.")
        return next(iter(found), None)

    def _with_times(self, works: list[Submission]) -> list[Submission]:
        space, tables, fresh = self._space, self._space.tables, set()
        for sheet in self._sheets:
            names = tables.assignments_of(sheet, works)
            if sheet is self._times and not any(work.receipt.lms == sheet.lms for work in works):
                names = {work.assignment for work in works}
            elif sheet is self._times and not names & {work.assignment for work in works}:
                raise SeqbookError(f"{sheet.name} is another assignment's worksheet.")
            for name in names:
                tables.assign(sheet, name)
            fresh |= names
        tables.assign_waiting([*works, *space.works()])
        people = tables.class_list()
        if self._times:
            works = self._given_times(works, self._times)
        return [
            class_tables.with_worksheet_time(
                work,
                self._earlier(work),
                class_tables.worksheet_time(work, people),
                work.assignment in fresh,
            )
            for work in works
        ]

    def _given_times(self, works: list[Submission], table: Roster) -> list[Submission]:
        people = self._space.tables.class_list()
        works, lacking = class_tables.given_times(works, table, people, self._space.deadlines)
        if lacking:
            self._space.say(f"No time in {table.name}: {', '.join(lacking)}")
        return works

    def _joined_with_anonymous(self, works: list[Submission]) -> list[Submission]:
        """Work that was marked without names goes to its student, with the marks."""
        space, twins = self._space, resubmission.same_uploads(works, self._space.works())
        for new in works:
            if (old := twins.get(new.key)) and old.receipt.one_off and new.key not in space.entries:
                with space.gradebook.transaction():
                    space.gradebook.rename(old.key, new.student)
                    space.entries[new.key] = space.entries.pop(old.key)
                    space.put(old.but(student=new.student))
                submitted.discard(space.folder, space.folder.submitted.joinpath(*old.key))
        return [work for work in works if not (work.key in twins and work.receipt.one_off)]

    def _later_work(self, works: list[Submission], is_vouched_for: bool) -> list[Submission]:
        entries = self._space.entries
        precedence = resubmission.Precedence(
            self._space.deadlines.zone, self.leftovers, is_vouched_for
        )
        open_ = [w for w in works if (old := self._earlier(w)) and precedence.needs_score(w, old)]
        lower = {
            w.key
            for w, score in zip(open_, self._score(open_), strict=True)
            if score < self._points(entries[w.key])
        }
        return [
            w
            for w in works
            if w.key not in entries or precedence.allows(w, entries[w.key], w.key in lower)
        ]

    def _points(self, entry: Entry) -> float:
        name = entry.submission.assignment
        if result := entry.result_under(self._space.checks_digests[name]):
            return points_of(result, self._space.recording(name))
        return self._score([entry.submission])[0]

    def _earlier(self, work: Submission) -> Submission | None:
        return entry.submission if (entry := self._space.entries.get(work.key)) else None

    def _keep(self, work: Submission, by_hand: bool) -> None:
        work = resubmission.succeeding(work, self._earlier(work), by_hand)
        self._space.put(submitted.keep(self._space.folder, work, self._space.cache))

    def _collect_in_place(self, keys: set[Key]) -> None:
        folder = self._space.folder
        with folder.scratch() as scratch:
            download = Download(scratch)
            for name in sorted({name for _, name in keys}):
                files = {
                    student: [
                        (Receipt(), u)
                        for u in download.list_folder(folder.submitted / student / name)
                    ]
                    for student, each in sorted(keys)
                    if each == name
                }
                found = {work.key: work for work in self._select(download, files, name)}
                with self._space.gradebook.transaction():
                    for student in files:
                        problem = f"submitted/{student}/{name} has no notebook for {name}."
                        nothing = Submission(student=student, assignment=name, problem=problem)
                        self._keep(found.get((student, name), nothing), by_hand=True)

    def _times_alone(self) -> None:
        """Tables that came without a download are for work that the course has."""
        space, works = self._space, self._space.works()
        for sheet in self._sheets:
            names = space.tables.assignments_of(sheet, works)
            if len(names := {self._assignment} & names if self._assignment else names) == 1:
                if sheet is self._times:
                    space.deadlines.times_in(sheet, min(names))  # it raises what `assign` only says
                space.tables.assign(sheet, min(names))
                if sheet is self._times:
                    return
        if self._times:
            name = self._one_assignment({work.assignment for work in works}, "--times")
            theirs = [work for work in works if work.assignment == name]
            for work in self._given_times(theirs, self._times):
                space.put(work)

    def _set_time(self, student: str | None, time: str, handed_in: set[Key] | None) -> None:
        space, word = self._space, time.strip().lower().replace(" ", "-")
        grades = [
            grade
            for grade in work_out_grades(space)[0]
            if grade.submission and (handed_in is None or grade.submission.key in handed_in)
        ]
        names = {grade.assignment for grade in grades}
        lacking = [grade for grade in grades if grade.lacks_time]
        if student:
            theirs = [
                self._called(student, [g for g in grades if g.assignment == n]) for n in names
            ]
            grades = [*filter(None, theirs)]
        else:
            grades = lacking
        if not grades:
            whose = f"no work by {student}" if student else "no work that lacks a time"
            raise SeqbookError(f"--time has nothing to apply to: there is {whose}.")
        name = self._one_assignment(
            {g.assignment for g in [g for g in grades if g in lacking] or grades}, "--time"
        )
        changes: dict[str, object] = {
            "timing": {"on-time": "on-time", "earlier": "download"}.get(word, "given")
        }
        if changes["timing"] == "given":
            changes["handed_in"] = read_time(time, "--time", space.deadlines.zone, end_of_day=True)
        for grade in grades:
            if grade.submission and grade.assignment == name:
                space.put(grade.submission.but(**changes))

    def _one_assignment(self, names: set[str], option: str) -> str:
        if not self._assignment and len(names) != 1:
            which = ", ".join(sorted(names)) or "nothing has been graded yet"
            raise SeqbookError(f"Say with --assignment what {option} is for: {which}.")
        return self._assignment or min(names)


def fill_in_times(space: Workspace) -> None:
    """From the worksheets that the course has, for work that came without a time."""
    space.tables.assign_waiting(space.works())
    space.save_tables()
    people = space.tables.class_list()
    for work in space.works():
        if work.assignment in people.worksheets and not work.receipt.handed_in:
            time = class_tables.worksheet_time(work, people)
            space.put(class_tables.with_later_worksheet(work, time, space.deadlines))
