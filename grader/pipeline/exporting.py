"""Writes the grades, and a zip file of feedback, in the form that an LMS or a spreadsheet takes."""

import io
import time
import zipfile
from pathlib import Path

from pydantic import BaseModel

from grader.lms import SYSTEMS
from grader.lms.base import LMS, Export, ExportOptions
from grader.pipeline.pages import pictures_of
from grader.pipeline.project import notes_on_open_projects
from grader.pipeline.publishing import in_order, publish
from grader.pipeline.tables import complete_from_tables
from grader.pipeline.workspace import Workspace
from grader.records import Grade
from grader.reports.feedback import feedback_notebook
from grader.reports.spreadsheet import grade_rows, term_rows
from grader.reports.term import term_grades
from grader.store.state import State
from grader.students.roster import Roster
from grader.students.tables import as_csv, read_table
from seqbook.errors import SeqbookError
from seqbook.i18n import speaking_of


class _Uploaded(BaseModel):
    """When an assignment was last exported to an LMS, and what that export left for the next."""

    time: float = 0.0
    rows: dict[str, tuple[str, str]] = {}


def export(
    space: Workspace,
    kind: str,
    assignment: str | None,
    template: Path | None,
    out: Path | None,
    column: str | None,
    include_drafts: bool,
) -> Export:
    systems = {name: system for name, system in SYSTEMS.items() if system.imports_grades}
    if kind not in (formats := ["csv", "term", *sorted(systems)]):
        raise SeqbookError(
            f"There is no format {kind}: {', '.join(formats)}, gradescope-autograder, "
            "canvas-quiz, moodle-quiz."
        )
    if kind == "term" and assignment:
        raise SeqbookError("The term is made of all assignments. Leave out --assignment.")
    space.require_whole_download()
    space.require_assignment(assignment)
    folder, system, sheet = space.folder, systems.get(kind), None
    with space.gradebook.transaction():
        if system:
            assignment, sheet = _assignment_and_sheet(space, system, assignment, template)
        complete_from_tables(space)
    everyone, changed, warnings = publish(space)
    if not (grades := [grade for grade in everyone if assignment in (None, grade.assignment)]):
        raise SeqbookError(f"Nothing has been graded for {assignment or 'any assignment'}.")
    names = sorted({grade.assignment for grade in grades})
    usual = "term" if kind == "term" else f"{'all' if names[1:] else names[0]}-{kind}"
    out = out or folder.root / "exports" / f"{usual}.csv"
    for path in filter(None, (template, folder.roster, folder.gradebook, folder.grades)):
        if out.exists() and path.exists() and out.samefile(path):
            raise SeqbookError(f"{out} would be overwritten. Choose another file for --out.")
    state = State(f"exported {kind} {assignment}", _Uploaded)
    last = space.gradebook.state(state)
    is_fresh = template and template.stat().st_mtime > last.time
    is_open = any(space.is_open_project(name) for name in names)
    options = ExportOptions(sheet, column, include_drafts, {} if is_fresh else last.rows, is_open)
    if system:
        made = system.export(grades, options)
    else:
        made = _term_export(space, grades) if kind == "term" else _plain_export(grades)
    # With this mark a spreadsheet reads accents rightly. The LMSs write it themselves.
    files = {out: ("\ufeff" + as_csv(made.rows)).encode()}
    archive = out.with_name(f"{assignment}-{kind}-feedback.zip")
    if made.feedback:
        pages = {name: _feedback(space, name, grade) for name, grade in made.feedback.items()}
        files[archive] = _zipped(pages)
    else:  # an earlier export's would be uploaded with these grades
        archive.unlink(missing_ok=True)
    for path, content in files.items():
        folder.write_generated(path, content, durable=True)
    if made.uploaded:
        space.gradebook.set_state(state, _Uploaded(time=time.time(), rows=made.uploaded))
    made.files = list(files)
    made.notes += [*notes_on_open_projects(space, names), *changed]
    made.notes += [
        warning for warning in warnings if kind == "term" or warning.partition(":")[0] in names
    ]
    made.notes += [f"{g.title}: {doubt}" for g in made.exported for doubt in g.doubts]
    if kind != "term" and (missing := sum(grade.status == "missing" for grade in grades)):
        made.note(f"{missing} handed in nothing, and have no score.")
    return made


def _assignment_and_sheet(
    space: Workspace, system: LMS, assignment: str | None, template: Path | None
) -> tuple[str, Roster | None]:
    """The LMS's own table is the template, or else one that the course keeps."""
    tables, works = space.tables, space.works()
    sheet = tables.read(read_table(template)) if template else None
    chosen = [work for work in works if assignment in (None, work.assignment)]
    names = {work.assignment for work in chosen}
    if chosen and sheet and sheet.one_off and sheet.lms == system.name:
        names = tables.assignments_of(sheet, chosen, or_others=True)
        if not (tables.place(sheet, chosen, or_others=True) or names):
            raise SeqbookError(
                f"{sheet.name} is for another {sheet.lms.title()} assignment than the graded work."
            )
    if len(names) > 1:
        raise SeqbookError(f"Say with --assignment which to export: {', '.join(sorted(names))}.")
    name = min(names, default=assignment or "")
    tables.place_waiting(works)
    roster = tables.roster
    # A worksheet that was given as a roster serves for its own assignment alone.
    is_worksheet = roster and (roster.one_off or any(each.enrols for each in tables.kept))
    if is_worksheet and any(w.receipt.lms == system.name and w.receipt.one_off for w in works):
        roster = tables.last_worksheet(name)
    return name, sheet or (roster if roster and roster.lms == system.name else None)


def _plain_export(grades: list[Grade]) -> Export:
    made = Export(grade_rows(grades, with_points=True))
    made.exported = [grade for grade in grades if made.scaled(grade) is not None]
    return made


def _term_export(space: Workspace, grades: list[Grade]) -> Export:
    order = in_order(space, grades)
    term = term_grades(grades, space.policy, order)
    made = Export(term_rows(term, order))
    counted = [row for row in term if row.percent is not None]
    made.exported = [g for row in counted for g in row.grades.values() if g.score is not None]
    made.left_out = [f"{r.display_name}: {r.problem}" for r in term if r.status == "incomplete"]
    made.note(f"It counts {', '.join(order)}.")
    if later := [
        name for name, weight in space.policy.weights.items() if weight and name not in order
    ]:
        made.note(f"It does not count {', '.join(later)}, which nobody has handed in yet.")
    if missing := sum(len(row.missing) for row in counted):
        made.note(f"Work that was not handed in counts as 0: {missing} in all.")
    return made


def _feedback(space: Workspace, name: str, grade: Grade) -> bytes:
    """Of the kind that its name says."""
    if name.endswith(".ipynb"):
        recording = space.recording(grade.assignment)
        with speaking_of(recording.edition, grade.language_or(space.language)):
            return feedback_notebook(grade, recording, pictures_of(space.folder, grade)).encode()
    page = space.folder.student_file("feedback", grade.student, grade.assignment, ".html")
    return _zipped({page.name: page.read_bytes()}) if name.endswith(".zip") else page.read_bytes()


def _zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()
