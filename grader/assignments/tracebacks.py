"""Turns an exception in an assignment's own code into a message that says where to look."""

import contextlib
import linecache
import traceback
from collections.abc import Iterator
from pathlib import Path

from grader.assignments.assignment import Assignment
from seqbook.errors import SeqbookError


@contextlib.contextmanager
def locating_errors(assignment: Assignment, part: str = "") -> Iterator[None]:
    """`part` says what was being run, such as "the mistake one_short of totals"."""
    try:
        yield
    except SeqbookError:
        raise
    except Exception as error:
        place, line = _origin(assignment.folder, error)
        said = error.msg if isinstance(error, SyntaxError) else error
        where = f"{place}, in {part}" if part else place
        message = f"{where}: {type(error).__name__}: {said}\n    {line.strip()}"
        raise SeqbookError(message.rstrip()) from error


def _origin(folder: Path, error: Exception) -> tuple[str, str]:
    """The place and the text of the last of the author's lines that the error went through."""
    steps = [(f.f_code.co_filename, n) for f, n in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        steps.append((error.filename, error.lineno or 1))
    for filename, number in reversed(steps):
        if filename.startswith("<answer"):  # a cell, whose line numbers are not the file's
            return str(folder), linecache.getline(filename, number)
        path = folder / filename if filename == "probes.py" else Path(filename)
        if path.parent == folder:
            linecache.checkcache(str(path))
            return f"{path}, line {number}", linecache.getline(str(path), number)
    return str(folder), ""
