"""From verdicts, a marker's numbers and lateness to one grade's scores and status."""

from dataclasses import replace

from grader.records import Entry, Grade, ManualMark, Points, Status, Submission
from grader.students.deadlines import Lateness
from seqbook.checks.recording import Recording
from seqbook.running.result import Result

_WAITING = "It has not been run since it, or the assignment, last changed. Run seqbook grade."


def missing(student: str, recording: Recording) -> Grade:
    points = {e.name: Points(None, e.points, True) for e in recording.exercises}
    automatic = sum(each.out_of for each in points.values())
    points |= {q.name: Points(None, q.points, False) for q in recording.questions}
    most = sum(each.out_of for each in points.values())
    return Grade(
        student, recording.assignment, "missing", None, automatic, None, most, points=points
    )


def scored(
    blank: Grade, entry: Entry, result: Result | None, lateness: Lateness, extra_percent: float
) -> Grade:
    """`extra_percent` bounds a marker's extra credit."""
    work, penalty = entry.submission, round(lateness.percent * blank.max_score / 100, 2)
    grade = replace(
        blank,
        file=work.file,
        submission=work,
        days_late=lateness.days,
        late_penalty=penalty or None,
        lacks_time=bool(lateness.unknown),
    )
    if not result:
        problem = work.problem or entry.failure or _WAITING
        return replace(grade, status="unreadable" if work.problem else "error", problem=problem)
    points, faults = _points(blank, entry, result, blank.max_score * extra_percent / 100)
    total, verdicts = _total([*points.values()]), {n: a.verdict for n, a in result.answers.items()}
    status: Status = "needs-time" if lateness.unknown else "graded"
    return replace(
        grade,
        status="needs-marking" if total is None else status,
        problem=" ".join([*faults, lateness.unknown]).strip(),
        auto_score=_total([each for each in points.values() if each.is_exercise]),
        score=None if total is None or lateness.unknown else max(total - penalty, 0),
        mistakes="; ".join(f"{name}: {v.mistake}" for name, v in verdicts.items() if v.mistake),
        points=points,
        result=result,
        doubts=tuple(
            f"`{name}` passes in the saved notebook, but not here. {why.render()}"
            for name, why in result.unrepeated.items()
            if entry.marks.get(name, ManualMark()).score is None
        ),
    )


def _points(
    blank: Grade, entry: Entry, result: Result, most_extra: float
) -> tuple[dict[str, Points], list[str]]:
    """By exercise and question, with what is wrong with a marker's numbers."""
    points, faults = {}, []
    extra = sum(mark.extra_credit or 0 for mark in entry.marks.values())
    if is_too_much := not extra <= most_extra:
        faults.append(
            f"It has {extra:g} points of extra credit, and most_extra_percent in deadlines.toml "
            f"allows {most_extra:g}."
        )
    for name, each in blank.points.items():
        mark, out_of = entry.marks.get(name, ManualMark()), each.out_of
        score = automatic = _automatic(name, out_of, entry.submission, result)
        if mark.score is not None:
            score = mark.score if out_of else 0.0
        if score is not None and not 0 <= score <= out_of:
            faults.append(f"{name} has the mark {score:g} out of {out_of:g}.")
            score = None
        bonus = mark.extra_credit or 0.0
        score = None if score is None or (bonus and is_too_much) else score + bonus
        points[name] = Points(score, out_of, each.is_exercise, automatic, bonus, mark.comment)
    return points, faults


def _automatic(name: str, out_of: float, work: Submission, result: Result) -> float | None:
    """A written answer is blank only if no other file could hold it."""
    if name in result.answers:
        return out_of if result.answers[name].verdict.status == "passed" else 0.0
    is_blank = result.written.get(name) == "" and not (result.pictures.get(name) or work.documents)
    return 0.0 if is_blank else None


def _total(points: list[Points]) -> float | None:
    scores = [each.score for each in points if each.score is not None]
    return max(sum(scores), 0.0) if len(scores) == len(points) else None
