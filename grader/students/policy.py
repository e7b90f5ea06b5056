"""How assignments add up to the term's grade, and what earns partial credit: `policy.toml`."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from seqbook.checks.recording import Recording
from seqbook.errors import SeqbookError

TEMPLATE = """\
# All of this is optional. Take away the # signs to use it. A comment at the end of a line goes
# into log.csv as its reason.

# late_days = 3                # for each student, spent before any penalty
# drop_lowest = 1
# never_drop = ["02_mnist"]

# [weights]                    # without them, each assignment counts by its points
# 01_backprop = 10
# 02_mnist = 20

# [letters]                    # the least percent for each
# "A" = 90
# "B" = 80
# "F" = 0

# [partial_credit.01_backprop]
# lookup_backward = "probes"                          # the share of its probes that pass
# momentum_step = { steps_with_old_velocity = 0.5 }   # points, by the mistake's name
"""

Amount = Annotated[
    float,
    BeforeValidator(lambda given: given.rstrip("% ") if isinstance(given, str) else given),
    Field(ge=0, allow_inf_nan=False),
]


class Policy(BaseModel, extra="forbid"):
    late_days: int = Field(0, ge=0)
    drop_lowest: int = Field(0, ge=0)
    never_drop: list[str] = []
    weights: dict[str, Amount] = {}
    letters: dict[str, Amount] = {}
    # By assignment and exercise.
    partial_credit: dict[str, dict[str, Literal["probes"] | dict[str, Amount]]] = {}

    def by_probes(self, assignment: str) -> list[str]:
        return sorted(
            n for n, by in self.partial_credit.get(assignment, {}).items() if by == "probes"
        )

    def credit_for_mistakes(self, recording: Recording) -> dict[tuple[str, str], float]:
        """By exercise and mistake."""
        exercises, credit = {each.name: each for each in recording.exercises}, {}
        for name, rule in self.partial_credit.get(recording.assignment, {}).items():
            place = f"policy.toml, partial_credit.{recording.assignment}"
            _require_known([name], list(exercises), place)
            for mistake, points in {}.items() if rule == "probes" else rule.items():
                _require_known([mistake], list(exercises[name].hints), f"{place}.{name}")
                if points > (most := exercises[name].points):
                    raise SeqbookError(f"{place}: {mistake} gets more than {name}'s {most:g}.")
                credit[name, mistake] = points
        return credit

    def letter(self, percent: float) -> str:
        reached = [(least, letter) for letter, least in self.letters.items() if percent >= least]
        return max(reached)[1] if reached else ""


def read_policy(path: Path, assignments: list[str]) -> Policy:
    try:
        policy = Policy.model_validate(read_toml(path))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"][:3]))
        advice = {
            "extra_forbidden": f"is not one of {', '.join(Policy.model_fields)}",
            "literal_error": 'should be "probes", or points by mistake, as in { one_short = 0.5 }',
        }
        raise SeqbookError(f"{path}: {place}: {advice.get(fault['type'], fault['msg'])}.") from None
    if misplaced := {*policy.weights, *policy.letters} & Policy.model_fields.keys():
        raise SeqbookError(f"{path}: move {min(misplaced)} above the first line in [brackets].")
    named = [*policy.weights, *policy.never_drop, *policy.partial_credit]
    _require_known(named, assignments, str(path))
    if len(set(bounds := policy.letters.values())) < len(bounds) or min(bounds, default=0):
        raise SeqbookError(f"{path}: give each letter a percent of its own, and the lowest 0.")
    if 0 < max(bounds, default=0) <= 1:
        raise SeqbookError(f"{path}: write the letters' bounds in percent, as 90 and not 0.9.")
    return policy


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
    except UnicodeDecodeError:
        raise SeqbookError(f"{path} is not UTF-8. Save it with that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise SeqbookError(
            f'{path} cannot be read: {error}. Dates and names, such as "A+", go in straight '
            "quotation marks, and a number is written as 2.5."
        ) from None


def rules_in(path: Path) -> dict[str, str]:
    """Each line that sets something, with its place, and the comment after it."""
    rules, section = {}, ""
    for line in path.read_text("utf-8-sig").splitlines() if path.is_file() else []:
        _, rule, comment = re.split(r"""^((?:[^#"']|"[^"]*"|'[^']*')*)""", line, maxsplit=1)
        if (rule := " ".join(rule.split())).startswith("["):
            section = f" {rule}"
        elif rule:
            rules[f"{path.name}{section}: {rule}"] = comment.lstrip("# ")
    return rules


def _require_known(names: list[str], known: list[str], place: str) -> None:
    if unknown := set(names) - set(known):
        raise SeqbookError(f"{place}: {min(unknown)} is not one of {', '.join(known) or 'any'}.")
