"""One page for the instructor: who needs attention, how the class did, and what it got wrong."""

import base64
import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

from markupsafe import Markup

from grader.cache import Cache
from grader.records import Grade, Leftovers
from grader.reports.code import skeletons_of
from grader.reports.pages import render
from grader.reports.similarity import Answers, Comparison, Likeness
from grader.reports.term import TermGrade, estimate_of
from seqbook.checks.recording import Exercise, Question, Recording
from seqbook.digests import short_digest
from seqbook.messages import message

_STRUGGLING = 0.4  # of the exercises' points
_BANDS = 10
_MOST_MISTAKES = 3
_WITHOUT_SCORE = {
    "error": "Not run, or the grader failed: mend the cause and grade again",
    "unreadable": "Unreadable: ask for the notebook again",
}


class _Alike(NamedTuple):
    copies: dict[str, list[str]]
    similar: list[Likeness]


@dataclass(frozen=True)
class ExerciseSummary:
    name: str
    statuses: Counter[str]
    # How many made each of the commonest known mistakes, and its hint.
    mistakes: list[tuple[int, str]]
    # Likewise for the other failures, by the kind of fault that a diagnosis found.
    faults: list[tuple[int, str]]


@dataclass(frozen=True)
class QuestionSummary:
    name: str
    prompt: str
    out_of: float
    scores: list[float]
    waiting: int
    # How many got each rubric item, by its text and points, and how many each marker marked.
    items: Counter[tuple[str, float]]
    markers: Counter[str]


@dataclass(frozen=True)
class Distribution:
    label: str
    median: float
    out_of: float
    # How many scores lie in each tenth.
    bands: list[int]


@dataclass(frozen=True)
class Summary:
    assignment: str
    title: str
    statuses: Counter[str]
    # For each reason, the students whom it concerns, with what is known.
    attention: dict[str, list[tuple[Grade, str]]]
    distributions: list[Distribution]
    exercises: list[ExerciseSummary]
    questions: list[QuestionSummary]
    copies: dict[str, list[str]]
    similar: list[Likeness]
    rows: dict[str, Grade]


def class_report(
    summaries: list[Summary], term: list[TermGrade], leftovers: Leftovers, warnings: list[str]
) -> str:
    """`summaries` are in the order of the term."""
    values = {"summaries": summaries, "term": term, "leftovers": leftovers, "warnings": warnings}
    script = Path(__file__).with_name("templates").joinpath("sorting.js").read_text("utf-8")
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return render(
        "report.html", estimate_of=estimate_of, script=Markup(script), script_hash=allowed, **values
    )


def summarise(
    recording: Recording, references: Answers, rows: list[Grade], cache: Cache
) -> Summary:
    scored = [row for row in rows if row.result and row.counts]
    # A group's members are alike with good reason, so one stands for them all.
    authors = {row.group or row.student: row for row in reversed(scored)}
    results = {row.student: row.result for row in reversed(authors.values()) if row.result}
    stubs = {exercise.name: exercise.stub for exercise in recording.exercises}

    def compare() -> _Alike:
        answers = ((student, skeletons_of(r.code, cache)) for student, r in results.items())
        likeness = Comparison(answers, skeletons_of(references, cache), skeletons_of(stubs, cache))
        return _Alike(likeness.copies_of_solutions(), likeness.similar_answers())

    digests = [short_digest(ascii([s, result.code]).encode()) for s, result in results.items()]
    copies, similar = cache.cached(_Alike, ("alike", digests, references, stubs), compare)
    return Summary(
        assignment=recording.assignment,
        title=recording.title,
        statuses=Counter(row.status for row in rows),
        attention=_attention(rows),
        distributions=[
            *_distribution("Exercises", [(row.auto_score, row.auto_max) for row in scored]),
            *_distribution("Final scores", [(row.score, row.max_score) for row in scored]),
        ],
        exercises=[_exercise(exercise, scored) for exercise in recording.exercises],
        questions=[_question(question, scored) for question in recording.questions],
        copies=copies,
        similar=similar,
        rows={row.student: row for row in rows},
    )


def _attention(rows: list[Grade]) -> dict[str, list[tuple[Grade, str]]]:
    reasons: dict[str, list[tuple[Grade, str]]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.status):
        if row.status == "missing":
            reasons["Handed in nothing"].append((row, " ".join(row.doubts)))
        elif row.problem:
            reasons[_WITHOUT_SCORE.get(row.status, "No score yet")].append((row, row.problem))
    for row in (row for row in rows if row.counts and row.status != "missing"):
        reasons["To check"] += [(row, doubt) for doubt in row.doubts]
        if row.days_late or row.late_penalty:
            late = f"Days: {row.days_late or 'not known'}. Penalty: {row.late_penalty or 0:g}."
            late += f" Late days used: {row.late_days_used}." if row.late_days_used else ""
            reasons["Late"].append((row, late))
        if row.auto_score is not None and row.auto_score < _STRUGGLING * row.auto_max:
            reason = f"Under {_STRUGGLING:.0%} on the exercises"
            reasons[reason].append((row, f"{row.auto_score:g} of {row.auto_max:g}"))
    return {reason: students for reason, students in reasons.items() if students}


def _distribution(label: str, totals: list[tuple[float | None, float]]) -> list[Distribution]:
    scores = [score for score, _ in totals if score is not None]
    if not scores or not (out_of := totals[0][1]):
        return []
    bands = Counter(min(int(_BANDS * score / out_of), _BANDS - 1) for score in scores)
    return [Distribution(label, median(scores), out_of, [bands[band] for band in range(_BANDS)])]


def _exercise(exercise: Exercise, rows: list[Grade]) -> ExerciseSummary:
    answers = [row.result.answers.get(exercise.name) for row in rows if row.result]
    verdicts = [answer.verdict for answer in answers if answer]
    made = Counter(verdict.mistake for verdict in verdicts if verdict.mistake in exercise.hints)
    commonest = [(count, exercise.hints[name]) for name, count in made.most_common(_MOST_MISTAKES)]
    unlisted = Counter(v.fault or "unexplained" for v in verdicts if v.fault or v.is_unexplained)
    faults = [(count, message(f"faults.{kind}").render()) for kind, count in unlisted.most_common()]
    return ExerciseSummary(exercise.name, Counter(v.status for v in verdicts), commonest, faults)


def _question(question: Question, rows: list[Grade]) -> QuestionSummary:
    points = [row.points[question.name] for row in rows]
    return QuestionSummary(
        name=question.name,
        prompt=question.prompt,
        out_of=points[0].out_of if points else question.points,
        scores=[each.score for each in points if each.score is not None],
        waiting=sum(each.score is None for each in points),
        items=Counter(item for each in points for item in each.items),
        markers=Counter(each.marker for each in points if each.marker),
    )
