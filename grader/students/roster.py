"""A table of students, and which of its rows a submission is from."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache

from grader.records import Receipt, Student, Submission
from grader.students.columns import IDENTIFYING, NAMING, Columns, known_headers, plain
from grader.students.tables import Table
from seqbook.errors import SeqbookError

_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)


class Roster:
    def __init__(
        self, students: list[Student], columns: Columns, lms: str = "", one_off: bool = False
    ) -> None:
        self.students, self.columns, self.name = students, columns, columns.table.name
        # The LMS that wrote the table, and whether it is of one assignment, as its numbers are.
        self.lms, self.one_off = lms, one_off
        self._indexes: dict[Callable[[Student], Iterable[str]], dict[str, list[Student]]] = {}

    def _look_up(
        self, by: Callable[[Student], Iterable[str]], keys: Iterable[str]
    ) -> list[Student]:
        if by not in self._indexes:
            index = self._indexes[by] = defaultdict[str, list[Student]](list)
            for student in self.students:
                for key in set(by(student)) - {""}:
                    index[key].append(student)
        return list(dict.fromkeys(each for key in keys for each in self._indexes[by].get(key, [])))

    def keyed(self, keys: Iterable[str]) -> list[Student]:
        """A spreadsheet may have dropped the zeros with which an id begins."""
        wanted = [key.casefold() for key in keys if key]
        return self._look_up(_keys, wanted) or self._look_up(_numbers, map(_without_zeros, wanted))

    def named(self, name: str) -> list[Student]:
        return self._look_up(_names, sorted(spellings(name)))

    def members(self, student: str, receipt: Receipt) -> list[Student]:
        """Of the group whose name the work was handed in under. A person's name comes first."""
        name = receipt.name or student
        if self.named(name) or (not receipt.private_key and self.keyed([student])):
            return []
        return self._look_up(_group, [plain(name)]) or self._look_up(
            _group, [plain(name.partition(" - ")[0])]
        )

    def find(self, student: str, receipt: Receipt) -> list[Student]:
        """Who this could be. Names are used only where no id settles it."""
        named = self.named(receipt.name or student)
        if receipt.lms and receipt.lms == self.lms:
            numbered = self._look_up(_lms_id, [receipt.key])
            if self.one_off and "group" in self.columns.places:  # the number may be a group's
                return [each for each in numbered if plain(each.name) in plain(receipt.name)]
            return numbered
        if receipt.one_off:
            return self.keyed([student]) or named
        keyed = self.keyed([student, receipt.key, receipt.email])
        if receipt.private_key:  # its numbers are not the university's, and may meet them
            return [each for each in keyed if each in named or not each.name] or named
        if receipt.lms:  # it gives ids, so a namesake with another id is someone else
            named = [each for each in named if each.id == each.name]
        return keyed or named

    def rows_of(self, work: Submission) -> list[Student]:
        """A group's members, or the one row that is surely the student's."""
        found = self.find(work.student, work.receipt)
        return self.members(work.student, work.receipt) or (found if len(found) == 1 else [])

    def twins(self, other: Student) -> list[Student]:
        """The rows that could be the same person as a row of another table."""
        return self.keyed(other.keys) or self.named(other.name)


def students_in(columns: Columns, rows: dict[int, list[str]]) -> list[Student]:
    """By the headers alone. A student in two sections may stand twice."""
    name, found = columns.table.name, dict[str, Student]()
    for line, row in rows.items():
        if "".join(row[len(columns.headers) :]).strip():
            raise SeqbookError(
                f"{name}, line {line}, has more cells than the header. Put quotation marks around "
                "a name that holds a comma."
            )
        if not (student := student_in(columns, line, row)):
            continue
        first = found.setdefault(student.id, student)
        is_repeat = (first.name, first.keys) == (student.name, student.keys)
        if first is not student and not (is_repeat and (student.id != student.name or first.times)):
            raise SeqbookError(
                f"{name}, lines {first.line} and {line}: both are {student.id}. Give each student "
                "an id of their own."
            )
        found[student.id] = replace(first, times=tuple(dict.fromkeys(first.times + student.times)))
    if not found:
        raise SeqbookError(f"{name} lists no students.")
    columns.refuse_to_drop([rows[student.line] for student in found.values()])
    return list(found.values())


def student_in(columns: Columns, line: int, row: list[str]) -> Student | None:
    ids = [unicodedata.normalize("NFKC", cell) for cell in columns.cells(row, *IDENTIFYING)]
    # As spreadsheets save a number, and as Brightspace marks one.
    ids = [re.sub(r"^(\d+)[.,]0+$", r"\1", each.lstrip("'#")) for each in ids if each != "-"]
    if rounded := next(filter(_ROUNDED.fullmatch, ids), ""):
        raise SeqbookError(
            f"{columns.table.name}, line {line}: a spreadsheet has rounded the id {rounded}. "
            "Get the list again, and keep that column as text."
        )
    first, whole, last = (columns.cell(row, kind) for kind in NAMING)
    words = [*map(plain, re.split(r"[\s,]+", whole))]
    is_whole = whole and ((first and last) or plain(first or last) in words)
    name = whole if is_whole else " ".join(filter(None, (first, whole, last)))
    if not (ids := [*filter(None, ids)] or [name])[0] or plain(name) in known_headers()["nobody"]:
        return None
    date, time = columns.cell(row, "date"), columns.cell(row, "time")
    when = time if re.search(r"\d{4}|\d[-/]\d+[-/]\d", time) else f"{date} {time}".strip()
    times = (when,) if when.strip("- ") else ()
    keys = tuple(each.casefold() for each in ids)
    return Student(ids[0], name, line, keys, group=columns.cell(row, "group"), times=times)


def without_totals(table: Table) -> Table:
    """A student called Sum has an id or an address beside the name."""
    rows = dict(table.rows)
    for line, row in reversed(list(rows.items())):
        words = [word for cell in row if (word := re.sub(r"\d", "", plain(cell)))]
        is_id = any(re.search(r"\d{4}|@", cell) for cell in row)
        first = words[0].removesuffix("students") or words[0] if words else ""
        if is_id or len(rows) == 1 or first not in known_headers()["total"]:
            break
        del rows[line]
    return Table(name=table.name, rows=rows)


@lru_cache(maxsize=2**14)
def spellings(name: str) -> frozenset[str]:
    """With the family name first or last. Canvas runs the words together."""
    words = [word for word in map(plain, re.split(r"[\s,_]+", name)) if word]
    return frozenset("".join(words[start:] + words[:start]) for start in range(len(words)))


def _without_zeros(key: str) -> str:
    return key.lstrip("0") if key.isdigit() else key


def _keys(student: Student) -> Iterable[str]:
    return student.keys


def _numbers(student: Student) -> Iterable[str]:
    return map(_without_zeros, student.keys)


def _names(student: Student) -> Iterable[str]:
    return spellings(student.name)


def _lms_id(student: Student) -> Iterable[str]:
    return [student.lms_id]


def _group(student: Student) -> Iterable[str]:
    return [plain(student.group)]
