"""Reads and writes tables as spreadsheets and LMSs do."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from seqbook.errors import SeqbookError
from seqbook.separators import separator_of

MOST_MEGABYTES = 50
MOST_ROWS, MOST_COLUMNS = 200_000, 2_000
_QUOTED = re.compile(r'"[^"]*"')
_SAVE_AS = "Save it as .xlsx or as CSV UTF-8."


class Table(BaseModel, frozen=True):
    # What messages call it.
    name: str
    # Each row that is not empty, by its line number.
    rows: dict[int, list[str]]


def read_table(path: Path) -> Table:
    if not path.is_file():
        raise SeqbookError(f"{path} is not a file.")
    if path.stat().st_size > MOST_MEGABYTES * 10**6:
        raise SeqbookError(f"{path} is over {MOST_MEGABYTES} MB, which no class list is.")
    rows = _workbook_rows(path) if zipfile.is_zipfile(path) else _text_rows(path)
    filled = {line: row for line, row in rows.items() if re.search(r"\w", "".join(row))}
    return Table(name=path.name, rows=filled)


def _text_rows(path: Path) -> dict[int, list[str]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SeqbookError(f"{path} is not UTF-8 text or a workbook. {_SAVE_AS}") from None
    bare = _QUOTED.sub("x", text).split("\n")
    separator = separator_of(line for line in bare if re.search("[\t|;,]", line)) or ","
    csv.field_size_limit(MOST_MEGABYTES * 10**6)  # a worksheet holds students' online text
    lines, rows, first = io.StringIO(text).readlines(), {}, 1
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if reader.line_num > first or reader.line_num == len(lines):  # it may have run on
                record = [re.sub('" +', '"', line) for line in lines[first - 1 : reader.line_num]]
                list(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
            rows[first], first = row, reader.line_num + 1
    except csv.Error:
        raise SeqbookError(f"{path}, line {first}: a quotation mark is not closed.") from None
    return rows


def _workbook_rows(path: Path) -> dict[int, list[str]]:
    import openpyxl  # slow, and most tables are text

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_MEGABYTES * 10**6:
                raise SeqbookError(f"{path} unpacks to over {MOST_MEGABYTES} MB.")
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {s.title: _sheet_rows(s) for s in book if s.sheet_state == "visible"}
    except SeqbookError:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged file
        raise SeqbookError(f"{path} cannot be read as a workbook. {_SAVE_AS}") from None
    if len(filled := [title for title, rows in sheets.items() if rows]) > 1:
        raise SeqbookError(
            f"{path} has several sheets: {', '.join(filled)}. Save the one that you mean as a "
            "file of its own."
        )
    return sheets[filled[0]] if filled else {}


def _sheet_rows(sheet: Any) -> dict[int, list[str]]:
    sheet.reset_dimensions()  # some programs declare too few
    rows = {}
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        if any(texts := [_cell_text(cell) for cell in islice(cells, MOST_COLUMNS)]):
            if line > MOST_ROWS:
                raise SeqbookError(f"The sheet {sheet.title} has over {MOST_ROWS:,} rows.")
            rows[line] = texts
    return rows


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time() and "h" not in cell.number_format:
        return value.date().isoformat()
    if isinstance(value, int | float) and value == int(value):
        zeros = re.fullmatch("0+", cell.number_format)  # how an id keeps its leading zeros
        return str(int(value)).zfill(len(zeros[0]) if zeros else 0)
    return "" if value is None else str(value)


def as_csv(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def as_csv_file(path: Path, table: Table) -> bytes:
    """A text file as it is, and a workbook's cells."""
    return as_csv(table.rows.values()).encode() if zipfile.is_zipfile(path) else path.read_bytes()


def as_text(value: str) -> str:
    """An apostrophe stops a spreadsheet from running the text as a formula."""
    is_formula = value.lstrip().startswith(("=", "+", "-", "@")) and value != "-"
    return f"'{value}" if is_formula else value


def as_number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 4):g}"


def read_number(text: str) -> float | None:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None
