"""Copies our scores into nbgrader's tables, so that the formgrader's totals agree with ours."""

from collections.abc import Iterable, Mapping
from datetime import UTC

from grader.records import Grade, Key
from grader.store.database import ANSWER, SUBMITTED, Database
from grader.store.gradebook import Gradebook


def copy_scores(gradebook: Gradebook, grades: Iterable[Grade]) -> None:
    database = gradebook.database
    wanted = {grade.submission.key: grade for grade in grades if grade.submission}
    with database.transaction():
        known = gradebook.known_to_nbgrader()
        for key in (key for key in wanted.keys() - known if wanted[key].result):
            database.add_submission(*key)
        # For a plain assignment, nbgrader's own scores stand until we have any.
        plain = {name for (name,) in database.run("SELECT assignment FROM seqbook_cell")}
        wanted = {k: g for k, g in wanted.items() if g.result or g.assignment not in plain}
        columns = f"student_id, assignment.name, grade.id, {ANSWER}, auto_score, manual_score"
        # Not fetched all at once, for memory: SQLite lets the current row be changed.
        rows = database.rows("grade", f"{columns}, needs_manual_grade")
        for student, name, row, answer, automatic, manual, is_waiting in rows:
            if grade := wanted.get((student, name)):
                points = grade.points.get(answer)
                score = points.automatic if points else None
                waits = bool(points) and score is None and manual is None
                if (score, waits) != (automatic, is_waiting):
                    database.update("grade", row, auto_score=score, needs_manual_grade=waits)
        _copy_lateness(database, wanted)


def _copy_lateness(database: Database, grades: Mapping[Key, Grade]) -> None:
    """nbgrader has a penalty for each notebook, and adds them up."""
    columns = "student_id, assignment.name, handed.id, timestamp, min(work.id)"
    query = f"SELECT {columns}, total(late_submission_penalty) FROM {SUBMITTED}"
    for *key, handed, stamp, work, penalty in database.run(
        f"{query} GROUP BY handed.id"
    ).fetchall():
        if not (grade := grades.get((key[0], key[1]))):
            continue
        if round(penalty - (grade.late_penalty or 0), 6):
            clear = "UPDATE submitted_notebook SET late_submission_penalty = NULL"
            database.run(f"{clear} WHERE assignment_id = ?", [handed])
            database.update("submitted_notebook", work, late_submission_penalty=grade.late_penalty)
        time = grade.receipt.handed_in
        if (
            time
            and time.tzinfo
            and stamp != (ours := f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f}")
        ):
            database.update("submitted_assignment", handed, timestamp=ours)
