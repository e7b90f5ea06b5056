"""Sets a student's cells against those that were handed out, whatever has become of them."""

import math
import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from seqbook.checks.recording import GivenCell, GivenNotebook
from seqbook.running.notebooks import Cell, Notebook

_DEFINED = re.compile(r"^(?:def|class)[ \t]+(\w+)", re.MULTILINE)
_LEAST_TELLING = 20  # characters; any notebook may have a shorter cell, such as a rule


@dataclass(frozen=True)
class Step:
    """A cell to run. One that is read-only has the instructor's text."""

    source: str
    # What to run in its place when hidden tests count.
    full: str
    # Its number in the student's notebook, or 0 if they deleted it.
    number: int
    given: GivenCell | None = None

    @property
    def test(self) -> str:
        return self.given.answer if self.given and self.given.role == "test" else ""


def likeness(notebook: Notebook, given: GivenNotebook) -> float:
    """The share of the given notebook's ids, texts and definitions that this one has."""
    wanted = {("id", cell.name) for cell in given.cells if cell.role}
    wanted |= _signs([cell.source for cell in given.cells if cell.role != "solution"])
    wanted |= {s for s in _signs([cell.source for cell in given.cells]) if s[0] == "defines"}
    present = {("id", cell.name) for cell in notebook.cells}
    present |= _signs([cell.source for cell in notebook.cells])
    return len(wanted & present) / len(wanted) if wanted else 0.0


def solutions_above(cells: list[GivenCell], test: str) -> list[int]:
    """The indices of the solution cells that a test is about: the nearest run of them above it."""
    found: list[int] = []
    for index in range([cell.answer for cell in cells].index(test) - 1, -1, -1):
        if cells[index].role == "test" and found:
            break
        if cells[index].is_code and cells[index].role in ("solution", "question"):
            found.insert(0, index)
    return found


def _signs(sources: list[str]) -> set[tuple[str, str]]:
    texts = {("text", text) for text in map(_bare, sources) if len(text) >= _LEAST_TELLING}
    return texts | {("defines", name) for source in sources for name in _DEFINED.findall(source)}


def _bare(source: str) -> str:
    return "".join(source.split())


class Matching:
    """By nbgrader's id or Jupyter's, and where a cell has lost both, by its text and its place."""

    def __init__(self, notebook: Notebook, given: GivenNotebook) -> None:
        self.given, self._cells = given.cells, notebook.cells
        # For each given cell, by its index: the student's copies of it.
        self.copies: list[list[Cell]] = [[] for _ in given.cells]
        by_id = {cell.jupyter_id: index for index, cell in enumerate(given.cells)}
        by_id |= {cell.name: index for index, cell in enumerate(given.cells)}
        by_id.pop("", None)
        for cell in (cell for cell in notebook.cells if cell.name in by_id):
            self.copies[by_id[cell.name]].append(cell)
        self._match_by_text({c.number: by_id[c.name] for c in self._cells if c.name in by_id})
        self._claimed = {cell.number for copies in self.copies for cell in copies}

    def _match_by_text(self, known: dict[int, int]) -> None:
        ours = [n if self.copies[n] else _bare(c.source) for n, c in enumerate(self.given)]
        theirs = [known.get(cell.number, _bare(cell.source)) for cell in self._cells]
        for first, other, size in SequenceMatcher(None, ours, theirs, False).get_matching_blocks():
            for index, cell in enumerate(self._cells[other : other + size], start=first):
                self.copies[index] = self.copies[index] or [cell]

    def changed(self, index: int) -> list[Cell]:
        """The copies of a given cell that the student has written in."""
        blanks = "", _bare(self.given[index].source)
        return [c for c in self.copies[index] if _bare(c.source) not in blanks or c.attachments]

    def added(self, after: float = 0, before: float = math.inf) -> list[Cell]:
        """The student's own cells between two cell numbers."""
        own = (c for c in self._cells if after < c.number < before)
        return [
            c for c in own if c.number not in self._claimed and (c.source.strip() or c.attachments)
        ]

    def written_for(self, index: int) -> list[Cell]:
        """What stands in an answer's cell, and in the cells that were added below it.

        If its cell is gone, that is all between the cells that stood around it.
        """
        added = self.added(self._last_before(index + 1), self._first_after(index))
        return sorted([*self.changed(index), *added], key=lambda cell: cell.number)

    def written_in(self, indices: range) -> list[Cell]:
        """All that the student wrote in that stretch of the given cells."""
        changed = [c for n in indices if not self.given[n].is_read_only for c in self.changed(n)]
        after = self._last_before(indices.start + 1) if indices.start else 0
        added = self.added(after, self._first_after(indices.stop - 1))
        return sorted([*changed, *added], key=lambda cell: cell.number)

    @property
    def attempted(self) -> int:
        """How many answers it has. Without solution cells, anything may be one."""
        answers = [n for n, cell in enumerate(self.given) if cell.role in ("solution", "question")]
        found = sum(bool(self.written_for(index)) for index in answers)
        return found or int(bool(self.added()) or not answers)

    def steps(self) -> list[Step]:
        """The student's code in their order, with every read-only cell as it was given."""
        placed: list[tuple[float, Step]] = []
        fixed: set[int] = set()
        # Where the last solution stands, and whether one is missing since the last known cell.
        solved, is_behind_a_gap = 0.0, False
        for index, given in enumerate(self.given):
            cell = self._standing_for(index)
            place = float(cell.number) if cell else self._gap(index, is_behind_a_gap)
            is_behind_a_gap = not cell and (is_behind_a_gap or given.is_code)
            if cell and given.role and (given.is_read_only or cell.is_code != given.is_code):
                fixed.add(cell.number)  # a cell has the type that it was given with
                if given.is_code and not given.is_read_only:
                    placed.append((place, Step(cell.source, cell.source, cell.number)))
            if given.is_code and given.is_read_only:
                place = max(place, solved + 0.25) if given.role == "test" else place
                full = given.with_hidden or given.source
                placed.append((place, Step(given.source, full, cell.number if cell else 0, given)))
            elif cell and given.is_code and given.role == "solution":
                solved = place
        own = [c for c in self._cells if c.is_code and c.source.strip() and c.number not in fixed]
        placed += [(c.number, Step(c.source, c.source, c.number)) for c in own]
        return [step for _, step in sorted(placed, key=lambda pair: pair[0])]

    def _standing_for(self, index: int) -> Cell | None:
        """Of several copies the last counts, as in nbgrader, unless it was put to another use."""
        given, copies = self.given[index], self.copies[index]
        if given.is_read_only:
            copies = [c for c in copies if _bare(c.source) == _bare(given.source)] or copies
        copies = [cell for cell in copies if cell.is_code == given.is_code] or copies
        return copies[-1] if copies else None

    def _gap(self, index: int, is_behind_a_gap: bool) -> float:
        """A deleted test goes below the student's cells in its place, and set-up code above."""
        if is_behind_a_gap or self.given[index].role == "test":
            return self._first_after(index) - 0.5
        return self._last_before(index) + 0.25

    def _last_before(self, index: int) -> int:
        return next((copies[-1].number for copies in self.copies[:index][::-1] if copies), 0)

    def _first_after(self, index: int) -> float:
        after = self._last_before(index + 1)
        later = (cell.number for copies in self.copies[index + 1 :] for cell in copies)
        return min((number for number in later if number > after), default=math.inf)
