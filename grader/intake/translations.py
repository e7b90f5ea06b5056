"""Finds the file of translations that goes with a project's notebook, whatever it is called."""

import re
import shutil
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from grader.intake.attachments import digests_of, files_digest, with_attachments
from grader.intake.owners import Files
from grader.intake.uploads import Download, Upload, is_notebook
from grader.project.assignment import Project, as_text
from grader.records import Receipt, Submission, usable_id
from seqbook.project.data import FOLDER
from seqbook.project.translations import FILE, MOST_MEGABYTES, WrongFile, has_ids, lines_in

_TABLES = {".tsv", ".csv", ".txt", ".tab", ".xlsx", ".out", ".hyp", ""}
_DOCUMENTS = {".pdf", ".md", ".html", ".png", ".jpg", ".jpeg", ".py"}
_MOST_LOOKED_AT = 30
# What a browser or an LMS adds to the name of a second file, which is often the newer one.
_COPY_NUMBER = re.compile(r"( ?\(\d+\)|-\d+)+(?=\.\w+$)")


class _Candidate(NamedTuple):
    receipt: Receipt
    upload: Upload
    path: Path
    is_readable: bool


class Translations:
    def __init__(self, project: Project, download: Download) -> None:
        self._project, self._download = project, download
        self._looked_at: dict[tuple[str, int], _Candidate | None] = {}

    @cached_property
    def _given(self) -> dict[str, str]:
        return self._project.data.handed_out

    def recognised(self, work: Submission, files: Files) -> Submission:
        """The starter has code of its own, so only translations or a report are an attempt.

        Translations that came with no notebook at all say which assignment they are for.
        """
        if work.assignment == self._project.name and not work.problem:
            return work.but(attempted=int(work.wrote or bool(self._candidates(work, files))))
        if not work.file and any(each.is_readable for each in self._candidates(work, files)):
            return work.but(assignment=self._project.name, attempted=1)
        return work

    def attached(self, work: Submission, files: Files) -> tuple[Submission, set[str]]:
        """As `with_attachments`. The last attempt's counts, and there the one with our name."""

        def rank(each: _Candidate) -> tuple[int, ...]:
            folder, _, name = each.upload.label.rpartition("/")
            is_beside = folder == work.file.rpartition("/")[0]
            has_our_name = _COPY_NUMBER.sub("", name).lower() == FILE
            return each.receipt.attempt, has_our_name, each.is_readable, is_beside

        found = self._candidates(work, files)
        rest = [file for file in files if not any(file[1] is each.upload for each in found)]
        work, used = with_attachments(work, rest, self._download, self._given)
        best = [each for each in found if rank(each) == max(map(rank, found))]
        # A file that an LMS has numbered is listed under both of its names.
        sources = {(each.upload.path, each.upload.member): each for each in best}
        chosen = [*sources.values()]
        own = {
            usable_id(" ".join(each.upload.parts[0 if chosen[1:] else -1 :])): str(each.path)
            for each in chosen
        }
        if chosen and (last := chosen[0].receipt).attempt > work.receipt.attempt:
            work = work.but(handed_in=last.handed_in, order=last.order, attempt=last.attempt)
        # Each student's copy of the training pairs would take megabytes.
        others = {name: path for name, path in work.files.items() if name not in self._given}
        work = self.recognised(_having(work, others, own), files)
        return work, used | {u.label for _, u in files if (u.path, u.member) in sources}

    def _candidates(self, work: Submission, files: Files) -> list[_Candidate]:
        likely = sorted((f for f in files if _may_be(f[1])), key=lambda f: not _is_named(f[1]))
        found = []
        for receipt, upload in likely[:_MOST_LOOKED_AT]:
            if (key := (work.student, id(upload))) not in self._looked_at:
                self._looked_at[key] = self._candidate(receipt, upload)
            found.append(self._looked_at[key])
        return [each for each in found if each]

    def _candidate(self, receipt: Receipt, upload: Upload) -> _Candidate | None:
        """One that cannot be read must have ids, about enough lines, or a name that says so."""
        if not (path := self._download.unpacked(upload)):
            return None
        lines, name, wanted = [], upload.parts[-1], len(self._project.test.ids)
        try:
            lines = lines_in(as_text(path, name), name)
            self._project.translations_in(path, name)
        except WrongFile:
            is_like_it = has_ids(lines) or wanted / 2 < len(lines) < 2 * wanted
            if f"{FOLDER}/{name}" in self._given or not (is_like_it or _is_named(upload)):
                return None
            return _Candidate(receipt, upload, path, is_readable=False)
        return _Candidate(receipt, upload, path, is_readable=True)


def _may_be(upload: Upload) -> bool:
    name = upload.parts[-1] if upload.path and not upload.is_hidden else ""
    suffix = PurePosixPath(name).suffix.lower()
    if not name or is_notebook(name) or suffix in _DOCUMENTS:
        return False
    is_small = upload.size <= MOST_MEGABYTES * 10**6
    is_ours = PurePosixPath(name).stem.lower() == PurePosixPath(FILE).stem
    return is_ours or (is_small and suffix in _TABLES)


def _is_named(upload: Upload) -> bool:
    return "translation" in upload.parts[-1].lower()


def with_earlier_half(
    new: Submission, old: Submission | None, root: Path, scratch: Path
) -> Submission:
    """Handing in the notebook or the translations again does not take back the other."""
    if not old or not (old.translations or new.translations):
        return new
    places = {name: str(root / place) for name, place in old.files.items()}
    if not all((root / p).is_file() for p in filter(None, [old.notebook, *old.files.values()])):
        return new
    # Unreadable work that release 0.5.0 stored names translations that it did not keep.
    earlier = {name: places.pop(name) for name in old.translations if name in places}
    if not new.translations:
        return _having(new, new.files, earlier)
    if new.file or old.problem:
        return new
    # A copy, so that the course stores it all anew and the earlier translations move away.
    shutil.copy(root / old.notebook, notebook := scratch / old.notebook_digest)
    of_notebook = "file", "notebook_digest", "documents", "wrote", "language"
    kept = {name: getattr(old, name) for name in of_notebook}
    return _having(new.but(problem="", notebook=str(notebook), **kept), places, new.files)


def _having(work: Submission, others: dict[str, str], translations: dict[str, str]) -> Submission:
    files = others | translations
    digest = files_digest(digests_of({name: Path(path) for name, path in files.items()}))
    return work.but(files=files, files_digest=digest, translations=[*translations])
