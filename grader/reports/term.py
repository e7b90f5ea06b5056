"""Adds the assignments up to a grade for the term, and tells who is falling behind."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import mean
from typing import Literal

from grader.records import Grade, display_name
from grader.students.policy import Policy
from seqbook.errors import SeqbookError

_LOW, _FALL = 50, 20  # percent


@dataclass(frozen=True)
class TermGrade:
    """A row of `term.csv`. A percent that cannot be worked out is None."""

    student: str
    name: str
    roster_id: str
    status: Literal["complete", "incomplete", "left"]
    percent: float | None
    letter: str
    late_days_used: int
    missing: tuple[str, ...]
    dropped: tuple[str, ...]
    problem: str
    grades: dict[str, Grade] = field(repr=False)
    # From what is known, with unmarked work counted by its exercises.
    estimate: float | None = field(default=None, repr=False)
    concerns: tuple[str, ...] = field(default=(), repr=False)

    @property
    def display_name(self) -> str:
        return display_name(self.student, self.name)


def term_grades(grades: list[Grade], policy: Policy, order: list[str]) -> list[TermGrade]:
    """`order` has the assignments that count so far, the earliest first."""
    if policy.weights and (lacking := [name for name in order if name not in policy.weights]):
        raise SeqbookError(f"policy.toml has no weight for {lacking[0]}. Give it one, or 0.")
    rows: dict[tuple[str, str], list[Grade]] = defaultdict(list)
    for grade in grades:
        rows[grade.term_id, "" if grade.term_id else grade.student].append(grade)
    made = [_term_grade(theirs, policy, order) for theirs in rows.values()]
    return sorted(made, key=lambda row: row.student)


def percent_of(grade: Grade) -> float | None:
    """Work that is overdue is worth 0 here, though `grades.csv` has no score for it."""
    score = 0.0 if grade.status == "missing" and not grade.is_open else grade.score
    return None if score is None or not grade.max_score else 100 * score / grade.max_score


def estimate_of(grade: Grade) -> float | None:
    if (known := percent_of(grade)) is not None or grade.auto_score is None or not grade.auto_max:
        return known
    return 100 * grade.auto_score / grade.auto_max


def _term_grade(theirs: list[Grade], policy: Policy, order: list[str]) -> TermGrade:
    of = {name: g for name in order for g in theirs if g.assignment == name}
    weights = {
        name: weight
        for name, grade in of.items()
        if (weight := policy.weights.get(name, grade.max_score)) and grade.max_score
        if grade.status != "excused" and not (grade.is_open and grade.score is None)
    }
    known = {name: p for name in weights if (p := percent_of(of[name])) is not None}
    estimates = {name: p for name in weights if (p := estimate_of(of[name])) is not None}
    problems = _doubts_about_who(theirs, [n for n in order if policy.weights.get(n, 1)])
    problems += [_why_unknown(of[name]) for name in weights if name not in known]
    has_left = any(grade.status == "left" for grade in theirs)
    percent, dropped = (None, ()) if problems or has_left else _best(known, weights, policy)
    ids = {grade.student for grade in theirs}
    return TermGrade(
        student=min(ids) if len(ids) == 1 else theirs[0].term_id,
        name=theirs[-1].name,
        roster_id=theirs[-1].roster_id,
        status="left" if has_left else "incomplete" if problems else "complete",
        percent=percent,
        letter="" if percent is None else policy.letter(percent),
        late_days_used=sum(grade.late_days_used or 0 for grade in theirs),
        missing=tuple(name for name in weights if of[name].status == "missing"),
        dropped=dropped,
        problem="" if has_left else " ".join(problems or ["Nothing counts yet."] * (not weights)),
        grades=of,
        estimate=None if has_left else _best(estimates, weights, policy)[0],
        concerns=() if has_left else _concerns(estimates, of),
    )


def _why_unknown(grade: Grade) -> str:
    return f"{grade.assignment}: {grade.status}. {grade.problem}".strip()


def _doubts_about_who(theirs: list[Grade], order: list[str]) -> list[str]:
    names, first = [grade.assignment for grade in theirs], theirs[0]
    if not first.term_id:
        return [" ".join(first.doubts) or "Cannot be told from a namesake. Give a roster."]
    if twice := [name for name in order if names.count(name) > 1]:
        return [f"Has two submissions for {twice[0]}. Withdraw one."]
    how = "Give that assignment's worksheet" if first.person else "Give a roster"
    return [
        f"Their work for {name}, if any, cannot be told from others'. {how}."
        for name in order
        if name not in names
    ]


def _best(
    percents: dict[str, float], weights: dict[str, float], policy: Policy
) -> tuple[float | None, tuple[str, ...]]:
    """Drops those whose loss helps most, and none whose loss would hurt.

    Each round drops what lies furthest below the last mean (Dinkelbach's method).
    """
    if not percents:
        return None, ()
    droppable = [name for name in percents if name not in policy.never_drop]
    count, best, dropped = min(policy.drop_lowest, len(percents) - 1), -1.0, list[str]()
    while True:
        below = (name for name in droppable if percents[name] < best)
        tried = sorted(below, key=lambda name: weights[name] * (percents[name] - best))[:count]
        kept = [name for name in percents if name not in tried]
        total = sum(weights[n] * percents[n] for n in kept) / sum(weights[n] for n in kept)
        if total <= best:
            # As it is shown, so that 89.999… and its letter agree. A half goes up.
            return round(best + 1e-9, 2), tuple(name for name in percents if name in dropped)
        best, dropped = total, tried


def _concerns(percents: dict[str, float], of: dict[str, Grade]) -> tuple[str, ...]:
    names, values, found = list(percents), list(percents.values()), []
    if missed := [name for name in names[-2:] if of[name].status == "missing"]:
        found.append(f"Did not hand in {' or '.join(missed)}.")
    if values and mean(values) < _LOW and len(missed) < len(values):
        found.append(f"Under {_LOW}% so far.")
    recent = min(2, len(values) // 2)
    if recent and (was := mean(values[:-recent])) - (now := mean(values[-recent:])) >= _FALL:
        found.append(f"Fell from {was:.0f}% to {now:.0f}%.")
    return tuple(found)
