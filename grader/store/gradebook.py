"""`gradebook.db`: nbgrader's tables, and ours beside them.

Ours are the home of submissions and results, and nbgrader's of what markers give. Its automatic
scores are copies, written again from ours, so `nbgrader autograde` changes no grade.
"""

import contextlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, TypeVar

from pydantic import TypeAdapter

from grader.records import Entry, Key, ManualMark, Run, Submission
from grader.store.database import ANSWER, MARK_COLUMNS, NOTEBOOKS, SUBMITTED, Database
from grader.store.folder import Folder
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
_ONE = "student_id = ? AND assignment.name = ?"
_OURS = "student = ? AND assignment = ?"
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
    def __init__(self, folder: Folder, connection: sqlite3.Connection) -> None:
        self._folder, self.database = folder, Database(connection)
        self._run, self.transaction = self.database.run, self.database.transaction

    def has_table(self, name: str) -> bool:
        return bool(self._run("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone())

    def add_our_tables(self) -> None:
        for statement in _SCHEMA:
            self._run(f"CREATE {statement}")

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
        return {name for (name,) in self._run(f"SELECT assignment.name FROM {NOTEBOOKS}")}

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
        return {*self._run(f"SELECT student_id, assignment.name FROM {SUBMITTED} WHERE {scored}")}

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
        return {
            row[0]: Totals(*row[1:]) for row in self.database.rows("grade", columns, where, [name])
        }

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
                for table, columns in MARK_COLUMNS.items():
                    change = ", ".join(f"{column} = NULL" for column in columns)
                    rows = self.database.rows(table, f"{table}.id, {ANSWER}", _ONE, key)
                    for row, name in rows.fetchall():
                        if name in names:
                            self._run(f"UPDATE {table} SET {change} WHERE id = ?", [row])
                            self.database.delete(["seqbook_mark"], "id", row)
            self._run(
                f"UPDATE seqbook_submission SET run = ?, failure = ? WHERE {_OURS}",
                [run and run.model_dump_json(exclude_defaults=True), failure, *key],
            )

    def put_mark(self, key: Key, answer: str, mark: ManualMark) -> None:
        self.database.add_submission(*key)
        where, cells = f"{_ONE} AND {ANSWER} = ?", (*key, answer)
        for (row,) in self.database.rows("comment", "comment.id", where, cells).fetchall():
            self.database.update("comment", row, manual_comment=mark.comment or None)
            mark = mark._replace(comment="")
        row, automatic = self.database.rows(
            "grade", "grade.id, auto_score", where, cells
        ).fetchone()
        self.database.update(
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
        self.database.add("student", id=student)
        ours = f"UPDATE seqbook_submission SET student = ? WHERE {_OURS}"
        self._run(ours, [student, *key])
        self._run(
            f"UPDATE submitted_assignment SET student_id = ? WHERE id IN "
            f"(SELECT handed.id FROM {SUBMITTED} WHERE {_ONE})",
            [student, *key],
        )
        self._forget_if_idle(key[0])

    def remove(self, key: Key) -> None:
        with self.transaction():
            self._keep_marks(key, None)
            query = f"SELECT handed.id, work.id FROM {SUBMITTED} WHERE {_ONE}"
            for handed, work in self._run(query, key).fetchall():
                self.database.delete(MARK_COLUMNS, "notebook_id", work)
                self.database.delete(["submitted_notebook"], "id", work)
                self.database.delete(["submitted_assignment"], "id", handed)
            self._run(f"DELETE FROM seqbook_submission WHERE {_OURS}", key)
            self._forget_if_idle(key[0])

    def marks(self, only: Key | None = None) -> dict[Key, dict[str, ManualMark]]:
        """nbgrader's columns decide, since its own tools may have changed them."""
        marks: dict[Key, dict[str, ManualMark]] = defaultdict(dict)
        where, whose = _ONE if only else "1", f"student_id, assignment.name, {ANSWER}"
        ours = "(SELECT mark FROM seqbook_mark WHERE id = grade.id)"
        given = f"{where} AND coalesce(manual_score, extra_credit, {ours}) IS NOT NULL"
        columns = f"{whose}, manual_score, extra_credit, {ours}"
        for student, name, answer, score, extra, text in self.database.rows(
            "grade", columns, given, only
        ):
            mark = ManualMark(**json.loads(text or "{}"))
            mark = mark if mark.score == score else ManualMark(score, comment=mark.comment)
            mark = mark._replace(extra_credit=extra, items=tuple(mark.items))
            if mark != ManualMark():
                marks[student, name][answer] = mark
        rows = self.database.rows(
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

    def _forget_if_idle(self, student: str) -> None:
        self._run(
            "DELETE FROM student WHERE id = ?1 "
            "AND coalesce(first_name, last_name, email, lms_user_id) IS NULL "
            "AND NOT EXISTS (SELECT 1 FROM seqbook_submission WHERE student = ?1) "
            "AND NOT EXISTS (SELECT 1 FROM assignment JOIN submitted_assignment "
            "ON assignment_id = assignment.id AND student_id = ?1)",
            [student],
        )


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
