"""What a course's `nbgrader_config.py` says about grading."""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from traitlets.config import Config
from traitlets.config.loader import LazyConfigValue, PyFileConfigLoader

from seqbook.errors import SeqbookError

FILE = "nbgrader_config.py"
_IGNORED = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]
_WITHOUT_LIMIT_SECONDS = 3600
_LAYOUT = {
    "submitted_directory": "submitted",
    "autograded_directory": "autograded",
    "feedback_directory": "feedback",
    "directory_structure": "{nbgrader_step}/{student_id}/{assignment_id}",
}


def may_move_source(root: Path) -> bool:
    """Told without running the file, which a course of our own assignments never needs."""
    text = (root / FILE).read_bytes() if (root / FILE).is_file() else b""
    return bool(re.search(rb"(?m)^[^#\n]*source_directory", text))


class Settings:
    """Importing nbgrader takes seconds, so its defaults for these few stand here."""

    def __init__(self, root: Path) -> None:
        self.root, self.path, self.config = root.absolute(), root / FILE, Config()
        if self.path.is_file():
            with self.as_nbgrader_runs(f"{self.path} cannot be run"):
                self.config = PyFileConfigLoader(FILE, str(self.root)).load_config()
        self.source = root / self.get("CourseDirectory.source_directory", "source")
        self.course_id = self.get("CourseDirectory.course_id", "") or "default_course"
        self.ignored: list[str] = self.get("CourseDirectory.ignore", _IGNORED)
        seconds = self.get("Execute.timeout", self.get("ExecutePreprocessor.timeout", 30))
        self.cell_seconds = seconds if seconds and seconds > 0 else _WITHOUT_LIMIT_SECONDS

    def get(self, name: str, default: Any) -> Any:
        section, key = name.split(".")
        value = self.config.get(section, {}).get(key, default)
        return value.get_value(default) if isinstance(value, LazyConfigValue) else value

    def left_to_students(self, assignment: str) -> list[str]:
        """The files of which a student's own version counts."""
        names = self.get("Autograde.exclude_overwriting", {}).get(assignment, [])
        return [Path(name).as_posix() for name in names]

    @property
    def late_plugin(self) -> Callable[[str, float, float], float | None] | None:
        """What a student loses of a notebook's points for so many seconds, if lateness costs."""
        if not self.get("AssignLatePenalties.plugin_class", None):
            is_harsh = self.get("LateSubmissionPlugin.penalty_method", "none") == "zero"
            return (lambda student, score, seconds: score) if is_harsh else None

        def own(student: str, score: float, seconds: float) -> float | None:
            from nbgrader.preprocessors import AssignLatePenalties  # slow, and only for late work

            with self.as_nbgrader_runs(f"The plugin for late work in {self.path} failed"):
                (step := AssignLatePenalties(config=self.config)).init_plugin()
                return step.plugin_inst.late_submission_penalty(student, score, seconds)

        return own

    def require_usual_layout(self) -> None:
        """Or we would grade nothing, or miss the marks that have been given."""
        found = {name: self.get(f"CourseDirectory.{name}", _LAYOUT[name]) for name in _LAYOUT}
        unusual = [n for n, v in found.items() if self.root / v != self.root / _LAYOUT[n]]
        url = self.get("CourseDirectory.db_url", "")
        place = self.root / url.removeprefix("sqlite:///")
        # An address that leads nowhere is where the folder lay on another machine.
        is_moved = place.name == "gradebook.db" and not place.exists()
        is_own = is_moved or place.resolve() == (self.root / "gradebook.db").resolve()
        unusual += ["db_url"] if url and not (url.startswith("sqlite:") and is_own) else []
        if unusual:
            raise SeqbookError(
                f"{self.path} sets {unusual[0]}. seqbook needs nbgrader's usual layout: "
                "submitted/STUDENT/ASSIGNMENT, autograded/, feedback/ and gradebook.db in the "
                "course folder. Move them there, and take out that setting."
            )

    @contextlib.contextmanager
    def as_nbgrader_runs(self, failure: str) -> Iterator[None]:
        """In the course folder, with its modules at hand. `failure` begins an error's message."""
        sys.path.insert(0, home := os.fspath(self.root))
        try:
            with contextlib.chdir(home):
                yield
        except SeqbookError:
            raise
        except Exception as error:
            said = str(error).strip().partition("\n")[0].rstrip(".")
            raise SeqbookError(f"{failure}: {type(error).__name__}: {said}.") from error
        finally:
            sys.path.remove(home)
