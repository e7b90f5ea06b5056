"""Where everything lies in a course folder."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from grader.assignments.assignment import Assignment, assignments_in
from seqbook.checks.recording import SUFFIX, Recording, read_recording
from seqbook.errors import SeqbookError
from seqbook.files import write_atomically

FORMAT = 1
COURSE_ID = "seqbook"


class Released(BaseModel):
    solutions_digest: str
    notebook_digest: str
    # Notebooks that were handed out before a change still hold these.
    earlier_setup_cells: list[str] = []


class Manifest(BaseModel):
    format: int = FORMAT
    released: dict[str, Released] = {}


class Course:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.manifest_file = root / "seqbook.json"
        self.secret_file = root / "secret.txt"
        self.gradebook_file = root / "gradebook.db"
        self.grades_file = root / "grades.csv"
        self.report_file = root / "report.html"
        self.roster_file = root / "roster.csv"
        self.deadlines_file = root / "deadlines.toml"
        self.leftovers_file = root / "leftovers.json"
        self.cache_file = root / ".cache.db"
        self.solutions = root / "solutions"

    def read_manifest(self) -> Manifest:
        if not self.manifest_file.is_file():
            raise SeqbookError(f"{self.root} is not a course. Make one: seqbook init {self.root}")
        try:
            content = json.loads(self.manifest_file.read_bytes())
            if content["format"] > FORMAT:
                raise SeqbookError(f"{self.root} was made by a newer seqbook. Update seqbook.")
            return Manifest.model_validate(content)
        except (ValueError, KeyError, TypeError):
            raise SeqbookError(f"{self.manifest_file} is damaged. Restore it.") from None

    def write_manifest(self, manifest: Manifest) -> None:
        write_atomically(self.manifest_file, manifest.model_dump_json(indent=1) + "\n")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        self.read_manifest()
        try:
            lock = FileLock(self.root / ".lock").acquire(blocking=False)
        except Timeout:
            raise SeqbookError(
                f"Another seqbook command is working on {self.root}. Try again when it has ended."
            ) from None
        with lock:
            yield

    @property
    def secret(self) -> str:
        secret = self.secret_file.read_text("utf-8").strip() if self.secret_file.is_file() else ""
        if not secret:
            raise SeqbookError(
                f"{self.secret_file} is missing or empty. Restore it, or run seqbook init "
                f"{self.root} to draw a new one, which changes the hidden inputs."
            )
        return secret

    def assignments(self) -> dict[str, Assignment]:
        return assignments_in(self.solutions)

    def recording(self, assignment: str) -> Recording:
        return read_recording(self.root / "source" / assignment / f"{assignment}{SUFFIX}")

    def student_file(self, stage: str, student: str, assignment: str, suffix: str) -> Path:
        """A file in nbgrader's layout, such as `feedback/STUDENT/NAME/NAME.html`."""
        return self.root / stage / student / assignment / f"{assignment}{suffix}"

    def keep_in_history(self, path: Path, content: bytes) -> Path:
        """Keeps a version of `path` that is about to be replaced, numbered in order."""
        folder = self.root / "history" / path.parent.relative_to(self.root)
        number = 1
        while (kept := folder / f"{path.stem}-{number}{path.suffix}").exists():
            if kept.read_bytes() == content:
                return kept
            number += 1
        write_atomically(kept, content)
        return kept
