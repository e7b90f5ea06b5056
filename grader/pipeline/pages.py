"""Writes each student's feedback page, and the notebook that nbgrader's formgrader shows."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from grader.cache import stamp_of
from grader.listings import Texts
from grader.parallel import on_all_cores
from grader.pipeline.workspace import Workspace
from grader.records import Grade
from grader.reports.autograded import autograded_notebook
from grader.reports.code import highlights_of
from grader.reports.feedback import Pictures, feedback_page
from grader.store import submitted
from grader.store.folder import Folder
from seqbook.checks.recording import Recording
from seqbook.digests import short_digest
from seqbook.i18n import Language, speaking_of
from seqbook.i18n.catalogues import PROBES, RUBRICS_OF, catalogues_digest
from seqbook.i18n.pages import translated_markdown
from seqbook.running.result import Result


def write_pages(space: Workspace, grades: list[Grade]) -> None:
    """Unless the same facts gave the files that are there, and nothing has touched them since."""
    behind: dict[tuple[str, bool, Language], list[tuple[str, Grade]]] = defaultdict(list)
    wording_of = cache(_wording)
    for grade in (grade for grade in grades if grade.submission):
        recording, language = space.recording(grade.assignment), grade.language_or(space.language)
        facts = _facts(grade, recording)
        if language != "en":
            facts += wording_of(recording.edition, language)
        if space.cache.get(str, facts) != stamp_of(_files(space.folder, grade, recording)):
            behind[grade.assignment, bool(grade.group), language].append((facts, grade))
    for (name, in_groups, language), waiting in behind.items():
        recording = space.recording(name)
        release = {} if recording.notebooks else space.release_notebook(name)
        with speaking_of(recording.edition, language):
            prompts = {
                each: translated_markdown(text) for each, text in space.prompts(name).items()
            }
        write = partial(_write, _Given(space.folder, recording, prompts, release, language))
        pages = (
            (facts, (grade, highlights_of((grade.result or Result()).code, space.cache)))
            for facts, grade in waiting
        )
        # A group's members share a notebook, which Windows lets only one process write.
        for facts, stamp in on_all_cores(write, pages, 0 if in_groups else len(waiting)):
            space.cache.put(str, facts, stamp)


def pictures_of(folder: Folder, grade: Grade) -> Pictures:
    work, result = grade.submission, grade.result
    return submitted.pictures_in(folder, work, result) if work and result else {}


@dataclass(frozen=True)
class _Given:
    """What all the pages of one assignment share."""

    folder: Folder
    recording: Recording
    prompts: dict[str, str]
    release: dict[str, Any]
    language: Language


def _write(given: _Given, page: tuple[Grade, Texts]) -> str:
    (grade, code), folder, recording = page, given.folder, given.recording
    with speaking_of(recording.edition, given.language):
        html = feedback_page(grade, recording, given.prompts, pictures_of(folder, grade), code)
    for path in (files := _files(folder, grade, recording)):
        text = html
        if path.suffix == ".ipynb" and grade.submission and grade.result:
            notebook = autograded_notebook(given.release, recording, grade.submission, grade.result)
            text = json.dumps(notebook)
        folder.write_generated(path, text.encode())
    return stamp_of(files)


def _files(folder: Folder, grade: Grade, recording: Recording) -> list[Path]:
    page = folder.student_file("feedback", grade.student, grade.assignment, ".html")
    # nbgrader's exchange looks for a page under each notebook's name.
    files = [page, *(page.with_name(f"{given.name}.html") for given in recording.notebooks)]
    if grade.submission and grade.result and not recording.notebooks:
        files.append(folder.student_file("autograded", *grade.submission.key, ".ipynb"))
    return files


def _facts(grade: Grade, recording: Recording) -> str:
    work, result = grade.submission, grade.result.model_dump_json() if grade.result else ""
    shown = ascii([grade, grade.points, work and (work.notebook, work.documents)])
    facts = ["pages", recording.source_digest, shown, result]
    return short_digest("\0".join(facts).encode())


def _wording(edition: str, language: Language) -> str:
    """So that a corrected translation reaches the pages."""
    return f" {language} {catalogues_digest(edition, PROBES, *RUBRICS_OF)}"
