"""Turns an assignment's text source into nbgrader's source and release notebooks."""

import copy
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from nbformat import NotebookNode
from nbgrader.preprocessors import ClearSolutions, ComputeChecksums, LockCells

from grader.assignments.cells import check_cell_name
from seqbook.errors import SeqbookError

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def source_notebook(path: Path, assignment: str) -> NotebookNode:
    """The notebook with its solutions, and a check cell added after each exercise."""
    cells = []
    for number, cell in enumerate(jupytext.read(path, fmt="py:percent").cells):
        marks, cell.metadata = cell.metadata, NotebookNode()
        name = marks.get("exercise") or marks.get("question")
        if name and not (isinstance(marks.get("points"), int | float) and marks.points >= 0):
            raise SeqbookError(f"{path}: give the cell of {name} its points, as in points=2.")
        if "exercise" in marks:
            check = nbformat.v4.new_code_cell(f'check("{assignment}", "{name}")')
            # JupyterLab's Run All carries on past a cell with this tag.
            check.metadata.tags = ["raises-exception"]
            cells.append(_marked(cell, name, solution=True))
            cells.append(_marked(check, check_cell_name(name), grade=True, points=marks.points))
        elif "question" in marks:
            cells.append(_marked(cell, name, solution=True, grade=True, points=marks.points))
        else:
            if "setup" in marks.get("tags", []):
                cell.metadata.tags = ["setup"]
            cell.id = f"cell-{number}"
            cells.append(cell)
    if len({cell.id for cell in cells}) < len(cells):
        raise SeqbookError(f"{path}: two exercises or questions have the same name.")
    metadata = _METADATA | {"seqbook": {"assignment": assignment}}
    return nbformat.v4.new_notebook(cells=cells, metadata=nbformat.from_dict(metadata))


def _marked(cell: NotebookNode, name: str, **roles: Any) -> NotebookNode:
    cell.id = name
    defaults = {"grade": False, "solution": False, "task": False, "schema_version": 3}
    cell.metadata.nbgrader = NotebookNode(
        defaults | {"grade_id": name, "locked": "solution" not in roles} | roles
    )
    return cell


def release_notebook(source: NotebookNode) -> NotebookNode:
    """The student's version, by the same steps as `nbgrader generate_assignment`."""
    notebook = copy.deepcopy(source)
    for step in (LockCells(), ClearSolutions(), ComputeChecksums()):
        notebook, _ = step.preprocess(notebook, {})
    return notebook
