"""The rows of `grades.csv`, `term.csv` and `log.csv`."""

from collections.abc import Iterable

from grader.records import Grade
from grader.reports.term import TermGrade, percent_of
from grader.students.adjustments import Adjustment
from grader.students.tables import as_number, as_text

COLUMNS = ["student", "assignment", "status", "auto_score", "auto_max", "score", "max_score"]
COLUMNS += ["file", "mistakes", "problem", "name", "roster_id", "days_late", "late_penalty"]
COLUMNS += ["group", "late_days_used"]
_TERM_COLUMNS = ["student", "name", "roster_id", "status", "percent", "letter", "late_days_used"]
_TERM_COLUMNS += ["missing", "dropped", "problem"]


def grade_rows(grades: list[Grade], with_points: bool = False) -> list[list[str]]:
    parts = list(
        dict.fromkeys((g.assignment, name) for g in grades for name in g.points if with_points)
    )
    several = len({grade.assignment for grade in grades}) > 1
    more = [*(f"{a}: {name}" if several else name for a, name in parts), "marked_by"]
    rows = [COLUMNS + more * with_points]
    for grade in grades:
        values = [getattr(grade, column) for column in COLUMNS]
        if with_points:
            values += [grade.points[n].score if a == grade.assignment else None for a, n in parts]
            values.append(tuple(f"{n}: {p.marker}" for n, p in grade.points.items() if p.marker))
        rows.append(_cells(values))
    return rows


def term_rows(term: list[TermGrade], assignments: list[str]) -> list[list[str]]:
    rows = [[*_TERM_COLUMNS, *assignments]]
    for row in term:
        grades = [row.grades.get(name) for name in assignments]
        percents = [_percent(grade) if grade else None for grade in grades]
        rows.append(_cells([*(getattr(row, column) for column in _TERM_COLUMNS), *percents]))
    return rows


def log_rows(log: list[Adjustment]) -> list[list[str]]:
    undone = {each.undoes: each.number for each in log}
    rows = [["number", "time", "by", "event", "student", "assignment", "what", "reason", "undone"]]
    for each in log:
        facts = each.by, each.kind, each.student, each.assignment, each.summary, each.reason
        when = f"{each.time:%Y-%m-%d %H:%M} UTC"
        rows.append(_cells([each.number, when, *facts, undone.get(each.number)]))
    return rows


def _percent(grade: Grade) -> str | float | None:
    return "excused" if grade.status == "excused" else percent_of(grade)


def _cells(values: Iterable[str | tuple[str, ...] | float | None]) -> list[str]:
    joined = ("; ".join(value) if isinstance(value, tuple) else value for value in values)
    return [as_text(value) if isinstance(value, str) else as_number(value) for value in joined]
