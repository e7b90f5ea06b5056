"""Chooses, for each student and assignment, the one notebook that counts."""

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path

from grader.cache import Cache
from grader.intake.attachments import with_attachments
from grader.intake.contents import Candidate, Contents
from grader.intake.owners import Files
from grader.intake.parts import has_its_name, joined, part_named
from grader.intake.translations import Translations
from grader.intake.uploads import Download, Upload, is_notebook, is_zip
from grader.project.assignment import Project
from grader.records import Leftovers, Receipt, Submission
from seqbook.checks.recording import Recording
from seqbook.digests import short_digest
from seqbook.errors import SeqbookError
from seqbook.messages import problem
from seqbook.running.notebooks import Unreadable, readable_bytes

# More answered folders or files than these, for one assignment, are a class and not a student.
_MOST_FOLDERS, _MOST_FILES = 3, 12

# Runs notebooks, and returns each one's points for the exercises.
Scorer = Callable[[list[Submission]], list[float]]


class Selection:
    def __init__(
        self,
        recordings: dict[str, Recording],
        download: Download,
        cache: Cache,
        leftovers: Leftovers,
        projects: Iterable[Project] = (),
    ) -> None:
        self._recordings, self._download = recordings, download
        self._contents = Contents(recordings, cache)
        self._leftovers, self._digests = leftovers, dict[Path, str]()
        self._projects = {each.name: Translations(each, download) for each in projects}

    def choose(
        self, files: dict[str, Files], fallback: str | None, score: Scorer
    ) -> list[Submission]:
        """`fallback` is the assignment for notebooks whose content does not tell."""
        self._contents.read_ahead(self._candidates(files, fallback))
        found = [work for each in files.items() for work in self._notebooks(*each, fallback)]
        _refuse_wrong_level(found, set(self._recordings))
        groups, used = [], set[tuple[str, str]]()
        for (student, _), rivals in sorted(self._rivals(found, fallback).items()):
            attached = [self._with_files(work, files[student]) for work in rivals]
            ranked = sorted((work for work, _ in attached), key=_rank, reverse=True)
            groups += [[w for w in ranked if w.part == p] for p in sorted({w.part for w in ranked})]
            used |= {(student, label) for _, labels in attached for label in labels}
        # A draft may answer more exercises than the final version, so only running them can tell.
        contested = [work for group in groups for work in _contenders(group)]
        scores = dict(zip(map(id, contested), score(contested), strict=True))
        used |= {(work.student, work.file) for work in found}
        self._leftovers.unused += [
            f"{student}/{upload.label}"
            for student, uploads in files.items()
            for _, upload in uploads
            if upload.parts[-1] and not upload.is_hidden and (student, upload.label) not in used
        ]
        strays = defaultdict(list)
        for work in (work for work in found if not (work.assignment or work.problem)):
            strays[work.student].append(work)
        best = [self._best(group, scores, strays[group[0].student]) for group in groups]
        return [self._joined([*parts]) for _, parts in groupby(best, key=lambda work: work.key)]

    def _with_files(self, work: Submission, files: Files) -> tuple[Submission, set[str]]:
        if project := self._projects.get(work.assignment):
            return project.attached(work, files)
        given = self._recordings[work.assignment].data_digests
        return with_attachments(work, files, self._download, given)

    def _joined(self, parts: list[Submission]) -> Submission:
        whole = joined(parts)
        self._leftovers.passed_over += [
            f"{work.title}: {work.problem}"
            for work in parts
            if work is not whole and work.part not in whole.parts
        ]
        return whole

    def _notebooks(self, student: str, files: Files, fallback: str | None) -> list[Submission]:
        """Or one entry that says what the student handed in instead."""
        files = [(receipt, upload) for receipt, upload in files if not upload.is_hidden]
        found = [
            work
            for receipt, upload in files
            if is_notebook(upload.parts[-1]) or (upload.problem and is_zip(upload.parts[-1]))
            if (work := self._notebook(student, receipt, upload, fallback))
        ]
        names = [upload.label for _, upload in files if upload.parts[-1]]
        last = max((receipt for receipt, _ in files), key=lambda r: r.order, default=Receipt())
        why = problem("other_files", files=", ".join(names[:5])) if names else problem("no_files")
        found = found or [Submission(student=student, assignment="", receipt=last, problem=why)]
        for project in self._projects.values():
            found = [project.recognised(work, files) for work in found]
        return found

    def _notebook(
        self, student: str, receipt: Receipt, upload: Upload, fallback: str | None
    ) -> Submission | None:
        """None for a chapter."""
        label, named = upload.label, self._named_in(upload.label)
        work = Submission(student=student, assignment=named, receipt=receipt, file=label)
        work = work.but(saved=upload.arrived, edited=upload.saved)
        try:
            file = self._candidate(upload, fallback)
            work = work.but(notebook=file.path, notebook_digest=file.digest)
            return self._read(work, file)
        except Unreadable as error:
            return self._placed(work.but(problem=str(error)), named)

    def _named_in(self, label: str) -> str:
        return max((n for n in self._recordings if n.lower() in label.lower()), key=len, default="")

    def _candidate(self, upload: Upload, fallback: str | None) -> Candidate:
        if not upload.path:
            raise Unreadable(upload.problem)
        if upload.path not in self._digests:
            self._digests[upload.path] = short_digest(readable_bytes(upload.path, upload.parts[-1]))
        digest, named = self._digests[upload.path], self._named_in(upload.label)
        otherwise, told = "" if fallback else named, fallback or named
        return Candidate(str(upload.path), digest, upload.label, otherwise, told)

    def _candidates(self, files: dict[str, Files], fallback: str | None) -> Iterator[Candidate]:
        for upload in (upload for theirs in files.values() for _, upload in theirs):
            if is_notebook(upload.parts[-1]) and not upload.is_hidden:
                with contextlib.suppress(Unreadable):
                    yield self._candidate(upload, fallback)

    def _placed(self, work: Submission, assignment: str) -> Submission:
        """For a file whose content does not tell which of the assignment's notebooks it is."""
        part = assignment and part_named(self._recordings[assignment], work.file)
        return work.but(assignment=assignment, parts={part: work.notebook_digest} if part else {})

    def _read(self, work: Submission, file: Candidate) -> Submission | None:
        is_chapter, assignment, attempted, wrote, is_foreign, part, language = self._contents.of(
            file
        )
        if is_foreign:
            why = problem("foreign", name=work.file, assignment=assignment)
            return work.but(assignment=assignment, problem=why, guessed=True, parts={})
        work = work.but(parts={part: work.notebook_digest} if part else {}, language=language)
        return (
            None
            if is_chapter
            else work.but(assignment=assignment, attempted=attempted, wrote=wrote)
        )

    def _rivals(
        self, found: list[Submission], fallback: str | None
    ) -> dict[tuple[str, str], list[Submission]]:
        collected, rivals = _collected(found, fallback), defaultdict(list)
        working = {work.student for work in found if work.attempted}
        strays = [work for work in found if not work.assignment]
        for work in (work for work in found if work.assignment):
            is_elsewhere = work.assignment not in collected
            if is_elsewhere and work.receipt.lms:  # an LMS's download is for one assignment
                wrong = problem("not_collected", name=work.file, assignment=work.assignment)
                strays.append(work.but(problem=wrong, attempted=0))
            elif is_elsewhere and not (work.attempted or work.problem) and work.student in working:
                # Someone who hands in their whole folder hands in next week's blank notebooks too.
                self._leftovers.passed_over.append(
                    f"{work.title}: untouched, and not being collected"
                )
            else:
                rivals[work.key].append(work)
        for stray in strays:
            for guess in self._guesses(stray, {fallback} if fallback else collected, rivals):
                rivals[guess.key].append(guess)
        return rivals

    def _guesses(
        self,
        stray: Submission,
        collected: set[str],
        rivals: dict[tuple[str, str], list[Submission]],
    ) -> list[Submission]:
        """Places a file that names no assignment, wherever its student has nothing better."""
        gaps = [
            assignment
            for assignment in sorted(collected)
            if not any(
                r.attempted
                and not r.guessed
                and self._placed(stray, assignment).part in ("", r.part)
                for r in rivals.get((stray.student, assignment), [])
            )
        ]
        if collected and not gaps:
            why = stray.problem or "answers no assignment"
            self._leftovers.passed_over.append(f"{stray.title}: {why}")
        elif len(collected) == 1 or (stray.problem and gaps):
            guesses = [self._placed(stray.but(guessed=True), assignment) for assignment in gaps]
            return [g if g.problem else self._read(g, _as_guessed(g)) or g for g in guesses]
        else:
            why = stray.problem or "Its content matches no assignment."
            self._leftovers.unplaced.append(
                f"{stray.title}: {why} Say which it is for with --assignment."
            )
        return []

    def _best(
        self, group: list[Submission], scores: dict[int, float], strays: list[Submission]
    ) -> Submission:
        """The first of equals, which is the one of highest rank."""
        best = max(group, key=lambda work: scores.get(id(work), -1))
        for other in (other for other in group if other is not best):
            why = f"{other.problem} {best.file} was taken instead".strip()
            if best.receipt.handed_in != other.receipt.handed_in:
                why += f", from the attempt of {best.receipt.handed_in}"
            elif scores.get(id(other), float("inf")) < scores.get(id(best), 0):
                why += ", since it scores higher"
            self._leftovers.passed_over.append(f"{other.title}: {why}")
        others = [w for w in [*(w for w in group if w.wrote), *strays] if w.file != best.file]
        for other in others[:_MOST_FILES] if best.attempted and not best.wrote else []:
            name = f"other-notebook-{other.notebook_digest[:8]}.ipynb"  # it may have the answer
            documents = best.documents | {name: other.notebook_digest}
            best = best.but(files=best.files | {name: other.notebook}, documents=documents)
        times = [w.receipt.handed_in for w in group if w.version == best.version != ""]
        return best.but(handed_in=min(filter(None, times), default=best.receipt.handed_in))


def _as_guessed(work: Submission) -> Candidate:
    name = work.assignment
    return Candidate(work.notebook, work.notebook_digest, work.file, otherwise=name, told=name)


def _rank(work: Submission) -> tuple[float, ...]:
    """The last attempt that has answers comes first. A damaged file may hold more than a blank."""
    attempt = work.receipt.attempt if work.attempted else 0
    kind = (
        bool(work.attempted),
        bool(work.problem),
        has_its_name(work),
        not work.guessed,
        work.wrote,
    )
    return attempt, *kind, work.attempted, work.receipt.order, work.edited


def _contenders(ranked: list[Submission]) -> list[Submission]:
    same = [w for w in ranked if w.attempted and w.receipt.attempt == ranked[0].receipt.attempt]
    same = [work for work in same if has_its_name(work)] or same
    return same[:_MOST_FILES] if len({work.notebook_digest for work in same}) > 1 else []


def _collected(found: list[Submission], fallback: str | None) -> set[str]:
    """The assignments that someone has answered. An LMS's download is for just one."""
    answered = Counter(name for _, name in {work.key for work in found if work.attempted})
    if not answered:
        return {work.assignment for work in found if work.assignment}
    if not any(work.receipt.lms for work in found):
        return set(answered)
    common = sorted(name for name, count in answered.items() if 2 * count >= max(answered.values()))
    if fallback in answered or (not fallback and len(common) == 1):
        return {fallback or common[0]}
    raise SeqbookError(
        f"This download has answers to {' and '.join(common)}. Say with --assignment which it is "
        "for, so that no other assignment's work is replaced."
    )


def _refuse_wrong_level(found: list[Submission], assignments: set[str]) -> None:
    """A folder one level too high or too low would merge students, or invent some."""
    students = {work.student for work in found}
    if misnamed := students & assignments:
        raise SeqbookError(
            f"{min(misnamed)} is an assignment and not a student. Name the folder that has a "
            "folder for each student, or say whose work this is with --student."
        )
    answers: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for work in (work for work in found if work.attempted and not work.receipt.lms):
        answers[*work.key, work.part].append(work.file)
    for (student, *_), labels in answers.items():
        below = [
            re.sub(rf"^{re.escape(student)}\.zip/({re.escape(student)}/)?", "", x) for x in labels
        ]
        folders = {label.partition("/")[0] for label in below if "/" in label}
        if len(folders) > (_MOST_FOLDERS if len(students) > 1 else 1) or len(labels) > _MOST_FILES:
            raise SeqbookError(
                f"{student} would be one student, but many files or folders in it answer the same "
                "assignment. If those are the students, grade that folder by itself; if not, "
                "remove all but one."
            )
