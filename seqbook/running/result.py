"""What running one notebook found."""

import json
from functools import lru_cache
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, ValidationInfo
from pydantic.dataclasses import dataclass

from seqbook.checks.verdict import Verdict
from seqbook.messages import Message

_read_once = lru_cache(maxsize=4096)(Verdict.model_validate_json)


def _shared(verdict: object, info: ValidationInfo) -> object:
    """A class has few different verdicts, and copies of them would be most of its memory."""
    return _read_once(json.dumps(verdict)) if info.mode == "json" else verdict


@dataclass(frozen=True, slots=True)  # a sixth of a model's size, and a class has very many
class Answer:
    verdict: Annotated[Verdict, BeforeValidator(_shared)]
    # The cell that held the definition that was judged.
    code: str = ""
    # The part of the exercise's points that it earns, if that is between none and all.
    share: float = 0.0
    # Of an answer that is a file.
    digest: str = ""

    @property
    def earned(self) -> float:
        return self.share or float(self.verdict.status == "passed")


class Result(BaseModel, frozen=True, extra="forbid"):
    answers: dict[str, Answer] = Field(default_factory=dict)
    # By question: the student's text, and a digest of each picture in it.
    written: dict[str, str] = Field(default_factory=dict)
    pictures: dict[str, list[str]] = Field(default_factory=dict)
    # What went wrong outside the exercises.
    notes: list[Message] = Field(default_factory=list)
    # By exercise: why a pass in the notebook's saved output could not be repeated.
    unrepeated: dict[str, Message] = Field(default_factory=dict)
    # What else the instructor should look into, and by name what only a marker can score.
    doubts: list[Message] = Field(default_factory=list)
    unjudged: dict[str, Message] = Field(default_factory=dict)

    @property
    def code(self) -> dict[str, str]:
        return {name: answer.code for name, answer in self.answers.items()}

    @property
    def passed(self) -> set[str]:
        return {name for name, answer in self.answers.items() if answer.verdict.status == "passed"}
