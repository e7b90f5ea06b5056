"""Puts Markdown and notebooks into the language that is being spoken. Code and outputs stay."""

import copy
from collections.abc import Mapping
from typing import Any

from seqbook.i18n import current_language, is_shown_as_written, translated
from seqbook.i18n.passages import with_passages
from seqbook.messages import translated_passage


def translated_markdown(markdown: str) -> str:
    """A passage with no current translation stays in English, with a note."""
    return markdown if is_shown_as_written() else with_passages(markdown, translated_passage)


def translated_notebook(notebook: Mapping[str, Any]) -> dict[str, Any]:
    """The cell of a written answer is the learner's, and keeps nbgrader's own placeholder."""
    result = copy.deepcopy(dict(notebook))
    if current_language() == "en":
        return result
    result["metadata"].setdefault("seqbook", {})["language"] = current_language()
    for cell in result["cells"]:
        if is_given_text(cell):
            cell["source"] = translated_markdown("".join(cell["source"]))
        for picture in described_pictures(cell):
            picture["alt"] = translated(picture["alt"])
    return result


def is_given_text(cell: Mapping[str, Any]) -> bool:
    is_answer = cell["metadata"].get("nbgrader", {}).get("solution")
    return cell["cell_type"] == "markdown" and not is_answer


def described_pictures(cell: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Where a plot's alt text stands: Jupyter reads its output's, and the site its cell's."""
    places = [output.get("metadata", {}).get("image/png") for output in cell.get("outputs", [])]
    places.append(cell["metadata"].get("mystnb", {}).get("image"))
    return [place for place in places if place and "alt" in place]
