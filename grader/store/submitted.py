"""The students' files in `submitted/`, which nbgrader's `collect` may change too."""

import base64
import contextlib
import os
import re
import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from grader.cache import Cache, stamp_of
from grader.records import ABOVE, Picture, Submission
from grader.store.folder import Folder
from seqbook.digests import short_digest
from seqbook.errors import SeqbookError
from seqbook.running.notebooks import (
    Notebook,
    Unreadable,
    is_litter,
    parse_notebook,
    read_notebook,
    stored_pictures,
)
from seqbook.running.result import Result

_INLINED = re.compile(r"data:(image/[\w+]+);base64,([\w+/=%]+)")
_PICTURES = {f".{kind}": f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp", "bmp")}
_PICTURES |= {".jpg": "image/jpeg", ".svg": "image/svg+xml"}


def keep(folder: Folder, work: Submission, cache: Cache) -> Submission:
    """Copies in what does not lie there already. What that replaces moves to `history/`."""
    home, own = folder.submitted.joinpath(*work.key), f"{work.part or work.assignment}.ipynb"

    def kept(source: str, name: str) -> str:
        if place := _place_in_submitted(folder, work, source):
            return place
        target = home.joinpath(*(ABOVE if part == ".." else part for part in name.split("/")))
        for path in (target, *target.parents):
            if path.is_dir() if path == target else path.is_file():  # it is in the way
                discard(folder, path)
        folder.replace(target, Path(source).read_bytes())
        return target.relative_to(folder.root).as_posix()

    if work.problem:  # a project's translations wait for their notebook
        files = {name: kept(work.files[name], name) for name in work.translations}
        return work.but(notebook="", files=files, folder_digest=digest_of(home, cache))
    files = {n: kept(source, f"_{n}" if n == own else n) for n, source in work.files.items()}
    notebook = kept(work.notebook, own)
    if not _place_in_submitted(folder, work, work.notebook):
        for path in set(_files_in(home)) - {folder.root / p for p in (notebook, *files.values())}:
            discard(folder, path)
    return work.but(notebook=notebook, files=files, folder_digest=digest_of(home, cache))


def _place_in_submitted(folder: Folder, work: Submission, source: str) -> str:
    """Empty for a file from elsewhere, and for one that would go with another student's work."""
    path, submitted = Path(source).resolve(), folder.real_submitted
    parts = path.relative_to(submitted).parts if path.is_relative_to(submitted) else ()
    is_anothers = parts[1:2] == (work.assignment,) and parts[0] != work.student
    return "/".join(["submitted", *parts]) if parts and not is_anothers else ""


def discard(folder: Folder, path: Path) -> None:
    """Moves a file, or all in a folder, to `history/`."""
    for file in [path] if path.is_file() else _files_in(path):
        folder.keep_in_history(file)
        file.unlink()
    shutil.rmtree(path, ignore_errors=True)


def load(folder: Folder, work: Submission) -> Notebook:
    path = folder.root / work.notebook
    if not path.is_file() or short_digest(path.read_bytes()) != work.notebook_digest:
        raise SeqbookError(f"{work.notebook} is not what was handed in. Grade the download again.")
    files = {name: (folder.root / place).read_bytes() for name, place in work.files.items()}
    files |= {f"{work.part}.ipynb": path.read_bytes()} if work.part else {}
    return replace(read_notebook(path, work.file.rpartition("/")[2]), files=files)


def for_reader(folder: Folder, work: Submission) -> tuple[Notebook, dict[str, Picture]]:
    """With all its pictures by digest, whether pasted, plotted, inlined or in files."""
    notebook = parse_notebook(stored := (folder.root / work.notebook).read_bytes(), work.file)
    held = stored_pictures(stored)
    for name in [f"{part}.ipynb" for part in work.parts][1:]:  # they follow it, as if they were one
        with contextlib.suppress(Unreadable):
            other = parse_notebook(stored := (folder.root / work.files[name]).read_bytes(), name)
            notebook.cells.extend(other.cells)
            held += stored_pictures(stored)
    inlined = [found for cell in notebook.cells for found in _INLINED.findall(cell.source)]
    names, found = defaultdict(set), []
    for name, digest in (pair for cell in notebook.cells for pair in cell.attachments):
        names[digest].add(name)
    for kind, text in (*held, *inlined):
        with contextlib.suppress(ValueError):
            found.append((kind, base64.b64decode(unquote(text))))
    for name, place in work.files.items():
        if (kind := _PICTURES.get(Path(name).suffix.lower())) and (folder.root / place).is_file():
            found.append((kind, content := (folder.root / place).read_bytes()))
            names[short_digest(content)].add(name)
    shown = {short_digest(c): (kind, c) for kind, c in found if kind in _PICTURES.values()}
    return notebook, {d: Picture(d, *each, frozenset(names[d])) for d, each in shown.items()}


def pictures_in(folder: Folder, work: Submission, result: Result) -> dict[str, list[Picture]]:
    """By written question. A notebook that has gone missing shows none."""
    with contextlib.suppress(SeqbookError, OSError):
        known = for_reader(folder, work)[1] if result.pictures else {}
        return {n: [known[d] for d in each if d in known] for n, each in result.pictures.items()}
    return {}


def changed_folders(
    folder: Folder, known: dict[tuple[str, str], str], assignments: list[str], cache: Cache
) -> set[tuple[str, str]]:
    """Those that hold something else than when their work was taken in. `known` are the digests."""
    students = os.listdir(folder.submitted) if folder.submitted.is_dir() else []  # noqa: PTH208
    keys = [
        (student, name)
        for student in students
        for name in assignments
        if not is_litter(student) and os.path.isdir(f"{folder.submitted}/{student}/{name}")  # noqa: PTH112
    ]
    found = {key: digest_of(folder.submitted.joinpath(*key), cache) for key in keys}
    return {key for key, digest in found.items() if digest not in ("", known.get(key))}


def digest_of(home: Path, cache: Cache) -> str:
    """Empty for a folder with nothing in it. A file is read only if its size or date is new."""
    files = _files_in(home)

    def digest() -> str:
        contents = [(p.relative_to(home).as_posix(), short_digest(p.read_bytes())) for p in files]
        return short_digest(ascii(contents).encode())

    return cache.cached(str, ("folder", stamp_of(files)), digest) if files else ""


def _files_in(home: Path) -> list[Path]:
    """No link is followed, unless it is `home` itself."""
    found = []
    with contextlib.suppress(OSError), os.scandir(home) as entries:
        for entry in (entry for entry in entries if not is_litter(entry.name)):
            if entry.is_dir(follow_symlinks=False):
                found += _files_in(home / entry.name)
            elif entry.is_file(follow_symlinks=False):
                found.append(home / entry.name)
    return sorted(found)
