"""`grades.csv`, and the same with the points for each exercise and question."""

from grader.records import Grade
from grader.students.tables import as_number, as_text

COLUMNS = ["student", "assignment", "status", "auto_score", "auto_max", "score", "max_score"]
COLUMNS += [
    "file",
    "mistakes",
    "problem",
    "name",
    "roster_id",
    "days_late",
    "late_penalty",
    "group",
    "late_days_used",
]


def grade_rows(grades: list[Grade], with_points: bool = False) -> list[list[str]]:
    parts = list(
        dict.fromkeys((g.assignment, name) for g in grades for name in g.points if with_points)
    )
    several = len({grade.assignment for grade in grades}) > 1
    rows = [[*COLUMNS, *(f"{a}: {name}" if several else name for a, name in parts)]]
    for grade in grades:
        values = [getattr(grade, column) for column in COLUMNS]
        values += [grade.points[name].score if a == grade.assignment else None for a, name in parts]
        rows.append([as_text(v) if isinstance(v, str) else as_number(v) for v in values])
    return rows
