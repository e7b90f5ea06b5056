"""The book's pages in each language, for the site and for a learner's folder."""

import json
import posixpath
from pathlib import Path
from typing import Any

from grader.quizzes.chapter import with_quiz, without_quiz
from seqbook.content import CONTENT
from seqbook.i18n import Language, speaking
from seqbook.i18n.pages import translated_markdown, translated_notebook


def source_of(name: str) -> Path:
    """The English file of a page such as `book/index`, `book/05_lstm` or `exercises/05_lstm`."""
    if name.startswith("exercises/"):
        return CONTENT / name / f"{posixpath.basename(name)}.ipynb"
    markdown = CONTENT / f"{name}.md"
    return markdown if markdown.is_file() else markdown.with_suffix(".ipynb")


def translated_page(name: str, language: Language) -> str:
    """What that file holds in the language: Markdown, or a notebook's JSON."""
    source = source_of(name)
    text = source.read_text("utf-8")
    if language == "en":
        return text
    with speaking(language, name):
        if source.suffix == ".md":
            return translated_markdown(text)
        notebook = _with_translated_quiz(json.loads(text), source.stem)
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _with_translated_quiz(english: dict[str, Any], quiz: str) -> dict[str, Any]:
    for cell in _prose(english):
        cell["source"] = without_quiz("".join(cell["source"]), quiz)
    notebook = translated_notebook(english)
    for cell in _prose(notebook):
        cell["source"] = with_quiz(cell["source"], quiz).splitlines(keepends=True)
    return notebook


def _prose(notebook: dict[str, Any]) -> list[dict[str, Any]]:
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"]
