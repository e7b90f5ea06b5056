"""Finds what a marker is to read for each manually graded cell and task."""

import re

from seqbook.checks.text import without_control_codes
from seqbook.running.notebooks import Cell
from seqbook.running.plain.matching import Matching
from seqbook.running.written import pictures_in


def answers_in(
    matching: Matching, files: dict[str, bytes]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each one's Markdown, and the digests of its pictures. A task is never taken for blank."""
    written, pictures = {}, {}
    questions = [index for index, given in enumerate(matching.given) if given.role == "question"]
    own = {index: _for_question(matching, index) for index in questions}
    taken = {cell for cells in own.values() for cell in cells}
    for index, given in enumerate(matching.given):
        if given.role not in ("question", "task"):
            continue
        is_task = given.role == "task"
        cells = (
            _for_task(matching, index) if is_task else own[index] or _strays(matching, index, taken)
        )
        # Prose is prose, though its cell was turned into code.
        prose = [] if given.is_code or is_task else matching.copies[index]
        if cells or not is_task:
            written[given.answer] = "\n\n".join(
                _shown(cell) if cell.is_code and cell not in prose else cell.source
                for cell in cells
            )
        if found := [d for c in cells for d in (*pictures_in(c, c.source, files), *c.drawn)]:
            pictures[given.answer] = found
    return written, pictures


def _for_question(matching: Matching, index: int) -> list[Cell]:
    """With what was put between the question's text and its cell."""
    before = matching.given[index - 1] if index else None
    is_asked = before and not before.is_code and before.role in ("", "locked")
    above = matching.written_for(index - 1) if is_asked else []
    cells = {
        *matching.written_for(index),
        *(c for c in above if c not in matching.copies[index - 1]),
    }
    return sorted(cells or above, key=lambda cell: cell.number)


def _strays(matching: Matching, index: int, taken: set[Cell]) -> list[Cell]:
    """What could be the answer though it stands elsewhere, so that none gets 0 unseen."""
    is_code = matching.given[index].is_code
    # Code above the question is too often something else, such as a header with names.
    after = min((cell.number for cell in matching.copies[index]), default=0) if is_code else 0
    alike = {cell for cell in matching.added(after) if cell.is_code == is_code}
    return [
        cell for cell in matching.added() if cell not in taken and (cell.drawn or cell in alike)
    ]


def _for_task(matching: Matching, index: int) -> list[Cell]:
    """The work from the task to the next. If there is none, it is about the whole notebook."""
    end = len(matching.given)
    tasks = (n for n in range(index + 1, end) if matching.given[n].role == "task")
    below = matching.changed(index) + matching.written_in(range(index, next(tasks, end)))
    return below or matching.written_in(range(end))


def _shown(cell: Cell) -> str:
    output = without_control_codes(cell.output)
    return fenced(cell.source, "python") + (f"\n\n{fenced(output, 'text')}" if output else "")


def fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
