"""One page for the instructor: who needs attention, how the class did, and what it got wrong."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from grader.assignments.assignment import Assignment
from grader.cache import Cache
from grader.collecting import read_leftovers
from grader.course import Course
from grader.outcome import Outcome
from grader.pages import render
from grader.remembered import remembered
from grader.similarity import Answers, Comparison, Likeness, skeletons
from grader.standings import Standing, Standings
from seqbook.checks.recording import Exercise, Recording

_STRUGGLING = 0.4  # of the exercises' points
_BANDS = 10
_MOST_MISTAKES = 3


@dataclass(frozen=True)
class ExerciseSummary:
    name: str
    statuses: Counter[str]
    # How many made each of the commonest known mistakes, and its hint.
    mistakes: list[tuple[int, str]]


@dataclass(frozen=True)
class Distribution:
    label: str
    median: float
    out_of: float
    # How many scores lie in each tenth.
    bands: list[int]


@dataclass(frozen=True)
class Summary:
    name: str
    title: str
    statuses: Counter[str]
    # For each reason, the students whom it concerns, with what is known.
    attention: dict[str, list[tuple[Standing, str]]]
    distributions: list[Distribution]
    exercises: list[ExerciseSummary]
    copies: dict[str, list[str]]
    similar: list[Likeness]
    rows: dict[str, Standing]


def class_report(course: Course, standings: Standings, cache: Cache) -> str:
    summaries = [
        _summary(assignment, course.recording(name), rows, cache)
        for name, assignment in course.assignments().items()
        if (rows := [row for row in standings.rows if row.assignment == name])
    ]
    leftovers, warnings = read_leftovers(course), standings.warnings
    return render("report.html", summaries=summaries[::-1], leftovers=leftovers, warnings=warnings)


def skeletons_of(outcome: Outcome, cache: Cache) -> Answers:
    return _skeletons({name: answer.code for name, answer in outcome.answers.items()}, cache)


def _skeletons(answers: Answers, cache: Cache) -> Answers:
    return cache.remembered(Answers, ("skeletons", answers), lambda: skeletons(answers))


def _summary(
    assignment: Assignment, recording: Recording, rows: list[Standing], cache: Cache
) -> Summary:
    examined = [row for row in rows if row.status in ("graded", "needs-marking")]
    answers = {row.student: skeletons_of(row.outcome, cache) for row in examined if row.outcome}
    references = _skeletons(remembered(assignment, cache).references, cache)
    stubs = _skeletons({exercise.name: exercise.stub for exercise in recording.exercises}, cache)
    likeness = Comparison(answers, references, stubs)
    return Summary(
        name=assignment.name,
        title=recording.title,
        statuses=Counter(row.status for row in rows),
        attention=_attention(rows),
        distributions=[
            *_distribution("Exercises", [row.total(automatic_only=True) for row in examined]),
            *_distribution("Final scores", [row.total() for row in examined]),
        ],
        exercises=[_exercise(exercise, examined) for exercise in recording.exercises],
        copies=likeness.copies_of_solutions(),
        similar=likeness.similar_answers(),
        rows={row.student: row for row in rows},
    )


def _attention(rows: list[Standing]) -> dict[str, list[tuple[Standing, str]]]:
    reasons: dict[str, list[tuple[Standing, str]]] = defaultdict(list)
    without_score = {
        "error": "The grader failed: mend the cause and grade again",
        "unreadable": "Unreadable: ask for the notebook again",
        "missing": "Handed in nothing",
    }
    for status, reason in without_score.items():
        reasons[reason] = [(r, r.problem or " ".join(r.doubts)) for r in rows if r.status == status]
    for row in (row for row in rows if row.status != "missing"):
        for doubt in row.doubts:
            reasons["To check"].append((row, doubt))
        if row.lateness.days:
            late = f"Days: {row.lateness.days}. Penalty: {row.penalty:g}. {row.lateness.doubt}"
            reasons["Late"].append((row, late))
        elif row.lateness.doubt:
            reasons["May be late"].append((row, row.lateness.doubt))
        score, out_of = row.total(automatic_only=True)
        if score is not None and score < _STRUGGLING * out_of:
            reason = f"Under {_STRUGGLING:.0%} on the exercises"
            reasons[reason].append((row, f"{score:g} of {out_of:g}"))
    return {reason: students for reason, students in reasons.items() if students}


def _distribution(label: str, totals: list[tuple[float | None, float]]) -> list[Distribution]:
    scores = [score for score, _ in totals if score is not None]
    if not scores or not (out_of := totals[0][1]):
        return []
    bands = Counter(min(int(_BANDS * score / out_of), _BANDS - 1) for score in scores)
    return [Distribution(label, median(scores), out_of, [bands[band] for band in range(_BANDS)])]


def _exercise(exercise: Exercise, rows: list[Standing]) -> ExerciseSummary:
    answers = [row.outcome.answers.get(exercise.name) for row in rows if row.outcome]
    verdicts = [answer.verdict for answer in answers if answer]
    made = Counter(verdict.mistake for verdict in verdicts if verdict.mistake in exercise.hints)
    commonest = [(count, exercise.hints[name]) for name, count in made.most_common(_MOST_MISTAKES)]
    return ExerciseSummary(exercise.name, Counter(v.status for v in verdicts), commonest)
