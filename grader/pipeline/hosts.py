"""Gives another machine what it needs of a course: a server, or Gradescope's autograder."""

from pathlib import Path

from grader.gradescope.package import autograder_zip
from grader.lms.base import Export
from grader.pipeline.grading import with_hidden_probes
from grader.pipeline.workspace import Workspace
from grader.running.remote.client import Server
from seqbook.checks.recording import Recording
from seqbook.errors import SeqbookError
from seqbook.running.notebooks import Notebook, parse_notebook

AUTOGRADER = "gradescope-autograder"


def connect(space: Workspace, address: str, jobs: int | None) -> Server:
    def reference_for(recording: Recording) -> Notebook | None:
        """A plain assignment has no recorded values, and earlier checks only add to a score."""
        is_current = recording.source_digest == space.assignments[recording.assignment].digest
        if recording.notebooks or not is_current:
            return None
        [(name, content)] = _solved(space, recording.assignment).items()
        return parse_notebook(content, name)

    sources = [source for name in space.assignments for source in _sources(space, name)]
    return Server(address, jobs, sources, reference_for)


def export_autograder(space: Workspace, name: str | None, out: Path | None) -> Export:
    space.require_assignment(name)
    if not name:
        raise SeqbookError(
            f"Say with --assignment which to export: {', '.join(space.assignments)}."
        )
    if name in space.projects:
        raise SeqbookError(
            f"{name} has no autograder. Export its submissions from Gradescope, and grade those."
        )
    out = out or space.folder.root / "exports" / f"{name}-{AUTOGRADER}.zip"
    if out.suffix.lower() != ".zip":
        raise SeqbookError(f"Gradescope takes a zip file, so end --out with .zip, unlike {out}.")
    recording = with_hidden_probes(space, *space.current_version(name))
    content = autograder_zip(recording, _solved(space, name), _sources(space, name), space.language)
    space.folder.write_generated(out, content, durable=True)
    automatic = sum(exercise.points for exercise in recording.exercises)
    made = Export(files=[out])
    made.note("Keep it from students: it has the solutions and the hidden inputs.")
    made.note(f"In Gradescope, make a programming assignment with {automatic:g} autograder points.")
    if written := [f"{each.name} ({each.points:g} points)" for each in recording.questions]:
        made.note(f"It marks no written answer. Enable manual grading for: {', '.join(written)}.")
    return made


def _solved(space: Workspace, name: str) -> dict[str, bytes]:
    """The instructor's own solutions, as files that were handed in."""
    if plain := space.plain.usable.get(name):
        return plain.solved().files
    notebook = space.folder.root / "source" / name / f"{name}.ipynb"
    return {notebook.name: notebook.read_bytes()}


def _sources(space: Workspace, name: str) -> list[str]:
    """The code that runs with a notebook, as far as it imports anything."""
    if plain := space.plain.usable.get(name):
        return [f"import {module}" for module in plain.recording.libraries]
    return [space.assignments[name].text(file) for file in ("assignment.py", "probes.py")]
