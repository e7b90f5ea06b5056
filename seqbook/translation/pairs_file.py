"""Reads sentence pairs from one file or two, as people save them."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import multimode
from typing import NamedTuple

from seqbook.errors import SeqbookError
from seqbook.separators import SEPARATORS
from seqbook.translation.headers import SIDES, SOURCE, TARGET, find_header, words
from seqbook.translation.lines import decode, with_newlines
from seqbook.translation.splits import Pair
from seqbook.translation.table import Row, Table, make_row, read_table

MOST_BYTES = 200_000_000
MOST_LINES = 1_000_000
_CREDIT = "CC-BY"  # how ManyThings' third column begins
# An id, a language's code or a credit.
_NOT_A_SENTENCE = re.compile(rf"[A-Za-z#_-]*\d[\d.,_-]*|[a-z]{{2,3}}|{_CREDIT}.*")


class PairsFile(NamedTuple):
    name: str
    pairs: dict[Pair, int]  # each with its line, in the file's order
    layout: str  # how the file was understood, for the user to check
    left_out: dict[str, list[int]]  # the lines, by reason


def read_pairs(path: Path, reverse: bool = False, format_1: bool = False) -> PairsFile:
    """The first column of sentences is the source, or with `reverse` the target.

    A run of `format_1` was begun on rows that a stray tab or carriage return had cut short.
    """
    name, text = str(path), _read_text(path)
    table = read_table(re.sub(r"\r\n?", "\n", text) if format_1 else with_newlines(text), name)
    header, rows = None, table.rows
    if (index := find_header(rows)) is not None:
        header = rows[index]
        rows = [row for row in rows[index + 1 :] if row.cells != header.cells]
    full = [row for row in rows if _has_two_sides(row)]
    if not full:
        raise SeqbookError(f"{name} has no row with both a sentence and its translation.")
    wide = _too_wide(full, header) if table.separator == "\t" and not format_1 else set()
    rows, full = ([row for row in part if row.line not in wide] for part in (rows, full))
    used = sorted({column for row in full for column in row.filled})
    sentences = [column for column in used if _holds_sentences(full, column)]
    if table.separator != "\t":
        _refuse_loose_separators(table, header, full, len(sentences), name)
    columns = _choose_columns(sentences if len(sentences) >= 2 else used, header)
    source, target = reversed(columns) if reverse else columns

    pairs, left_out = _collect(rows, source, target)
    if wide:
        left_out["with more tabs than the others, so that the cut is unclear"] = sorted(wide)
    layout = [f"{SEPARATORS[table.separator]}s"]
    layout += [f"header on line {header.line}" if header else "no header"]
    layout += [f"column {source + 1} to column {target + 1}"]
    layout += [f"column {column + 1} ignored" for column in used if column not in columns][:5]
    return PairsFile(name, pairs, ", ".join(layout), left_out)


def read_aligned(source: Path, target: Path) -> PairsFile:
    """Each line of `target` translates the same line of `source`."""
    texts = [with_newlines(_read_text(path)) for path in (source, target)]
    sides = [text.removesuffix("\n").split("\n") if text else [] for text in texts]
    shortest = min(map(len, sides))
    if any(line.strip() for lines in sides for line in lines[shortest:]):
        raise SeqbookError(
            f"{source} has {len(sides[0]):,} lines and {target} has {len(sides[1]):,}. Aligned "
            "files need the same number: each line of one translates that line of the other."
        )
    rows = [make_row(n, list(cells)) for n, cells in enumerate(zip(*sides, strict=False), start=1)]
    pairs, left_out = _collect([row for row in rows if row.filled], 0, 1)
    return PairsFile(f"{source} with {target}", pairs, "aligned line by line", left_out)


def describe_left_out(left_out: dict[str, list[int]]) -> list[str]:
    return [
        f"Left out {len(lines):,} {'rows' if len(lines) > 1 else 'row'} {reason}: "
        f"{'lines' if len(lines) > 1 else 'line'} {first_few([str(line) for line in lines])}."
        for reason, lines in left_out.items()
    ]


def first_few(items: Sequence[str], most: int = 5) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def _read_text(path: Path) -> str:
    advice = "Train on a part of it."
    too_large = f"{path} is over the limit of {MOST_BYTES // 10**6} MB. {advice}"
    if path.stat().st_size > MOST_BYTES:
        raise SeqbookError(too_large)
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)  # a pipe does not tell its size
    if len(content) > MOST_BYTES:
        raise SeqbookError(too_large)
    text = decode(content, str(path))
    if with_newlines(text).count("\n", 0, -1) >= MOST_LINES:
        raise SeqbookError(f"{path} is over the limit of {MOST_LINES:,} lines. {advice}")
    return text


def _collect(
    rows: list[Row], source: int, target: int
) -> tuple[dict[Pair, int], dict[str, list[int]]]:
    pairs: dict[Pair, int] = {}
    left_out: dict[str, list[int]] = {}
    for row in rows:
        if not (_cell(row, source) and _cell(row, target)):
            left_out.setdefault("with one side empty", []).append(row.line)
        elif pairs.setdefault((row.written[source], row.written[target]), row.line) != row.line:
            left_out.setdefault("repeating an earlier pair", []).append(row.line)
    return pairs, left_out


def _too_wide(rows: list[Row], header: Row | None) -> set[int]:
    """The lines that go on past the usual last column: a tab may be inside either sentence."""
    cells = {row.line: [c for c in row.cells if not c.startswith(_CREDIT)] for row in rows}
    width = max(min(multimode(map(len, cells.values()))), len(header.cells) if header else 0)
    return {line for line, found in cells.items() if any(found[width:])}


def _cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _has_two_sides(row: Row) -> bool:
    return sum(not cell.startswith(_CREDIT) for cell in row.cells if cell) >= 2


def _holds_sentences(rows: list[Row], column: int) -> bool:
    sample = rows[:: 1 + len(rows) // 1000]
    cells = [cell for row in sample if (cell := _cell(row, column))]
    others = sum(bool(_NOT_A_SENTENCE.fullmatch(cell)) for cell in cells)
    return len(cells) > len(sample) / 2 and others < 0.9 * len(cells)


def _choose_columns(columns: list[int], header: Row | None) -> tuple[int, int]:
    """The first two, unless the header singles out others or names them the other way round."""
    names = {column: words(_cell(header, column)) if header else set() for column in columns}
    no_ids = [column for column in columns if names[column] != {"id"}]
    sides = [column for column in no_ids if names[column] & SIDES]
    first, second = next(found for found in (sides, no_ids, columns) if len(found) >= 2)[:2]
    backwards = names[first] & TARGET and names[second] & SOURCE
    return (second, first) if backwards else (first, second)


def _refuse_loose_separators(
    table: Table, header: Row | None, rows: list[Row], sentence_columns: int, name: str
) -> None:
    """An unquoted comma in a sentence moves the cut, and nothing says where it belongs."""
    mark = SEPARATORS[table.separator]
    advice = f"Put sentences that have a {mark} in quotation marks, or use tabs between columns."
    narrowest = min([header, *rows] if header else rows, key=lambda row: len(row.cells))
    for row in rows:
        if len(row.cells) > len(narrowest.cells) and row.filled[-1] > narrowest.filled[-1]:
            raise SeqbookError(
                f"{name}, line {row.line}: {mark}s cut it into {len(row.cells)} cells, but line "
                f"{narrowest.line} has {len(narrowest.cells)}, so it is unclear where the "
                f"translation begins. {advice}"
            )
    if not header and table.spaced and sentence_columns > 2:
        raise SeqbookError(
            f"{name}, line {rows[0].line}: {mark}s cut it into {len(rows[0].cells)} cells, so it "
            f"is unclear where the translation begins. {advice} If there really are so many "
            "columns, add a header that names two of them source and target."
        )
