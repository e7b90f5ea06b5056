"""Makes the gradebook and changes what it has rows for, through nbgrader's own classes."""

import contextlib
import json
import os
import sysconfig
from collections.abc import Iterator
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Comment, Grade, Gradebook, InvalidEntry, MissingEntry
from sqlalchemy import URL
from sqlalchemy.exc import DBAPIError

from grader.assignments.cells import graded_cells
from grader.course import COURSE_ID, Course
from grader.outcome import read_outcome
from seqbook.errors import SeqbookError


@contextlib.contextmanager
def open_with_nbgrader(course: Course) -> Iterator[Gradebook]:
    # To create a gradebook nbgrader runs `alembic`, which is not on PATH unless we put it there.
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", "")
    if not path.startswith(scripts + os.pathsep):
        os.environ["PATH"] = scripts + os.pathsep + path
    address = URL.create("sqlite", database=str(course.gradebook_file))
    try:
        with Gradebook(address, COURSE_ID) as gradebook:
            yield gradebook
    except (DBAPIError, InvalidEntry) as error:
        cause = str(error).splitlines()[0]
        raise SeqbookError(f"{course.gradebook_file} cannot be used: {cause}") from error


def create_gradebook(course: Course) -> None:
    with open_with_nbgrader(course):
        pass


def register_assignment(
    gradebook: Gradebook, course: Course, name: str, release: NotebookNode
) -> None:
    """As `nbgrader generate_assignment` does, but also once there are submissions."""
    gradebook.update_or_create_assignment(name)
    kernel = json.dumps(release.metadata.kernelspec)
    notebook = gradebook.update_or_create_notebook(name, name, kernelspec=kernel)
    cells = graded_cells(release)
    _remove_cells(gradebook, notebook, keep=set(cells))
    for cell_name, cell in cells.items():
        roles, place = cell.metadata.nbgrader, (cell_name, name, name)
        kind = {"cell_type": cell.cell_type}
        if roles.grade:
            gradebook.update_or_create_grade_cell(*place, max_score=roles.points, **kind)
        if roles.solution:
            gradebook.update_or_create_solution_cell(*place)
        gradebook.update_or_create_source_cell(
            *place, source=cell.source, checksum=roles.checksum, locked=roles.locked, **kind
        )
    for submission in notebook.submissions:
        has = {(type(row), row.cell_id) for row in [*submission.grades, *submission.comments]}
        for row, defined in ((Grade, notebook.grade_cells), (Comment, notebook.solution_cells)):
            missing = [cell for cell in defined if (row, cell.id) not in has]
            gradebook.db.add_all([row(cell_id=cell.id, notebook=submission) for cell in missing])
        outcome = read_outcome(course, submission.student.id, name)
        passed = outcome.passed() if outcome else {}
        for grade in submission.grades:
            if grade.auto_score is not None and passed.get(grade.name, grade.auto_score):
                grade.auto_score = cells[grade.name].metadata.nbgrader.points
    gradebook.db.commit()


def _remove_cells(gradebook: Gradebook, notebook: Any, keep: set[str]) -> None:
    cells = [*notebook.grade_cells, *notebook.solution_cells, *notebook.source_cells]
    gone = [cell for cell in cells if cell.name not in keep]
    rows = [
        row
        for submission in notebook.submissions
        for row in [*submission.grades, *submission.comments]
        if row.name not in keep
    ]
    if marked := [row.name for row in rows if _is_marked(row)]:
        raise SeqbookError(
            f"{notebook.name} no longer has {marked[0]}, but it has been marked by hand. "
            "Put it back, with points=0 if it should not count."
        )
    for row in [*rows, *gone]:
        gradebook.db.delete(row)
    gradebook.db.commit()


def _is_marked(row: Grade | Comment) -> bool:
    fields = ["manual_comment"] if isinstance(row, Comment) else ["manual_score", "extra_credit"]
    return any(getattr(row, name) not in (None, "") for name in fields)


def remove_submission(course: Course, student: str, assignment: str, forget: bool) -> None:
    """With `forget` the student goes too, unless nbgrader holds other work of theirs."""
    with open_with_nbgrader(course) as gradebook:
        with contextlib.suppress(MissingEntry):
            gradebook.remove_submission(assignment, student)
        with contextlib.suppress(MissingEntry):
            if forget and not gradebook.find_student(student).submissions:
                gradebook.remove_student(student)
