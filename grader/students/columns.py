"""Tells what a table's columns hold: by their headers, or as the instructor has named them."""

import re
import tomllib
import unicodedata
from collections.abc import Collection
from functools import cache, lru_cache
from pathlib import Path

from grader.students.tables import Table
from seqbook.errors import SeqbookError

IDENTIFYING = ("id", "login", "email")
NAMING = ("first", "name", "last")
KINDS = (*IDENTIFYING, *NAMING, "group", "date", "time", "status", "due")
_HEADER_WITHIN = 30  # rows, of which the others may be a title

# Kinds of column, each with a header of the instructor's, or with "" to say that there is none.
Named = Collection[tuple[str, str]]


@lru_cache(maxsize=2**16)
def plain(text: str) -> str:
    """Only the letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


@cache
def known_headers() -> dict[str, list[str]]:
    listed = tomllib.loads(Path(__file__).with_name("headers.toml").read_text("utf-8"))
    return {kind: [*map(plain, headers)] for kind, headers in listed.items()}


class Columns:
    def __init__(self, table: Table, line: int, named: Named) -> None:
        self.table, self.line, self._named = table, line, named
        self.headers = [" ".join(cell.split()) for cell in table.rows.get(line, [])]
        found: dict[str, list[tuple[int, int]]] = {}
        for place, header in enumerate(self.headers):
            for kind, rank in self._kinds_of(header).items():
                found.setdefault(kind, []).append((rank, place))
        # By kind, the preferred first.
        self.places = {kind: [place for _, place in sorted(each)] for kind, each in found.items()}

    @classmethod
    def of(cls, table: Table, named: Named) -> "Columns":
        """Under the first row with most known headers, so that a title above it does no harm."""
        tried = (cls(table, line, named) for line in list(table.rows)[:_HEADER_WITHIN])
        best = max(tried, key=lambda each: len(each.places.keys() & set(KINDS)), default=None)
        if not best or not best.places.keys() & {*IDENTIFYING, *NAMING}:
            raise SeqbookError(
                f"{table.name} has no header that is known to name students. Give it a first row "
                'such as id,name,email, or name its own: --columns "id=HEADER,name=HEADER".'
            )
        return best

    def body(self) -> dict[int, list[str]]:
        """The rows under the header, each as wide as it, less those that repeat it."""
        width, header = len(self.headers), [*map(plain, self.headers)]
        rows = {n: row + [""] * (width - len(row)) for n, row in self.table.rows.items()}
        return {n: r for n, r in rows.items() if n > self.line and [*map(plain, r)] != header}

    def cells(self, row: list[str], *kinds: str) -> list[str]:
        """Those that are filled in."""
        places = (place for kind in kinds for place in self.places.get(kind, []))
        return [text for place in places if (text := " ".join(row[place].split()))]

    def cell(self, row: list[str], kind: str) -> str:
        return next(iter(self.cells(row, kind)), "")

    def describe(self, *kinds: str) -> str:
        used = [(k, self.headers[p]) for k in kinds for p in self.places.get(k, [])]
        return ", ".join(f'{kind} from "{header}"' for kind, header in used) or "its numbers alone"

    def refuse_to_drop(self, rows: list[list[str]]) -> None:
        """A column of ids or names under a header that we don't know would be lost unseen."""
        known = {place for places in self.places.values() for place in places}
        for place in sorted(set(range(len(self.headers))) - known):
            cells = [row[place].strip() for row in rows]
            if all(cells) and len(set(cells)) == len(cells) and (kind := self._lacks(cells)):
                header = self.headers[place] or f"{place + 1}"
                raise SeqbookError(
                    f'{self.table.name}: the column "{header}" is not known, and may hold each '
                    f'student\'s {kind}. If so, add --columns "{kind}={header}"; if not, '
                    f'--columns "{kind}=".'
                )

    def _lacks(self, cells: list[str]) -> str:
        """The kind of column that is missing, and that these cells may be."""
        has = self.places.keys() | {kind for kind, header in self._named if not header}
        are_words = not any(re.search(r"[\d@]", cell) for cell in cells)
        if are_words and len(has & {"first", "last"}) == 1 and "name" not in has:
            return "first" if "last" in has else "last"
        if are_words and not has & set(NAMING) and any(len(cell) > 1 for cell in cells):
            return "name"
        are_codes = all(re.fullmatch(r"(?=.*\d)[\w-]{4,}(\.0)?", cell) for cell in cells)
        lacks_id = not has & {"id", "login"} if are_codes else not has & set(IDENTIFYING)
        return "id" if lacks_id and not any(":" in cell for cell in cells) else ""

    def _kinds_of(self, header: str) -> dict[str, int]:
        """Each with its rank. "學號 (Student ID)" is tried whole, and then in parts."""
        if chosen := [k for k, h in self._named if h and _spelling(h) == _spelling(header)]:
            return dict.fromkeys(chosen, -1)
        parts = [*re.split(r"[(（/]", header), *re.split(r"([\u2e80-\ud7af]+)", header)]
        for spelling in map(_spelling, [header, *parts]):
            listed = known_headers().items()
            if found := {k: hs.index(spelling) for k, hs in listed if spelling in hs}:
                return found
        return {}


def _spelling(header: str) -> str:
    return plain(header.replace("#", "number"))


def read_named(text: str) -> dict[str, str]:
    """From the option's "id=Header,name=Other header"."""
    parts = re.split(r"(?:^|,)\s*(\w+)\s*=", text)
    if parts[0].strip():
        raise SeqbookError(f'Write --columns as "id=HEADER,name=HEADER", and not as "{text}".')
    return {kind.lower(): h.strip() for kind, h in zip(parts[1::2], parts[2::2], strict=True)}


def require_named(named: Named, tables: list[Table]) -> None:
    rows = (row for table in tables for row in list(table.rows.values())[:_HEADER_WITHIN])
    present = {"", *(_spelling(cell) for row in rows for cell in row)}
    for kind, header in named:
        if kind not in KINDS:
            raise SeqbookError(f"--columns cannot name {kind}. Choose from {', '.join(KINDS)}.")
        if _spelling(header) not in present:
            raise SeqbookError(f'--columns names "{header}", but no table has that header.')
