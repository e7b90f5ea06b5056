"""Finds the first difference between two figures: in their data, then their axes and words."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from seqbook.checks.figures.plots import UNLABELLED, Mark, Picture, Plot, Row, Shape
from seqbook.checks.rules import WIDTH, Difference, Rules, is_number, rank, unmatched
from seqbook.checks.text import plain_text
from seqbook.messages import Message, message

_LINES = ("line", "steps")
_BARS = ("bars", "horizontal_bars")
_PLACED = (*_BARS, "boxes", "horizontal_boxes", "slices")
_COUNTED_AS = {"steps": "line", "shades": "points", "image": "points"}
_MOST_SHOWN = 6
_LEAST_IN_A_CURVE = 20


def difference(expected: Picture, got: Picture, rules: Rules) -> Difference | None:
    if len(expected.plots) != len(got.plots):
        counts = {"expected": len(expected.plots), "got": len(got.plots)}
        return Difference(_say("plot_count" if got.plots else "empty", **counts))
    is_alone = len(expected.plots) == 1
    for number, (ours, theirs) in enumerate(zip(expected.plots, got.plots, strict=True), start=1):
        where = _say("the_figure") if is_alone else _say("plot", number=number)
        ways = product(ours.readings, [*theirs.readings, theirs.as_drawn])
        found = [next(_Marks(where, *pair, rules).differences(), None) for pair in ways]
        if all(found):
            return found[0]
        if summary := next(_in_axes(where, ours, theirs, rules), None):
            return Difference(summary)
    faults = list(_in_words(expected, got, rules))
    return Difference(message("checks.lines", lines=faults)) if faults else None


def shown_and_counted(mark: Mark) -> str | Message:
    is_cut = len(mark.rows) > _MOST_SHOWN
    return (
        message("figures.in_all", rows=shown(mark), count=len(mark.rows)) if is_cut else shown(mark)
    )


def shown(mark: Mark) -> str:
    rows = mark.rows[:_MOST_SHOWN]
    if mark.shape in _BARS and not any(row[-1] for row in mark.rows):
        rows = [row[:-1] for row in rows]
    items = [_row(row, mark.shape in _PLACED) for row in rows]
    items += ["…"] * (len(mark.rows) > len(rows))
    if mark.shape == "image":
        return plain_text("\n".join(items))
    lines = textwrap.wrap(
        ", ".join(item.replace(" ", "\0") for item in items), WIDTH, break_on_hyphens=False
    )
    return plain_text("\n".join(lines).replace("\0", " "))


def _row(row: Row, is_placed: bool = False) -> str:
    first, *rest = parts = [part if isinstance(part, str) else f"{part:.6g}" for part in row[:8]]
    parts += ["…"] * (len(row) > len(parts))
    if is_placed:
        return f"{first}: {', '.join(rest)}"
    return plain_text(f"({', '.join(parts)})" if rest else first)


def words(text: str) -> str:
    """Case, spaces and a closing stop make no other label."""
    return re.sub(r"[\s_$]+|[.:]\s*$", "", text).casefold()


def wanted_words(picture: Picture, rules: Rules) -> list[tuple[str, bool]]:
    """The texts that an answer must match, each with whether the data may supply it."""
    titles = [picture.title, *(plot.title for plot in picture.plots)]
    labels = [text for plot in picture.plots for text in (plot.x_label, plot.y_label)]
    found = [(text, True) for text in titles if "title" not in rules.ignore]
    found += [(text, False) for text in labels if "axis labels" not in rules.ignore]
    for marks in (plot.readings[0] for plot in picture.plots):
        found += [(mark.label, True) for mark in marks if _needs_legend(marks, rules)]
    return [pair for pair in found if pair[0] and "wording" not in rules.ignore]


def _needs_legend(marks: list[Mark], rules: Rules) -> bool:
    """pandas gives even a lone line a legend, which nobody asked for."""
    return (len(marks) > 1 or "legend" in rules.require) and "legend" not in rules.ignore


def _in_axes(where: Message, ours: Plot, theirs: Plot, rules: Rules) -> Iterator[Message]:
    for axis in "xy":
        wanted, held = (getattr(plot, f"{axis}_scale") for plot in (ours, theirs))
        if wanted != held:
            yield _say("scale", where=where, axis=axis, expected=wanted, got=plain_text(held))
        wanted, held = (getattr(plot, f"{axis}_limits") for plot in (ours, theirs))
        if wanted and "limits" in rules.require and not rules.same(wanted, held):
            low, high = (f"{end:g}" for end in wanted)
            yield _say("limits", where=where, axis=axis, low=low, high=high)


def _in_words(expected: Picture, got: Picture, rules: Rules) -> Iterator[Message]:
    """All of them at once, since they are mended together."""
    wanted = []
    if len(expected.plots) > 1:
        wanted.append((_say("the_figure"), "title", expected.title, [got.title]))
    for number, (ours, theirs) in enumerate(zip(expected.plots, got.plots, strict=True), start=1):
        where, title, titles = _say("plot", number=number), ours.title, [theirs.title]
        if len(expected.plots) == 1:
            where, title, titles = _say("the_figure"), title or expected.title, [*titles, got.title]
        wanted.append((where, "title", title, titles))
        wanted.append((where, "x_label", ours.x_label, [theirs.x_label]))
        wanted.append((where, "y_label", ours.y_label, [theirs.y_label]))
    for where, part, text, found in wanted:
        if not text or ("title" if part == "title" else "axis labels") in rules.ignore:
            continue
        values: dict[str, Any] = {"where": where, "part": _say(part), "expected": text}
        if not (held := [each for each in found if each.strip()]):
            yield _say("no_words" if "wording" in rules.ignore else "lacks_words", **values)
        elif "wording" not in rules.ignore and words(text) not in map(words, held):
            yield _say("other_words", got=plain_text(held[0]), **values)


@dataclass(frozen=True)
class _Marks:
    """Compares what two plots show. A shape that the expected one lacks is decoration."""

    where: Message
    expected: list[Mark]
    got: list[Mark]
    rules: Rules

    def differences(self) -> Iterator[Difference]:
        """Only the first is sure to make sense."""
        shapes = dict.fromkeys(mark.shape for mark in self.expected)
        for shape in shapes:
            ours, theirs = (
                [m for m in side if m.shape == shape] for side in (self.expected, self.got)
            )
            if not theirs:
                yield self._absent(shape, shapes.keys() & {mark.shape for mark in self.got})
            else:
                one = _Shape(self, ours, theirs)
                yield from one.in_lines() if shape in (*_LINES, "image") else one.in_heaps()

    def _absent(self, shape: str, right: set[Shape]) -> Difference:
        others = dict.fromkeys(mark.shape for mark in self.got if mark.shape not in right)
        values = {"where": self.where, "expected": _say(shape)}
        if not others:
            return Difference(_say("lacks_shape", **values))
        return Difference(_say("other_shape", got=_say(next(iter(others))), **values))

    @property
    def has_legend(self) -> bool:
        return _needs_legend(self.expected, self.rules)


class _Shape:
    """Compares the marks of one shape."""

    def __init__(self, marks: _Marks, ours: list[Mark], theirs: list[Mark]) -> None:
        self._marks, self._ours, self._theirs, self._rules = marks, ours, theirs, marks.rules
        self._shape = ours[0].shape
        self._slack = self._tolerances()

    def _tolerances(self) -> list[float]:
        """A part of the range of each number, as a reader would see it: 2007 is not 2008."""
        slack = []
        for column in zip(*(row for mark in self._ours for row in mark.rows), strict=False):
            numbers = [part for part in column if is_number(part)] or [0]
            extent = max(numbers) - min(numbers) or abs(numbers[0])
            slack.append(self._rules.atol + self._rules.rtol * extent + 1e-9 * abs(numbers[0]))
        if self._shape in _BARS:  # they reach from zero
            longest = max(abs(float(row[1])) for mark in self._ours for row in mark.rows)
            slack[1] = slack[2] = self._rules.atol + self._rules.rtol * longest
        return slack

    def _same(self, ours: Any, theirs: Any) -> bool:
        return len(ours) == len(theirs) and all(map(_is_near, ours, theirs, self._slack))

    def _found(self, fault: str, *sides: list[Row], **values: Any) -> Difference:
        items = _say(f"of_{_COUNTED_AS.get(self._shape, self._shape.removeprefix('horizontal_'))}")
        summary = _say(
            fault, where=self._marks.where, shape=_say(self._shape), items=items, **values
        )
        if fault not in ("order", "joined", "other_image"):  # so that like stands above like
            sides = tuple(sorted(rows, key=rank) for rows in sides)
        return Difference(summary, *(Mark(shape=self._shape, rows=rows) for rows in sides))

    def in_heaps(self) -> Iterator[Difference]:
        """For points, bars and the like, which may be drawn in any order and by several calls."""
        ours, theirs = ([r for m in side for r in m.rows] for side in (self._ours, self._theirs))
        missing, extra = unmatched(ours, theirs, self._same)
        if missing or extra:
            yield self._in_rows(ours, theirs, missing, extra)
        if "order" in self._rules.require and self._shape in _PLACED:
            lengths = ([(UNLABELLED, *row[1:]) for row in side] for side in (ours, theirs))
            if not all(map(self._same, *lengths)):
                yield self._found("order", ours, theirs)
        is_labelled = self._marks.has_legend and any(mark.label for mark in self._ours)
        if is_labelled or (self._shape == "points" and len(self._ours) > 1):
            yield from self._in_groups()

    def _in_groups(self) -> Iterator[Difference]:
        def is_same(ours: Mark, theirs: Mark) -> bool:
            return len(ours.rows) == len(theirs.rows) and not any(
                unmatched(ours.rows, theirs.rows, self._same)
            )

        for mark in self._ours:
            if not (alike := [other for other in self._theirs if is_same(mark, other)]):
                fault = "groups" if len(self._ours) != len(self._theirs) else "other_groups"
                yield self._found(fault, expected=len(self._ours), got=len(self._theirs))
            yield from self._in_legend(mark, alike)

    def _in_legend(self, mark: Mark, alike: list[Mark]) -> Iterator[Difference]:
        if mark.label and self._marks.has_legend:
            is_free = "wording" in self._rules.ignore
            if not (labels := [other.label for other in alike if other.label]):
                yield self._found("no_legend" if is_free else "lacks_legend", expected=mark.label)
            elif not is_free and words(mark.label) not in map(words, labels):
                yield self._found("other_legend", expected=mark.label, got=plain_text(labels[0]))

    def _in_rows(self, ours: list[Row], theirs: list[Row], missing: Any, extra: Any) -> Difference:
        is_pair = self._shape in (*_LINES, "points")
        if is_pair and not any(unmatched(ours, [row[::-1] for row in theirs], self._same)):
            return self._found("swapped")
        if len(ours) != len(theirs):
            fault = "count" if missing and extra else "too_few" if missing else "too_many"
            sides = [ours, theirs] if fault == "count" or len(ours) <= _MOST_SHOWN else []
            return self._found(fault, *sides, expected=len(ours), got=len(theirs))
        if self._shape in _PLACED:
            return self._in_places(ours, theirs, missing, extra)
        for side, axis in enumerate("yx" if is_pair else ""):
            kept = [[(r[0], 0) if side == 0 else (0, r[-1]) for r in s] for s in (ours, theirs)]
            if not any(unmatched(kept[0], kept[1], self._same)):
                return self._found(
                    "one_axis", missing, extra, axis=axis, wrong=len(missing), size=len(ours)
                )
        fault = "value" if len(ours) == 1 else "values"
        return self._found(fault, missing, extra, wrong=len(missing), size=len(ours))

    def _in_places(
        self, ours: list[Row], theirs: list[Row], missing: Any, extra: Any
    ) -> Difference:
        def without(part: int) -> bool:
            rows = [[(*r[:part], UNLABELLED, *r[part + 1 :]) for r in s] for s in (ours, theirs)]
            return not any(unmatched(rows[0], rows[1], self._same))

        if self._shape in _BARS and without(2):
            return self._found("stacked" if any(row[2] for row in ours) else "not_stacked")
        if without(0):
            return self._found("names", missing, extra)
        if any(unmatched([row[:1] for row in ours], [row[:1] for row in theirs], self._same)):
            return self._found("places", ours, theirs)
        fault = "lengths" if self._shape in _BARS else "values"
        return self._found(fault, missing, extra, wrong=len(missing), size=len(ours))

    def in_lines(self) -> Iterator[Difference]:
        if len(self._ours) != len(self._theirs):
            fault = "few_lines" if len(self._ours) > len(self._theirs) else "line_count"
            yield self._found(
                "image_count" if self._shape == "image" else fault,
                expected=len(self._ours),
                got=len(self._theirs),
            )
        missing, extra = unmatched(self._ours, self._theirs, self._is_same_line)
        if missing:
            ours = missing[0]
            theirs = next((m for m in extra if words(m.label) == words(ours.label)), extra[0])
            lacking, others = unmatched(ours.rows, theirs.rows, self._same)
            if self._shape == "image":
                yield self._found("other_image", ours.rows, theirs.rows)
            elif self._is_fitted(ours):
                yield self._found("other_fit", *(_ends(mark) for mark in (ours, theirs)))
            elif lacking or others:
                found = self._in_rows(ours.rows, theirs.rows, lacking, others)
                is_named = ours.label and len(self._ours) > 1
                summary = _say("in_line", label=ours.label, fault=found.summary)
                yield replace(found, summary=summary) if is_named else found
            else:
                yield self._found("joined", ours.rows, theirs.rows)
        for mark in self._ours:
            yield from self._in_legend(
                mark, [m for m in self._theirs if self._is_same_line(mark, m)]
            )

    def _is_fitted(self, line: Mark) -> bool:
        return any(m.shape == "points" for m in self._marks.expected) and self._lies_on(line, line)

    def _is_same_line(self, ours: Mark, theirs: Mark) -> bool:
        ways = [theirs.rows] if self._shape == "image" else [theirs.rows, theirs.rows[::-1]]
        if len(ours.rows) == len(theirs.rows) and any(
            all(map(self._same, ours.rows, w)) for w in ways
        ):
            return True
        if self._shape != "line" or not (_is_numeric(ours) and _is_numeric(theirs)):
            return False
        if self._is_fitted(ours):  # it may end anywhere
            return self._lies_on(ours, theirs)
        has_ends = all(map(self._same, _ends(ours), _ends(theirs)))
        is_straight = self._lies_on(ours, ours) and self._lies_on(ours, theirs)
        return has_ends and (is_straight or _is_same_curve(ours, theirs))

    def _lies_on(self, straight: Mark, other: Mark) -> bool:
        if self._shape != "line" or not (_is_numeric(straight) and _is_numeric(other)):
            return False
        (x0, y0), (x1, y1) = np.array(_ends(straight))
        xs, ys = np.array(other.rows).T
        return bool(
            x0 < x1 and np.abs(y0 + (xs - x0) * (y1 - y0) / (x1 - x0) - ys).max() <= self._slack[1]
        )


def _is_near(ours: Any, theirs: Any, slack: float) -> bool:
    if UNLABELLED in (ours, theirs):
        return True
    if isinstance(ours, str) or isinstance(theirs, str):
        return words(str(ours)) == words(str(theirs))
    return abs(ours - theirs) <= slack


def _is_numeric(line: Mark) -> bool:
    return bool(line.rows) and all(len(row) == 2 and all(map(is_number, row)) for row in line.rows)


def _ends(line: Mark) -> list[Row]:
    return [min(line.rows), max(line.rows)] if _is_numeric(line) else line.rows


def _is_same_curve(*lines: Mark) -> bool:
    """A function may be drawn through more or fewer points, if they are evenly spaced."""
    coarse, fine = sorted((np.array(line.rows) for line in lines), key=len)
    steps = [np.diff(points[:, 0]) for points in (coarse, fine)]
    if not _LEAST_IN_A_CURVE <= len(coarse) < len(fine):
        return False
    if not all(each[0] > 0 and np.allclose(each, each[0]) for each in steps):
        return False
    gaps = np.abs(np.interp(coarse[:, 0], *fine.T) - coarse[:, 1])
    between = np.abs(np.interp(fine[:, 0], *coarse.T) - fine[:, 1])
    extent = np.ptp(fine[:, 1])
    return bool(gaps.max() <= 0.003 * extent and between.max() <= 0.03 * extent)


def _say(fault: str, /, **values: Any) -> Message:
    return message(f"figures.{fault}", **values)
