"""The cells of an `assignment.py` that grading needs, and the names that nbgrader knows them by."""

import re
import symtable
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

# Strings and other comments are matched only so that a marker inside one is passed over.
_MARKER_OR_TEXT = re.compile(
    r"^[ \t]*#[ \t]*(?P<marker>%%+(?:[ \t].*)?|<codecell>|In\[[0-9 ]*\]:?)$|#.*"
    r"""|(?P<quote>"{3}|'{3})(?s:\\.|[^\\])*?(?P=quote)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""",
    re.MULTILINE,
)
_NAMED = re.compile(r"""\b(exercise|question)"?\s*[=:]\s*["']([^"']+)""")
_SETUP = re.compile(r"""\btags"?\s*[=:]\s*\[[^]]*["']setup["']""")
_NOT_CODE = re.compile(r"\[(markdown|md|raw)\]")


class Cell(NamedTuple):
    role: Literal["setup", "exercise", "question", "demo"]
    name: str
    source: str


def cells_in(text: str, with_demos: bool = False) -> list[Cell]:
    """Grading is spared Jupytext's import. A release makes sure that the two read alike."""
    markers = [found for found in _MARKER_OR_TEXT.finditer(text) if found["marker"]]
    cells = []
    for marker, end in zip(markers, [*(m.start() for m in markers[1:]), None], strict=False):
        # The one or two empty lines before a marker belong to no cell.
        source = text[marker.end() + 1 : end].removesuffix("\n")
        source = re.sub(r"(?<=[^\n])\n\n\Z|\n\Z", "", source)
        if named := _NAMED.search(marker["marker"]):
            cells.append(
                Cell("exercise" if named[1] == "exercise" else "question", named[2], source)
            )
        elif _SETUP.search(marker["marker"]):
            cells.append(Cell("setup", "", source))
        elif with_demos and not _NOT_CODE.search(marker["marker"]):
            cells.append(Cell("demo", "", source))
    return cells


def names_bound(source: str) -> set[str]:
    """What a code cell defines or imports. Raises `SyntaxError` if IPython could not run it."""
    try:
        table = symtable.symtable(source, "cell", "exec")
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager  # slow to import

        table = symtable.symtable(TransformerManager().transform_cell(source), "cell", "exec")
    return {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}


def check_cell_name(exercise: str) -> str:
    return f"check-{exercise}"


def prompts_in(notebook: Mapping[str, Any]) -> dict[str, str]:
    """The given text that stands last before each graded cell, by the cell's name."""
    prompts, text = {}, ""
    for cell in notebook["cells"]:
        roles = cell["metadata"].get("nbgrader", {})
        if roles.get("solution") or roles.get("grade"):
            prompts[roles["grade_id"]] = text
        elif cell["cell_type"] == "markdown":
            text = cell["source"]
    return prompts


def graded_cells(notebook: Mapping[str, Any]) -> dict[str, Any]:
    """The answer, check and written cells, by their nbgrader names."""
    cells = [(cell["metadata"].get("nbgrader", {}), cell) for cell in notebook["cells"]]
    roles = "grade", "solution", "locked", "task"
    return {facts["grade_id"]: cell for facts, cell in cells if any(map(facts.get, roles))}
