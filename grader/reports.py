"""Writes `grades.csv`, the feedback pages and the class report. They can be made again."""

from dataclasses import replace
from pathlib import Path

from grader.cache import Cache, open_cache
from grader.class_report import class_report, skeletons_of
from grader.course import Course
from grader.outcome import Outcomes
from grader.pages import render
from grader.standings import Standing, Standings, record_penalties
from grader.tables import as_csv, as_number, as_text
from seqbook.checks.recording import Recording
from seqbook.digests import short_digest
from seqbook.files import write_atomically

COLUMNS = ["student", "assignment", "status", "auto_score", "auto_max", "score", "max_score"]
COLUMNS += ["file", "mistakes", "problem", "name", "roster_id", "days_late", "late_penalty"]


def write_reports(course: Course) -> Standings:
    with open_cache(course) as cache:
        return write_reports_from(course, Outcomes(course), cache)


def write_reports_from(course: Course, outcomes: Outcomes, cache: Cache) -> Standings:
    standings = Standings(course, outcomes)
    rows = standings.rows
    record_penalties(course, rows)
    titles = {name: course.recording(name) for name in {row.assignment for row in rows}}
    for row in rows:
        if row.outcome:
            _write_feedback(feedback_file(course, row), row, titles[row.assignment], cache)
    write_atomically(course.grades_file, as_csv([COLUMNS, *map(csv_row, rows)]))
    write_atomically(course.report_file, class_report(course, standings, cache))
    return standings


def _write_feedback(path: Path, row: Standing, recording: Recording, cache: Cache) -> None:
    """Unless the file is, byte for byte, what the same facts gave before."""
    assert row.outcome
    member = row.member and replace(row.member, keys=frozenset())  # a set has no fixed `repr`
    facts = replace(row, outcome=None, member=member, recorded_penalty=0.0)
    key = "feedback", recording.source_digest, facts, row.outcome.model_dump_json()
    if not path.is_file() or short_digest(path.read_bytes()) != cache.get(str, key):
        page = render(
            "feedback.html",
            standing=row,
            outcome=row.outcome,
            title=recording.title,
            exercises={e.name: e for e in recording.exercises},
        ).encode()
        write_atomically(path, page)
        cache.put(str, key, short_digest(page))
        # For the class report, while the answers' tokens are at hand.
        skeletons_of(row.outcome, cache)


def feedback_file(course: Course, row: Standing) -> Path:
    return course.student_file("feedback", row.student, row.assignment, ".html")


def csv_row(row: Standing) -> list[str]:
    verdicts = {name: a.verdict for name, a in row.outcome.answers.items()} if row.outcome else {}
    mistakes = "; ".join(f"{name}: {v.mistake}" for name, v in verdicts.items() if v.mistake)
    file, roster_id = row.outcome.file if row.outcome else "", row.member.id if row.member else ""
    return [
        *map(as_text, (row.student, row.assignment, row.status)),
        *map(as_number, (*row.total(automatic_only=True), *row.total())),
        *map(as_text, (file, mistakes, row.problem, row.name, roster_id)),
        *map(as_number, (row.lateness.days or None, row.penalty or None)),
    ]
