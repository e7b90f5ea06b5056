"""The Python API: all that an instructor's commands do. It raises, and never prints or exits."""

import contextlib
import importlib.util
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.cache import open_cache
from grader.lms.base import Export
from grader.pipeline.adjusting import Adjuster
from grader.pipeline.collecting import Collector
from grader.pipeline.exporting import export
from grader.pipeline.grading import Grader
from grader.pipeline.hosts import AUTOGRADER, connect, export_autograder
from grader.pipeline.publishing import note_marked_scores, publish, work_out_grades, write_log
from grader.pipeline.quizzes import QUIZ_FORMATS, export_quizzes
from grader.pipeline.tables import GivenTables, called, complete_from_tables
from grader.pipeline.workspace import Workspace
from grader.project.assignment import NAME as PROJECT
from grader.records import Grade, Leftovers
from grader.running.runner import LocalRunner, Runner
from grader.store import release
from grader.store.backups import restore
from grader.store.conventions import settle_conventions
from grader.store.folder import Folder
from grader.store.opening import opened
from grader.store.state import ADJUSTMENTS
from grader.students.adjustments import Adjustment
from seqbook.cores import usable_cores
from seqbook.errors import SeqbookError
from seqbook.i18n import Language, language_named

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Progress:
    """A line for the instructor, or how many of the notebooks have been graded."""

    text: str = ""
    done: int = 0
    total: int = 0


Listener = Callable[[Progress], None] | None


@dataclass(frozen=True)
class Summary:
    grades: list[Grade]
    # Each score that has moved, and faults in the deadlines.
    changed: list[str]
    warnings: list[str]
    leftovers: Leftovers = field(default_factory=Leftovers)
    # Every line that `progress` was given.
    notices: list[str] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        """Whether every file was placed, and every notebook run."""
        is_left = self.leftovers.unplaced or self.leftovers.undecided
        return not is_left and all(grade.status != "error" for grade in self.grades)


class Interrupted(KeyboardInterrupt):
    """What was graded until then is kept, and is in the reports."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary


class Course:
    """A course folder. docs/api.md has an example, and docs/teaching.md explains the options."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._folder = Folder(self.path)
        self._folder.read_format()

    @classmethod
    def create(
        cls,
        path: PathLike,
        assignments: Iterable[str] | None = None,
        *,
        variants: bool = False,
        language: str | None = None,
        progress: Listener = None,
    ) -> "Course":
        """With those of our assignments, or all. A course that exists keeps what it has.

        With `variants`, each assignment that is released from now on has conventions of its own.
        `language` is that of the notebooks that are handed out. The course remembers it.
        """
        names = [assignments] if isinstance(assignments, str) else assignments
        chosen = None if language is None else language_named(language)
        release.create(Folder(Path(path)), None if names is None else list(names), variants)
        course = cls(path)
        with course._open(progress, language=chosen) as space:
            if chosen and space.entries:  # for work that does not tell its language
                publish(space)
            return course

    def grade(
        self,
        submissions: PathLike | None = None,
        *,
        assignment: str | None = None,
        student: str | None = None,
        roster: PathLike | None = None,
        times: PathLike | None = None,
        time: str | None = None,
        columns: Mapping[str, str] | None = None,
        replace: bool = False,
        again: bool = False,
        jobs: int | None = None,
        server: str | None = None,
        scheduler: str | None = None,
        no_isolation: bool = False,
        progress: Listener = None,
    ) -> Summary:
        """Takes in a download, runs what is new or has changed, and writes the reports."""
        place = _path(submissions)
        if student and not (place or time):
            raise SeqbookError("--student says whose work is named. Name that too, or a --time.")
        private = [path.resolve() for path in (self.path, place) if path]
        with (
            self._open(progress) as space,
            _runner(space, server, scheduler, jobs, not no_isolation, private) as runner,
        ):
            grader = Grader(space, runner, again)
            if place and not space.projects:  # a project's download needs no runner
                grader.require_ready(space.assignments)
            space.require_assignment(assignment)
            space.warn_of_refused()
            tables = GivenTables(space, assignment, _path(roster), _path(times), columns or {})
            collector = Collector(space, grader.score, assignment)
            handed_in = collector.collect(place, tables, student, replace) if place else None
            space.require_whole_download()
            collector.collect_in_place()
            with space.gradebook.transaction():
                if not place:
                    tables.apply_alone()
                complete_from_tables(space)
                if time:
                    tables.set_time(student, time, handed_in)
            waiting = grader.waiting(handed_in)
            if unchanged := len((handed_in or set()) - {work.key for work in waiting}):
                space.say(f"Not run, because unchanged or unreadable: {unchanged}")
            try:
                for done in grader.grade(waiting):
                    if progress:
                        progress(Progress(done=done, total=len(waiting)))
            except KeyboardInterrupt:
                raise Interrupted(_summary(space, collector.leftovers)) from None
            return _summary(space, collector.leftovers)

    def grades(self) -> list[Grade]:
        """The rows of `grades.csv` as they are now, with marks given since it was written."""
        with self._open(None) as space:
            space.require_whole_download()
            return work_out_grades(space)[0]

    def export(
        self,
        format: str = "csv",
        *,
        assignment: str | None = None,
        template: PathLike | None = None,
        column: str | None = None,
        out: PathLike | None = None,
        include_drafts: bool = False,
        progress: Listener = None,
    ) -> Export:
        """Writes the files for an LMS or a spreadsheet. Its `left_out` says who is not there."""
        if format.lower() in QUIZ_FORMATS:
            return export_quizzes(self._folder, format.lower(), assignment, _path(out))
        with self._open(progress) as space:
            if format.lower() == AUTOGRADER:
                return export_autograder(space, assignment, _path(out))
            files = _path(template), _path(out)
            return export(space, format.lower(), assignment, *files, column, include_drafts)

    def mark(self, *, port: int = 8888, browser: bool = True, progress: Listener = None) -> Summary:
        """Serves the marking page until Ctrl-C. Its address goes to `progress`."""
        from grader.marking.live import LiveCourse  # the other commands need no web server
        from grader.marking.server import serve

        with self._open(progress) as space:
            changed = publish(space)[1]
        with contextlib.closing(LiveCourse(self._folder, space.say)) as live:
            serve(live, port, browser, space.say)
        return Summary(live.grades, changed, live.warnings, notices=space.notices)

    def add_project(
        self,
        *pairs: PathLike,
        reverse: bool = False,
        minutes: float | None = None,
        progress: Listener = None,
    ) -> None:
        """From a file of pairs, two aligned files or, with none, Tatoeba. It trains for minutes."""
        from grader.project.making import make_project  # the other commands need no PyTorch

        with self._open(progress) as space:
            if PROJECT in space.plain.usable.keys() | space.plain.refused.keys():
                raise SeqbookError(f"The course has an assignment called {PROJECT}. Rename it.")
        place, files = self._folder.solutions / PROJECT, [Path(each) for each in pairs]
        make_project(place, self._folder.secret, files, reverse, minutes, space.say)
        with self._open(progress):
            return

    def close_project(
        self, *, reason: str = "The project is over.", progress: Listener = None
    ) -> Summary:
        """From now on, the private half gives the points and is shown."""
        with self._open(progress) as space, space.gradebook.transaction():
            Adjuster(space, reason).close(PROJECT)
        return self.grade(progress=progress)

    def excuse(
        self, student: str, assignment: str, *, reason: str, progress: Listener = None
    ) -> Summary:
        return self._adjust(reason, progress, lambda do: do.excuse(student, assignment))

    def extend(
        self, student: str, assignment: str, until: str, *, reason: str, progress: Listener = None
    ) -> Summary:
        return self._adjust(reason, progress, lambda do: do.extend(student, assignment, str(until)))

    def late_days(
        self, student: str, days: int, *, reason: str, progress: Listener = None
    ) -> Summary:
        """Their budget for the whole term, in place of the policy's."""
        return self._adjust(reason, progress, lambda do: do.set_late_days(student, days))

    def overrule(
        self,
        student: str,
        assignment: str,
        score: float | str,
        *,
        question: str | None = None,
        reason: str,
        progress: Listener = None,
    ) -> Summary:
        """One exercise's or written question's score or, without one, the final total."""
        return self._adjust(
            reason, progress, lambda do: do.overrule(student, assignment, str(score), question)
        )

    def join(
        self,
        student: str,
        *,
        name: str = "",
        on: str | None = None,
        reason: str,
        progress: Listener = None,
    ) -> Summary:
        return self._adjust(reason, progress, lambda do: do.join(student, name, on and str(on)))

    def leave(self, student: str, *, reason: str, progress: Listener = None) -> Summary:
        return self._adjust(reason, progress, lambda do: do.leave(student))

    def drop(
        self, exercise: str, assignment: str, *, reason: str, progress: Listener = None
    ) -> Summary:
        return self._adjust(reason, progress, lambda do: do.drop(exercise, assignment))

    def correct(
        self,
        exercise: str,
        assignment: str,
        *,
        reason: str,
        progress: Listener = None,
        **where: Any,
    ) -> Summary:
        """After an edit to it, accepts answers to either version. `where` are `grade`'s options."""
        with self._open(progress) as space, space.gradebook.transaction():
            Adjuster(space, reason).correct(exercise, assignment)
        return self.grade(progress=progress, **where)

    def undo(self, number: int, *, reason: str, progress: Listener = None, **where: Any) -> Summary:
        """Taking back a correction grades again, with `where` as `grade`'s options."""
        with self._open(progress) as space:
            digests = space.checks_digests
            with space.gradebook.transaction():
                Adjuster(space, reason).undo(number)
            if space.checks_digests == digests:
                return _summary(space)
        return self.grade(progress=progress, **where)

    def log(self) -> list[Adjustment]:
        """Every event, the earliest first."""
        with self._open(None) as space:
            write_log(space)
            return space.gradebook.state(ADJUSTMENTS)

    def withdraw(self, student: str, assignment: str, *, progress: Listener = None) -> Summary:
        """Takes a submission out of the grades. All of it is kept in `history/`."""
        with self._open(progress) as space:
            known = called(space, student, assignment, work_out_grades(space)[0])
            key = known.submission.key if known and known.submission else (student, assignment)
            if key not in space.entries.keys() | space.uncollected():
                raise SeqbookError(f"grades.csv has no work by {student} for {assignment}.")
            space.withdraw(key)
            return _summary(space)

    def restore(self, *, progress: Listener = None) -> Path | None:
        """Puts back the gradebook's last sound backup, and returns it. With none, begins anew."""
        with self._folder.locked():
            backup = restore(self._folder)
        with self._open(progress, anew=not backup):
            return backup

    def _adjust(self, reason: str, progress: Listener, act: Callable[[Adjuster], None]) -> Summary:
        with self._open(progress) as space:
            write_log(space)
            with space.gradebook.transaction():
                act(Adjuster(space, reason))
            return _summary(space)

    @contextlib.contextmanager
    def _open(
        self, progress: Listener, anew: bool = False, language: Language | None = None
    ) -> Iterator[Workspace]:
        notices: list[str] = []

        def say(text: str) -> None:
            notices.append(text)
            if progress:
                progress(Progress(text))

        with (
            self._folder.locked(),
            open_cache(self._folder.cache) as cache,
            opened(self._folder, cache, say, anew) as gradebook,
        ):
            if language:  # only now, when a folder of an earlier format has been converted
                self._folder.write_format(language=language)
            settle_conventions(self._folder, gradebook, say)
            space = Workspace(self._folder, gradebook, cache, say, notices)
            note_marked_scores(space)
            space.release_changed()
            space.follow_rubrics()
            yield space


def _summary(space: Workspace, leftovers: Leftovers | None = None) -> Summary:
    return Summary(*publish(space), leftovers or Leftovers(), space.notices)


def _path(given: PathLike | None) -> Path | None:
    return None if given is None else Path(given)


def _runner(
    space: Workspace,
    server: str | None,
    scheduler: str | None,
    jobs: int | None,
    isolate: bool,
    private: list[Path],
) -> contextlib.AbstractContextManager[Runner]:
    if server:
        if scheduler or not isolate:
            raise SeqbookError("--server goes with neither --scheduler nor --no-isolation.")
        return contextlib.closing(connect(space, server, jobs))
    if not scheduler:
        return contextlib.closing(LocalRunner(jobs or usable_cores(), isolate, private))
    if not isolate:
        raise SeqbookError(
            "--scheduler needs isolation: code that can reach a scheduler commands its workers."
        )
    if not importlib.util.find_spec("distributed"):
        raise SeqbookError("--scheduler needs Dask. Install seqbook with its extra, [cluster].")
    from grader.running.cluster.dispatch import Cluster

    return contextlib.closing(Cluster(scheduler, private, space.say))
