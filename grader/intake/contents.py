"""Tells from its content which assignment a notebook is, and how much of it is answered."""

import contextlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from grader.cache import Cache
from grader.intake.parts import SURE, part_of
from grader.parallel import on_all_cores
from seqbook.checks.recording import Recording
from seqbook.i18n import Language
from seqbook.running.notebooks import Notebook, Unreadable, read_notebook
from seqbook.running.plain.matching import Matching
from seqbook.running.plain.questions import answers_in
from seqbook.running.work import assignment_of, defines, find_work
from seqbook.running.written import has_its_text


class Candidate(NamedTuple):
    path: str
    digest: str
    label: str
    # Its assignment if the content does not tell, and the one that its name or the instructor says.
    otherwise: str
    told: str


class Content(NamedTuple):
    is_chapter: bool = False
    assignment: str = ""
    attempted: int = 0
    wrote: bool = False
    is_foreign: bool = False
    part: str = ""
    language: Language | None = None


class Contents:
    def __init__(self, recordings: dict[str, Recording], cache: Cache) -> None:
        self._recordings, self._cache = recordings, cache
        self._releases = [recording.source_digest for recording in recordings.values()]

    def of(self, file: Candidate) -> Content:
        """Raises `Unreadable`."""
        return self._cache.cached(Content, self._key(file), partial(_read, self._recordings, file))

    def read_ahead(self, files: Iterable[Candidate]) -> None:
        """On all the cores, so that `of` finds them in the cache."""
        new = [(file, file) for file in files if not self._cache.get(Content, self._key(file))]
        read = partial(_if_readable, self._recordings)
        for file, content in on_all_cores(read, new, len(new)):
            if content:
                self._cache.put(Content, self._key(file), content)

    def _key(self, file: Candidate) -> object:
        return "content", self._releases, file._replace(path="")


def _if_readable(recordings: dict[str, Recording], file: Candidate) -> Content | None:
    with contextlib.suppress(Unreadable):
        return _read(recordings, file)
    return None


def _read(recordings: dict[str, Recording], file: Candidate) -> Content:
    notebook = read_notebook(Path(file.path), file.label.rpartition("/")[2])
    return _content_of(notebook, file.label, recordings, file.otherwise, file.told)


def _content_of(
    notebook: Notebook, label: str, recordings: dict[str, Recording], otherwise: str, told: str
) -> Content:
    if notebook.is_chapter:
        return Content(is_chapter=True)
    found = assignment_of(notebook, (each for each in recordings.values() if not each.notebooks))
    if (plain := part_of(notebook, label, recordings.values(), told)) and (
        plain[2] >= SURE or not found
    ):
        name, part, _ = plain
        matching = Matching(notebook, next(n for n in recordings[name].notebooks if n.name == part))
        wrote = any(answers_in(matching, {})[0].values())
        return Content(False, name, matching.attempted, wrote, part=part)
    if not (name := found or otherwise):
        return Content()
    if recordings[name].notebooks:
        return Content(assignment=name, is_foreign=True)
    recording, work = recordings[name], find_work(notebook, recordings[name])
    is_ours = (
        found
        or work.attempted
        or any(
            any(defines(cell.source, exercise.name) for exercise in recording.exercises)
            or f'check("{name}"' in cell.source
            for cell in notebook.cells
        )
        or has_its_text(notebook.cells, recording)
    )
    wrote = any(work.written.values()) or any(work.pictures.values())
    return Content(False, name, len(work.attempted), wrote, not is_ours, language=notebook.language)
