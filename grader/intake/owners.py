"""Says whose each file is: by an LMS's name for it, or by the folder that it lies in."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath

from grader.intake.uploads import Download, Upload, is_notebook, is_zip
from grader.lms import SYSTEMS
from grader.lms.base import Claim, Listing
from grader.records import Receipt, usable_id
from grader.students.roster import Roster
from seqbook.running.notebooks import is_litter

# One student's files, with names that start below their own folder.
Files = list[tuple[Receipt, Upload]]


class Owners:
    def __init__(
        self, download: Download, assignments: Collection[str], roster: Roster | None
    ) -> None:
        self._download, self._assignments, self._roster = download, assignments, roster
        self.files: dict[str, Files] = defaultdict(list)
        self.unplaced: list[str] = []
        self._origins: dict[str, str] = {}

    def sort(self, uploads: list[Upload], in_archive: bool = False) -> None:
        """`in_archive` lets the students' folders lie inside one more, as when one is zipped."""
        claimed, entries = self._claims(uploads), _by_entry(uploads)
        is_wrapped = in_archive and len(entries) == 1 and not claimed
        if is_wrapped and len(_by_entry(_one_down(uploads))) > 1:
            self.sort(_one_down(uploads))
            return
        for name, files in sorted(entries.items(), key=lambda entry: not _is_folder(*entry)):
            if name in claimed:
                self._give(name, files, claimed[name])
            elif self._is_download(_one_down(files)):
                self.sort(_one_down(files))
            elif _is_folder(name, files):
                self._give(name, files, [Claim(name, Receipt())])
            elif not claimed and (is_notebook(name) or is_zip(name)):
                self._give(name, files, [Claim(PurePosixPath(name).stem, Receipt(), name)])
            else:
                self.unplaced.append(f"{name}: its name does not say whose it is")

    def _give(self, name: str, files: list[Upload], claims: list[Claim]) -> None:
        for claim in claims:
            student, origin = usable_id(claim.student), claim.receipt.lms or f"/{name}"
            if self._origins.setdefault(student, origin) != origin:
                self.unplaced.append(f"{name}: another student has the same name")
                continue
            for upload in files:
                parts = (claim.file, *upload.parts[1:]) if claim.file else upload.parts[1:]
                self.files[student].append((claim.receipt, replace(upload, parts=parts or ("",))))

    def _claims(self, uploads: list[Upload]) -> dict[str, list[Claim]]:
        entries = _by_entry(uploads)
        names = {name: _is_folder(name, files) for name, files in entries.items()}
        claims: dict[str, list[Claim]] = {}
        for system in SYSTEMS.values():
            left = {name: is_folder for name, is_folder in names.items() if name not in claims}
            claims |= system.claims(
                Listing(
                    left,
                    lambda name: self._download.read(entries[name][0]),
                    self._assignments,
                    self._roster,
                )
            )
        return claims

    def _is_download(self, uploads: list[Upload]) -> bool:
        """Whether a folder holds an LMS's download. One such name could be a student's own."""
        claims = [claim for claims in self._claims(uploads).values() for claim in claims]
        if not claims and len(_by_entry(uploads)) == 1:
            return self._is_download(_one_down(uploads))
        # So could hw_1_2_final.ipynb beside hw_2_2_old.ipynb, which no LMS gave a time.
        people = {
            c.student if c.receipt.one_off or c.receipt.handed_in else c.receipt.name or c.student
            for c in claims
        }
        return len(people) > 1


def _by_entry(uploads: list[Upload]) -> dict[str, list[Upload]]:
    entries: dict[str, list[Upload]] = defaultdict(list)
    for upload in uploads:
        if upload.parts[0] and not is_litter(upload.parts[0]):
            entries[upload.parts[0]].append(upload)
    return entries


def _one_down(uploads: list[Upload]) -> list[Upload]:
    return [replace(upload, parts=upload.parts[1:]) for upload in uploads if upload.parts[1:]]


def _is_folder(name: str, files: list[Upload]) -> bool:
    return any(upload.parts[1:] for upload in files) and not is_zip(name)
