"""The names by which nbgrader knows an assignment's cells."""

from collections.abc import Mapping
from typing import Any


def check_cell_name(exercise: str) -> str:
    return f"check-{exercise}"


def graded_cells(notebook: Mapping[str, Any]) -> dict[str, Any]:
    """The answer, check and written cells, by their nbgrader names."""
    cells = [cell for cell in notebook["cells"] if "nbgrader" in cell["metadata"]]
    return {cell["metadata"]["nbgrader"]["grade_id"]: cell for cell in cells}
