"""What one student is told: as a web page, or as a notebook for an LMS that wants one."""

import json
import textwrap
from dataclasses import dataclass, replace

from grader.cache import Cache
from grader.records import Grade, Points
from grader.reports.pages import highlighted, number, render
from seqbook.checks.recording import Recording
from seqbook.messages import message
from seqbook.running.result import Result


@dataclass(frozen=True)
class Section:
    """One exercise or written question."""

    name: str
    points: Points
    # How it went, which the page shows by colour.
    status: str = ""
    summary: str = ""
    # What the check had said, where a marker has overruled it.
    overruled: str = ""
    evidence: str = ""
    # The student's own code or text.
    answer: str = ""


def feedback_page(grade: Grade, recording: Recording, cache: Cache) -> str:
    result = grade.result or Result()
    return render(
        "feedback.html",
        title=recording.title,
        grade=grade,
        headline=_headline(grade),
        sections=_sections(grade, recording),
        code=highlighted_answers(result, cache),
        notes=[note.render() for note in result.notes],
    )


def highlighted_answers(result: Result, cache: Cache) -> dict[str, str]:
    """As HTML. It is most of a page's cost, and a new mark does not change it."""
    code = {name: answer.code for name, answer in result.answers.items()}
    return cache.cached(
        dict[str, str], ("html", code), lambda: {n: highlighted(c) for n, c in code.items()}
    )


def feedback_notebook(grade: Grade, recording: Recording) -> str:
    texts = [f"# {recording.title}", as_plain_text(" ".join(_headline(grade)))]
    for each in _sections(grade, recording):
        comment = each.points.comment and _say("comment", text=each.points.comment)
        parts = [each.summary, each.overruled, each.evidence, each.answer, comment]
        heading = f"## `{each.name}`: {number(each.points.score)} / {number(each.points.out_of)}"
        texts.append("\n\n".join([heading, as_plain_text("\n\n".join(filter(None, parts)))]))
    texts += [as_plain_text(note.render()) for note in (grade.result.notes if grade.result else [])]
    cells = [{"cell_type": "markdown", "metadata": {}, "source": text} for text in texts]
    return json.dumps(
        {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1
    )


def as_plain_text(text: str) -> str:
    """Jupyter and the formgrader may run scripts in Markdown, but not in an indented block."""
    lines = [part for line in text.splitlines() for part in textwrap.wrap(line, 96) or [""]]
    return "\n".join(f"    {line}" for line in lines)


def _say(name: str, **values: str) -> str:
    return message(f"feedback.{name}", **values).render()


def _headline(grade: Grade) -> tuple[str, str]:
    """Its strong beginning, and the rest."""
    if not grade.result:
        problem = grade.problem if grade.status == "unreadable" else ""
        return _say("no_score"), _say(grade.status, problem=problem)
    automatic = f"{number(grade.auto_score)} / {number(grade.auto_max)}"
    how_late = {None: "late", 1: "day_late"}.get(grade.days_late, "days_late")
    late = _say(how_late, days=str(grade.days_late), points=number(grade.late_penalty))
    late = f" {late}" if grade.late_penalty else ""
    if grade.score is not None:
        total = f"{number(grade.score)} / {number(grade.max_score)}"
        return total, _say("graded", automatic=automatic) + late
    return automatic, _say(grade.status, points=number(grade.max_score - grade.auto_max)) + late


def _sections(grade: Grade, recording: Recording) -> list[Section]:
    if not (result := grade.result):
        return []
    sections = []
    for exercise in recording.exercises:
        answer, points = result.answers[exercise.name], grade.points[exercise.name]
        summary, evidence = (
            answer.verdict.summary_text(exercise),
            answer.verdict.evidence_text(exercise),
        )
        section = Section(
            exercise.name, points, answer.verdict.status, summary, "", evidence, answer.code
        )
        if (
            points.score is not None
            and (given := points.score - points.extra_credit) != points.automatic
        ):
            section = replace(
                section,
                status="passed" if given == points.out_of else "" if given else "failed",
                summary=_say("overruled", given=number(given), automatic=number(points.automatic)),
                overruled=_say("check_said", text=summary),
            )
        sections.append(section)
    for question in recording.questions:
        points, text = grade.points[question.name], result.written.get(question.name, "")
        summary = "" if text else _say("blank" if points.automatic == 0 else "elsewhere")
        sections.append(Section(question.name, points, summary=summary, answer=text))
    return sections
