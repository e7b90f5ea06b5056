"""The few facts that a course keeps which belong to no submission."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel

from grader.assignments.rubric import Rubric
from grader.records import Leftovers
from grader.students.adjustments import Adjustment

T = TypeVar("T")


@dataclass(frozen=True)
class State(Generic[T]):
    """Until it is first stored, its value is `form()`."""

    name: str
    form: type[T]


class Released(BaseModel):
    solutions_digest: str = ""
    notebook_digest: str = ""
    # The course's language, and the state of the translation.
    wording: str = ""
    conventions: dict[str, str] = {}
    # Notebooks that were handed out before a change still hold these.
    earlier_setup_cells: list[str] = []
    earlier_demo_cells: list[str] = []
    earlier_text_cells: list[str] = []


def released(assignment: str) -> State[Released]:
    return State(f"released {assignment}", Released)


def rubrics(assignment: str) -> State[dict[str, Rubric]]:
    return State(f"rubrics {assignment}", dict[str, Rubric])


def earlier_penalties(assignment: str) -> State[dict[str, float]]:
    """By student: those that nbgrader had given before we first graded a plain assignment."""
    return State(f"penalties {assignment}", dict[str, float])


ADJUSTMENTS = State("adjustments", list[Adjustment])
# The lines of `deadlines.toml` and `policy.toml` that the log has seen.
RULES = State("rules", list[str])
LEFTOVERS = State("leftovers", Leftovers)
# For each row that has a page: its student, its assignment, and its last known score in words.
SCORES = State("scores", list[tuple[str, str, str]])
# The digests that grades.csv may have, unless someone has edited it.
GRADES_FILE = State("grades.csv", list[str])
# Each header that the instructor has named, after its kind.
COLUMNS = State("columns", list[tuple[str, str]])
