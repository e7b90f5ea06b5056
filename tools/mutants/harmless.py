"""Reads `harmless.toml`: the mutants of an assignment that are right answers, and why."""

import tomllib
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints, TypeAdapter

from grader.assignments.assignment import Assignment
from seqbook.errors import SeqbookError

FILE = "harmless.toml"

Ground = Literal["equivalent", "allowed"]


@dataclass(frozen=True)
class Excuse:
    ground: Ground
    reason: str


class _Group(BaseModel, extra="forbid"):
    ground: Ground
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    mutants: list[str]


def read_harmless(assignment: Assignment) -> dict[str, dict[str, Excuse]]:
    """For each exercise, the excuse of each listed mutant."""
    path = assignment.folder / FILE
    try:
        content = tomllib.loads(assignment.text(FILE))
        listed = TypeAdapter(dict[str, list[_Group]]).validate_python(content)
    except ValueError as error:
        raise SeqbookError(f"{path} cannot be read: {error}") from None
    if unknown := listed.keys() - assignment.references.keys():
        raise SeqbookError(f"{path} names {min(unknown)}, which is not an exercise.")
    return {
        exercise: {
            name: Excuse(group.ground, group.reason)
            for group in listed.get(exercise, [])
            for name in group.mutants
        }
        for exercise in assignment.references
    }
