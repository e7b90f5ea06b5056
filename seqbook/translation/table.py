"""Cuts text into rows and cells, whatever its separator and its way of quoting."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from seqbook.errors import SeqbookError
from seqbook.separators import SEPARATORS, separator_of, without_quoted
from seqbook.translation.text import normalise

_SAMPLE_LINES = 2000
# With tabs or line breaks, but not both: that is a quotation which runs over several rows.
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"((?:[^"\t]++|"")*+|(?:[^"\n]++|"")*+)"(?![^\t\n])')


class Row(NamedTuple):
    line: int
    cells: list[str]  # normalised, to tell what each column holds
    written: list[str]

    @property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]


class Table(NamedTuple):
    rows: list[Row]  # without the empty ones
    separator: str
    spaced: bool  # most lines have a space after a separator, as prose does


def read_table(text: str, name: str) -> Table:
    sample = list(islice(filter(str.strip, io.StringIO(text)), _SAMPLE_LINES))
    if not sample:
        raise SeqbookError(f"{name} is empty.")
    if not (separator := separator_of(sample)):
        raise SeqbookError(
            f"{name} does not have two columns. Each line needs a sentence, then a tab or a comma, "
            "then its translation. If the translations are in another file, name that one too."
        )
    spaced = sum(f"{separator} " in without_quoted(line) for line in sample) > len(sample) / 2
    quoted = separator != "\t" or _quoted_by_a_program(text)
    rows = [row for row in _rows(text, separator, quoted, name) if any(row.cells)]
    return Table(rows, separator, spaced)


def make_row(line: int, cells: list[str]) -> Row:
    # Files that were joined end to end have a byte-order mark in the middle.
    written = [cell.replace("\n", " ").lstrip("\ufeff").strip(" \t") for cell in cells]
    return Row(line, [plain(cell) for cell in cells], written)


def plain(cell: str) -> str:
    return normalise(cell.replace("\ufeff", ""))


def _quoted_by_a_program(text: str) -> bool:
    """Between tabs, quotation marks belong to the sentences unless they follow a writer's rule."""
    cells, rest = _QUOTED_CELL.findall(text), _QUOTED_CELL.sub("x", text)
    if not cells or '"' in rest:
        return False
    if any("\t" in cell for cell in cells):  # unless the rows then line up, it is a separator
        widths = {line.count("\t") for line in rest.split("\n") if line.strip()}
        return len(widths) == 1 and 0 not in widths
    if len(cells) > rest.count("\t") or any('""' in cell for cell in cells):
        return True  # every cell is quoted, or inner marks are doubled
    # Excel quotes every cell that has a comma, and so leaves none unquoted.
    reasons = {"\n"} | {mark for mark in ",;" if mark not in rest}
    return all(reasons.intersection(cell) for cell in cells)


def _rows(text: str, separator: str, quoted: bool, name: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # long rows are counted later
    if separator != "\t":  # the csv module allows spaces before a quoted cell, but not after it
        mark = re.escape(separator)
        padded = rf'((?<![^{mark}\n]) *+"(?:[^"]++|"")*+")(?:[ \t]++(?![^{mark}\n]))?'
        text = re.sub(padded, r"\1", text)
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield make_row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise SeqbookError(
            f"{name}, line {line}: a quotation mark opens a cell and does not close it right "
            f"before a {SEPARATORS[separator]} or the line's end. Put the whole sentence in "
            'quotation marks and double those inside it ("""Hi,"" he said."), '
            "or separate the columns with tabs."
        ) from None
