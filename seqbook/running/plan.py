"""Chooses the statements of a notebook that are run, and says how much the answers need each."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from itertools import dropwhile

from seqbook.checks.figures.drawings import text_digest
from seqbook.checks.recording import Recording
from seqbook.running.notebooks import Cell, Notebook
from seqbook.running.statements import Statement, readable_statements, words_in
from seqbook.running.work import Work, may_bind_anything

_LOOP = re.compile(r"^\s*(async )?(for|while) ", re.MULTILINE)
# What an answer may rest on without naming it: the path, the working folder and the files there.
_SURROUNDINGS = re.compile(
    r"\b(sys\.|os\.|shutil\.|site\.|open\(|get_ipython|setattr|extractall|reload|mkdir|write_"
    r"|save|dump|seed|manual_seed|set_default)"
)


class Need(Enum):
    """Each kind has its own time, so that experiments cannot use up what the answers need."""

    SURE = "definitions, checks, and assignments that an answer reads"
    LIKELY = "what alters those, or the surroundings"
    NONE = "experiments"


@dataclass(frozen=True)
class Step:
    cell: Cell
    # The cell's number in `In` and `Out` after "Restart and Run All".
    number: int
    statement: Statement
    need: Need


def plan(notebook: Notebook, work: Work, recording: Recording) -> list[Step]:
    """Leaves out the demonstrations, some of which train, unless the learner's code needs them."""
    counted = [c for c in notebook.cells if c in work.code and c.source.strip()]
    overruled = _overruled(recording)
    found = [
        (cell, number, statement)
        for number, cell in enumerate(counted, start=1)
        for statement in readable_statements(cell.source)
        if statement.meaning not in overruled
    ]
    # The course's own set-up has just run, so the notebook's copy at its top would do nothing.
    setup = readable_statements(*recording.setup_cells)
    found = list(dropwhile(lambda each: each[2].meaning in {s.meaning for s in setup}, found))
    statements = _with_uses_in_files([statement for *_, statement in found], notebook)
    given = readable_statements(*recording.demo_cells, *recording.earlier_demo_cells)
    demos = {statement.meaning for statement in given}
    own = [statement for statement in statements if statement.meaning not in demos]
    answers = {exercise.name for exercise in recording.exercises}
    needed = names_behind(answers.union(*(s.uses for s in own if may_bind_anything(s))), statements)
    unbound = set().union(*(s.uses for s in own)) - set().union(*(s.binds for s in [*own, *setup]))
    wanted = names_behind(needed | unbound, [s for s in statements if s.meaning in demos])
    altering = set().union(*(s.binds for s in own if s.is_definition and s.alters & needed))
    kept = _cells_built_on(counted, recording)
    named = {exercise.name for exercise in recording.exercises if not exercise.is_called}
    return [
        Step(
            cell,
            number,
            statement,
            Need.SURE if cell.name in named else _need(statement, needed, altering),
        )
        for (cell, number, _), statement in zip(found, statements, strict=True)
        if statement.meaning not in demos
        or (statement.binds | statement.alters) & wanted
        or cell in kept
    ]


def _cells_built_on(cells: list[Cell], recording: Recording) -> set[Cell]:
    """A variable or a figure may rest on anything above it, so only later demonstrations go."""
    above = [exercise.demos_above for exercise in recording.exercises if not exercise.is_called]
    if not above:
        return set()
    earlier, later = recording.demo_cells[: max(above)], recording.demo_cells[max(above) :]
    skipped = set(map(text_digest, later)) - set(map(text_digest, earlier))
    return {cell for cell in cells if text_digest(cell.source) not in skipped}


def names_behind(names: Iterable[str], statements: Iterable[Statement]) -> set[str]:
    """These names, and all that go into their values."""
    sources = defaultdict(list)
    for statement in statements:
        for name in statement.binds | statement.alters:
            sources[name].append(statement.uses)
    found, waiting = set[str](), set(names)
    while waiting := waiting - found:
        found |= waiting
        waiting = set().union(*(uses for name in waiting for uses in sources[name]))
    return found


def _need(statement: Statement, needed: set[str], altering: set[str]) -> Need:
    if statement.is_definition:
        return Need.SURE
    if statement.binds & needed or "check" in statement.uses:
        return Need.LIKELY if _LOOP.search(statement.meaning) else Need.SURE
    if statement.alters & needed or statement.uses & altering or may_bind_anything(statement):
        return Need.LIKELY
    is_experiment = _LOOP.search(statement.meaning) or statement.magic in ("time", "timeit", "prun")
    return (
        Need.LIKELY if _SURROUNDINGS.search(statement.meaning) and not is_experiment else Need.NONE
    )


def _with_uses_in_files(statements: list[Statement], notebook: Notebook) -> list[Statement]:
    """A file that is run in the notebook's own namespace may use any of its variables."""
    running = {s for s in statements if "exec" in s.uses or (s.magic == "run" and "-i" in s.body)}
    if not running:
        return statements
    texts = [c.decode(errors="replace") for p, c in notebook.files.items() if p.endswith(".py")]
    words = words_in(" ".join([*texts, *(statement.body for statement in statements)]))
    return [replace(s, uses=s.uses | words) if s in running else s for s in statements]


def _overruled(recording: Recording) -> set[str]:
    """The statements of an earlier release's set-up cell that would undo a mend in today's."""
    current = readable_statements(*recording.setup_cells)
    bound = set().union(*(statement.binds for statement in current))
    earlier = readable_statements(*recording.earlier_setup_cells)
    return {s.meaning for s in earlier if set() < s.binds <= bound} - {s.meaning for s in current}
