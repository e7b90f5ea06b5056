"""Writes the notebook that nbgrader's formgrader shows: ours, with the student's answers put in."""

import textwrap
from collections.abc import Mapping
from typing import Any

from grader.assignments.cells import check_cell_name, graded_cells
from grader.outcome import Outcome
from seqbook.checks.recording import Exercise
from seqbook.checks.verdict import Verdict


def autograded_notebook(release: Mapping[str, Any], outcome: Outcome) -> dict[str, Any]:
    notebook = {**release, "cells": [dict(cell) for cell in release["cells"]]}
    cells = graded_cells(notebook)
    for name, answer in outcome.answers.items():
        cells[name]["source"] = answer.code or cells[name]["source"]
        cells[check_cell_name(name)]["outputs"] = [_output(name, answer.verdict)]
    for name, text in outcome.written.items():
        if text:
            cells[name]["source"] = _as_plain_text(text)
    return notebook


def _output(exercise: str, verdict: Verdict) -> dict[str, Any]:
    report = verdict.report(Exercise.model_construct(name=exercise, hints={}, probes=[]))
    if verdict.status == "passed":
        return {"output_type": "stream", "name": "stdout", "text": report}
    lines = report.splitlines()
    return {"output_type": "error", "ename": "NotPassed", "evalue": "", "traceback": lines}


def _as_plain_text(markdown: str) -> str:
    """The formgrader runs scripts in Markdown, but not in an indented block."""
    lines = [part for line in markdown.splitlines() for part in textwrap.wrap(line, 96) or [""]]
    heading = "Answer (see its pictures in submitted/):" if "![" in markdown else "Answer:"
    return "\n".join(f"    {line}" for line in [heading, "", *lines])
