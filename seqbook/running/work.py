"""Separates a learner's own work from the cells that came with the notebook, by content."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass

from seqbook.checks.recording import Exercise, Recording
from seqbook.running.notebooks import Cell, Notebook
from seqbook.running.statements import Statement, readable_statements, statements_in
from seqbook.running.written import written_answers

_DEFINED = re.compile(r"^[ \t]*(?:def|class)[ \t]+(\w+)", re.MULTILINE)
_DRAWS = re.compile(r"\b(plt|sns|ax\w*)\b.*\(|plot|hist|scatter")
_LIBRARIES = {
    *("IPython", "keras", "matplotlib", "numpy", "pandas", "pylab", "scipy", "seaborn"),
    *("seqbook", "torch"),
}


@dataclass(frozen=True)
class Work:
    # The cells that are run, each with the reason if IPython cannot read it.
    code: dict[Cell, SyntaxError | None]
    # The exercises that the learner has touched.
    attempted: set[str]
    # The answer to each written question; empty where there is none.
    written: dict[str, str]
    # For each question whose answer has pictures, their digests.
    pictures: dict[str, list[str]]


def assignment_of(notebook: Notebook, recordings: Iterable[Recording]) -> str | None:
    """The assignment whose exercises the notebook defines and checks most of, if there is one.

    One function proves nothing: any scratch notebook may define a `train`.
    """
    code = "\n".join(cell.source for cell in notebook.cells)
    defined = set(_DEFINED.findall(code))
    signs = {
        recording.assignment: sum(code.count(f"check({q}{recording.assignment}{q}") for q in "'\"")
        + sum(
            e.name in defined
            if e.is_called
            else any(is_its_cell(c, e.name) for c in notebook.cells)
            for e in recording.exercises
        )
        for recording in recordings
    }
    best = [name for name, count in signs.items() if count == max(signs.values()) and count > 1]
    return best[0] if len(best) == 1 else None


def defines(source: str, name: str) -> bool:
    return name in source and name in _DEFINED.findall(source)


def is_its_cell(cell: Cell, name: str) -> bool:
    """Whether it was given for this variable or figure, or sets it. It need not be readable."""
    sets = name in cell.source and re.search(rf"(?m)^{re.escape(name)} *=(?!=)", cell.source)
    return cell.name == name or bool(cell.is_code and sets)


def find_work(notebook: Notebook, recording: Recording) -> Work:
    code = {c: _syntax_error(c) for c in notebook.cells if _holds_code(c, notebook, recording)}
    statements = readable_statements(*(cell.source for cell in code))
    statements += readable_statements(*(s.body for s in statements if _DEFINED.search(s.body)))
    stubs, names = stubs_of(recording), {exercise.name for exercise in recording.exercises}
    broken = [cell for cell in code if code[cell] and any(defines(cell.source, n) for n in names)]
    attempted = {name for name in names for cell in broken if defines(cell.source, name)}
    given = readable_statements(*recording.setup_cells, *recording.demo_cells)
    not_own = stubs | {statement.meaning for statement in given}
    from_files: set[str] = set()  # those that a file may supply, with no blank below to undo it
    for statement in statements:
        if statement.is_blank or statement.meaning in not_own:
            from_files -= statement.binds
        else:
            attempted |= statement.binds & names
            from_files |= names if may_bind_anything(statement) else set()
    own = [s for s in statements if s.meaning not in not_own]
    attempted |= {e.name for e in recording.exercises if _has_left_something(e, code, own)}
    cells = [cell for cell in notebook.cells if cell not in broken]
    running = {cell for cell in code if not code[cell]}
    written, pictures = written_answers(cells, running, notebook.files, recording)
    return Work(code, attempted | from_files, written, pictures)


def _has_left_something(
    exercise: Exercise, code: dict[Cell, SyntaxError | None], own: list[Statement]
) -> bool:
    """A figure needs no name, and a given variable may be changed in place."""
    if exercise.is_called:
        return False
    stub = {statement.meaning for statement in readable_statements(exercise.stub)}
    for cell in (cell for cell in code if is_its_cell(cell, exercise.name)):
        written = {statement.meaning for statement in readable_statements(cell.source)} - stub
        if code[cell] or (written and cell.name == exercise.name):
            return True
    if exercise.form == "figure":
        return any(_DRAWS.search(statement.meaning) for statement in own)
    return any(exercise.name in statement.alters for statement in own)


def stubs_of(recording: Recording) -> set[str]:
    return {s.meaning for s in readable_statements(*(e.stub for e in recording.exercises))}


def may_bind_anything(statement: Statement) -> bool:
    """Whether it brings in names from a file without saying which."""
    if " import *" in statement.meaning:
        return not imports_a_library(statement)
    return statement.magic == "run" or (
        not statement.is_definition and bool(statement.uses & {"exec", "globals"})
    )


def imports_a_library(statement: Statement) -> bool:
    found = re.match(r"(?:from|import) (\w+)", statement.meaning)
    return bool(found and (found[1] in _LIBRARIES or found[1] in sys.stdlib_module_names))


def _syntax_error(cell: Cell) -> SyntaxError | None:
    try:
        statements_in(cell.source)
    except SyntaxError as error:
        return error
    return None


def _holds_code(cell: Cell, notebook: Notebook, recording: Recording) -> bool:
    """An answer counts whatever type its cell was changed to."""
    if cell.name in {question.name for question in recording.questions}:
        return cell.is_code and not _syntax_error(cell)
    if any(cell.name == each.name and not each.is_called for each in recording.exercises):
        return cell.is_code or not _syntax_error(cell)
    return cell.is_code or any(
        defines(cell.source, name)
        and readable_statements(cell.source)
        and not any(c.is_code and _answers(c, name) for c in notebook.cells)
        for name in (exercise.name for exercise in recording.exercises)
    )


def _answers(cell: Cell, name: str) -> bool:
    return any(name in s.binds and not s.is_blank for s in readable_statements(cell.source))
