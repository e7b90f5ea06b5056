"""The format of `NAME.checks.json`: an assignment's probes, with what the reference gave on them.

It holds inputs and observations (encoded by `values`), and never the reference's code.
"""

import ast
import json
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from seqbook.checks.compare import Comparison
from seqbook.content import CONTENT
from seqbook.errors import SeqbookError
from seqbook.i18n import edition_of
from seqbook.messages import Message, message

# Format 2 adds variables, tables, figures and secrets. What needs none of them is written as 1.
FORMAT = 2
# The folder of a course in which the recordings with their secrets are kept.
ANSWERS = "answers"
SUFFIX = ".checks.json"

# What else a learner has written in a function that still raises `NotImplementedError`.
Leftover = Literal["", "code below", "code elsewhere"]
# Of a cell in nbgrader. A "question" is a manually graded answer, and "locked" is read-only.
Role = Literal["", "locked", "solution", "test", "question", "task"]
# A "plotter" is a function that draws a figure. The last three are what a cell leaves behind, and
# a "file" is the final project's translations.
Form = Literal["function", "plotter", "variable", "figure", "file"]


class Raised(BaseModel):
    """An exception, with only the learner's own part of its traceback."""

    kind: str
    message: str
    # (function, line number, text of the line), outermost first; empty if the probe raised it.
    lines: list[tuple[str, int, str]] = []
    # The form of the answer's last result, and the names of the values that it should have held.
    returned: Message | None = None
    wanted: tuple[str, ...] = ()


class Observation(BaseModel):
    """What one run of a probe saw."""

    # Pydantic would make a deep copy of a plain default, which takes longer than many probes.
    values: dict[str, Any] = Field(default_factory=dict)
    changed_inputs: list[str] = Field(default_factory=list)
    raised: Raised | None = None
    forbidden_call: str = ""
    leftover: Leftover = ""
    printed: str = ""
    # The notebook has no such variable or figure.
    is_absent: bool = False
    # Other figures that the learner drew, any of which may be the answer.
    others: list[Any] = Field(default_factory=list)


class Call(BaseModel):
    """All that a student's process is told about one run of a probe."""

    answer: str
    function: str
    inputs: dict[str, Any]
    returns: list[str]
    forbids: list[str]
    may_change: list[str]
    seed: int
    stub: str = ""
    form: Form = "function"
    foreign_cells: list[str] = []


class Case(BaseModel):
    """One draw of a probe's inputs."""

    inputs: dict[str, Any]
    seed: int
    truth: Any = None
    expected: Observation | None = None
    # What each known mistake gives, where that is not what the reference gives.
    mistakes: dict[str, Observation] = {}
    # In place of those two, if they are secret.
    forms: dict[str, Message] = {}


class RecordedProbe(BaseModel):
    id: str = ""
    label: str
    # The docstring of `call`, which says how the answer is used.
    method: str = ""
    call: str = ""
    measure: str = ""
    hidden: bool = False
    may_change: list[str] = []
    rtol: float
    atol: float
    ignore: list[str] = []
    require: list[str] = []
    sorted_by: list[str] = []
    at_least: dict[str, float] = {}
    at_most: dict[str, float] = {}
    cases: list[Case] = []

    @property
    def rules(self) -> Comparison:
        return Comparison(self.rtol, self.atol, self.ignore, self.require, self.sorted_by)

    @property
    def scored(self) -> bool:
        """Judged against bounds, as training is, and not against the reference."""
        return bool(self.at_least or self.at_most)


class Exercise(BaseModel):
    name: str
    points: float
    stub: str
    returns: list[str]
    forbids: list[str]
    seconds: float
    # By the id of each known mistake.
    hints: dict[str, str]
    probes: list[RecordedProbe]
    # Only in grading: a failed answer earns a share for each probe that it passes.
    by_probes: bool = False
    form: Form = "function"
    secret: bool = False
    # The name of the course's own convention, if it is not the published one.
    convention: str = ""
    # For a variable or a figure: the earlier exercises that go into it, how many demonstrations
    # stand above it, and the ids or digests of the cells whose figures cannot be its answer.
    builds_on: list[str] = []
    demos_above: int = 0
    foreign_cells: list[str] = []

    @property
    def is_called(self) -> bool:
        return self.form in ("function", "plotter")

    @property
    def authored(self) -> dict[str, str]:
        """The author's words, by the ids under which verdicts refer to them."""
        texts = {f"hint.{mistake}": hint for mistake, hint in self.hints.items()}
        for probe in self.probes:
            texts |= {f"label.{probe.id}": probe.label, f"method.{probe.id}": probe.method}
        return texts

    def call_for(self, probe: RecordedProbe, case: Case) -> Call:
        return Call(
            answer=self.name,
            function=probe.call,
            inputs=case.inputs,
            returns=self.returns,
            forbids=self.forbids,
            may_change=probe.may_change,
            seed=case.seed,
            stub=self.stub,
            form=self.form,
            foreign_cells=self.foreign_cells,
        )


class Question(BaseModel):
    name: str
    points: float
    prompt: str


class GivenCell(BaseModel):
    """A cell of a plain nbgrader assignment, as it is handed out."""

    role: Role = ""
    is_code: bool
    source: str
    # nbgrader's id for it, and Jupyter's.
    name: str = ""
    jupyter_id: str = ""
    # The exercise or question that it is.
    answer: str = ""
    # Its whole text, if it has hidden tests.
    with_hidden: str = ""

    @property
    def is_read_only(self) -> bool:
        return self.role in ("locked", "test", "task")


class GivenNotebook(BaseModel):
    name: str
    cells: list[GivenCell]


class Recording(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    format: int = 1
    assignment: str
    title: str
    source_digest: str
    probes_source: str
    # The sources of the cells that came with the notebook, to tell them from the learner's own.
    setup_cells: list[str]
    demo_cells: list[str]
    text_cells: list[str]
    # Those of a course's earlier releases, which students may still hold. Only grading has them.
    earlier_setup_cells: list[str] = []
    earlier_demo_cells: list[str] = []
    earlier_text_cells: list[str] = []
    # The digest of each data file that is handed out, by its path from the notebook's folder.
    data_digests: dict[str, str] = {}
    # Their contents, which take the place of a student's copies. They are added for a run.
    data_files: dict[str, bytes] = {}
    questions: list[Question]
    exercises: list[Exercise]
    # A plain nbgrader assignment has these in place of probes, and learners never get them: its
    # notebooks, the modules that they import, and the time limit of a cell.
    notebooks: list[GivenNotebook] = []
    libraries: list[str] = []
    cell_seconds: float = 30

    @model_validator(mode="after")
    def _with_probe_ids(self) -> Self:
        """Release 0.3.0 recorded neither a probe's id nor its method."""
        if older := [e for e in self.exercises if not all(probe.id for probe in e.probes)]:
            functions = [
                f for f in ast.parse(self.probes_source).body if isinstance(f, ast.FunctionDef)
            ]
            methods = {function.name: ast.get_docstring(function) for function in functions}
            for exercise in older:
                for number, probe in enumerate(exercise.probes, start=1):
                    probe.id, probe.method = str(number), methods.get(probe.call) or ""
        return self

    @property
    def points(self) -> dict[str, float]:
        """By exercise and written question."""
        written = {question.name: question.points for question in self.questions}
        return {exercise.name: exercise.points for exercise in self.exercises} | written

    @property
    def conventions(self) -> dict[str, str]:
        return {each.name: each.convention for each in self.exercises if each.convention}

    def require_convention(self, exercise: str, convention: str) -> None:
        """In a course's notebook, the installed checks would fail the right answer."""
        if self.conventions.get(exercise) != convention:
            values = {"exercise": exercise, "file": self.assignment + SUFFIX}
            raise SeqbookError(message("checks.other_courses_checks", **values).render())

    @property
    def edition(self) -> str:
        """The catalogue with its Chinese. Empty for an instructor's own assignment."""
        is_project = any(exercise.form == "file" for exercise in self.exercises)
        return "" if self.notebooks else edition_of(self.assignment, is_project)

    @property
    def has_secrets(self) -> bool:
        return any(exercise.secret for exercise in self.exercises)

    def to_json(self) -> str:
        content = {"format": self.format} | self.model_dump(mode="json", exclude_defaults=True)
        return json.dumps(content, separators=(",", ":")) + "\n"


def read_recording(path: Path) -> Recording:
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > FORMAT:
            raise SeqbookError(message("checks.newer_recording", path=str(path)).render())
        return Recording.model_validate(content)
    except (ValueError, KeyError, TypeError, SyntaxError, ValidationError):
        raise SeqbookError(message("checks.damaged_recording", path=str(path)).render()) from None


def recordings_near(folder: Path) -> dict[str, Path]:
    """The recordings that a notebook in `folder` can use: its neighbours before the installed."""
    places = [(CONTENT, "exercises/*/"), (folder, "exercises/*/"), (folder, "*/"), (folder, "")]
    return {
        path.name.removesuffix(SUFFIX): path
        for root, pattern in places
        for path in sorted(root.glob(f"{pattern}*{SUFFIX}"))
    }
