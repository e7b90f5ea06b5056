"""Finds the first difference between two values: in type, then shape, then content."""

import datetime
from typing import Any

from seqbook.checks.forms import form_of
from seqbook.checks.kinds import kind_of
from seqbook.checks.rules import Difference, Opaque, Rules, is_rounded, unmatched
from seqbook.checks.tables import Table
from seqbook.messages import Message, message


class Comparison(Rules):
    def difference(self, name: str, expected: Any, got: Any) -> Difference | None:
        if getattr(got, "shape", None) == () and isinstance(expected, int | float):
            got = got.item()
        found: Difference | Message | None = None
        if _family(expected) != _family(got):
            found = _wrong_type(name, expected, got)
        elif isinstance(expected, list | tuple | dict):
            return self._in_container(name, expected, got)
        elif kind := kind_of(expected):
            found = kind.compare(name, expected, got, self)
        elif isinstance(expected, bool) and expected != got:
            found = message("checks.wrong_type", name=name, expected=str(expected), got=str(got))
        elif not self.same(expected, got):
            fault = "rounded" if is_rounded(expected, got) else "wrong_value"
            found = message(f"checks.{fault}", name=name)
        return Difference(found, expected, got) if isinstance(found, Message) else found

    def _in_container(self, name: str, expected: Any, got: Any) -> Difference | None:
        if isinstance(expected, dict) and expected.keys() != got.keys():
            return Difference(message("checks.wrong_keys", name=name), list(expected), list(got))
        if len(expected) != len(got):
            summary = message(
                "checks.wrong_length", name=name, expected=len(expected), got=len(got)
            )
            return Difference(summary, expected, got)
        if "order" in self.ignore and not isinstance(expected, dict):
            missing, _ = unmatched(expected, got, lambda *pair: not self.difference(name, *pair))
            summary = message("checks.wrong_items", name=name, wrong=len(missing), size=len(got))
            return Difference(summary, expected, got) if missing else None
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            if found := self.difference(f"{name}[{key!r}]", expected[key], got[key]):
                # One number out of a list says little without its neighbours.
                is_whole = kind_of(found.expected) or found.expected is found.got
                return found if is_whole else Difference(found.summary, expected, got)
        return None


def _wrong_type(name: str, expected: Any, got: Any) -> Difference | Message:
    forms: dict[str, Any] = {"name": name, "expected": form_of(expected), "got": form_of(got)}
    if got is None and name == "result":
        return message("checks.no_return", **forms)
    if got is None and isinstance(kind_of(expected), Table):
        return Difference(message("checks.none_for_table", **forms))
    if isinstance(got, Opaque) and got.type_name in ("method", "builtin_function_or_method"):
        return Difference(message("checks.not_called", **forms))
    return message("checks.wrong_type", **forms)


def _family(value: Any) -> type:
    """Lists pass for tuples, integers for floats and a date for its midnight. Nothing else does."""
    families = {tuple: list, int: float, datetime.date: datetime.datetime}
    return families.get(type(value), type(value))
