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
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, TypeVar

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
    # For a plain nbgrader assignment: the answer that each cell's marks belong to.
    """TABLE seqbook_cell (assignment TEXT, notebook TEXT, cell TEXT, answer TEXT NOT NULL,
        PRIMARY KEY (assignment, notebook, cell))""",
    # Without these, each look-up of a notebook's grades reads the whole class's.
    "INDEX IF NOT EXISTS seqbook_grade ON grade (notebook_id)",
    "INDEX IF NOT EXISTS seqbook_comment ON comment (notebook_id)",
    "INDEX IF NOT EXISTS seqbook_submitted_notebook ON submitted_notebook (assignment_id)",
]
_NOTEBOOKS = "assignment JOIN notebook ON notebook.assignment_id = assignment.id"
_SUBMITTED = f"""{_NOTEBOOKS}
    JOIN submitted_assignment handed ON handed.assignment_id = assignment.id
    JOIN submitted_notebook work ON work.assignment_id = handed.id
    AND work.notebook_id = notebook.id"""
# One of our own exercises is scored in its check's cell, which alone is of code and graded.
_ANSWER = f"""coalesce(
    (SELECT answer FROM seqbook_cell known WHERE known.assignment = assignment.name
        AND known.notebook = notebook.name AND known.cell = cell.name),
    (SELECT substr(cell.name, {len(check_cell_name("")) + 1}) FROM grade_cells
        WHERE id = cell.id AND cell_type = 'code' AND cell.name LIKE '{check_cell_name("%")}'),
    cell.name)"""
_ONE = "student_id = ? AND assignment.name = ?"
_OURS = "student = ? AND assignment = ?"
_MARKS = {"grade": ("manual_score", "extra_credit"), "comment": ("manual_comment",)}
_OWN_FIELDS = ("score", "extra_credit", "comment", "marker")
_EPOCH = datetime(1970, 1, 1)  # SQLAlchemy stores an interval as the date so long after it


class Totals(NamedTuple):
    score: float
    # Of the test cells alone.
    automatic: float
    penalty: float
    # Whether anything is still to be marked.
    waits: bool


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

    def student_rows(self) -> list[list[str]]:
        """Each one's id, first and last name, e-mail address, and id in the LMS."""
        query = "SELECT id, first_name, last_name, email, lms_user_id FROM student ORDER BY id"
        return [[value or "" for value in row] for row in self._run(query)]

    def due_dates(self, name: str) -> tuple[datetime | None, dict[str, timedelta]]:
        """An assignment's, and by how much it is extended for each student."""
        (due,) = self._run("SELECT max(duedate) FROM assignment WHERE name = ?", [name]).fetchone()
        rows = self._run(
            "SELECT student_id, extension FROM submitted_assignment JOIN assignment "
            "ON assignment.id = assignment_id WHERE name = ? AND extension IS NOT NULL",
            [name],
        )
        extensions = {student: datetime.fromisoformat(more) - _EPOCH for student, more in rows}
        return due and datetime.fromisoformat(due).replace(tzinfo=UTC), extensions

    def known_to_nbgrader(self) -> set[Key]:
        """Work that has a score. One who is granted an extension has rows before handing in."""
        scored = """EXISTS (SELECT 1 FROM grade
            WHERE notebook_id = work.id AND coalesce(auto_score, manual_score) IS NOT NULL)"""
        return {*self._run(f"SELECT student_id, assignment.name FROM {_SUBMITTED} WHERE {scored}")}

    def nbgraders_totals(self, name: str) -> dict[str, Totals]:
        """By student, as its own columns have them."""
        score = "round(coalesce(manual_score, auto_score) + coalesce(extra_credit, 0), 6)"
        is_test = """NOT EXISTS (SELECT 1 FROM base_cell
            WHERE notebook_id = notebook.id AND name = cell.name AND type != 'GradeCell')"""
        penalty = """(SELECT total(late_submission_penalty) FROM submitted_notebook
            WHERE assignment_id = handed.id)"""
        columns = f"""student_id, max(total({score}) - {penalty}, 0),
            total(CASE WHEN {is_test} THEN {score} END), {penalty}, count({score}) < count(*)"""
        where = f"assignment.name = ? GROUP BY student_id HAVING count({score})"
        return {row[0]: Totals(*row[1:]) for row in self._rows("grade", columns, where, [name])}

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
                    rows = self._rows(table, f"{table}.id, {_ANSWER}", _ONE, key)
                    for row, name in rows.fetchall():
                        if name in names:
                            self._run(f"UPDATE {table} SET {change} WHERE id = ?", [row])
                            self._delete(["seqbook_mark"], "id", row)
            self._run(
                f"UPDATE seqbook_submission SET run = ?, failure = ? WHERE {_OURS}",
                [run and run.model_dump_json(exclude_defaults=True), failure, *key],
            )

    def put_mark(self, key: Key, answer: str, mark: ManualMark) -> None:
        self._add_notebooks(*key)
        where, cells = f"{_ONE} AND {_ANSWER} = ?", (*key, answer)
        for (row,) in self._rows("comment", "comment.id", where, cells).fetchall():
            self._set("comment", row, manual_comment=mark.comment or None)
            mark = mark._replace(comment="")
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
        with self.transaction():
            notebook = self._notebook(name, name)
            self._remove_cells(name, notebook, graded_cells(release).keys())
            self._delete(["source_cell"], "notebook_id", notebook)
            self._add_given(notebook, release)
            self._complete_submissions(name)

    def register_plain(
        self,
        name: str,
        notebooks: Mapping[str, Mapping[str, Any]],
        answers: Mapping[tuple[str, str], str],
    ) -> str:
        """Removes nothing. Returns the id of a cell of code that nbgrader has otherwise, if any."""
        changed = []
        for part, content in notebooks.items():
            notebook = self._notebook(name, part)
            query = "SELECT name, source FROM source_cell WHERE notebook_id = ?"
            theirs = dict(self._run(query, [notebook]).fetchall())
            changed += [
                cell_name
                for cell_name, cell in graded_cells(content).items()
                if theirs
                and cell["cell_type"] == "code"
                and theirs.get(cell_name) != cell["source"]
            ]
            self._add_given(notebook, content)
        self._delete(["seqbook_cell"], "assignment", name)
        for cell, answer in answers.items():
            self._run("INSERT INTO seqbook_cell VALUES (?, ?, ?, ?)", [name, *cell, answer])
        self._complete_submissions(name)
        return next(iter(changed), "")

    def copy_scores(self, grades: Iterable[Grade]) -> None:
        """Into nbgrader's tables, so that the formgrader and its totals agree with ours."""
        wanted = {grade.submission.key: grade for grade in grades if grade.submission}
        with self.transaction():
            known = self.known_to_nbgrader()
            for key in (key for key in wanted.keys() - known if wanted[key].result):
                self._add_notebooks(*key)
            # For a plain assignment, nbgrader's own scores stand until we have any.
            plain = {name for (name,) in self._run("SELECT assignment FROM seqbook_cell")}
            wanted = {k: g for k, g in wanted.items() if g.result or g.assignment not in plain}
            columns = f"student_id, assignment.name, grade.id, {_ANSWER}, auto_score, manual_score"
            # Not fetched all at once, for memory: SQLite lets the current row be changed.
            rows = self._rows("grade", f"{columns}, needs_manual_grade")
            for student, name, row, answer, automatic, manual, is_waiting in rows:
                if grade := wanted.get((student, name)):
                    points = grade.points.get(answer)
                    score = points.automatic if points else None
                    waits = bool(points) and score is None and manual is None
                    if (score, waits) != (automatic, is_waiting):
                        self._set("grade", row, auto_score=score, needs_manual_grade=waits)
            self._copy_lateness(wanted)

    def _copy_lateness(self, grades: Mapping[Key, Grade]) -> None:
        """nbgrader has a penalty for each notebook, and adds them up."""
        columns = "student_id, assignment.name, handed.id, timestamp, min(work.id)"
        query = f"SELECT {columns}, total(late_submission_penalty) FROM {_SUBMITTED}"
        for *key, handed, stamp, work, penalty in self._run(
            f"{query} GROUP BY handed.id"
        ).fetchall():
            if not (grade := grades.get((key[0], key[1]))):
                continue
            if round(penalty - (grade.late_penalty or 0), 6):
                clear = "UPDATE submitted_notebook SET late_submission_penalty = NULL"
                self._run(f"{clear} WHERE assignment_id = ?", [handed])
                self._set("submitted_notebook", work, late_submission_penalty=grade.late_penalty)
            time = grade.receipt.handed_in
            if (
                time
                and time.tzinfo
                and stamp != (ours := f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f}")
            ):
                self._set("submitted_assignment", handed, timestamp=ours)

    def marks(self, only: Key | None = None) -> dict[Key, dict[str, ManualMark]]:
        """nbgrader's columns decide, since its own tools may have changed them."""
        marks: dict[Key, dict[str, ManualMark]] = defaultdict(dict)
        where, whose = _ONE if only else "1", f"student_id, assignment.name, {_ANSWER}"
        ours = "(SELECT mark FROM seqbook_mark WHERE id = grade.id)"
        given = f"{where} AND coalesce(manual_score, extra_credit, {ours}) IS NOT NULL"
        columns = f"{whose}, manual_score, extra_credit, {ours}"
        for student, name, answer, score, extra, text in self._rows("grade", columns, given, only):
            mark = ManualMark(**json.loads(text or "{}"))
            mark = mark if mark.score == score else ManualMark(score, comment=mark.comment)
            mark = mark._replace(extra_credit=extra, items=tuple(mark.items))
            if mark != ManualMark():
                marks[student, name][answer] = mark
        rows = self._rows(
            "comment", f"{whose}, manual_comment", f"{where} AND manual_comment != ''", only
        )
        for student, name, answer, comment in rows:  # one test may follow several solutions
            mark = marks[student, name].get(answer, ManualMark())
            comment = f"{mark.comment}\n\n{comment}" if mark.comment else comment
            marks[student, name][answer] = mark._replace(comment=comment)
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

    def _notebook(self, name: str, part: str) -> str:
        (course,) = self._run("SELECT min(id) FROM course").fetchone()
        assignment = self._add("assignment", {"course_id": course or COURSE_ID}, name=name)
        return self._add("notebook", name=part, assignment_id=assignment)

    def _add_given(self, notebook: str, content: Mapping[str, Any]) -> None:
        self._set(
            "notebook", notebook, kernelspec=json.dumps(content["metadata"].get("kernelspec", {}))
        )
        for name, cell in graded_cells(content).items():
            roles, kind = cell["metadata"]["nbgrader"], cell["cell_type"]
            place = {"name": name, "notebook_id": notebook}
            for role in filter(roles.get, ("grade", "task")):
                row = self._add("base_cell", **place, type=f"{role.title()}Cell")
                self._run(
                    f"REPLACE INTO {role}_cells VALUES (?, ?, ?)", [row, roles["points"], kind]
                )
            if roles["solution"]:
                self._add("solution_cells", id=self._add("base_cell", **place, type="SolutionCell"))
            facts = {"cell_type": kind, "source": cell["source"], "checksum": roles.get("checksum")}
            locked = not roles["solution"] and (roles["grade"] or roles["locked"])
            self._add("source_cell", facts | {"locked": locked}, **place)

    def _complete_submissions(self, name: str) -> None:
        query = f"SELECT DISTINCT student_id FROM {_SUBMITTED} WHERE assignment.name = ?"
        for (student,) in self._run(query, [name]).fetchall():
            self._add_notebooks(student, name)

    def _add_notebooks(self, student: str, name: str) -> None:
        query = f"SELECT assignment.id, notebook.id FROM {_NOTEBOOKS} WHERE assignment.name = ?"
        self._add("student", id=student)
        for assignment, notebook in self._run(query, [name]).fetchall():
            handed = self._add("submitted_assignment", assignment_id=assignment, student_id=student)
            work = self._add(
                "submitted_notebook", {"flagged": False}, assignment_id=handed, notebook_id=notebook
            )
            self._add_cells(work, notebook)

    def _add_cells(self, work: str, notebook: str) -> None:
        kinds = {"grade (id, notebook_id, cell_id, needs_manual_grade)": ("GradeCell", ", 1")}
        kinds["comment (id, notebook_id, cell_id)"] = "SolutionCell", ""
        for table, (kind, more) in kinds.items():
            self._run(
                f"INSERT OR IGNORE INTO {table} SELECT lower(hex(randomblob(16))), ?, id{more} "
                "FROM base_cell WHERE notebook_id = ? AND type IN (?, 'TaskCell') ORDER BY rowid",
                [work, notebook, kind],
            )

    def _forget_if_idle(self, student: str) -> None:
        self._run(
            "DELETE FROM student WHERE id = ?1 "
            "AND coalesce(first_name, last_name, email, lms_user_id) IS NULL "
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

    def _add(self, table: str, rest: Mapping[str, Any] | None = None, /, **columns: Any) -> str:
        """Returns the id of the row with those values. One that has to be made gets the `rest`."""
        where = " AND ".join(f"{name} = ?" for name in columns)
        if found := self._run(
            f"SELECT id FROM {table} WHERE {where}", [*columns.values()]
        ).fetchone():
            return found[0]
        row = {"id": uuid.uuid4().hex, **(rest or {}), **columns}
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


@contextlib.contextmanager
def open_gradebook(folder: Folder) -> Iterator[Gradebook]:
    try:
        database = sqlite3.connect(folder.gradebook, timeout=_LOCK_SECONDS, isolation_level=None)
        with contextlib.closing(database):
            yield Gradebook(folder, database)
    except sqlite3.Error as error:
        problem = f"{folder.gradebook} cannot be used: {error}"
        if not isinstance(error, sqlite3.OperationalError):  # such as a full disk, or a lock
            problem += f". Go back to its last backup: seqbook restore --course {folder.root}"
        raise SeqbookError(problem) from error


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
