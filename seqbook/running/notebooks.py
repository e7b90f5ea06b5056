"""Reads a notebook as it was handed in. Only the cells' text is trusted to have survived."""

import base64
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seqbook.digests import short_digest
from seqbook.errors import SeqbookError
from seqbook.i18n import Language
from seqbook.i18n.choosing import language_of_notebook
from seqbook.messages import problem

MOST_MEGABYTES = 100
MOST_CELLS = 5_000
MOST_CODE_CHARACTERS = 10**7
_MOST_OUTPUT = 3_000  # characters
_PASS = re.compile(r"✓ (\w+):")


class Unreadable(SeqbookError):
    """The file is not a notebook that can be opened."""


@dataclass(frozen=True)
class Cell:
    number: int
    is_code: bool
    source: str
    # The exercise or question that the cell was given for, if it still says so.
    name: str
    # The name of each picture that was pasted into it, with a digest of the picture.
    attachments: tuple[tuple[str, str], ...] = ()
    # For a marker: how its saved output begins, and a digest of each picture there.
    output: str = ""
    drawn: tuple[str, ...] = ()


@dataclass(frozen=True)
class Notebook:
    cells: list[Cell]
    is_chapter: bool
    # The student's other files, by their path from the notebook's folder, which may begin "../".
    files: dict[str, bytes] = field(default_factory=dict)
    # The exercises that pass in its saved output. Anyone can type that, so it earns nothing.
    saved_passes: frozenset[str] = frozenset()
    # Its own name and content, if its code may look for them.
    itself: tuple[str, bytes] | None = None
    # That of the edition which it came from, if it tells.
    language: Language | None = None


def notebooks_under(folder: Path) -> list[Path]:
    """Every notebook below `folder`, without editors' checkpoints and archivers' litter."""
    return [path for path in files_under(folder) if path.suffix.lower() == ".ipynb"]


def files_under(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(map(is_litter, path.relative_to(folder).parts))
    )


def is_litter(name: str) -> bool:
    return name.startswith(".") or name in {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}


def readable_bytes(path: Path, name: str) -> bytes:
    try:
        if path.stat().st_size > MOST_MEGABYTES * 10**6:
            raise Unreadable(problem("too_large", name=name, most=MOST_MEGABYTES))
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(problem("not_opened", name=name, reason=str(error.strerror))) from None


def read_notebook(path: Path, name: str = "") -> Notebook:
    """`name` is what messages call the file, if not its own name."""
    name = name or path.name
    return parse_notebook(readable_bytes(path, name), name)


def parse_notebook(stored: bytes, name: str) -> Notebook:
    try:
        content = json.loads(stored)
    except (ValueError, RecursionError):
        raise Unreadable(problem("cut_short" if stored else "empty", name=name)) from None
    try:
        # Before version 4 the cells lay in worksheets, and a code cell's text was its "input".
        sheets = [content] if "cells" in content else content["worksheets"]
        listed = [cell for sheet in sheets for cell in sheet["cells"]]
        if len(listed) > MOST_CELLS:
            raise Unreadable(problem("many_cells", name=name, most=MOST_CELLS))
        line_end = "\n" if content.get("nbformat") == 2 else ""  # that version stores none
        cells = [_cell(number, cell, line_end) for number, cell in enumerate(listed, start=1)]
        if sum(len(cell.source) for cell in cells if cell.is_code) > MOST_CODE_CHARACTERS:
            raise Unreadable(problem("much_code", name=name, most=MOST_CODE_CHARACTERS))
        is_chapter = bool(_at(content, "metadata", "seqbook", "fingerprint"))
        looks = any(cell.is_code and "ipynb" in cell.source for cell in cells)
        itself = (name, stored) if looks else None
        stated = _at(content, "metadata", "seqbook", "language")
        language = language_of_notebook(stated, (c.source for c in cells if not c.is_code))
        return Notebook(cells, is_chapter, {}, _saved_passes(listed), itself, language)
    except (LookupError, TypeError, AttributeError):
        raise Unreadable(problem("not_a_notebook", name=name)) from None


def stored_pictures(stored: bytes) -> list[tuple[str, str]]:
    """The type and base64 of all that are pasted into a readable notebook, or drawn in it."""
    found: list[tuple[str, str]] = []
    json.loads(stored, object_hook=lambda part: found.extend(_pictures(part)))
    return found


def picture_digest(base64_text: str) -> str:
    """Of the picture itself, so that it is the same when pasted, inlined or linked."""
    try:
        return short_digest(base64.b64decode(base64_text))
    except ValueError:
        return short_digest(base64_text.encode(errors="replace"))


def _cell(number: int, cell: dict[str, Any], line_end: str) -> Cell:
    lines = cell.get("source") or cell.get("input") or ""
    text = (lines if isinstance(lines, str) else line_end.join(lines)).replace("\r\n", "\n")
    name = _at(cell, "metadata", "nbgrader", "grade_id") or cell.get("id") or ""
    pasted = tuple(
        (file, picture_digest(data))
        for file, forms in _items(cell.get("attachments"))
        for _, data in _pictures(forms)
    )
    is_code = cell.get("cell_type") == "code"
    return Cell(number, is_code, _storable(text), str(name), pasted, *_saved_output(cell))


def _saved_output(cell: dict[str, Any]) -> tuple[str, tuple[str, ...]]:
    texts, pictures = [], []
    for each in cell["outputs"] if isinstance(cell.get("outputs"), list) else []:
        if forms := _pictures(_at(each, "data")):
            pictures.append(picture_digest(forms[0][1]))
        elif text := _at(each, "text") or _at(each, "data", "text/plain") or _at(each, "ename"):
            texts.append(_text(text)[:_MOST_OUTPUT].rstrip("\n"))
    output = "\n".join(texts)
    return _storable(output[:_MOST_OUTPUT]) + " …" * (len(output) >= _MOST_OUTPUT), tuple(pictures)


def _pictures(forms: Any) -> list[tuple[str, str]]:
    """Each form's type and base64. SVG may be stored as it is."""
    texts = [(kind, _text(data)) for kind, data in _items(forms) if kind.startswith("image/")]
    return [
        (kind, base64.b64encode(_storable(text).encode()).decode() if "<" in text else text)
        for kind, text in texts
    ]


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _saved_passes(cells: list[dict[str, Any]]) -> frozenset[str]:
    outputs = [
        o for cell in cells if isinstance(cell.get("outputs"), list) for o in cell["outputs"]
    ]
    return frozenset(name for each in outputs for name in _PASS.findall(_text(_at(each, "text"))))


def _text(stored: Any) -> str:
    return "".join(map(str, stored)) if isinstance(stored, list) else str(stored)


def _items(content: Any) -> list[tuple[str, Any]]:
    return list(content.items()) if isinstance(content, dict) else []


def _at(content: Any, *keys: str) -> Any:
    for key in keys:
        content = content.get(key) if isinstance(content, dict) else None
    return content
