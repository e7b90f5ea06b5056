"""Chooses which of a student's files go with a notebook, for `seqbook check` and `grade` alike."""

import contextlib
import importlib.machinery
import os
import posixpath
import re
import sys
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import Path

from seqbook.running.notebooks import Notebook, is_litter
from seqbook.running.statements import readable_statements, words_in

MOST_FILES = 1_000
MOST_BYTES = 50 * 10**6
_MOST_LISTED = 20_000
_STEP_UP = re.compile(r"(?<!\.)\.\.(?!\.)|\.parents?\b|\bdirname\(|\bpardir\b")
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


def files_beside(notebook: Notebook, file: Path) -> dict[str, bytes]:
    """Those that the grader would give it, if its folder and what it names were handed in."""
    file = file.parent.resolve() / file.name
    paths = {path.as_posix().lstrip("/"): path for path in _nearby(notebook, file.parent)}
    sizes = {name: path.stat().st_size for name, path in paths.items()}
    chosen = files_for(notebook, file.as_posix().lstrip("/"), sizes)
    return {relative: paths[name].read_bytes() for relative, name in chosen.items()}


def _nearby(notebook: Notebook, folder: Path) -> Iterator[Path]:
    """The folder above may be the learner's home, so only what the code points to is listed."""
    code = "\n".join(cell.source for cell in notebook.cells if cell.is_code)
    places, words = [folder], words_in(code)
    steps_up = max(len(_STEP_UP.findall(line)) for line in code.split("\n"))
    for above in folder.parents[:steps_up]:
        with contextlib.suppress(OSError):
            places += [p for p in above.iterdir() if p.suffix == ".py" or words_in(p.stem) <= words]
    for place in places:
        found = [place] if place.is_file() else _walk(place)
        for path in islice(found, _MOST_LISTED):
            leads_out = path.is_symlink() and not path.resolve().is_relative_to(folder)
            if not leads_out and os.access(path, os.R_OK) and path.is_file():
                yield path


def _walk(folder: Path) -> Iterator[Path]:
    for here, folders, names in os.walk(folder):
        # A virtual environment is no part of the work.
        skipped = [f for f in folders if is_litter(f) or Path(here, f, "pyvenv.cfg").exists()]
        folders[:] = sorted(set(folders) - set(skipped))
        yield from (Path(here, name) for name in names)


def without_strays(notebook: Notebook) -> dict[str, bytes]:
    """Leaves out a file such as `torch.py`, which would hide a library and is not used itself."""
    modules = {p: c.decode(errors="replace") for p, c in notebook.files.items() if p[-3:] == ".py"}
    cells = [cell.source for cell in notebook.cells if cell.is_code]

    def is_stray(path: str) -> bool:
        name = path.removesuffix("/__init__.py").removesuffix(".py")
        if not (name.isidentifier() and _is_installed(name)):
            return False
        code = "\n".join([*cells, *(text for other, text in modules.items() if other != path)])
        wanted = words_in(" ".join(re.findall(rf"from {name} import (\([^)]*|.*)", code)))
        for alias in {name, *re.findall(rf"\b{name} as (\w+)", code)}:
            wanted.update(re.findall(rf"\b{alias}\.(\w+)", code))
        offered = {"py"}.union(*(each.binds for each in readable_statements(modules[path])))
        offered |= {Path(p).stem for p in modules if p.startswith(f"{name}/")}
        return not (wanted & offered or f"from {name} import *" in code)

    strays = set(filter(is_stray, modules))
    return {path: content for path, content in notebook.files.items() if path not in strays}


@cache
def _is_installed(name: str) -> bool:
    folders = [folder for folder in sys.path if folder]
    return bool(importlib.machinery.PathFinder.find_spec(name, folders))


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
