"""Finds the first difference between two values: in type, then shape, then content."""

import math
from dataclasses import dataclass
from typing import Any

from seqbook.checks.forms import form_of
from seqbook.checks.kinds import kind_of
from seqbook.messages import Message, message


@dataclass(frozen=True)
class Difference:
    summary: Message
    expected: Any
    got: Any


@dataclass(frozen=True)
class Comparison:
    rtol: float
    atol: float

    def difference(self, name: str, expected: Any, got: Any) -> Difference | None:
        if getattr(got, "shape", None) == () and isinstance(expected, int | float):
            got = got.item()
        summary: Message | None = None
        if _family(expected) != _family(got):
            fault = "no_return" if got is None and name == "result" else "wrong_type"
            summary = message(
                f"checks.{fault}", name=name, expected=form_of(expected), got=form_of(got)
            )
        elif isinstance(expected, list | tuple | dict):
            return self._in_container(name, expected, got)
        elif kind := kind_of(expected):
            summary = kind.compare(name, expected, got, self.rtol, self.atol)
        elif isinstance(expected, bool) and expected != got:
            summary = message("checks.wrong_type", name=name, expected=str(expected), got=str(got))
        elif not self._equal(expected, got):
            summary = message("checks.wrong_value", name=name)
        return Difference(summary, expected, got) if summary else None

    def _equal(self, expected: Any, got: Any) -> bool:
        if isinstance(expected, float) and abs(got) < 1e300:
            return math.isclose(expected, got, rel_tol=self.rtol, abs_tol=self.atol)
        return bool(expected == got or (expected != expected and got != got))

    def _in_container(self, name: str, expected: Any, got: Any) -> Difference | None:
        if isinstance(expected, dict) and expected.keys() != got.keys():
            return Difference(message("checks.wrong_keys", name=name), list(expected), list(got))
        if len(expected) != len(got):
            summary = message(
                "checks.wrong_length", name=name, expected=len(expected), got=len(got)
            )
            return Difference(summary, expected, got)
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            if found := self.difference(f"{name}[{key!r}]", expected[key], got[key]):
                # One number out of a list says little without its neighbours.
                return (
                    found if kind_of(found.expected) else Difference(found.summary, expected, got)
                )
        return None


def _family(value: Any) -> type:
    """Lists pass for tuples and integers for floats; nothing else passes for another type."""
    return {tuple: list, int: float}.get(type(value), type(value))
