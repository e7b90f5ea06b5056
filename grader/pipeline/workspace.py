"""A course while one command works on it: what the store holds, read once."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from grader.assignments.assignment import Assignment
from grader.assignments.cells import prompts_in
from grader.assignments.rubric import split_rubric
from grader.cache import Cache, stamp_of
from grader.intake.class_tables import ClassTables, KeptTable
from grader.pipeline.plain import plain_assignments
from grader.project.assignment import Project
from grader.records import Entry, Key, Submission
from grader.store import submitted
from grader.store.adoption import register
from grader.store.folder import Folder
from grader.store.gradebook import Gradebook
from grader.store.marks import Marks
from grader.store.release import release_changed
from grader.store.state import ADJUSTMENTS, COLUMNS, LEFTOVERS, State, rubrics
from grader.students.adjustments import Adjustment, Kind, in_force, login
from grader.students.deadlines import Deadlines
from grader.students.policy import Policy, read_policy
from grader.students.tables import read_table
from seqbook.checks.recording import Recording
from seqbook.digests import short_digest
from seqbook.errors import SeqbookError

_TABLES = State("tables", list[KeptTable])


class Workspace:
    def __init__(
        self,
        folder: Folder,
        gradebook: Gradebook,
        cache: Cache,
        say: Callable[[str], None],
        notices: list[str],
    ) -> None:
        self.folder, self.gradebook, self.cache = folder, gradebook, cache
        self.say, self.notices = say, notices
        self.language = folder.language or "en"
        self.assignments, self.entries = folder.assignments(), gradebook.entries()
        self._named = gradebook.state(COLUMNS)
        graded = {name for _, name in self.entries}
        self.plain = plain_assignments(folder, cache, self.assignments, graded)
        self.assignments = dict(sorted((self.assignments | self.plain.usable).items()))
        self._recordings = {name: each.recording for name, each in self.plain.usable.items()}
        self._prompts: dict[str, dict[str, str]] = {}

    @cached_property
    def checks_digests(self) -> dict[str, str]:
        """With the instructor's choices that only running the work again can meet."""
        digests = {}
        for name, assignment in self.assignments.items():
            choices = [*self.policy.by_probes(name), *self.also_accepted(name).items()]
            choices += ["closed"] * self.is_closed(name)
            more = short_digest(repr(choices).encode()) if choices else ""
            digests[name] = assignment.checks_digest_in(self.cache) + more
        return digests

    @cached_property
    def policy(self) -> Policy:
        policy = read_policy(self.folder.policy, list(self.assignments))
        for name in policy.partial_credit:  # so that a slip is met before anything is run
            policy.credit_for_mistakes(self.recording(name))
        return policy

    @cached_property
    def adjustments(self) -> list[Adjustment]:
        return in_force(self.gradebook.state(ADJUSTMENTS))

    @property
    def next_event(self) -> int:
        return len(self.gradebook.state(ADJUSTMENTS)) + 1

    def log(self, kind: Kind, summary: str, reason: str, **facts: Any) -> None:
        facts |= {"number": self.next_event, "time": datetime.now(UTC), "by": login()}
        event = Adjustment(kind=kind, summary=summary, reason=reason, **facts)
        self.gradebook.set_state(ADJUSTMENTS, [*self.gradebook.state(ADJUSTMENTS), event])
        if kind != "edit":
            self.say(f"Event {event.number}: {summary}")
            for resting_on_them in ("adjustments", "checks_digests", "tables"):
                vars(self).pop(resting_on_them, None)

    def marks(self, assignment: str, answer: str) -> Marks:
        """With the rubric as the assignment now has it. Call it within a transaction."""
        points = self.recording(assignment).points
        marks = Marks(self.gradebook, assignment, answer, points.get(answer, 0.0))
        marks.follow(split_rubric(self.assignments[assignment].model_answers.get(answer, ""))[1])
        return marks

    def follow_rubrics(self) -> None:
        """An item's points may have been edited in the assignment."""
        with self.gradebook.transaction():
            for name in self.assignments:
                for answer in self.gradebook.state(rubrics(name)):
                    self.marks(name, answer)

    def also_accepted(self, assignment: str) -> dict[str, list[str]]:
        """For each earlier version, the exercises in which an answer to it passes."""
        accepted: dict[str, list[str]] = {}
        for each in self.adjustments:
            if (each.kind, each.assignment) == ("correct", assignment):
                accepted.setdefault(each.version, []).append(each.question)
        return accepted

    @property
    def projects(self) -> dict[str, Project]:
        return {name: each for name, each in self.assignments.items() if isinstance(each, Project)}

    def is_closed(self, project: str) -> bool:
        return any((each.kind, each.assignment) == ("close", project) for each in self.adjustments)

    def is_open_project(self, name: str) -> bool:
        return name in self.projects and not self.is_closed(name)

    def current_version(self, name: str) -> tuple[Assignment, Recording]:
        """With the probes' cases."""
        plain = self.plain.usable.get(name)
        return self.assignments[name], plain.recording if plain else self.folder.recording(name)

    def earlier_version(self, name: str, version: str) -> tuple[Assignment, Recording]:
        from grader.assignments.recorder import record  # slow, and seldom needed

        if not (place := self.folder.versions(name) / version / name).is_dir():
            raise SeqbookError(f"{place} is gone, and answers to it are accepted. Put it back.")
        assignment = Assignment(place)
        key = "recording", name, assignment.digest
        return assignment, self.cache.cached(Recording, key, lambda: record(assignment))

    @cached_property
    def deadlines(self) -> Deadlines:
        deadlines = Deadlines(self.folder.deadlines, list(self.assignments))
        self.plain.add_deadlines(deadlines, self.gradebook)
        return deadlines

    @cached_property
    def tables(self) -> ClassTables:
        return self.read_tables({})

    def read_tables(
        self, named: Mapping[str, str], is_roster_replaced: bool = False
    ) -> ClassTables:
        """With those headers named too. A roster that is being replaced need not be readable."""
        others = [pair for pair in self._named if not pair[1] or pair[1] not in named.values()]
        self._named = list(dict.fromkeys([*others, *named.items()]))
        rest = self.gradebook.state(_TABLES), self._named, self.deadlines, self.say
        joined = [each.person for each in self.adjustments if each.person]
        try:
            roster = read_table(self.folder.roster) if self.folder.roster.is_file() else None
            roster = roster or self.plain.roster(self.gradebook, self.entries)
            self.tables = ClassTables(roster, joined, *rest)
        except SeqbookError:
            if not is_roster_replaced:
                raise
            self.tables = ClassTables(None, joined, *rest)
        return self.tables

    def save_tables(self) -> None:
        self.gradebook.set_state(_TABLES, self.tables.kept)
        self.gradebook.set_state(COLUMNS, self._named)

    def work(self, key: Key) -> Submission | None:
        return entry.submission if (entry := self.entries.get(key)) else None

    def works(self) -> list[Submission]:
        return [
            e.submission
            for e in self.entries.values()
            if e.submission.assignment in self.assignments
        ]

    def put(self, work: Submission) -> None:
        if not (entry := self.entries.get(work.key)) or entry.submission != work:
            self._register(work.assignment)
            self.gradebook.put_submission(work)
            self.entries[work.key] = replace(entry or Entry(work), submission=work)

    def withdraw(self, key: Key) -> None:
        """The gradebook goes last, so that the command can be repeated if it is interrupted."""
        submitted.discard(self.folder, self.folder.submitted.joinpath(*key))
        self.gradebook.remove(key)
        self.entries.pop(key, None)

    def uncollected(self) -> set[Key]:
        """Work that something else has added to `submitted/` or the gradebook, or changed."""
        known = {work.key: work.folder_digest for work in self.works()}
        theirs = {key for key in self.gradebook.known_to_nbgrader() if key[1] in self.assignments}
        changed = submitted.changed_folders(self.folder, known, list(self.assignments), self.cache)
        return changed | (theirs - known.keys())

    def require_whole_download(self, next_download: Path | None = None) -> None:
        """Or the students whom an interrupted run did not reach would pass for missing."""
        if download := self.gradebook.state(LEFTOVERS).unfinished:
            path = Path(download)
            if not next_download or (path.exists() and path != next_download.resolve()):
                raise SeqbookError(f"{download} was only partly taken in. Grade it again first.")

    def require_assignment(self, name: str | None) -> None:
        if problem := self.plain.refused.get(name or ""):
            raise SeqbookError(problem)
        if name and name not in self.assignments:
            raise SeqbookError(
                f"The course has no assignment {name}: {', '.join(self.assignments)}."
            )

    def warn_of_refused(self) -> None:
        for name, problem in self.plain.refused.items():
            if not self.assignments:
                raise SeqbookError(problem)
            self.say(f"Warning: {name} is left out. {problem}")

    def release_changed(self) -> None:
        for assignment in release_changed(self.folder, self.gradebook, self.cache, self.say):
            self._recordings.pop(assignment.name, None)
            self.assignments[assignment.name] = assignment
            self.release_notebook(assignment.name)  # while nbgrader is loaded
        in_use = {name for _, name in self.entries}
        if self.plain.usable.keys() - in_use:
            in_use |= {name for _, name in self.uncollected()}
        for name in sorted(in_use):
            self._register(name)

    def _register(self, name: str) -> None:
        plain = self.plain.usable.get(name)
        if plain and register(self.folder, self.gradebook, plain, self.say):
            vars(self).pop("deadlines", None)  # with the penalties that nbgrader had given

    def recording(self, name: str) -> Recording:
        """Without the probes' cases, which are nearly all of its size."""
        if name not in self._recordings:
            key = "outline", stamp_of([self.folder.checks(name), self.folder.answers(name)])
            self._recordings[name] = self.cache.cached(
                Recording, key, lambda: _without_cases(self.folder.recording(name))
            )
        return self._recordings[name]

    def prompts(self, name: str) -> dict[str, str]:
        """What each exercise and question asks, as Markdown."""
        if name in self.plain.usable:
            return self.plain.usable[name].prompts
        if name not in self._prompts:
            written = {each.name: each.prompt for each in self.recording(name).questions}
            self._prompts[name] = prompts_in(self.release_notebook(name)) | written
        return self._prompts[name]

    def release_notebook(self, name: str) -> dict[str, Any]:
        """From the cache, because making it imports nbgrader, which takes seconds."""
        assignment = self.assignments[name]
        key = "release", name, assignment.digest
        return json.loads(self.cache.cached(str, key, lambda: json.dumps(assignment.release)))


def _without_cases(recording: Recording) -> Recording:
    for probe in (probe for exercise in recording.exercises for probe in exercise.probes):
        probe.cases = []
    return recording
