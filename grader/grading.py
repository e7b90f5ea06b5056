"""Grades what the course has collected: workers run the notebooks, and only this process writes."""

import contextlib
import json
from collections import defaultdict
from collections.abc import Generator, Iterator
from typing import Any

from grader.assignments.assignment import Assignment
from grader.autograded import autograded_notebook
from grader.cache import Cache
from grader.course import Course
from grader.exam import prepare_exam
from grader.gradebook import Gradebook, open_gradebook
from grader.installation import installation_digest
from grader.outcome import INTERRUPTED, Outcome, Outcomes
from grader.remembered import remembered
from grader.running.runner import Failure, Job, Runner, failure
from seqbook.digests import short_digest
from seqbook.errors import SeqbookError
from seqbook.files import write_atomically
from seqbook.running.notebooks import Notebook, read_notebook
from seqbook.running.result import Result


class Grader:
    def __init__(
        self, course: Course, outcomes: Outcomes, cache: Cache, machines: Runner, again: bool
    ) -> None:
        self._course, self._outcomes, self._cache = course, outcomes, cache
        self._machines, self._again = machines, again
        self._assignments = course.assignments()
        self._digests = {name: each.digest for name, each in self._assignments.items()}
        depends_on = f"{course.secret} {machines.isolate} {installation_digest()}"
        self._own_digest = short_digest(depends_on.encode())

    def outstanding(self, handed_in: set[tuple[str, str]]) -> list[Outcome]:
        """The work that has no verdicts yet, or whose assignment has changed since.

        Another version of the grader regrades only what is `handed_in` anew, so that an update
        does not move the scores of assignments that are over.
        """
        with open_gradebook(self._course) as gradebook:
            recorded = gradebook.submissions()

        def is_due(outcome: Outcome) -> bool:
            whose = outcome.student, outcome.assignment
            is_current = outcome.assignment_digest == self._digests[outcome.assignment]
            if outcome.status == "error" or whose not in recorded or not is_current:
                return True
            if handed_in and whose not in handed_in:
                return False
            return self._again or (bool(handed_in) and outcome.grader_digest != self._own_digest)

        return [o for o in self._outcomes if o.kept and o.assignment in self._digests and is_due(o)]

    def grade(self, due: list[Outcome]) -> Generator[Outcome, None, None]:
        """Yields each outcome once it is stored, so an interrupted run keeps what it has done."""
        by_assignment: dict[str, list[Outcome]] = defaultdict(list)
        for outcome in due:
            by_assignment[outcome.assignment].append(outcome)
            if outcome.status != "error":  # or an outdated score would pass for a current one
                waiting = {"status": "error", "problem": INTERRUPTED}
                self._outcomes.store(outcome.model_copy(update=waiting))
        for name, outcomes in sorted(by_assignment.items()):
            assignment, release = self._assignments[name], None
            with (
                open_gradebook(self._course) as gradebook,
                contextlib.closing(self._examine(assignment, outcomes)) as examined,
            ):
                for number, found in examined:
                    # Not sooner: it may import nbgrader, and the sandbox should start first.
                    release = release or remembered(assignment, self._cache).release
                    yield self._store(gradebook, release, outcomes[number], found)

    def _examine(
        self, assignment: Assignment, outcomes: list[Outcome]
    ) -> Generator[tuple[int, Result | Failure], None, None]:
        """The run_job for every one of `outcomes`, with its place there, whatever goes wrong."""
        left, unread = set(range(len(outcomes))), list[tuple[int, Result | Failure]]()

        def jobs() -> Iterator[Job]:
            for number, outcome in enumerate(outcomes):
                try:
                    yield number, self._notebook(outcome)
                except (SeqbookError, OSError) as error:
                    left.remove(number)
                    unread.append((number, failure(error)))

        try:
            with self._machines.started_for(self._course.recording(assignment.name)) as run:
                recording = prepare_exam(self._course, assignment, self._cache, self._again)
                for number, found in run(recording, jobs()):
                    left.remove(number)
                    yield number, found
        except Exception as error:
            unread.extend((number, failure(error)) for number in sorted(left))
        yield from unread

    def _notebook(self, outcome: Outcome) -> Notebook:
        path = self._course.root / outcome.kept
        if not path.is_file() or short_digest(path.read_bytes()) != outcome.file_digest:
            raise SeqbookError(
                f"{outcome.kept} is not what was handed in. Grade the download again."
            )
        return read_notebook(path)

    def _store(
        self,
        gradebook: Gradebook,
        release: dict[str, Any],
        waiting: Outcome,
        found: Result | Failure,
    ) -> Outcome:
        """The outcome goes last. Until it is written, the next run does all this again."""
        outcome = waiting.model_copy(update={"problem": ""} | dict(found))
        outcome.status = "error" if outcome.problem else "examined"
        outcome.assignment_digest = self._digests[outcome.assignment]
        outcome.grader_digest = self._own_digest
        if not outcome.problem:
            if outcome.marked_file == outcome.file_digest:
                # The very same file keeps its marks, however a reworded assignment divides it up.
                outcome.marked_work = {}
            outcome.marked_file = outcome.file_digest
            place = "autograded", outcome.student, outcome.assignment, ".ipynb"
            notebook = json.dumps(autograded_notebook(release, outcome))
            write_atomically(self._course.student_file(*place), notebook)
        gradebook.record(outcome)
        self._outcomes.store(outcome)
        return outcome
