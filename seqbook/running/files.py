"""Chooses which of a student's files go with a notebook, for `seqbook check` and `grade` alike."""

import posixpath
import re
import unicodedata
from collections.abc import Mapping
from functools import cache

from seqbook.running.notebooks import Notebook, is_litter

MOST_FILES = 1_000
MOST_BYTES = 50 * 10**6
_THE_COURSES = (".checks.json", ".hints.toml")


def files_for(notebook: Notebook, place: str, sizes: Mapping[str, int]) -> dict[str, str]:
    """Maps each file's path from the notebook's folder to its path as it was handed in.

    `sizes` has the bytes of all that was handed in, by POSIX path. `place` is the notebook's path.
    """
    code = _composed("\n".join(cell.source for cell in notebook.cells if cell.is_code))
    # A text cell may show a picture that lies elsewhere.
    text = _composed("\n".join(cell.source for cell in notebook.cells)).replace("%20", " ")
    folder, lower_text = posixpath.dirname(place), text.lower()

    @cache
    def spelling(name: str) -> str:
        """How the notebook names a file, if it does. Windows and macOS ignore the case."""
        if name.lower() not in lower_text:
            return ""
        pattern = rf"(?<![\w.-]){re.escape(name)}(?![\w-])"
        found = re.findall(pattern, code if _is_notebook(name) else text, re.IGNORECASE)
        return name if name in found else next(iter(found), "")

    @cache
    def names_folder(name: str) -> bool:
        pattern = rf"""["'/\\]{re.escape(name)}(?![\w.-])"""
        return name != ".." and name in code and bool(re.search(pattern, code))

    ranked = []
    for path in sizes.keys() - {place}:
        if {"", ".", ".."} & set(path.split("/")) or path.endswith(_THE_COURSES):
            continue
        *folders, name = _composed(posixpath.relpath(f"/{path}", f"/{folder}")).split("/")
        is_python, is_outside = name.endswith(".py"), ".." in folders
        in_named = any(map(names_folder, folders))
        has_litter = any(is_litter(f) and f != ".." and not names_folder(f) for f in folders)
        is_stray = _is_notebook(name) or is_litter(name) or (is_outside and not in_named)
        if has_litter or not (spelling(name) or (is_python and name[0] != ".") or not is_stray):
            continue
        first = is_python or bool(spelling(name))
        rank = not first, not (first or in_named), is_outside, sizes[path]
        spelt = spelling(name) if "." in name and not is_python else ""
        ranked.append((rank, "/".join([*folders, spelt or name]), path))
    chosen, room = dict[str, str](), MOST_BYTES
    for _, relative, path in sorted(ranked):
        for each in (relative, *_by_way_of_parent(relative, folder, code)):
            if sizes[path] <= room and len(chosen) < MOST_FILES and each not in chosen:
                chosen[each], room = path, room - sizes[path]
    return chosen


def _by_way_of_parent(relative: str, folder: str, code: str) -> list[str]:
    """For code that steps out of the notebook's folder, and back in by its name."""
    name = posixpath.basename(folder)
    pattern = rf"(\.\./|cd |from |import ){re.escape(name)}\b"
    is_used = name and name in code and not relative.startswith("../") and re.search(pattern, code)
    return [f"../{name}/{relative}"] if is_used else []


def _is_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def _composed(text: str) -> str:
    """A Mac stores "é" in a file's name as two characters, and types it as one."""
    return unicodedata.normalize("NFC", text)
