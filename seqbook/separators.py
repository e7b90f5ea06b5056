"""Tells which mark separates the columns of a table that is saved as text."""

import re
from collections.abc import Iterable

# From the least to the most likely to be part of a cell.
SEPARATORS = {"\t": "tab", "|": "bar", ";": "semicolon", ",": "comma"}
_IN_QUOTES = re.compile(r'"[^"]*"')


def without_quoted(line: str) -> str:
    """A tab between two stray quotation marks is still a separator."""
    return line if "\t" in line.strip() else _IN_QUOTES.sub("x", line)


def separator_of(lines: Iterable[str]) -> str | None:
    """None if most of the lines have only one column."""
    bare = [without_quoted(line) for line in lines if line.strip()]
    counts = {mark: sum(mark in line for line in bare) for mark in SEPARATORS}
    if not (most := max(counts.values())) or most < len(bare) / 2:
        return None
    return next(mark for mark, count in counts.items() if count >= 0.7 * most)
