"""Enters an assignment's notebooks and cells in nbgrader's tables."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from grader.assignments.cells import graded_cells
from grader.store.database import MARK_COLUMNS, SUBMITTED, Database
from grader.store.folder import COURSE_ID
from grader.store.gradebook import Gradebook
from seqbook.errors import SeqbookError


def register(gradebook: Gradebook, name: str, release: Mapping[str, Any]) -> None:
    """As `nbgrader generate_assignment` does, but also once there are submissions."""
    database = gradebook.database
    with database.transaction():
        notebook = _notebook(database, name, name)
        _remove_cells(gradebook, name, notebook, graded_cells(release).keys())
        database.delete(["source_cell"], "notebook_id", notebook)
        _add_given(database, notebook, release)
        _complete_submissions(database, name)


def register_plain(
    gradebook: Gradebook,
    name: str,
    notebooks: Mapping[str, Mapping[str, Any]],
    answers: Mapping[tuple[str, str], str],
) -> str:
    """Removes nothing. Returns the id of a cell of code that nbgrader has otherwise, if any."""
    database, changed = gradebook.database, []
    for part, content in notebooks.items():
        notebook = _notebook(database, name, part)
        query = "SELECT name, source FROM source_cell WHERE notebook_id = ?"
        theirs = dict(database.run(query, [notebook]).fetchall())
        changed += [
            cell_name
            for cell_name, cell in graded_cells(content).items()
            if theirs and cell["cell_type"] == "code" and theirs.get(cell_name) != cell["source"]
        ]
        _add_given(database, notebook, content)
    database.delete(["seqbook_cell"], "assignment", name)
    for cell, answer in answers.items():
        database.run("INSERT INTO seqbook_cell VALUES (?, ?, ?, ?)", [name, *cell, answer])
    _complete_submissions(database, name)
    return next(iter(changed), "")


def _remove_cells(gradebook: Gradebook, name: str, notebook: str, keep: Collection[str]) -> None:
    marked = {n for (_, each), marks in gradebook.marks().items() if each == name for n in marks}
    if lost := marked - set(keep):
        raise SeqbookError(
            f"{name} no longer has {min(lost)}, but it has been marked by hand. "
            "Put it back, with points=0 if it should not count."
        )
    database = gradebook.database
    for table in ("base_cell", "source_cell"):
        rows = database.run(f"SELECT id, name FROM {table} WHERE notebook_id = ?", [notebook])
        for row in [row for row, cell in rows if cell not in keep]:
            database.delete(MARK_COLUMNS, "cell_id", row)
            database.delete(["grade_cells", "solution_cells", table], "id", row)


def _notebook(database: Database, name: str, part: str) -> str:
    (course,) = database.run("SELECT min(id) FROM course").fetchone()
    assignment = database.add("assignment", {"course_id": course or COURSE_ID}, name=name)
    return database.add("notebook", name=part, assignment_id=assignment)


def _add_given(database: Database, notebook: str, content: Mapping[str, Any]) -> None:
    database.update(
        "notebook", notebook, kernelspec=json.dumps(content["metadata"].get("kernelspec", {}))
    )
    for name, cell in graded_cells(content).items():
        roles, kind = cell["metadata"]["nbgrader"], cell["cell_type"]
        place = {"name": name, "notebook_id": notebook}
        for role in filter(roles.get, ("grade", "task")):
            row = database.add("base_cell", **place, type=f"{role.title()}Cell")
            database.run(
                f"REPLACE INTO {role}_cells VALUES (?, ?, ?)", [row, roles["points"], kind]
            )
        if roles["solution"]:
            database.add(
                "solution_cells", id=database.add("base_cell", **place, type="SolutionCell")
            )
        facts = {"cell_type": kind, "source": cell["source"], "checksum": roles.get("checksum")}
        locked = not roles["solution"] and (roles["grade"] or roles["locked"])
        database.add("source_cell", facts | {"locked": locked}, **place)


def _complete_submissions(database: Database, name: str) -> None:
    query = f"SELECT DISTINCT student_id FROM {SUBMITTED} WHERE assignment.name = ?"
    for (student,) in database.run(query, [name]).fetchall():
        database.add_submission(student, name)
