"""Refuses an `assignment.py` whose cells would break the notebook or give an answer away.

It is read only for a new release, so a course that is under way never meets a new rule.
"""

import re

import jupytext
from nbformat import NotebookNode

from grader.assignments.assignment import Assignment
from seqbook.errors import SeqbookError
from seqbook.running.statements import statements_in

_MEANT_AS_MARKER = re.compile(
    r"\s*#\s*(%%.*\b(exercise|question|points)\s*=|%.*\b(exercise|question)\s*=.*\bpoints\s*=)"
)
_NAME = re.compile(r"[A-Za-z0-9_-]+")
_REGION_MARKER = re.compile(r"(BEGIN|END) SOLUTION")


def validate(assignment: Assignment) -> None:
    path, text = assignment.folder / "assignment.py", assignment.text("assignment.py")
    if not text.strip():
        raise SeqbookError(f"{path} is empty.")
    for number, line in enumerate(text.split("\n"), start=1):
        if _MEANT_AS_MARKER.match(line) and not _is_marker(line):
            raise SeqbookError(
                f"{path}, line {number}: this marker cannot be read.\n    {line.strip()}\n"
                "Write it as one of these, with only letters, digits and _ in NAME:\n"
                '    # %% exercise="NAME" points=2\n'
                '    # %% [markdown] question="NAME" points=3'
            )
    for cell in assignment.source.cells:
        line_in_cell = 1
        try:
            problem = _unpaired_regions(cell) or _undefined_exercise(cell)
        except SyntaxError as error:
            problem, line_in_cell = f"SyntaxError: {error.msg}", error.lineno or 1
        if problem:
            before, found, _ = text.partition(cell.source)  # not found if jupytext rewrote it
            number = before.count("\n") + line_in_cell
            raise SeqbookError(f"{path}{f', line {number}' if found else ''}: {problem}")


def _is_marker(line: str) -> bool:
    cell = jupytext.reads(f"{line}\n", fmt="py:percent").cells[0]
    name = cell.metadata.get("exercise" if cell.cell_type == "code" else "question")
    return isinstance(name, str) and bool(_NAME.fullmatch(name))


def _is_answer(cell: NotebookNode) -> bool:
    return cell.metadata.get("nbgrader", {}).get("solution", False)


def _unpaired_regions(cell: NotebookNode) -> str:
    markers = _REGION_MARKER.findall(cell.source)
    if markers and not _is_answer(cell):
        return 'a solution stands outside an exercise. Put # %% exercise="NAME" points=2 above it.'
    if markers != ["BEGIN", "END"] * (len(markers) // 2):
        return f"in {cell.id}, pair each ### BEGIN SOLUTION with an ### END SOLUTION."
    return ""


def _undefined_exercise(cell: NotebookNode) -> str:
    """Reads every code cell, since a syntax error should meet the author and not the grader."""
    if cell.cell_type != "code":
        return ""
    defined = {name for statement in statements_in(cell.source) for name in statement.binds}
    if _is_answer(cell) and cell.id not in defined:
        return f"the cell of {cell.id} must define a function or class of that name."
    return ""
