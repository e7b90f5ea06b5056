"""What counts as the same value, and what every kind of value needs to say how two differ."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from seqbook.messages import Message

WIDTH = 76
_MOST_PAIRS = 250_000


@dataclass(frozen=True)
class Opaque:
    """Stands for something that is not plain data, such as a generator or a layer."""

    type_name: str


@dataclass(frozen=True)
class Difference:
    summary: Message
    # What is shown under it, unless both are None.
    expected: Any = None
    got: Any = None


@dataclass(frozen=True)
class Rules:
    """docs/answers.md explains each field."""

    rtol: float
    atol: float
    ignore: Sequence[str] = ()
    require: Sequence[str] = ()
    sorted_by: Sequence[str] = ()

    def same(self, expected: Any, got: Any) -> bool:
        """For plain values, and rows of them. A whole number must be met exactly."""
        if isinstance(expected, list | tuple) and isinstance(got, list | tuple):
            return len(expected) == len(got) and all(map(self.same, expected, got))
        if isinstance(expected, bool) != isinstance(got, bool):
            return False
        if isinstance(expected, str) and isinstance(got, str) and "case" in self.ignore:
            return expected.strip().casefold() == got.strip().casefold()
        if isinstance(expected, float) and is_number(got) and abs(got) < 1e300:
            return math.isclose(expected, got, rel_tol=self.rtol, abs_tol=self.atol)
        if isinstance(expected, int) and isinstance(got, float):
            return abs(expected) < 1e300 and abs(expected - got) < 1e-9
        return bool(expected == got or (expected != expected and got != got))


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_rounded(expected: Any, got: Any) -> bool:
    if not (isinstance(expected, float) and isinstance(got, float) and math.isfinite(expected)):
        return False
    is_near = abs(got) > 20 * abs(got - expected) > 0
    return is_near and any(round(expected, digits) == got for digits in range(7))


def unmatched(
    expected: Sequence[Any], got: Sequence[Any], same: Callable[[Any, Any], bool]
) -> tuple[list[Any], list[Any]]:
    """What each has that the other lacks, in any order."""
    ours, theirs = list(map(repr, expected)), list(map(repr, got))
    missing, extra = _without(expected, ours, Counter(theirs)), _without(got, theirs, Counter(ours))
    if len(missing) == len(extra):  # those that differ by rounding mostly sort alike
        pairs = zip(sorted(missing, key=rank), sorted(extra, key=rank), strict=True)
        left = [pair for pair in pairs if not same(*pair)]
        missing, extra = [pair[0] for pair in left], [pair[1] for pair in left]
    if len(missing) * len(extra) > _MOST_PAIRS:
        return missing, extra
    lacking = []
    for wanted in missing:
        place = next((n for n, other in enumerate(extra) if same(wanted, other)), None)
        if place is None:
            lacking.append(wanted)
        else:
            del extra[place]
    return lacking, extra


def _without(items: Sequence[Any], keys: list[str], counts: Counter[str]) -> list[Any]:
    kept = []
    for item, key in zip(items, keys, strict=True):
        counts[key] -= 1
        if counts[key] < 0:
            kept.append(item)
    return kept


def rank(value: Any) -> tuple[int, Any]:
    """A key by which values of any types can be sorted together."""
    if isinstance(value, list | tuple):
        return 0, [rank(part) for part in value]
    if is_number(value) and abs(value) < 1e300:
        return 1, float(f"{value:.9g}")
    return 2, str(value).casefold()
