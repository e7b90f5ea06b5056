"""`gradebook.db`: nbgrader's tables, and ours beside them.

Ours are the home of submissions and results, and nbgrader's of what markers give. Its automatic
scores are copies, written again from ours, so `nbgrader autograde` changes no grade. All is SQL,
because importing nbgrader takes longer than a whole run that finds nothing new.
"""

import contextlib
import json
import os
import sqlite3
import sysconfig
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import TypeAdapter

from grader.assignments.cells import check_cell_name, graded_cells
from grader.records import Entry, Grade, Key, ManualMark, Run, Submission
from grader.store.folder import COURSE_ID, Folder
from grader.store.state import State
from seqbook.errors import SeqbookError

T = TypeVar("T")

_LOCK_SECONDS = 60  # a marker's browser may be writing too
_SCHEMA = [
    """TABLE seqbook_submission (student TEXT, assignment TEXT, submission TEXT NOT NULL, run TEXT,
        failure TEXT NOT NULL DEFAULT '', PRIMARY KEY (student, assignment))""",
    "TABLE seqbook_state (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    # What nbgrader has no column for, by the id of its row in `grade`.
    "TABLE seqbook_mark (id TEXT PRIMARY KEY, mark TEXT NOT NULL)",
    """TABLE seqbook_change (number INTEGER PRIMARY KEY, assignment TEXT, answer TEXT, marker TEXT,
        change TEXT NOT NULL, closed TEXT NOT NULL DEFAULT '')""",
    # Without these, each look-up of a notebook's grades reads the whole class's.
    "INDEX IF NOT EXISTS seqbook_grade ON grade (notebook_id)",
    "INDEX IF NOT EXISTS seqbook_comment ON comment (notebook_id)",
    "INDEX IF NOT EXISTS seqbook_submitted_notebook ON submitted_notebook (assignment_id)",
]
_NOTEBOOKS = """assignment JOIN notebook ON notebook.assignment_id = assignment.id
    AND notebook.name = assignment.name"""
_SUBMITTED = f"""{_NOTEBOOKS}
    JOIN submitted_assignment handed ON handed.assignment_id = assignment.id
    JOIN submitted_notebook work ON work.assignment_id = handed.id
    AND work.notebook_id = notebook.id"""
_ONE = "student_id = ? AND assignment.name = ?"
_OURS = "student = ? AND assignment = ?"
_MARKS = {"grade": ("manual_score", "extra_credit"), "comment": ("manual_comment",)}
_OWN_FIELDS = ("score", "extra_credit", "comment", "marker")


class Gradebook:
    def __init__(self, folder: Folder, database: sqlite3.Connection) -> None:
        self._folder, self._database, self._run = folder, database, database.execute

    def has_table(self, name: str) -> bool:
        return bool(self._run("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone())

    def add_our_tables(self) -> None:
        for statement in _SCHEMA:
            self._run(f"CREATE {statement}")

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        if self._database.in_transaction:
            yield
            return
        self._run("BEGIN IMMEDIATE")  # so that no mark is given between our reading and writing
        with self._database:
            yield

    def state(self, which: State[T]) -> T:
        row = self._run("SELECT value FROM seqbook_state WHERE name = ?", [which.name]).fetchone()
        return TypeAdapter(which.form).validate_json(row[0]) if row else which.form()

    def set_state(self, which: State[T], value: T) -> None:
        name, text = which.name, TypeAdapter(which.form).dump_json(value).decode()
        update = "DO UPDATE SET value = excluded.value WHERE value != excluded.value"
        self._run(
            f"INSERT INTO seqbook_state VALUES (?, ?) ON CONFLICT (name) {update}", [name, text]
        )

    def students(self) -> set[str]:
        return {student for (student,) in self._run("SELECT id FROM student")}

    def assignments(self) -> set[str]:
        return {name for (name,) in self._run(f"SELECT assignment.name FROM {_NOTEBOOKS}")}

    def known_to_nbgrader(self) -> dict[Key, str]:
        """The id of each submitted notebook."""
        rows = self._run(f"SELECT student_id, assignment.name, work.id FROM {_SUBMITTED}")
        return {(student, name): work for student, name, work in rows}

    def entries(self) -> dict[Key, Entry]:
        rows, found = self._run("SELECT submission, run, failure FROM seqbook_submission"), {}
        for text, run, failure in rows:
            work = Submission.model_validate_json(text)
            found[work.key] = Entry(work, run and Run.model_validate_json(run), failure)
        return found

    def put_submission(self, work: Submission) -> None:
        self._run(
            """INSERT INTO seqbook_submission (student, assignment, submission) VALUES (?, ?, ?)
            ON CONFLICT (student, assignment) DO UPDATE SET submission = excluded.submission""",
            [*work.key, work.model_dump_json(exclude_defaults=True)],
        )

    def put_run(
        self, key: Key, run: Run | None, failure: str = "", outdated: Collection[str] = ()
    ) -> None:
        """The marks of the `outdated` answers move to `history/` in the same step."""
        with self.transaction():
            if outdated and (names := self._keep_marks(key, outdated)):
                for table, columns in _MARKS.items():
                    change = ", ".join(f"{column} = NULL" for column in columns)
                    for row, name in self._rows(
                        table, f"{table}.id, cell.name", _ONE, key
                    ).fetchall():
                        if _answer_name(name, names) in names:
                            self._run(f"UPDATE {table} SET {change} WHERE id = ?", [row])
                            self._delete(["seqbook_mark"], "id", row)
            self._run(
                f"UPDATE seqbook_submission SET run = ?, failure = ? WHERE {_OURS}",
                [run and run.model_dump_json(exclude_defaults=True), failure, *key],
            )

    def put_mark(self, key: Key, answer: str, mark: ManualMark) -> None:
        self._add_notebook(*key)
        for (row,) in self._rows(
            "comment", "comment.id", f"{_ONE} AND cell.name = ?", (*key, answer)
        ).fetchall():
            self._set("comment", row, manual_comment=mark.comment or None)
            mark = mark._replace(comment="")
        cells = (*key, answer, check_cell_name(answer))
        where = f"{_ONE} AND cell.name IN (?, ?)"
        row, automatic = self._rows("grade", "grade.id, auto_score", where, cells).fetchone()
        self._set(
            "grade",
            row,
            manual_score=mark.score,
            extra_credit=mark.extra_credit,
            needs_manual_grade=automatic is None and mark.score is None,
        )
        self._run("REPLACE INTO seqbook_mark VALUES (?, ?)", [row, json.dumps(mark._asdict())])

    def add_change(self, assignment: str, answer: str, marker: str, change: str) -> None:
        self._run(
            "INSERT INTO seqbook_change (assignment, answer, marker, change) VALUES (?, ?, ?, ?)",
            [assignment, answer, marker, change],
        )

    def last_change(self, assignment: str, answer: str, marker: str) -> tuple[int, str]:
        """Of those that are not closed."""
        return self._run(
            "SELECT number, change FROM seqbook_change WHERE assignment = ? AND answer = ? "
            "AND marker = ? AND closed = '' ORDER BY number DESC LIMIT 1",
            [assignment, answer, marker],
        ).fetchone() or (0, "")

    def close_change(self, number: int, why: str) -> None:
        self._run("UPDATE seqbook_change SET closed = ? WHERE number = ?", [why, number])

    def version(self) -> int:
        """Changes whenever another connection has written."""
        return self._run("PRAGMA data_version").fetchone()[0]

    def rename(self, key: Key, student: str) -> None:
        """With its marks."""
        self._add("student", id=student)
        ours = f"UPDATE seqbook_submission SET student = ? WHERE {_OURS}"
        self._run(ours, [student, *key])
        self._run(
            f"UPDATE submitted_assignment SET student_id = ? WHERE id IN "
            f"(SELECT handed.id FROM {_SUBMITTED} WHERE {_ONE})",
            [student, *key],
        )
        self._forget_if_idle(key[0])

    def remove(self, key: Key) -> None:
        with self.transaction():
            self._keep_marks(key, None)
            query = f"SELECT handed.id, work.id FROM {_SUBMITTED} WHERE {_ONE}"
            for handed, work in self._run(query, key).fetchall():
                self._delete(_MARKS, "notebook_id", work)
                self._delete(["submitted_notebook"], "id", work)
                self._delete(["submitted_assignment"], "id", handed)
            self._run(f"DELETE FROM seqbook_submission WHERE {_OURS}", key)
            self._forget_if_idle(key[0])

    def register(self, name: str, release: Mapping[str, Any]) -> None:
        """As `nbgrader generate_assignment` does, but also once there are submissions."""
        cells = graded_cells(release)
        with self.transaction():
            assignment = self._add("assignment", name=name, course_id=COURSE_ID)
            notebook = self._add("notebook", name=name, assignment_id=assignment)
            self._set(
                "notebook", notebook, kernelspec=json.dumps(release["metadata"]["kernelspec"])
            )
            self._remove_cells(name, notebook, cells.keys())
            for cell_name, cell in cells.items():
                roles, kind = cell["metadata"]["nbgrader"], cell["cell_type"]
                place = {"name": cell_name, "notebook_id": notebook}
                if roles["grade"]:
                    row = self._add("base_cell", **place, type="GradeCell")
                    self._run(
                        "REPLACE INTO grade_cells VALUES (?, ?, ?)", [row, roles["points"], kind]
                    )
                if roles["solution"]:
                    self._add(
                        "solution_cells", id=self._add("base_cell", **place, type="SolutionCell")
                    )
                self._run(
                    "DELETE FROM source_cell WHERE name = ? AND notebook_id = ?", [*place.values()]
                )
                facts = {
                    "cell_type": kind,
                    "locked": roles["locked"],
                    "checksum": roles["checksum"],
                }
                self._add("source_cell", **place, **facts, source=cell["source"])
            works = self._run("SELECT id FROM submitted_notebook WHERE notebook_id = ?", [notebook])
            for (work,) in works.fetchall():
                self._add_cells(work, notebook)

    def copy_scores(self, grades: Iterable[Grade]) -> None:
        """Into nbgrader's tables, so that the formgrader and its totals agree with ours."""
        wanted = {grade.submission.key: grade for grade in grades if grade.submission}
        with self.transaction():
            known = self.known_to_nbgrader()
            for key in (key for key in wanted.keys() - known.keys() if wanted[key].result):
                self._add_notebook(*key)
            columns = "student_id, assignment.name, grade.id, cell.name, auto_score, manual_score"
            rows = self._rows("grade", f"{columns}, needs_manual_grade").fetchall()
            for student, name, row, cell, automatic, manual, is_waiting in rows:
                if grade := wanted.get((student, name)):
                    points = grade.points.get(_answer_name(cell, grade.points))
                    score = points.automatic if points else None
                    waits = score is None and manual is None
                    if (score, waits) != (automatic, is_waiting):
                        self._set("grade", row, auto_score=score, needs_manual_grade=waits)
            columns = "student_id, assignment.name, work.id, late_submission_penalty"
            rows = self._run(f"SELECT {columns} FROM {_SUBMITTED}").fetchall()
            for student, name, work, penalty in rows:
                if (grade := wanted.get((student, name))) and grade.late_penalty != (
                    penalty or None
                ):
                    self._set(
                        "submitted_notebook", work, late_submission_penalty=grade.late_penalty
                    )

    def marks(self, only: Key | None = None) -> dict[Key, dict[str, ManualMark]]:
        """nbgrader's columns decide, since its own tools may have changed them."""
        marks: dict[Key, dict[str, ManualMark]] = defaultdict(dict)
        where, whose = _ONE if only else "1", "student_id, assignment.name, cell.name"
        # An exercise is scored in its check's cell, which alone is of code and graded.
        exercise = "(SELECT cell_type = 'code' FROM grade_cells WHERE id = cell.id)"
        ours = "(SELECT mark FROM seqbook_mark WHERE id = grade.id)"
        given = f"{where} AND coalesce(manual_score, extra_credit, {ours}) IS NOT NULL"
        columns = f"{whose}, {exercise}, manual_score, extra_credit, {ours}"
        for student, name, cell, is_check, score, extra, text in self._rows(
            "grade", columns, given, only
        ):
            mark = ManualMark(**json.loads(text or "{}"))
            mark = mark if mark.score == score else ManualMark(score, comment=mark.comment)
            mark = mark._replace(extra_credit=extra, items=tuple(mark.items))
            answer = cell.removeprefix(check_cell_name("")) if is_check else cell
            if mark != ManualMark():
                marks[student, name][answer] = mark
        rows = self._rows(
            "comment", f"{whose}, manual_comment", f"{where} AND manual_comment != ''", only
        )
        for student, name, cell, comment in rows:
            mark = marks[student, name].get(cell, ManualMark())
            marks[student, name][cell] = mark._replace(comment=comment)
        return marks

    def _keep_marks(self, key: Key, answers: Collection[str] | None) -> set[str]:
        """Copies the marks of those answers, or of all, to `history/`. Returns which had any."""
        marks = {n: m for n, m in self.marks(key)[key].items() if answers is None or n in answers}
        if marks:
            listed = [
                {"answer": name, **{field: getattr(mark, field) for field in _OWN_FIELDS}}
                for name, mark in marks.items()
            ]
            text = json.dumps(listed, indent=1, ensure_ascii=False)
            path = self._folder.student_file("outcomes", *key, "-marks.json")
            self._folder.keep_in_history(path, text.encode())
        return set(marks)

    def _remove_cells(self, name: str, notebook: str, keep: Collection[str]) -> None:
        marked = {n for (_, each), marks in self.marks().items() if each == name for n in marks}
        if lost := marked - set(keep):
            raise SeqbookError(
                f"{name} no longer has {min(lost)}, but it has been marked by hand. "
                "Put it back, with points=0 if it should not count."
            )
        for table in ("base_cell", "source_cell"):
            rows = self._run(f"SELECT id, name FROM {table} WHERE notebook_id = ?", [notebook])
            for row in [row for row, cell in rows if cell not in keep]:
                self._delete(_MARKS, "cell_id", row)
                self._delete(["grade_cells", "solution_cells", table], "id", row)

    def _add_notebook(self, student: str, name: str) -> None:
        query = f"SELECT assignment.id, notebook.id FROM {_NOTEBOOKS} WHERE assignment.name = ?"
        assignment, notebook = self._run(query, [name]).fetchone()
        self._add("student", id=student)
        handed = self._add("submitted_assignment", assignment_id=assignment, student_id=student)
        work = self._add(
            "submitted_notebook", assignment_id=handed, notebook_id=notebook, flagged=False
        )
        self._add_cells(work, notebook)

    def _add_cells(self, work: str, notebook: str) -> None:
        kinds = {"grade (id, notebook_id, cell_id, needs_manual_grade)": ("GradeCell", ", 1")}
        kinds["comment (id, notebook_id, cell_id)"] = "SolutionCell", ""
        for table, (kind, more) in kinds.items():
            self._run(
                f"INSERT OR IGNORE INTO {table} SELECT lower(hex(randomblob(16))), ?, id{more} "
                "FROM base_cell WHERE notebook_id = ? AND type = ? ORDER BY rowid",
                [work, notebook, kind],
            )

    def _forget_if_idle(self, student: str) -> None:
        self._run(
            "DELETE FROM student WHERE id = ?1 "
            "AND NOT EXISTS (SELECT 1 FROM seqbook_submission WHERE student = ?1) "
            "AND NOT EXISTS (SELECT 1 FROM assignment JOIN submitted_assignment "
            "ON assignment_id = assignment.id AND student_id = ?1)",
            [student],
        )

    def _rows(
        self, table: str, columns: str, where: str = "1", key: Sequence[str] | None = None
    ) -> sqlite3.Cursor:
        joins = f"JOIN {table} ON {table}.notebook_id = work.id"
        joins += " JOIN base_cell cell ON cell.id = cell_id"
        return self._run(f"SELECT {columns} FROM {_SUBMITTED} {joins} WHERE {where}", key or ())

    def _add(self, table: str, **columns: Any) -> str:
        """Returns the id of the row with those values, which is made if there is none."""
        where = " AND ".join(f"{name} = ?" for name in columns)
        if found := self._run(
            f"SELECT id FROM {table} WHERE {where}", [*columns.values()]
        ).fetchone():
            return found[0]
        row = {"id": uuid.uuid4().hex} | columns
        self._run(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})",
            [*row.values()],
        )
        return row["id"]

    def _set(self, table: str, row: str, **columns: Any) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        self._run(f"UPDATE {table} SET {changes} WHERE id = ?", [*columns.values(), row])

    def _delete(self, tables: Iterable[str], column: str, value: str) -> None:
        for table in tables:
            self._run(f"DELETE FROM {table} WHERE {column} = ?", [value])


def _answer_name(cell: str, answers: Collection[str]) -> str:
    return cell if cell in answers else cell.removeprefix(check_cell_name(""))


@contextlib.contextmanager
def open_gradebook(folder: Folder) -> Iterator[Gradebook]:
    try:
        database = sqlite3.connect(folder.gradebook, _LOCK_SECONDS, isolation_level=None)
        with contextlib.closing(database):
            yield Gradebook(folder, database)
    except sqlite3.Error as error:
        problem = f"{folder.gradebook} cannot be used: {error}"
        if not isinstance(error, sqlite3.OperationalError):  # such as a full disk, or a lock
            problem += f". Go back to its last backup: seqbook restore --course {folder.root}"
        raise SeqbookError(problem) from error


def create_gradebook(folder: Folder) -> None:
    """nbgrader makes its own tables, so that they are the ones that its commands expect."""
    from nbgrader.api import Gradebook as NbgraderGradebook
    from sqlalchemy import URL

    # It runs `alembic`, which is not on PATH unless we put it there.
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", "")
    if not path.startswith(scripts + os.pathsep):
        os.environ["PATH"] = scripts + os.pathsep + path
    partial = folder.gradebook.with_name(".gradebook.partial")
    partial.unlink(missing_ok=True)
    NbgraderGradebook(URL.create("sqlite", database=str(partial)), COURSE_ID).close()
    partial.replace(folder.gradebook)
