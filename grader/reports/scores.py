"""From verdicts, a marker's numbers and lateness to one grade's scores and status."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from grader.assignments.rubric import Rubric
from grader.records import Entry, Grade, ManualMark, Points, Status, Submission
from grader.students.deadlines import Lateness
from seqbook.checks.recording import Recording
from seqbook.running.result import Result

_WAITING = "It has not been run since it, or the assignment, last changed. Run seqbook grade."


@dataclass(frozen=True)
class Unmarked:
    """All of a grade that no marker changes, so that a new mark needs little work."""

    grade: Grade
    lateness: Lateness = field(default_factory=Lateness)
    # Bounds a marker's extra credit.
    extra_percent: float = 0.0
    # The instructor's word on the whole of it.
    total: float | None = None
    status: Status | None = None

    def marked(self, marks: Mapping[str, ManualMark], rubrics: Mapping[str, Rubric]) -> Grade:
        grade = self._scored(marks, rubrics) if self.grade.result else self.grade
        if self.total is not None:
            grade = replace(grade, status="graded", score=self.total, problem="", overruled=True)
        if self.status:
            score = None if self.status == "excused" else grade.score
            grade = replace(grade, status=self.status, score=score, problem="", doubts=())
        return replace(grade, auto_score=None) if self.status == "excused" else grade

    def _scored(self, marks: Mapping[str, ManualMark], rubrics: Mapping[str, Rubric]) -> Grade:
        grade, unknown = self.grade, self.lateness.unknown
        points, faults = _points(grade, marks, rubrics, grade.max_score * self.extra_percent / 100)
        total, penalty = _total([*points.values()]), grade.late_penalty or 0
        status: Status = "needs-time" if unknown else "graded"
        result = grade.result or Result()
        unrepeated = [
            f"`{name}` passes in the saved notebook, but not here. {why.render()}"
            for name, why in result.unrepeated.items()
            if marks.get(name, ManualMark()).score is None and not points[name].dropped
        ]
        unjudged = (why for name, why in result.unjudged.items() if points[name].score is None)
        faults += dict.fromkeys(why.render() for why in unjudged)
        return replace(
            grade,
            status="needs-marking" if total is None else status,
            problem=" ".join([*faults, unknown]).strip(),
            auto_score=_total([each for each in points.values() if each.is_exercise]),
            score=None if total is None or unknown else round(max(total - penalty, 0), 6),
            points=points,
            doubts=(*unrepeated, *(doubt.render() for doubt in result.doubts), *grade.doubts),
        )


def missing(student: str, recording: Recording, dropped: Collection[str]) -> Grade:
    points = {e.name: Points(None, e.points, True) for e in recording.exercises}
    points |= {q.name: Points(None, q.points, False) for q in recording.questions}
    points |= {n: points[n]._replace(out_of=0.0, dropped=True) for n in points if n in dropped}
    automatic = sum(each.out_of for each in points.values() if each.is_exercise)
    most = sum(each.out_of for each in points.values())
    return Grade(
        student, recording.assignment, "missing", None, automatic, None, most, points=points
    )


def handed_in(
    blank: Grade,
    entry: Entry,
    result: Result | None,
    lateness: Lateness,
    credit: Mapping[tuple[str, str], float],
) -> Grade:
    """With its automatic points. `credit` is what each exercise's named mistakes earn."""
    work, penalty = entry.submission, round(lateness.percent * blank.max_score / 100, 2)
    grade = replace(
        blank,
        file=work.file,
        submission=work,
        days_late=lateness.days,
        late_penalty=penalty or None,
        late_days_used=lateness.days_used or None,
        lacks_time=bool(lateness.unknown),
    )
    if not result:
        problem = work.problem or entry.failure or _WAITING
        return replace(grade, status="unreadable" if work.problem else "error", problem=problem)
    verdicts = {name: answer.verdict for name, answer in result.answers.items()}
    points = {
        name: each._replace(automatic=_automatic(name, each.out_of, work, result, credit))
        for name, each in blank.points.items()
    }
    if lateness.penalty:
        penalty = lateness.penalty({name: each.automatic or 0 for name, each in points.items()})
    return replace(
        grade,
        late_penalty=round(penalty, 6) or None,
        mistakes="; ".join(f"{name}: {v.mistake}" for name, v in verdicts.items() if v.mistake),
        points=points,
        result=result,
    )


def _points(
    grade: Grade, marks: Mapping[str, ManualMark], rubrics: Mapping[str, Rubric], most_extra: float
) -> tuple[dict[str, Points], list[str]]:
    """By exercise and question, with what is wrong with a marker's numbers."""
    points, faults = {}, []
    marks = {n: m for n, m in marks.items() if n in grade.points and not grade.points[n].dropped}
    extra = sum(mark.extra_credit or 0 for mark in marks.values())
    if is_too_much := not extra <= most_extra:
        faults.append(
            f"It has {extra:g} points of extra credit, and most_extra_percent in deadlines.toml "
            f"allows {most_extra:g}."
        )
    for name, each in grade.points.items():
        mark, score = marks.get(name, ManualMark()), each.automatic
        if mark.score is not None:
            score = mark.score if each.out_of else 0.0
        if score is not None and not 0 <= score <= each.out_of:
            faults.append(f"{name} has the mark {score:g} out of {each.out_of:g}.")
            score = None
        bonus = mark.extra_credit or 0.0
        items = rubrics[name].applied(mark.items) if name in rubrics else []
        points[name] = each._replace(
            score=None if score is None or (bonus and is_too_much) else score + bonus,
            extra_credit=bonus,
            comment=mark.comment,
            items=tuple((item.text, item.points) for item in items),
            adjustment=mark.adjustment if items else 0.0,
            marker=mark.marker,
        )
    return points, faults


def _automatic(
    name: str,
    out_of: float,
    work: Submission,
    result: Result,
    credit: Mapping[tuple[str, str], float],
) -> float | None:
    """A written answer is blank only if no other file could hold it."""
    if name in result.unjudged and out_of:
        return None
    if answer := result.answers.get(name):
        earned = out_of * answer.earned
        return min(round(credit.get((name, answer.verdict.mistake), earned), 6), out_of)
    is_blank = result.written.get(name) == "" and not (result.pictures.get(name) or work.documents)
    return 0.0 if is_blank or not out_of else None


def _total(points: list[Points]) -> float | None:
    scores = [each.score for each in points if each.score is not None]
    return round(max(sum(scores), 0.0), 6) if len(scores) == len(points) else None
