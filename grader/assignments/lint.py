"""Warnings about an assignment that can still be released."""

import re
from collections.abc import Iterator

import numpy as np

from grader.assignments.assignment import Assignment
from grader.assignments.cells import names_bound
from grader.assignments.data_files import HIDDEN
from grader.assignments.hints import FILE as HINTS
from seqbook.checks.hints import read_hints
from seqbook.checks.recording import Exercise, Recording
from seqbook.checks.values import encode

_HEADING = re.compile(r"^#+ .*\((\d+(?:\.\d+)?) points?\b.*", re.MULTILINE)


def lint(assignment: Assignment, recording: Recording) -> list[str]:
    with assignment.locating_errors():
        found = [*_in_headings(assignment), *_in_other_parts(assignment, recording)]
    with assignment.among_its_data(), assignment.at_home(), assignment.locating_errors():
        for exercise in recording.exercises:
            found += _in_exercise(assignment, exercise)
    return [f"Warning: {assignment.name}: {warning}" for warning in found]


def _in_headings(assignment: Assignment) -> Iterator[str]:
    """A heading such as "## 1. Clip (2 points)" speaks for the cells up to the next like it."""
    sections: list[tuple[re.Match[str], list[float]]] = []
    for cell in assignment.source.cells:
        if roles := cell.metadata.get("nbgrader"):
            if sections and roles.grade:
                sections[-1][1].append(roles.points)
        elif cell.cell_type == "markdown":
            sections += [(heading, []) for heading in _HEADING.finditer(cell.source)]
    for heading, points in sections:
        if points and not np.isclose(float(heading[1]), [points[0], sum(points)]).any():
            yield f'"{heading[0].lstrip("# ")}" stands above points={points[0]:g}. Change one.'


def _in_other_parts(assignment: Assignment, recording: Recording) -> Iterator[str]:
    given = [*recording.setup_cells, *recording.demo_cells]
    if recording.exercises and not any("check" in names_bound(cell) for cell in given):
        yield "the check cells will fail. Add to the set-up cell: from seqbook.checks import check"
    for name, why in assignment.data.left_out.items():
        yield f"{name} is not handed out, because {why}. If that is right, move it to {HIDDEN}/."
    if (path := assignment.folder / HINTS).is_file():
        for name in sorted(read_hints(path).keys() - assignment.references.keys()):
            yield f"{HINTS} names {name}, which is not an exercise."


def _in_exercise(assignment: Assignment, exercise: Exercise) -> Iterator[str]:
    name = exercise.name
    if "BEGIN SOLUTION" not in assignment.references[name]:
        yield f"{name} has no ### BEGIN SOLUTION, so students don't get its first line either."
    caught = {mistake for p in exercise.probes for case in p.cases for mistake in case.mistakes}
    for mistake in sorted(exercise.hints.keys() - caught):
        yield f"no probe of {name} tells the mistake {mistake} from the reference."
    for probe in assignment.checks[name].probes:
        first, second = (encode(probe.inputs(np.random.default_rng(0))) for _ in range(2))
        if first != second:
            yield (
                f'the probe "{probe.label}" of {name} draws from another generator than `random`, '
                "so the same work may get another score in another run."
            )
