"""Takes a download into the course, before any of it is graded.

From then on the course itself knows what is left to do, so a run can end at any moment.
"""

from pathlib import Path

from grader.intake import resubmission, timing
from grader.intake.owners import Files, Owners
from grader.intake.parts import with_earlier_parts
from grader.intake.selection import Scorer, Selection
from grader.intake.translations import with_earlier_half
from grader.intake.uploads import Download
from grader.pipeline.publishing import work_out_grades
from grader.pipeline.tables import GivenTables, called
from grader.pipeline.workspace import Workspace
from grader.records import Entry, Key, Leftovers, Receipt, Submission, points_of, usable_id
from grader.store import submitted
from grader.store.state import LEFTOVERS
from seqbook.errors import SeqbookError
from seqbook.messages import problem


class Collector:
    def __init__(self, space: Workspace, score: Scorer, assignment: str | None) -> None:
        self._space, self._score, self._assignment = space, score, assignment
        self.leftovers = Leftovers()

    def collect(
        self, place: Path, tables: GivenTables, student: str | None, replace: bool
    ) -> set[Key]:
        """Returns the submissions that now count."""
        space = self._space
        space.folder.refuse_as_download(place)
        space.require_whole_download(next_download=place)
        with space.folder.scratch() as scratch:
            download = Download(scratch)
            works = self._select(download, self._owners(download, place, student), self._assignment)
            if not works and not self.leftovers.unplaced:
                raise SeqbookError("There are no submissions there. Give each student a folder.")
            works = self._as_student(works, student) if student else works
            works = resubmission.with_lasting_ids(works, space.works())
            works = [with_earlier_parts(w, space.work(w.key), space.folder.root) for w in works]
            root = space.folder.root
            works = [with_earlier_half(w, space.work(w.key), root, scratch) for w in works]
            works = tables.with_times(works, by_hand=bool(student))
            taken = self._later_work(self._joined_with_anonymous(works), bool(student or replace))
            keys = {work.key for work in taken}
            space.gradebook.set_state(LEFTOVERS, Leftovers(unfinished=str(place.resolve())))
            with space.gradebook.transaction():
                for work in works:
                    if work.key not in keys and (old := self._space.work(work.key)):
                        space.put(timing.despite(old, work))
                for work in taken:
                    self._keep(work, by_hand=bool(student))
                space.gradebook.set_state(LEFTOVERS, self.leftovers)
                space.save_tables()
        return keys

    def collect_in_place(self) -> None:
        """What is new in `submitted/`, or has changed there."""
        space, keys = self._space, sorted(self._space.uncollected())
        for name, why in space.plain.refused.items():
            if any(folder.name == name for folder in space.folder.submitted.glob("*/*")):
                self.leftovers.unplaced.append(f"submitted/*/{name}: {why}")
        with space.folder.scratch() as scratch:
            download, home = Download(scratch), space.folder.submitted
            for name in sorted({name for _, name in keys}):
                folders = {s: download.list_folder(home / s / name) for s, n in keys if n == name}
                files = {s: [(Receipt(), u) for u in uploads] for s, uploads in folders.items()}
                found = {work.key: work for work in self._select(download, files, name)}
                with space.gradebook.transaction():
                    for student in files:
                        place = f"submitted/{student}/{name}"
                        why = problem("not_in_place", folder=place, assignment=name)
                        nothing = Submission(student=student, assignment=name, problem=why)
                        self._keep(found.get((student, name), nothing), by_hand=True)

    def _owners(self, download: Download, place: Path, student: str | None) -> dict[str, Files]:
        uploads = download.list_files(place, may_be_any_file=bool(student and self._space.projects))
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
        projects = self._space.projects.values()
        selection = Selection(recordings, download, self._space.cache, self.leftovers, projects)
        return selection.choose(files, fallback, self._score)

    def _as_student(self, works: list[Submission], who: str) -> list[Submission]:
        """Lets `--student` be any id, address or name by which the course knows them."""
        grades, placed = work_out_grades(self._space)[0], []
        for work in works:
            known = called(self._space, who, work.assignment, grades)
            self._space.say(
                f"This is graded as {known.group or known.title}." if known else f"{who} is new."
            )
            if known and known.submission:
                placed.append(work.but(student=known.submission.student))
            else:
                name = known.name if known else ""
                placed.append(
                    work.but(student=usable_id(known.student if known else who), name=name)
                )
        return placed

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
        open_ = [
            w for w in works if (old := self._space.work(w.key)) and precedence.needs_score(w, old)
        ]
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

    def _keep(self, work: Submission, by_hand: bool) -> None:
        space, old = self._space, self._space.work(work.key)
        work = resubmission.succeeding(work, old, by_hand)
        space.put(submitted.keep(space.folder, work, space.cache))
