"""Every English passage that a learner reads, by the catalogue that holds its translation."""

import ast
import json
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from grader.assignments.assignment import Assignment, assignments_in
from grader.assignments.hints import FILE as HINTS
from grader.assignments.notebooks import source_notebook
from grader.assignments.rubric import split_rubric
from grader.project.starter import OWN_CREDIT, STARTER, TATOEBA_CREDIT, starter_with_placeholders
from grader.quizzes.chapter import without_quiz
from grader.quizzes.questions import quiz_names, read_quiz
from seqbook.checks.hints import read_hints
from seqbook.checks.recording import SUFFIX, read_recording
from seqbook.i18n.catalogues import MESSAGES, PROBES, PROJECT, PROJECT_RUBRIC, RUBRICS
from seqbook.i18n.pages import described_pictures, is_given_text
from seqbook.i18n.passages import has_words, one_line, passages_in
from seqbook.messages import catalogue
from tools import ROOT
from tools.contents import pages
from tools.translations.probes import probes_words
from tools.translations.readme import README, first_screen
from tools.words import CATALOGUE as SITE
from tools.words import words_in

# The English, and a word on where it is shown.
Passages = Iterator[tuple[str, str]]


def catalogue_names() -> list[str]:
    return list(_readers())


def passages_of(name: str) -> dict[str, str]:
    """In reading order, each with the first place that shows it."""
    found: dict[str, str] = {}
    for english, place in _readers()[name]():
        if has_words(english):
            found.setdefault(english, place)
    return found


def _readers() -> dict[str, Callable[[], Passages]]:
    readers: dict[str, Callable[[], Passages]] = {MESSAGES: _messages, RUBRICS: _rubrics}
    readers[README] = lambda: ((passage, "text") for passage in passages_in(first_screen()))
    readers[SITE] = _site
    readers |= {p.name: partial(_page, p.name) for p in pages() if p.name.startswith("book/")}
    for name, assignment in assignments_in(ROOT / "solutions").items():
        readers[f"exercises/{name}"] = partial(_assignment, assignment)
    return readers | {PROBES: _probes, PROJECT: _project, PROJECT_RUBRIC: _project_rubric}


def _messages() -> Passages:
    ids = sorted(catalogue(), key=lambda id_: id_.partition(".")[0])
    return ((catalogue()[id_], id_) for id_ in ids)


def _site() -> Passages:
    for page in pages():
        yield from ((page.part, "caption"), (page.short_title, "short_title"))
    for group, texts in words_in("en").items():
        yield from ((text, f"{group}.{name}") for name, text in texts.items())


def _page(name: str) -> Passages:
    if (path := ROOT / f"{name}.md").is_file():
        yield from ((passage, "text") for passage in passages_in(path.read_text("utf-8")))
        return
    quiz = Path(name).name
    yield from _notebook(json.loads((ROOT / f"{name}.ipynb").read_bytes()), quiz)
    for question in read_quiz(quiz) if quiz in quiz_names() else ():
        wrong = [text for option in question.wrong for text in (option.text, option.why)]
        for text in question.text, question.right, question.why, *wrong:
            yield one_line(text), f"quiz.{question.name}"


def _notebook(notebook: Mapping[str, Any], quiz: str = "") -> Passages:
    for cell in notebook["cells"]:
        if is_given_text(cell):
            text = without_quiz("".join(cell["source"]), quiz)
            yield from ((passage, "text") for passage in passages_in(text))
        yield from ((picture["alt"], "plot") for picture in described_pictures(cell))


def _assignment(assignment: Assignment) -> Passages:
    name = assignment.name
    yield from _text_and_hints(assignment)
    for exercise in read_recording(ROOT / "exercises" / name / f"{name}{SUFFIX}").exercises:
        for id_, text in exercise.authored.items():
            yield text, f"{exercise.name}.{id_.partition('.')[0]}"
    for exercise_name, conventions in assignment.variants.items():
        for convention_name, convention in conventions.items():
            place = f"variant.{exercise_name}.{convention_name}"
            yield convention.rule, f"{place}.rule"
            varied = assignment.in_convention(exercise_name, convention_name)
            yield from ((text, place) for text in _of_variant(varied, exercise_name))


def _text_and_hints(assignment: Assignment) -> Passages:
    yield from _notebook(assignment.source)
    for exercise, hints in read_hints(assignment.folder / HINTS, assignment.text(HINTS)).items():
        yield from ((hint, f"hints.{exercise}") for hint in hints)


def _of_variant(varied: Assignment, exercise: str) -> Iterator[str]:
    """Without the sentences that state a rule, which are messages."""
    convention = varied.variants[exercise][varied.conventions[exercise]]
    texts = [text for text, _ in _text_and_hints(varied)]
    texts += [mistake.hint for mistakes in varied.mistakes.values() for mistake in mistakes]
    if convention.checks or convention.probes:
        statements = ast.parse(varied.text("probes.py")).body
        methods = {
            s.name: ast.get_docstring(s) for s in statements if isinstance(s, ast.FunctionDef)
        }
        for probe in (probe for check in varied.checks.values() for probe in check.probes):
            yield from (probe.label, methods.get(probe.call) or "")
    yield from (text for text in texts if f"In this course, {convention.rule}." not in text)


def _rubrics() -> Passages:
    """Feedback shows the items that a marker gave. Model answers are the marker's alone."""
    for name, assignment in assignments_in(ROOT / "solutions").items():
        for question, answer in assignment.model_answers.items():
            yield from ((text, f"{name}.{question}") for text, _ in split_rubric(answer)[1])


def _probes() -> Passages:
    for path in sorted(ROOT.glob(f"exercises/*/*{SUFFIX}")):
        yield from ((text, path.parent.name) for text in probes_words(read_recording(path)))


def _project() -> Passages:
    yield from _notebook(source_notebook(STARTER, starter_with_placeholders(), {}))
    yield from ((credit, "credit") for credit in (TATOEBA_CREDIT, OWN_CREDIT))


def _project_rubric() -> Passages:
    """Apart from the project's text, which learners get."""
    for cell in source_notebook(STARTER, starter_with_placeholders(), {}).cells:
        if cell.cell_type == "markdown" and not is_given_text(cell):
            yield from ((text, cell.id) for text, _ in split_rubric(cell.source)[1])
