"""The notebook that nbgrader's formgrader shows: ours, with the student's answers put in."""

from collections.abc import Mapping
from typing import Any

from grader.assignments.cells import check_cell_name, graded_cells
from grader.records import Submission
from grader.reports.feedback import as_plain_text
from seqbook.checks.recording import Recording
from seqbook.running.result import Result


def autograded_notebook(
    release: Mapping[str, Any], recording: Recording, work: Submission, result: Result
) -> dict[str, Any]:
    notebook = {**release, "cells": [dict(cell) for cell in release["cells"]]}
    cells = graded_cells(notebook)
    for exercise in recording.exercises:
        answer, cell = result.answers[exercise.name], cells[exercise.name]
        cell["source"], report = answer.code or cell["source"], answer.verdict.report(exercise)
        output: dict[str, Any] = {"output_type": "stream", "name": "stdout", "text": report}
        if answer.verdict.status != "passed":
            output = {"output_type": "error", "ename": "NotPassed", "evalue": ""}
            output["traceback"] = report.splitlines()
        cells[check_cell_name(exercise.name)]["outputs"] = [output]
    for name, text in result.written.items():
        see = [f"Its pictures are in {work.notebook}"] if result.pictures.get(name) else []
        see += [f"It may be in {work.files[document]}" for document in work.documents]
        if text or see:
            cells[name]["source"] = as_plain_text("\n".join(["Answer:", "", text, "", *see]))
    return notebook
