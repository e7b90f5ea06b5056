"""The format of `NAME.checks.json`: an assignment's probes, with what the reference gave on them.

It holds inputs and observations (encoded by `values`), and never the reference's code.
"""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from seqbook.content import CONTENT
from seqbook.errors import SeqbookError

FORMAT = 1
SUFFIX = ".checks.json"


class Raised(BaseModel):
    """An exception, with only the learner's own part of its traceback."""

    kind: str
    message: str
    # (function, line number, text of the line), outermost first; empty if the probe raised it.
    lines: list[tuple[str, int, str]] = []
    last_returned: str = ""


class Observation(BaseModel):
    """What one run of a probe saw."""

    values: dict[str, Any] = {}
    changed_inputs: list[str] = []
    raised: Raised | None = None
    forbidden_call: str = ""
    printed: str = ""


class Call(BaseModel):
    """All that a student's process is told about one run of a probe."""

    answer: str
    function: str
    inputs: dict[str, Any]
    returns: list[str]
    forbids: list[str]
    may_change: list[str]
    seed: int


class Case(BaseModel):
    """One draw of a probe's inputs."""

    inputs: dict[str, Any]
    seed: int
    truth: Any = None
    expected: Observation | None = None
    # What each known mistake gives, where that is not what the reference gives.
    mistakes: dict[str, Observation] = {}


class RecordedProbe(BaseModel):
    label: str
    call: str = ""
    measure: str = ""
    hidden: bool = False
    may_change: list[str] = []
    rtol: float
    atol: float
    at_least: dict[str, float] = {}
    at_most: dict[str, float] = {}
    cases: list[Case] = []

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
    hints: dict[str, str]
    probes: list[RecordedProbe]

    def call_for(self, probe: RecordedProbe, case: Case) -> Call:
        return Call(
            answer=self.name,
            function=probe.call,
            inputs=case.inputs,
            returns=self.returns,
            forbids=self.forbids,
            may_change=probe.may_change,
            seed=case.seed,
        )


class Question(BaseModel):
    name: str
    points: float
    prompt: str


class Recording(BaseModel):
    format: int = FORMAT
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
    questions: list[Question]
    exercises: list[Exercise]

    def to_json(self) -> str:
        content = {"format": self.format} | self.model_dump(mode="json", exclude_defaults=True)
        return json.dumps(content, separators=(",", ":")) + "\n"


def read_recording(path: Path) -> Recording:
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > FORMAT:
            raise SeqbookError(f"{path} was made by a newer seqbook. Update seqbook to use it.")
        return Recording.model_validate(content)
    except (ValueError, KeyError, TypeError, ValidationError):
        raise SeqbookError(f"{path} is damaged. Replace it with a fresh copy.") from None


def recordings_near(folder: Path) -> dict[str, Path]:
    """The recordings that a notebook in `folder` can use: its neighbours before the installed."""
    places = [(CONTENT, "exercises/*/"), (folder, "exercises/*/"), (folder, "*/"), (folder, "")]
    return {
        path.name.removesuffix(SUFFIX): path
        for root, pattern in places
        for path in sorted(root.glob(f"{pattern}*{SUFFIX}"))
    }
