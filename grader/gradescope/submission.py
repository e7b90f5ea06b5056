"""Finds the work among the files that a student has uploaded."""

from dataclasses import replace
from pathlib import Path

from seqbook.checks.recording import GivenNotebook, Recording
from seqbook.messages import words
from seqbook.running.files import files_for
from seqbook.running.notebooks import Notebook, Unreadable, files_under, read_notebook
from seqbook.running.plain.matching import likeness
from seqbook.running.work import find_work


def handed_in(folder: Path, recording: Recording) -> tuple[list[str], Notebook]:
    """The names of the notebooks that count, and what is to be run."""
    # We may read anything, so a link must not lead us out.
    inside = [p for p in files_under(folder) if p.resolve().is_relative_to(folder.resolve())]
    paths = {path.relative_to(folder).as_posix(): path for path in inside}
    notebooks = _notebooks(paths, recording)
    parts = _parts(notebooks, recording.notebooks)

    def rank(name: str) -> tuple[int, bool]:
        attempted = len(find_work(notebooks[name], recording).attempted)
        return attempted, paths[name].stem == recording.assignment

    chosen = list(parts.values()) or [max(notebooks, key=rank)]
    sizes, places = {name: path.stat().st_size for name, path in paths.items()}, dict[str, str]()
    for name in chosen:
        places |= files_for(notebooks[name], name, sizes)
    files = {name: paths[place].read_bytes() for name, place in (places | parts).items()}
    return chosen, replace(notebooks[chosen[0]], files=files)


def _notebooks(paths: dict[str, Path], recording: Recording) -> dict[str, Notebook]:
    """At least one."""
    found, problem = {}, words("problems.no_notebook", name=recording.assignment)
    for name in (name for name in paths if name.lower().endswith(".ipynb")):
        try:
            if not (notebook := read_notebook(paths[name])).is_chapter:
                found[name] = notebook
        except Unreadable as error:
            problem = str(error)
    if not found:
        raise Unreadable(problem)
    return found


def _parts(notebooks: dict[str, Notebook], given: list[GivenNotebook]) -> dict[str, str]:
    """For a plain nbgrader assignment: by its file's own name, the upload that is most like it."""
    pairs = [
        (likeness(notebook, part), Path(name).stem == part.name, f"{part.name}.ipynb", name)
        for name, notebook in notebooks.items()
        for part in given
    ]
    parts: dict[str, str] = {}
    for share, has_its_name, part, name in sorted(pairs, reverse=True):
        if (share or has_its_name) and name not in parts.values():
            parts.setdefault(part, name)
    return dict(sorted(parts.items()))
