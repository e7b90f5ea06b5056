"""What the stages hand to each other. Those that are pydantic models are also stored."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple, cast

from pydantic import BaseModel, Field

from seqbook.checks.recording import Recording
from seqbook.digests import short_digest
from seqbook.i18n import Language
from seqbook.running.result import Result

# A student and an assignment.
Key = tuple[str, str]
# nbgrader's exchange puts these beside a notebook, and wants them beside its feedback.
EXCHANGE_FILES = TIMESTAMP, _ = "timestamp.txt", "submission_secret.txt"
# In `submitted/`, the folder for files that lay above the notebook's own.
ABOVE = "_above"
_NOT_IN_A_FOLDER_NAME = re.compile(r"^\.|[/\x00-\x1f]")
_MOST_ID_BYTES = 200


def usable_id(name: str) -> str:
    """The name itself, unless it could not name a folder. Different names stay different."""
    if name and len(name.encode()) <= _MOST_ID_BYTES and not _NOT_IN_A_FOLDER_NAME.search(name):
        return name
    return f"{_NOT_IN_A_FOLDER_NAME.sub('_', name[:40])}-{short_digest(name.encode())[:8]}"


def display_name(student: str, name: str) -> str:
    return f"{name} ({student})" if name and name not in student else student


class Receipt(BaseModel, frozen=True):
    """Who handed something in, and when, as far as the download tells."""

    lms: str = ""
    # The LMS's id for them, and whether it is a number of its own that no other list shares.
    key: str = ""
    private_key: bool = False
    # The id holds for this assignment alone.
    one_off: bool = False
    # What stays the same when a name, or an id that the student typed, changes in the LMS.
    account: str = ""
    name: str = ""
    email: str = ""
    # Without a time zone, it is in the course's.
    handed_in: datetime | None = None
    # For an LMS that gives no time, but says this much.
    late: bool | None = None
    # Both are larger for a later upload, and 0 where the LMS does not number them.
    order: int = 0
    attempt: int = 0
    # The file's own date in the download, which proves less than any of those.
    saved: float = 0.0
    # How the LMS wants a feedback file's name to begin.
    prefix: str = ""


@dataclass(frozen=True)
class Student:
    """A row of a roster, a gradebook, a worksheet or a list of times."""

    id: str
    name: str
    line: int
    # Every cell that identifies them all term, in lower case.
    keys: tuple[str, ...]
    # Their number in the LMS that wrote the table.
    lms_id: str = ""
    group: str = ""
    # These dates are as written. A student who stands twice may have two times.
    times: tuple[str, ...] = ()
    extension: str = ""
    is_draft: bool = False
    # The same as times, for a worksheet that the course keeps.
    handed_in: datetime | None = None
    extended_until: datetime | None = None


class Submission(BaseModel, frozen=True):
    """One student's or group's work on one assignment."""

    student: str
    assignment: str
    receipt: Receipt = Receipt()
    # For a group's work, its members as the roster had them then.
    members: list[Student] = Field(default_factory=list)
    # The instructor put it in the place of what the download had.
    by_hand: bool = False
    # The notebook's name as it was handed in.
    file: str = ""
    # Why it cannot be read, if it cannot.
    problem: str = ""
    # Where the notebook lies, and its other files by their paths from it. Once the course keeps
    # them, these places are below its root.
    notebook: str = ""
    files: dict[str, str] = Field(default_factory=dict)
    # For a plain nbgrader assignment: the digest of each notebook, by nbgrader's name for it. The
    # first is `notebook`, and the others are among `files`.
    parts: dict[str, str] = Field(default_factory=dict)
    # For a project: those of `files` that are its translations. There should be one.
    translations: list[str] = Field(default_factory=list)
    # The files in which a marker may find a written answer, each with its digest.
    documents: dict[str, str] = Field(default_factory=dict)
    notebook_digest: str = ""
    # None for work that was stored without its other files.
    files_digest: str | None = ""
    # How many exercises it answers, and whether it has any prose of the student's.
    attempted: int = 0
    wrote: bool = False
    # That of its notebook, if it tells. What was stored before there were editions is English.
    language: Language | None = "en"
    # Neither its content nor its name says that it belongs to the assignment.
    guessed: bool = False
    # The notebook's own date, which only breaks ties between a student's files.
    edited: float = Field(default=0.0, exclude=True)
    # "undecided": it, or a part of it, came after the time that its receipt has.
    timing: Literal["download", "given", "on-time", "undecided"] = "download"
    collected: datetime | None = None
    # The LMS's "last modified" that is known to go with this very file.
    confirmed: datetime | None = None
    # For work without a time: one that is known to be another file's, and so is not this one's.
    after: datetime | None = None
    # The versions that this one replaced, and the digest of its folder in `submitted/`.
    superseded: list[str] = Field(default_factory=list)
    folder_digest: str = ""

    @property
    def key(self) -> Key:
        return self.student, self.assignment

    @property
    def part(self) -> str:
        return next(iter(self.parts), "")

    @property
    def version(self) -> str:
        return self.notebook_digest + (self.files_digest or "")

    @property
    def title(self) -> str:
        return f"{self.student}/{self.file}"

    def but(self, **changes: object) -> "Submission":
        """A copy with other values for some of its own fields, or its receipt's."""
        if theirs := {name: changes.pop(name) for name in changes.keys() & Receipt.model_fields}:
            receipt = cast(Receipt, changes.get("receipt", self.receipt))
            changes["receipt"] = receipt.model_copy(update=theirs)
        if unknown := changes.keys() - Submission.model_fields:
            raise TypeError(f"a submission has no {min(unknown)}")
        return self.model_copy(update=changes)


class Run(BaseModel, frozen=True):
    """A result, with digests of all that it depends on."""

    result: Result
    version: str
    notebook_digest: str
    documents: dict[str, str] | None
    checks_digest: str
    grader_digest: str

    def changed_since(self, earlier: "Run") -> set[str]:
        """The answers to which the marks given after the earlier run no longer apply."""
        # Which files count as documents also depends on the assignment's own, which may be mended.
        is_other = self.version != earlier.version and earlier.documents not in (
            None,
            self.documents,
        )
        changed = set(self.result.written if is_other else ())
        files = {name: answer.digest for name, answer in earlier.result.answers.items()}
        changed |= {n for n, a in self.result.answers.items() if a.digest != files.get(n, "")}
        # The very same file keeps its marks, however a reworded assignment divides it up.
        if self.notebook_digest != earlier.notebook_digest:
            now, then = _substance(self.result), _substance(earlier.result)
            changed |= {name for name in now if now[name] != then.get(name)}
        return changed


def _substance(result: Result) -> dict[str, tuple[str, object]]:
    """What a marker judges in each answer, which its spaces are not."""
    found: dict[str, tuple[str, object]] = {
        n: (a.code, a.verdict.status) for n, a in result.answers.items()
    }
    found |= {name: (text, result.pictures.get(name, [])) for name, text in result.written.items()}
    return {name: ("".join(text.split()), rest) for name, (text, rest) in found.items()}


def points_of(result: Result, recording: Recording) -> float:
    shares = {name: answer.earned for name, answer in result.answers.items()}
    return sum(each.points * shares.get(each.name, 0) for each in recording.exercises)


class ManualMark(NamedTuple):
    score: float | None = None
    extra_credit: float | None = None
    comment: str = ""
    # The rubric's items by id, and what the marker added to their sum.
    items: tuple[int, ...] = ()
    adjustment: float = 0.0
    marker: str = ""
    # The browser window that the score came from, which may replace it before seeing it saved.
    window: str = ""
    # It was given to this answer, and not to all that are like it.
    alone: bool = True
    comment_window: str = ""

    @property
    def is_from_page(self) -> bool:
        return bool(self.window) and not self.window.startswith("event ")


@dataclass(frozen=True)
class Entry:
    """A submission, and what running it found."""

    submission: Submission
    # The last run that succeeded, which may have been of an earlier version.
    run: Run | None = None
    # A fault of ours in the last try.
    failure: str = ""

    def result_under(self, checks_digest: str | None) -> Result | None:
        """None while the work waits to be run. Without a digest, any checks will do."""
        run, work = self.run, self.submission
        if not run or self.failure or work.problem:
            return None
        is_current = run.version == work.version and checks_digest in (None, run.checks_digest)
        return run.result if is_current else None


class Picture(NamedTuple):
    digest: str
    media_type: str
    content: bytes
    # What the student's text may call it.
    names: frozenset[str] = frozenset()


class Leftovers(BaseModel):
    """What a download held besides the work that counts, each with the reason."""

    # A person must look at these.
    unplaced: list[str] = []
    undecided: list[str] = []
    # Notebooks that gave way to better ones, and files that go with no notebook.
    passed_over: list[str] = []
    unused: list[str] = []
    # The download that is being taken in, until all of it has been.
    unfinished: str = ""


class Points(NamedTuple):
    """For one exercise or written question. A score is None until it has been worked out."""

    score: float | None
    out_of: float
    is_exercise: bool
    # What the grader gave, before any marker.
    automatic: float | None = None
    extra_credit: float = 0.0
    comment: str = ""
    # The text and points of each rubric item that applies, and what the marker added to them.
    items: tuple[tuple[str, float], ...] = ()
    adjustment: float = 0.0
    marker: str = ""
    dropped: bool = False


Status = Literal[
    "graded", "needs-marking", "needs-time", "unreadable", "missing", "error", "excused", "left"
]


@dataclass(frozen=True, slots=True)
class Grade:
    """A row of `grades.csv`, and after those fields what lies behind it."""

    student: str
    assignment: str
    status: Status
    auto_score: float | None
    auto_max: float
    score: float | None
    max_score: float
    file: str = ""
    mistakes: str = ""
    problem: str = ""
    name: str = ""
    roster_id: str = ""
    days_late: int | None = None
    late_penalty: float | None = None
    group: str = ""
    late_days_used: int | None = None

    # The instructor has set its total.
    overruled: bool = False
    points: dict[str, Points] = field(default_factory=dict, repr=False)
    # What the instructor should look into.
    doubts: tuple[str, ...] = field(default=(), repr=False)
    submission: Submission | None = field(default=None, repr=False)
    result: Result | None = field(default=None, repr=False)
    # Their row on the roster, and on the assignment's own worksheet.
    person: Student | None = field(default=None, repr=False)
    row: Student | None = field(default=None, repr=False)
    # The worksheet shows that they have handed in again since this file.
    is_superseded: bool = field(default=False, repr=False)
    # Its penalty depends on a time that is not known.
    lacks_time: bool = field(default=False, repr=False)
    # It is missing, and not yet due.
    is_open: bool = field(default=False, repr=False)
    # The same in all of one person's rows. Empty if the work cannot be tied to one person.
    term_id: str = field(default="", repr=False)

    @property
    def receipt(self) -> Receipt:
        return self.submission.receipt if self.submission else Receipt()

    @property
    def display_name(self) -> str:
        return display_name(self.student, self.name)

    def language_or(self, of_course: Language) -> Language:
        """That of the notebook which was handed in, if it could be read and tells."""
        work = self.submission
        return (work and not work.problem and work.language) or of_course

    @property
    def counts(self) -> bool:
        """Not for a student who is excused from it, or has left."""
        return self.status not in ("excused", "left")

    @property
    def title(self) -> str:
        return f"{self.display_name}, {self.assignment}"
