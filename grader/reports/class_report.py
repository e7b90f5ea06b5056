"""One page for the instructor: who needs attention, how the class did, and what it got wrong."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from grader.cache import Cache
from grader.records import Grade, Leftovers
from grader.reports.pages import render
from grader.reports.similarity import Answers, Comparison, Likeness, skeletons
from seqbook.checks.recording import Exercise, Recording
from seqbook.running.result import Result

_STRUGGLING = 0.4  # of the exercises' points
_BANDS = 10
_MOST_MISTAKES = 3
_WITHOUT_SCORE = {
    "error": "Not run, or the grader failed: mend the cause and grade again",
    "unreadable": "Unreadable: ask for the notebook again",
}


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
    title: str
    statuses: Counter[str]
    # For each reason, the students whom it concerns, with what is known.
    attention: dict[str, list[tuple[Grade, str]]]
    distributions: list[Distribution]
    exercises: list[ExerciseSummary]
    copies: dict[str, list[str]]
    similar: list[Likeness]
    rows: dict[str, Grade]


def class_report(summaries: list[Summary], leftovers: Leftovers, warnings: list[str]) -> str:
    return render("report.html", summaries=summaries[::-1], leftovers=leftovers, warnings=warnings)


def skeletons_of(result: Result, cache: Cache) -> Answers:
    return _skeletons({name: answer.code for name, answer in result.answers.items()}, cache)


def _skeletons(answers: Answers, cache: Cache) -> Answers:
    return cache.cached(Answers, ("skeletons", answers), lambda: skeletons(answers))


def summarise(
    recording: Recording, references: Answers, rows: list[Grade], cache: Cache
) -> Summary:
    scored = [row for row in rows if row.result]
    # A group's members are alike with good reason, so one stands for them all.
    authors = {row.group or row.student: row for row in reversed(scored)}
    answers = {
        row.student: skeletons_of(row.result, cache)
        for row in reversed(authors.values())
        if row.result
    }
    stubs = {exercise.name: exercise.stub for exercise in recording.exercises}
    likeness = Comparison(answers, _skeletons(references, cache), _skeletons(stubs, cache))
    return Summary(
        title=recording.title,
        statuses=Counter(row.status for row in rows),
        attention=_attention(rows),
        distributions=[
            *_distribution("Exercises", [(row.auto_score, row.auto_max) for row in scored]),
            *_distribution("Final scores", [(row.score, row.max_score) for row in scored]),
        ],
        exercises=[_exercise(exercise, scored) for exercise in recording.exercises],
        copies=likeness.copies_of_solutions(),
        similar=likeness.similar_answers(),
        rows={row.student: row for row in rows},
    )


def _attention(rows: list[Grade]) -> dict[str, list[tuple[Grade, str]]]:
    reasons: dict[str, list[tuple[Grade, str]]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.status):
        if row.status == "missing":
            reasons["Handed in nothing"].append((row, " ".join(row.doubts)))
        elif row.problem:
            reasons[_WITHOUT_SCORE.get(row.status, "No score yet")].append((row, row.problem))
    for row in (row for row in rows if row.status != "missing"):
        reasons["To check"] += [(row, doubt) for doubt in row.doubts]
        if row.days_late or row.late_penalty:
            late = f"Days: {row.days_late or 'not known'}. Penalty: {row.late_penalty or 0:g}."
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
    return ExerciseSummary(exercise.name, Counter(v.status for v in verdicts), commonest)
