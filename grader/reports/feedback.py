"""What one student is told: as a web page, or as a notebook for an LMS that wants one."""

import base64
import json
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from grader.listings import Texts
from grader.records import Grade, Picture, Points
from grader.reports.markdown import as_inert_markdown
from grader.reports.pages import number, render, signed
from seqbook.checks.recording import Recording
from seqbook.checks.text import LINE_WIDTH
from seqbook.i18n import Language, current_language, is_shown_as_written, joined, translated
from seqbook.i18n.layout import has_chinese, wrapped
from seqbook.i18n.pages import translated_markdown
from seqbook.messages import words
from seqbook.running.result import Result

# By written question.
Pictures = Mapping[str, Sequence[Picture]]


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
    pictures: Sequence[Picture] = ()


def feedback_page(
    grade: Grade, recording: Recording, prompts: Mapping[str, str], pictures: Pictures, code: Texts
) -> str:
    """`code` has each answer's, as HTML."""
    result = grade.result or Result()
    return render(
        "feedback.html",
        title=translated(recording.title),
        grade=grade,
        headline=_headline(grade),
        sections=_sections(grade, recording, pictures),
        prompts=prompts,
        say=_say,
        code=code,
        notes=[note.render() for note in result.notes],
    )


def feedback_notebook(grade: Grade, recording: Recording, pictures: Pictures) -> str:
    strong, rest = _headline(grade)
    cells = [_cell(f"# {translated(recording.title)}", as_plain_text(joined(strong, " ", rest)))]
    prompts = {each.name: translated_markdown(each.prompt) for each in recording.questions}
    for each in _sections(grade, recording, pictures):
        points = each.points
        cells.append(_cell(f"## `{each.name}`: {number(points.score)} / {number(points.out_of)}"))
        plain = [each.summary, each.overruled, each.evidence, each.answer * points.is_exercise]
        cells.append(_cell(prompts.get(each.name, ""), *map(as_plain_text, plain)))
        if not points.is_exercise:
            answer = as_inert_markdown(each.answer, each.pictures)
            cells.append(_cell(_say("your_answer"), answer, pictures=each.pictures))
        items = [
            *points.items,
            *[(_say("adjustment"), points.adjustment)] * bool(points.adjustment),
        ]
        lines = [f"- **{signed(worth)}** {as_inert_markdown(text)}" for text, worth in items]
        comment = points.comment and _say("comment", text=as_inert_markdown(points.comment))
        cells.append(_cell("\n".join(lines), comment))
    cells += [_cell(as_plain_text(n.render())) for n in (grade.result or Result()).notes]
    cells = [cell for cell in cells if cell["source"]]
    return json.dumps(
        {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1
    )


def _cell(*texts: str, pictures: Sequence[Picture] = ()) -> dict[str, Any]:
    cell = {"cell_type": "markdown", "metadata": {}, "source": "\n\n".join(filter(None, texts))}
    pasted = {p.digest: {p.media_type: base64.b64encode(p.content).decode()} for p in pictures}
    return cell | ({"attachments": pasted} if pasted else {})


def as_plain_text(text: str) -> str:
    """Jupyter and the formgrader may run scripts in Markdown, but not in an indented block."""
    lines = [part for line in text.splitlines() for part in _lines_of(line) or [""]]
    return "\n".join(f"    {line}" for line in lines)


def _lines_of(line: str) -> list[str]:
    is_wide = has_chinese(line)
    return wrapped(line, LINE_WIDTH).split("\n") if is_wide else textwrap.wrap(line, LINE_WIDTH)


def _say(name: str, **values: str) -> str:
    return words(f"feedback.{name}", **values) if values else _label(name, current_language())


@cache
def _label(name: str, language: Language) -> str:
    """Every page has dozens."""
    return words(f"feedback.{name}")


def _headline(grade: Grade) -> tuple[str, str]:
    """Its strong beginning, and the rest."""
    total = f"{number(grade.score)} / {number(grade.max_score)}"
    if grade.overruled:
        return total, _say("total_overruled")
    if not grade.counts:
        return _say("not_counted"), _say(grade.status)
    if not grade.result:
        problem = grade.problem if grade.status == "unreadable" else ""
        return _say("no_score"), _say(grade.status, problem=problem)
    automatic = f"{number(grade.auto_score)} / {number(grade.auto_max)}"
    how_late = {None: "late", 1: "day_late"}.get(grade.days_late, "days_late")
    late = _say(how_late, days=str(grade.days_late), points=number(grade.late_penalty))
    notes = [" ", late] if grade.late_penalty else []
    if grade.late_days_used:
        notes += [" ", _say("late_days_used", days=str(grade.late_days_used))]
    if grade.score is not None:
        return total, joined(_say("graded", automatic=automatic), *notes)
    unmarked = number(grade.max_score - grade.auto_max)
    return automatic, joined(_say(grade.status, points=unmarked), *notes)


def _sections(grade: Grade, recording: Recording, pictures: Pictures) -> list[Section]:
    if not (result := grade.result):
        return []
    sections = []
    for exercise in recording.exercises:
        answer, points = result.answers[exercise.name], _translated(grade.points[exercise.name])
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
        elif points.automatic and answer.verdict.status != "passed":
            credit = _say("partial_credit", points=number(points.automatic))
            section = replace(section, summary=joined(summary, " ", credit))
        sections.append(section)
    for question in recording.questions:
        points = _translated(grade.points[question.name])
        text = result.written.get(question.name, "")
        summary = "" if text else _say("blank" if points.automatic == 0 else "elsewhere")
        sections.append(
            Section(
                question.name,
                points,
                summary=summary,
                answer=text,
                pictures=pictures.get(question.name, ()),
            )
        )
    return [
        replace(each, status="", summary=_say("dropped")) if each.points.dropped else each
        for each in sections
    ]


def _translated(points: Points) -> Points:
    """A rubric's item that a marker has added or changed stays as they wrote it."""
    if is_shown_as_written():
        return points
    return points._replace(items=tuple((translated(text), worth) for text, worth in points.items))
