"""The students' files in `submitted/`, which nbgrader's `collect` may change too."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from grader.cache import Cache
from grader.records import Submission
from grader.store.folder import Folder
from seqbook.digests import short_digest
from seqbook.errors import SeqbookError
from seqbook.running.notebooks import Notebook, is_litter, read_notebook

# For a file that lay above the notebook's folder.
_ABOVE = "_above"


def keep(folder: Folder, work: Submission, cache: Cache) -> Submission:
    """Copies in what does not lie there already. What that replaces moves to `history/`."""
    root, home = folder.root.resolve(), folder.submitted.joinpath(*work.key)

    def kept(source: str, name: str) -> str:
        if (path := Path(source).resolve()).is_relative_to(folder.submitted.resolve()):
            return f"submitted/{path.relative_to(folder.submitted.resolve()).as_posix()}"
        target = home.joinpath(*(_ABOVE if part == ".." else part for part in name.split("/")))
        for blocker in [p for p in target.parents if p.is_file()] + [target] * target.is_dir():
            discard(folder, blocker)
        folder.replace(target, path.read_bytes())
        return target.relative_to(folder.root).as_posix()

    if work.problem:
        work = work.but(notebook="", files={})
    else:
        own, is_copied = (
            f"{work.assignment}.ipynb",
            not Path(work.notebook).resolve().is_relative_to(folder.submitted.resolve()),
        )
        files = {
            name.replace(f"{_ABOVE}/", "../"): kept(source, f"_{name}" if name == own else name)
            for name, source in work.files.items()
        }
        work = work.but(notebook=kept(work.notebook, own), files=files)
        wanted = {root / place for place in [work.notebook, *files.values()]}
        for path in _files_in(home) if is_copied else []:
            if root / path.relative_to(folder.root) not in wanted:
                discard(folder, path)
    return work.but(folder_digest=digest_of(home, cache))


def discard(folder: Folder, path: Path) -> None:
    """Moves a file, or all in a folder, to `history/`."""
    for file in _files_in(path) if path.is_dir() else [path] * path.is_file():
        folder.keep_in_history(file)
        file.unlink()
    shutil.rmtree(path, ignore_errors=True)


def load(folder: Folder, work: Submission) -> Notebook:
    path = folder.root / work.notebook
    if not path.is_file() or short_digest(path.read_bytes()) != work.notebook_digest:
        raise SeqbookError(f"{work.notebook} is not what was handed in. Grade the download again.")
    files = {name: (folder.root / place).read_bytes() for name, place in work.files.items()}
    return replace(read_notebook(path), files=files)


def changed_folders(
    folder: Folder, known: dict[tuple[str, str], str], assignments: list[str], cache: Cache
) -> set[tuple[str, str]]:
    """Those that hold something else than when their work was taken in. `known` are the digests."""
    students = os.listdir(folder.submitted) if folder.submitted.is_dir() else []  # noqa: PTH208
    keys = [
        (student, name) for student in students if not is_litter(student) for name in assignments
    ]
    found = {key: digest_of(folder.submitted.joinpath(*key), cache) for key in keys}
    return {key for key, digest in found.items() if digest not in ("", known.get(key))}


def digest_of(home: Path, cache: Cache) -> str:
    """Empty for a folder with nothing in it. A file is read only if its size or date is new."""
    facts = {path: path.stat() for path in _files_in(home)}
    listing = [
        (str(path), each.st_size, each.st_mtime_ns, each.st_ino) for path, each in facts.items()
    ]

    def digest() -> str:
        contents = [(p.relative_to(home).as_posix(), short_digest(p.read_bytes())) for p in facts]
        return short_digest(ascii(contents).encode())

    return cache.cached(str, ("folder", listing), digest) if facts else ""


def _files_in(home: Path) -> list[Path]:
    found = []
    for above, folders, names in os.walk(home):
        folders[:] = [name for name in folders if not is_litter(name)]
        found += [Path(above, name) for name in names if not is_litter(name)]
    return sorted(path for path in found if path.is_file() and not path.is_symlink())
