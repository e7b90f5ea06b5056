"""Makes `NAME.checks.json`: all that a learner's checks need to know of an assignment."""

from itertools import pairwise

from grader.assignments.assignment import Assignment
from grader.assignments.cells import check_cell_name, graded_cells
from grader.assignments.notebooks import validate
from grader.assignments.probing import record_probes
from seqbook.checks.recording import Exercise, Question, Recording
from seqbook.errors import SeqbookError


def record(assignment: Assignment) -> Recording:
    """The visible probes, for learners. Nothing is trained: scored probes have only bounds."""
    with assignment.locating_errors():
        validate(assignment.folder / "assignment.py", assignment.text("assignment.py"))
    with assignment.among_its_data(), assignment.locating_errors():
        return _recording(assignment)


def _recording(assignment: Assignment) -> Recording:
    cells = assignment.release.cells
    given = [cell for cell in cells if "nbgrader" not in cell.metadata]
    return Recording(
        assignment=assignment.name,
        title=cells[0].source.splitlines()[0].lstrip("# "),
        source_digest=assignment.digest,
        probes_source=assignment.text("probes.py"),
        setup_cells=assignment.setup_cells,
        demo_cells=[c.source for c in given if c.cell_type == "code" and "tags" not in c.metadata],
        text_cells=[cell.source for cell in given if cell.cell_type == "markdown"],
        data_digests=assignment.data.handed_out,
        questions=[
            Question(name=cell.id, points=cell.metadata.nbgrader.points, prompt=before.source)
            for before, cell in pairwise(cells)
            if cell.cell_type == "markdown" and "nbgrader" in cell.metadata
        ],
        exercises=[_record_exercise(assignment, name) for name in assignment.references],
    )


def _record_exercise(assignment: Assignment, name: str) -> Exercise:
    cells, check = graded_cells(assignment.release), assignment.checks[name]
    exercise = Exercise(
        name=name,
        points=cells[check_cell_name(name)].metadata.nbgrader.points,
        stub=cells[name].source,
        returns=check.returns,
        forbids=check.forbids,
        seconds=check.seconds,
        hints={mistake.name: mistake.hint for mistake in assignment.mistakes[name]},
        probes=[],
    )
    if not check.probes or any(probe.draws < 1 for probe in check.probes):
        raise SeqbookError(f"{assignment.name}: {name} needs a probe, or any answer would pass.")
    exercise.probes = record_probes(assignment, exercise, secret="")
    return exercise
