"""What grading found for one student and assignment: `outcomes/STUDENT/NAME/NAME.json`.

Points are not here. They live in the gradebook, where a marker can change them.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from grader.assignments.cells import check_cell_name
from grader.course import Course
from grader.sender import Sender
from seqbook.digests import short_digest
from seqbook.errors import SeqbookError
from seqbook.files import write_atomically
from seqbook.messages import Message
from seqbook.running.result import Answer

INTERRUPTED = "Grading was interrupted. Run seqbook grade again."
OUTDATED = "The assignment or the gradebook has changed since. Run seqbook grade again."


class Outcome(BaseModel):
    student: str
    assignment: str
    status: Literal["examined", "unreadable", "error"]
    sender: Sender = Sender()
    file: str = ""
    # Where the course keeps that file, below its root; its digest; and those of earlier versions.
    kept: str = ""
    file_digest: str = ""
    superseded: list[str] = []
    # Digests of the assignment, and of all else that the verdicts depend on.
    assignment_digest: str = ""
    grader_digest: str = ""
    # Why there is no score.
    problem: str = ""
    notes: list[Message] = []
    answers: dict[str, Answer] = {}
    written: dict[str, str] = {}
    pictures: dict[str, list[str]] = {}
    unrepeated: dict[str, Message] = {}
    # For each cell in the gradebook, a digest of the work that its manual marks were given for.
    marked_work: dict[str, str] = {}
    # A digest of the last notebook that could be examined.
    marked_file: str = ""

    def passed(self) -> dict[str, bool]:
        """By the name of each exercise's cell in the gradebook."""
        return {check_cell_name(n): a.verdict.status == "passed" for n, a in self.answers.items()}

    def work_digests(self) -> dict[str, str]:
        texts = {name: answer.code for name, answer in self.answers.items()}
        texts |= {check_cell_name(name): code for name, code in texts.items()} | self.written
        return {name: short_digest(text.encode()) for name, text in texts.items()}


def read_outcome(course: Course, student: str, assignment: str) -> Outcome | None:
    path = course.student_file("outcomes", student, assignment, ".json")
    return _read(path) if path.is_file() else None


class Outcomes:
    """All of a course's, read once. A stored outcome is replaced, and never changed in place."""

    def __init__(self, course: Course) -> None:
        self._course = course
        paths = sorted((course.root / "outcomes").glob("*/*/*.json"), key=str)
        read = (_read(path) for path in paths if path.stem == path.parent.name)
        self._all = {(outcome.student, outcome.assignment): outcome for outcome in read}

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self._all.values())

    def get(self, student: str, assignment: str) -> Outcome | None:
        return self._all.get((student, assignment))

    def store(self, outcome: Outcome) -> None:
        whose = outcome.student, outcome.assignment
        path = self._course.student_file("outcomes", *whose, ".json")
        write_atomically(path, outcome.model_dump_json(indent=1) + "\n")
        self._all[whose] = outcome


def _read(path: Path) -> Outcome:
    try:
        return Outcome.model_validate_json(path.read_bytes())
    except ValueError:
        raise SeqbookError(f"{path} is damaged. Delete it and grade again.") from None
