"""Where everything lies in a course folder."""

import contextlib
import json
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from grader.assignments.assignment import Assignment, assignments_in
from grader.assignments.plain.assignment import plain_folders
from grader.assignments.variants import CONVENTIONS
from grader.project.assignment import as_what_it_is
from seqbook.checks.recording import ANSWERS, SUFFIX, Recording, read_recording
from seqbook.errors import SeqbookError
from seqbook.files import write_atomically
from seqbook.i18n import Language, language_named

FORMAT = 2
# The same, marked so that an older seqbook, which would undo the variants, refuses the course.
_WITH_VARIANTS = 3
# And so that one which would take Chinese questions for answers refuses it.
_WITH_LANGUAGE = 4
# Of a course that only nbgrader has worked in.
NBGRADERS = 0
COURSE_ID = "seqbook"
_OUR_OWN = (
    ANSWERS,
    "autograded",
    "backups",
    "editions",
    "exports",
    "feedback",
    "history",
    "release",
    "solutions",
    "source",
)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.manifest = root / "seqbook.json"
        self.secret_file = root / "secret.txt"
        self.gradebook = root / "gradebook.db"
        self.backups = root / "backups"
        self.grades = root / "grades.csv"
        self.report = root / "report.html"
        self.roster = root / "roster.csv"
        self.deadlines = root / "deadlines.toml"
        self.policy = root / "policy.toml"
        self.log = root / "log.csv"
        self.cache = root / ".cache.db"
        self.solutions = root / "solutions"
        self.conventions = self.solutions / CONVENTIONS
        self.editions = root / "editions"
        self.submitted = root / "submitted"
        self.real_submitted = self.submitted.resolve()

    def read_format(self) -> int | None:
        """None if the file that says so is damaged."""
        if not self.manifest.is_file():
            if self.is_nbgraders():
                return NBGRADERS
            raise SeqbookError(f"{self.root} is not a course. Make one: seqbook init {self.root}")
        with contextlib.suppress(ValueError, KeyError, TypeError):
            if (version := int(json.loads(self.manifest.read_bytes())["format"])) > _WITH_LANGUAGE:
                raise SeqbookError(f"{self.root} was made by a newer seqbook. Update seqbook.")
            return min(version, FORMAT)
        return None

    @property
    def language(self) -> Language | None:
        """None for a course that was never given one, which is in English alone."""
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            return language_named(str(json.loads(self.manifest.read_bytes())["language"]))
        return None

    def is_nbgraders(self) -> bool:
        has_source = (self.root / "nbgrader_config.py").is_file() or plain_folders(
            self.root / "source"
        )
        return bool(has_source) and not self.assignments()

    def draw_secret(self) -> None:
        """Unless there is one."""
        if not (self.secret_file.exists() and self.secret_file.stat().st_size):
            self.secret_file.touch(mode=0o600)
            self.secret_file.write_text(secrets.token_hex(32) + "\n")

    def write_format(self, with_variants: bool = False, language: Language | None = None) -> None:
        version = _WITH_VARIANTS if with_variants or self.conventions.exists() else FORMAT
        facts: dict[str, object] = {"format": version}
        if language := language or self.language:
            facts = {"format": _WITH_LANGUAGE, "language": language}
        write_atomically(self.manifest, json.dumps(facts, indent=1) + "\n")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        self.read_format()
        try:
            lock = FileLock(self.root / ".lock").acquire(blocking=False)
        except Timeout:
            raise SeqbookError(
                f"Another seqbook command is working on {self.root}. Try again when it has ended."
            ) from None
        with lock:
            yield

    def publishing(self) -> contextlib.AbstractContextManager[object]:
        """Held from reading the marks to writing the grades, as marking goes on beside commands."""
        return FileLock(self.root / ".publishing.lock")

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """In the course, where the next run clears away what a killed one leaves."""
        folder = self.root.absolute() / ".unpacked"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def refuse_as_download(self, place: Path) -> None:
        root = self.root.resolve()
        if root.is_relative_to(place.resolve()) or place.resolve() in map(root.joinpath, _OUR_OWN):
            raise SeqbookError(f"{place} holds the course itself. Name the students' folder.")

    @property
    def secret(self) -> str:
        secret = self.secret_file.read_text("utf-8").strip() if self.secret_file.is_file() else ""
        if not secret:
            raise SeqbookError(
                f"{self.secret_file} is missing or empty. Restore it, or run seqbook init "
                f"{self.root} to draw a new one, which changes the hidden inputs."
            )
        return secret

    @property
    def marking_token(self) -> str:
        """It lasts, so that open pages carry on after a restart. Delete the file for a new one."""
        path = self.root / ".marking-token"
        if not (path.is_file() and len(path.read_bytes()) >= 32):
            path.touch(mode=0o600)
            path.write_text(secrets.token_hex(24))
        return path.read_text().strip()

    def assignments(self) -> dict[str, Assignment]:
        return {name: as_what_it_is(each) for name, each in assignments_in(self.solutions).items()}

    def leaderboard(self, project: str, other_language: str = "") -> Path:
        return self.root / f"{project}-leaderboard{other_language and '-'}{other_language}.html"

    def pseudonyms(self, project: str) -> Path:
        return self.root / f"{project}-pseudonyms.csv"

    def recording(self, assignment: str) -> Recording:
        """With the secret answers, which `source/` lacks because nbgrader hands out all of it."""
        public = read_recording(self.checks(assignment))
        return read_recording(self.answers(assignment)) if public.has_secrets else public

    def checks(self, assignment: str) -> Path:
        return self.root / "source" / assignment / f"{assignment}{SUFFIX}"

    def answers(self, assignment: str) -> Path:
        return self.root / ANSWERS / f"{assignment}{SUFFIX}"

    def versions(self, assignment: str) -> Path:
        """Holds `DIGEST/NAME/` for each set of checks that has been released."""
        return self.root / "history" / "released" / assignment

    def student_file(self, stage: str, student: str, assignment: str, suffix: str) -> Path:
        """A file in nbgrader's layout, such as `feedback/STUDENT/NAME/NAME.html`."""
        return self.root / stage / student / assignment / f"{assignment}{suffix}"

    def keep_in_history(self, path: Path, content: bytes | None = None) -> Path:
        """Keeps a version of `path` that is about to be replaced, numbered in order."""
        content = path.read_bytes() if content is None else content
        folder, number = self.root / "history" / path.parent.relative_to(self.root), 1
        while (kept := folder / f"{path.stem}-{number}{path.suffix}").exists():
            if kept.is_file() and kept.read_bytes() == content:
                return kept
            number += 1
        write_atomically(kept, content)
        return kept

    def write_generated(self, path: Path, content: bytes, durable: bool = False) -> None:
        """For what is made again whenever it is lost."""
        if not (path.is_file() and path.read_bytes() == content):
            write_atomically(path, content, durable)

    def remove_pages(self, student: str, assignment: str) -> None:
        shutil.rmtree(self.root / "feedback" / student / assignment, ignore_errors=True)
        is_ours = self.checks(assignment).exists()
        if is_ours and not (self.submitted / student / assignment).exists():  # as a group's does
            shutil.rmtree(self.root / "autograded" / student / assignment, ignore_errors=True)
        for stage in ("feedback", "autograded", "submitted"):
            with contextlib.suppress(OSError):  # they have other work
                (self.root / stage / student).rmdir()

    def replace(self, path: Path, content: bytes) -> None:
        """Writes the file, and keeps what it held in `history/`."""
        earlier = path.read_bytes() if path.is_file() else None
        if earlier != content:
            if earlier is not None:
                self.keep_in_history(path, earlier)
            write_atomically(path, content)
