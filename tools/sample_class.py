"""Writes a small class to try the grader on: `python -m tools.sample_class FOLDER`.

Each member is made from the reference solutions and the known mistakes, and is named for what it
shows.
"""

import copy
import sys
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from grader.assignments.assignment import Assignment, assignments_in
from grader.assignments.cells import graded_cells
from seqbook.files import write_atomically
from tools import ROOT


def solved(assignment: Assignment, answers: dict[str, str] | None = None) -> NotebookNode:
    """The student notebook with the reference's answers typed in, except where `answers` differ."""
    notebook, source = copy.deepcopy(assignment.release), graded_cells(assignment.source)
    for name, cell in graded_cells(notebook).items():
        text = (answers or {}).get(name, source[name].source).partition("**Rubric")[0]
        cell.source = "\n".join(line for line in text.splitlines() if " SOLUTION" not in line)
    return notebook


def with_mistakes(assignment: Assignment, **mistakes: str) -> NotebookNode:
    return solved(assignment, {e: assignment.mistaken(e, name) for e, name in mistakes.items()})


def _common_members(assignment: Assignment) -> dict[str, NotebookNode]:
    alternatives = {e: next(iter(found.values())) for e, found in assignment.alternatives.items()}
    first_mistakes = {exercise: listed[0].name for exercise, listed in assignment.mistakes.items()}
    return {
        "all-correct": solved(assignment),
        "other-right-answers": solved(assignment, alternatives),
        "a-mistake-in-every-exercise": with_mistakes(assignment, **first_mistakes),
        "untouched": assignment.release,
    }


def _backprop_members(backprop: Assignment) -> dict[str, NotebookNode]:
    stripped = solved(backprop)
    for cell in stripped.cells:
        cell.metadata = NotebookNode()
    crash = "import os\n\ndef gate_backward(a, c, grad_h):\n    os.abort()"
    return {
        "overflowing-softmax": with_mistakes(backprop, log_softmax="overflows"),
        "cell-metadata-stripped": stripped,
        "one-answer-crashes-python": solved(backprop, {"gate_backward": crash}),
    }


def write_sample_class(folder: Path) -> None:
    assignments = assignments_in(ROOT / "solutions")
    backprop, mnist = assignments["01_backprop"], assignments["02_mnist"]
    transposed = with_mistakes(mnist, confusion_matrix="transposed")
    members = {
        backprop: _common_members(backprop) | _backprop_members(backprop),
        mnist: _common_members(mnist) | {"transposed-confusion-matrix": transposed},
    }
    for assignment, notebooks in members.items():
        for student, notebook in notebooks.items():
            path = folder / student / f"{assignment.name}.ipynb"
            write_atomically(path, nbformat.writes(notebook))
    cut_short = nbformat.writes(solved(backprop))[:5000]
    write_atomically(folder / "file-cut-short" / f"{backprop.name}.ipynb", cut_short)


if __name__ == "__main__":
    write_sample_class(Path(sys.argv[1]))
