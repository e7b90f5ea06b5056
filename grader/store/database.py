"""SQL on nbgrader's tables, because importing nbgrader takes longer than a run with nothing new."""

import contextlib
import os
import sqlite3
import sysconfig
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from grader.assignments.cells import check_cell_name
from grader.store.folder import COURSE_ID, Folder

NOTEBOOKS = "assignment JOIN notebook ON notebook.assignment_id = assignment.id"
SUBMITTED = f"""{NOTEBOOKS}
    JOIN submitted_assignment handed ON handed.assignment_id = assignment.id
    JOIN submitted_notebook work ON work.assignment_id = handed.id
    AND work.notebook_id = notebook.id"""
# One of our own exercises is scored in its check's cell, which alone is of code and graded.
ANSWER = f"""coalesce(
    (SELECT answer FROM seqbook_cell known WHERE known.assignment = assignment.name
        AND known.notebook = notebook.name AND known.cell = cell.name),
    (SELECT substr(cell.name, {len(check_cell_name("")) + 1}) FROM grade_cells
        WHERE id = cell.id AND cell_type = 'code' AND cell.name LIKE '{check_cell_name("%")}'),
    cell.name)"""
MARK_COLUMNS = {"grade": ("manual_score", "extra_credit"), "comment": ("manual_comment",)}


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self.run = connection, connection.execute

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")  # so that no mark is given between our reading and writing
        with self._connection:
            yield

    def rows(
        self, table: str, columns: str, where: str = "1", key: Sequence[str] | None = None
    ) -> sqlite3.Cursor:
        joins = f"JOIN {table} ON {table}.notebook_id = work.id"
        joins += " JOIN base_cell cell ON cell.id = cell_id"
        return self.run(f"SELECT {columns} FROM {SUBMITTED} {joins} WHERE {where}", key or ())

    def add(self, table: str, rest: Mapping[str, Any] | None = None, /, **columns: Any) -> str:
        """Returns the id of the row with those values. One that has to be made gets the `rest`."""
        where = " AND ".join(f"{name} = ?" for name in columns)
        if found := self.run(
            f"SELECT id FROM {table} WHERE {where}", [*columns.values()]
        ).fetchone():
            return found[0]
        row = {"id": uuid.uuid4().hex, **(rest or {}), **columns}
        self.run(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})",
            [*row.values()],
        )
        return row["id"]

    def update(self, table: str, row: str, **columns: Any) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        self.run(f"UPDATE {table} SET {changes} WHERE id = ?", [*columns.values(), row])

    def delete(self, tables: Iterable[str], column: str, value: str) -> None:
        for table in tables:
            self.run(f"DELETE FROM {table} WHERE {column} = ?", [value])

    def add_submission(self, student: str, name: str) -> None:
        query = f"SELECT assignment.id, notebook.id FROM {NOTEBOOKS} WHERE assignment.name = ?"
        self.add("student", id=student)
        for assignment, notebook in self.run(query, [name]).fetchall():
            handed = self.add("submitted_assignment", assignment_id=assignment, student_id=student)
            work = self.add(
                "submitted_notebook", {"flagged": False}, assignment_id=handed, notebook_id=notebook
            )
            self._add_cells(work, notebook)

    def _add_cells(self, work: str, notebook: str) -> None:
        kinds = {"grade (id, notebook_id, cell_id, needs_manual_grade)": ("GradeCell", ", 1")}
        kinds["comment (id, notebook_id, cell_id)"] = "SolutionCell", ""
        for table, (kind, more) in kinds.items():
            self.run(
                f"INSERT OR IGNORE INTO {table} SELECT lower(hex(randomblob(16))), ?, id{more} "
                "FROM base_cell WHERE notebook_id = ? AND type IN (?, 'TaskCell') ORDER BY rowid",
                [work, notebook, kind],
            )


def create_gradebook(folder: Folder, course_id: str = COURSE_ID) -> None:
    """nbgrader makes its own tables, so that they are the ones that its commands expect."""
    from unittest.mock import patch

    from alembic.script import ScriptDirectory
    from nbgrader.api import Gradebook as NbgraderGradebook
    from nbgrader.dbutil import ALEMBIC_DIR
    from sqlalchemy import URL

    # Elsewhere it runs `alembic`, which is not on PATH unless we put it there.
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", "")
    if not path.startswith(scripts + os.pathsep):
        os.environ["PATH"] = scripts + os.pathsep + path
    partial = folder.gradebook.with_name(".gradebook.partial")
    partial.unlink(missing_ok=True)
    # To ask that program, it would write its own path in Windows's code page, which can fail.
    with patch("nbgrader.api.get_alembic_version", ScriptDirectory(ALEMBIC_DIR).get_current_head):
        NbgraderGradebook(URL.create("sqlite", database=str(partial)), course_id).close()
    partial.replace(folder.gradebook)
