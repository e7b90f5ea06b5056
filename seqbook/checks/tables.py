"""pandas's tables and series, as values that one version can record and another compare.

pandas is imported only when such a value has to be made again.
"""

import datetime
import re
import sys
from typing import Any

import numpy as np

from seqbook.checks.rules import WIDTH, Difference, Opaque, Rules, is_rounded, unmatched
from seqbook.checks.text import plain_text, without_control_codes
from seqbook.messages import Message, message

_MOST_CELLS = 2_000_000
_MOST_NAMED, _MOST_ROWS = 5, 8
_KEPT_DTYPES = re.compile(r"U?Int\d+|Float\d+|boolean|string|period\[[\w-]+\]")
_HOLDS = {"i": "integers", "u": "integers", "f": "floats", "b": "booleans", "M": "dates"}


def _is_pandas(value: object, *names: str) -> bool:
    pandas = sys.modules.get("pandas")
    return isinstance(value, tuple(getattr(pandas, name, ()) for name in names))


def as_pythons_own(value: Any) -> Any:
    """An index or a bare column of pandas's is a list, and NA, a period or an interval is plain."""
    if not type(value).__module__.startswith("pandas"):
        return value
    if _is_pandas(value, "Index") or isinstance(
        value, sys.modules["pandas"].api.extensions.ExtensionArray
    ):
        return [float("nan") if cell is None else cell for cell in _cells(value)]
    if type(value).__name__ in ("NAType", "NaTType"):
        return float("nan")
    return str(value) if _is_pandas(value, "Period", "Interval") else value


class Table:
    tag = "table"

    def holds(self, value: object) -> bool:
        return _is_pandas(value, "DataFrame")

    def encode(self, value: Any) -> Any:
        if value.size > _MOST_CELLS:
            return Opaque(f"{type(value).__name__}{list(value.shape)}")
        table = _as_table(value)
        return {
            self.tag: [_encoded(table.iloc[:, n]) for n in range(table.shape[1])],
            "rows": _encoded_index(table.index),
            "columns": _encoded_index(table.columns),
        }

    def decode(self, parts: dict[str, Any]) -> Any:
        try:
            import pandas

            rows, columns = (_decoded_index(pandas, *parts[n]) for n in ("rows", "columns"))
            data = {n: _decoded(pandas, *column) for n, column in enumerate(parts[self.tag])}
            table = pandas.DataFrame(data, index=range(len(rows)))
            return table.set_axis(rows).set_axis(columns, axis="columns")
        except Exception as error:
            raise ValueError(f"not a table: {error}") from error

    def describe(self, value: Any) -> Message:
        return message(f"checks.form_{self.tag}", shape=str(list(value.shape)))

    def compare(self, name: str, expected: Any, got: Any, rules: Rules) -> Difference | None:
        if summary := _in_columns(name, expected, got, rules):
            is_said = summary.id.endswith(("_columns", "column_order"))
            return Difference(summary) if is_said else Difference(summary, expected, got)
        wanted = _cells(expected.columns)
        places = sorted(enumerate(_cells(got.columns)), key=lambda pair: wanted.index(pair[1]))
        order = sorted(range(len(wanted)), key=lambda n: wanted.index(wanted[n]))
        aligned = got.iloc[:, [places[order.index(n)][0] for n in range(len(wanted))]]
        return _Rows(name, expected, aligned, rules).difference()

    def show(self, value: Any) -> str:
        with sys.modules["pandas"].option_context("display.precision", 6):
            text = _as_table(value).to_string(
                max_rows=_MOST_ROWS,
                max_cols=10,
                max_colwidth=24,
                line_width=WIDTH + 8,
                header=value.ndim == 2,
                show_dimensions=False,
            )
        return without_control_codes(text)


class Series(Table):
    tag = "series"

    def holds(self, value: object) -> bool:
        return _is_pandas(value, "Series")

    def encode(self, value: Any) -> Any:
        parts = super().encode(value)
        return parts | {"name": _cell(value.name)} if isinstance(parts, dict) else parts

    def decode(self, parts: dict[str, Any]) -> Any:
        series = super().decode(parts).iloc[:, 0]
        series.name = parts["name"]
        return series

    def compare(self, name: str, expected: Any, got: Any, rules: Rules) -> Difference | None:
        return _Rows(name, expected, got, rules).difference()


def tied_columns(value: Any) -> list[str]:
    """Those by which the rows are sorted, and in which two rows are equal."""
    return [
        str(value.name or "values") if value.ndim == 1 else str(name)
        for name, column in _as_table(value).items()
        if column.is_monotonic_increasing or column.is_monotonic_decreasing
        if 1 < column.nunique() < len(column)
    ]


def _as_table(value: Any) -> Any:
    return value if value.ndim == 2 else value.to_frame("values")


def _cell(value: Any) -> Any:
    """Plain data, with None for every way in which pandas says that a value is missing."""
    if type(value) in (str, int, bool) or value is None:
        return value
    if isinstance(value, tuple | list | np.ndarray):
        return tuple(map(_cell, value))
    if type(value).__name__ == "NAType" or (not hasattr(value, "__len__") and value != value):
        return None
    if isinstance(value, datetime.date) and not isinstance(value, datetime.datetime):
        return datetime.datetime.combine(value, datetime.time())
    if _is_pandas(value, "Period", "Interval") or isinstance(value, datetime.time):
        return str(value)
    return value.item() if isinstance(value, np.number | np.bool_) else value


def _cells(column: Any) -> list[Any]:
    if _is_numeric(column):
        return [value if value == value else None for value in column.tolist()]
    return [_cell(value) for value in column.tolist()]


def _is_numeric(column: Any) -> bool:
    return isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"


def _encoded(column: Any) -> list[Any]:
    """The name of its type, its cells, and what else it takes to make it again."""
    dtype = column.dtype
    if _is_numeric(column):
        return ["numbers", np.asarray(column), None]
    if dtype.name == "category":
        return ["category", _cells(column), [_cells(dtype.categories), bool(dtype.ordered)]]
    if dtype.kind == "M":
        return ["dates", _cells(column), str(getattr(dtype, "tz", None) or "")]
    return [dtype.name if _KEPT_DTYPES.fullmatch(dtype.name) else "", _cells(column), None]


def _decoded(pandas: Any, dtype: str, cells: Any, detail: Any) -> Any:
    if dtype == "numbers":
        return pandas.Series(np.asarray(cells))
    if dtype == "category":
        return pandas.Series(pandas.Categorical(cells, *detail))
    if dtype == "dates":
        dates = pandas.Series(pandas.to_datetime(cells, utc=bool(detail)))
        # A zone's name may mean nothing here, and the moments are the same without it.
        return dates.dt.tz_convert(detail) if "/" in detail and "(" not in detail else dates
    if _KEPT_DTYPES.fullmatch(dtype):
        return pandas.Series(cells, dtype=dtype)
    is_inferred = {type(cell) for cell in cells} - {type(None)} in ({str}, {datetime.timedelta})
    filled = [np.nan if cell is None else cell for cell in cells]
    return pandas.Series(filled, dtype=None if is_inferred else object)


def _encoded_index(index: Any) -> list[Any]:
    levels = [_encoded(index.get_level_values(n)) for n in range(index.nlevels)]
    return [levels, [_cell(name) for name in index.names]]


def _decoded_index(pandas: Any, levels: list[Any], names: list[Any]) -> Any:
    arrays = [_decoded(pandas, *level) for level in levels]
    if len(arrays) > 1:
        return pandas.MultiIndex.from_arrays(arrays, names=names)
    if arrays[0].dtype.kind == "M":
        return pandas.DatetimeIndex(arrays[0], freq="infer", name=names[0])
    return pandas.Index(arrays[0], name=names[0])


def _in_columns(name: str, expected: Any, got: Any, rules: Rules) -> Message | None:
    wanted, held = _cells(expected.columns), _cells(got.columns)
    missing, extra = unmatched(wanted, held, lambda ours, theirs: ours == theirs)
    if not (missing or extra):
        is_wrong = wanted != held and "column order" in rules.require
        return _say("column_order", name=name, columns=_listed(wanted)) if is_wrong else None
    if not unmatched(wanted, _cells(got.index), rules.same)[0]:
        return _say("transposed", name=name)
    if in_index := [column for column in missing if column in got.index.names]:
        return _say("column_is_index", name=name, columns=_listed(in_index))
    if as_column := [column for column in extra if column in expected.index.names]:
        return _say("index_is_column", name=name, columns=_listed(as_column))
    fault = "other_columns" if missing and extra else "few_columns" if missing else "many_columns"
    return _say(fault, name=name, missing=_listed(missing), extra=_listed(extra))


class _Rows:
    """Compares two tables with the same columns, or two series."""

    def __init__(self, name: str, expected: Any, got: Any, rules: Rules) -> None:
        self._name, self._rules, self._both = name, rules, (expected, got)
        self._columns = _cells(_as_table(expected).columns)
        self._values = [_rows_of(side) for side in self._both]
        self._labels = [_cells(side.index) for side in self._both]
        is_fresh = self._labels[1] == list(range(len(got))) and got.index.names == [None]
        is_renumbered = _is_numbered(expected.index) and is_fresh and "index" not in rules.require
        self._has_labels = not (is_renumbered or "index" in rules.ignore)
        if _is_numbered(expected.index) and "index" not in rules.require:
            # Which row gets which number follows from their order.
            self._has_labels &= not ("order" in rules.ignore or rules.sorted_by)

    def difference(self) -> Difference | None:
        expected, got = self._both
        if len(expected) != len(got):
            return self._in_length()
        if found := self._in_types():
            return found
        ours, theirs = self._rows(self._has_labels)
        if ours == theirs or self._rules.same(ours, theirs):  # the first is far quicker
            return None
        if self._rules.same(*self._values) and self._unmatched(self._labels)[0]:
            return self._in_labels()
        is_named = self._has_labels and not _is_numbered(expected.index)
        missing, extra = self._unmatched(self._rows(is_named))
        if not (missing or extra):
            return self._in_order()
        if is_named and self._unmatched(self._labels)[0]:
            return self._in_labels()
        return self._in_cells(is_named, missing, extra)

    def _rows(self, with_labels: bool) -> list[list[Any]]:
        if not with_labels:
            return self._values
        sides = zip(self._labels, self._values, strict=True)
        return [list(zip(labels, rows, strict=True)) for labels, rows in sides]

    def _unmatched(self, sides: list[list[Any]]) -> tuple[list[Any], list[Any]]:
        return unmatched(sides[0], sides[1], self._rules.same)

    def _found(self, fault: str, place: int = 0, **values: Any) -> Difference:
        """Long tables are shown from just above the row at fault."""
        first = max(place - 1, 0)
        parts = [s.iloc[first : first + 4] if len(s) > _MOST_ROWS else s for s in self._both]
        return Difference(_say(fault, name=self._name, **values), *parts)

    def _in_length(self) -> Difference:
        expected, got = self._both
        values = {"expected": len(expected), "got": len(got)}
        is_named = self._has_labels and not _is_numbered(expected.index)
        missing, extra = self._unmatched(self._labels if is_named else self._values)
        if is_named:
            fault = "few_labels" if missing else "many_labels"
            summary = _say(fault, name=self._name, labels=_listed(missing or extra), **values)
        else:
            fault = "row_count" if missing and extra else "few_rows" if missing else "many_rows"
            side = 1 if extra else 0
            place = self._values[side].index((extra or missing)[0])
            row = Table().show(self._both[side].iloc[place : place + 1])
            example = _say("unwanted_row" if extra else "lacking_row", row=row)
            lines = [_say(fault, name=self._name, **values), example]
            return Difference(message("checks.lines", lines=lines))
        return Difference(summary, expected, got)

    def _in_types(self) -> Difference | None:
        """Text where numbers or dates should be looks the same when it is shown."""
        tables = [_as_table(side) for side in self._both]
        for place in range(len(self._columns)):
            wanted, held = (
                _holds(t.iloc[:, place], "dtypes" in self._rules.require) for t in tables
            )
            if wanted and held and wanted != held:
                words = {"expected": message(wanted), "got": message(held)}
                return Difference(_say("column_type", what=self._what(place), **words))
        return None

    def _in_labels(self) -> Difference:
        expected, got = (side.index for side in self._both)
        if _is_numbered(expected) and self._labels[0] == list(range(len(expected))):
            return self._found("index_not_reset")
        missing, extra = self._unmatched(self._labels)
        place = self._labels[0].index(missing[0])
        fault = "index_not_named" if _is_numbered(got) and expected.dtype.kind != "i" else "labels"
        return self._found(fault, place, missing=_listed(missing), extra=_listed(extra))

    def _in_order(self) -> Difference | None:
        """The rows are right, but for their order or their numbers."""
        rules, (ours, theirs) = self._rules, self._rows(not _is_numbered(self._both[0].index))
        if rules.sorted_by:
            ours, theirs = ([_key(s, name) for name in rules.sorted_by] for s in self._both)
            ours, theirs = (list(zip(*keys, strict=True)) for keys in (ours, theirs))
        places = [
            n for n, pair in enumerate(zip(ours, theirs, strict=True)) if not rules.same(*pair)
        ]
        if places and "order" not in rules.ignore:
            is_reversed = rules.same(ours, theirs[::-1])
            return self._found("reversed" if is_reversed else "row_order", places[0])
        if self._unmatched(self._rows(self._has_labels))[0]:
            is_fresh = self._labels[0] == list(range(len(ours)))
            return self._found("index_not_reset" if is_fresh else "index_not_kept")
        return None

    def _in_cells(self, is_named: bool, missing: list[Any], extra: list[Any]) -> Difference:
        rules, (ours, theirs) = self._rules, self._values
        if is_named and len(set(map(repr, self._labels[1]))) == len(theirs):
            by_label = dict(zip(map(repr, self._labels[1]), theirs, strict=True))
            theirs = [
                by_label.get(repr(n), r) for n, r in zip(self._labels[0], theirs, strict=True)
            ]
        wrong = [
            (row, column, wanted, held)
            for row, pair in enumerate(zip(ours, theirs, strict=True))
            for column, (wanted, held) in enumerate(zip(*pair, strict=True))
            if not rules.same(wanted, held)
        ]
        columns = sorted({column for _, column, *_ in wrong})
        if not wrong or (not is_named and len(columns) > max(len(self._columns) // 2, 1)):
            place = self._rows(is_named)[0].index(missing[0])
            return self._found("other_rows", place, wrong=len(extra), size=len(ours))
        in_column = [each for each in wrong if each[1] == columns[0]]
        row, column, wanted, held = in_column[0]
        fault = "rounded" if all(is_rounded(*each[2:]) for each in in_column) else "cells"
        found = self._found(
            fault,
            row,
            what=self._what(column),
            wrong=len(in_column),
            size=len(ours),
            row=_shown(self._labels[0][row]),
            expected=_shown(wanted),
            got=_shown(held),
        )
        if len(self._columns) <= 4:
            return found
        parts = (part.iloc[:, sorted({0, *columns[:3]})] for part in (found.expected, found.got))
        return Difference(found.summary, *parts)

    def _what(self, place: int) -> Message:
        if self._both[0].ndim == 1:
            return _say("whole", name=self._name)
        return _say("column", name=self._name, column=_shown(self._columns[place]))


def _rows_of(value: Any) -> list[tuple[Any, ...]]:
    table = _as_table(value)
    columns = [_cells(table.iloc[:, n]) for n in range(table.shape[1])]
    return list(zip(*columns, strict=True)) if columns else [()] * len(table)


def _is_numbered(index: Any) -> bool:
    """Whether it only counts the rows, as pandas does where there are no labels."""
    return index.names == [None] and index.dtype.kind in "iu"


def _key(value: Any, name: str) -> list[Any]:
    if value.ndim == 1 or name not in value.columns:
        return _cells(value.index.get_level_values(name) if name in value.index.names else value)
    return _cells(value[name])


def _holds(column: Any, exactly: bool) -> str:
    """The id of the words for what a column holds, or nothing if it is mixed or empty."""
    if exactly and (column.dtype.name == "category" or column.dtype.kind in _HOLDS):
        return f"checks.{_HOLDS.get(column.dtype.kind, 'categories')}"
    words = {str: "text", bool: "booleans", int: "numbers", float: "numbers"}
    found = {
        "dates" if isinstance(cell, datetime.datetime) else words.get(type(cell))
        for cell in _cells(column.dropna().iloc[:1] if _is_numeric(column) else column)
        if cell is not None
    }
    return f"checks.{found.pop()}" if len(found) == 1 and None not in found else ""


def _shown(cell: Any) -> str:
    if isinstance(cell, datetime.datetime | datetime.timedelta):
        return str(cell).removesuffix(" 00:00:00")
    text = "NaN" if cell is None else f"{cell:.8g}" if isinstance(cell, float) else repr(cell)
    return plain_text(text[:80])


def _listed(labels: list[Any]) -> str:
    return ", ".join([*map(_shown, labels[:_MOST_NAMED]), *["…"] * (len(labels) > _MOST_NAMED)])


def _say(fault: str, /, **values: Any) -> Message:
    return message(f"tables.{fault}", **values)
