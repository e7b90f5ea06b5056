"""Joins a course's plain nbgrader assignments to what nbgrader knows of its class."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from grader.assignments.plain.assignment import PlainAssignment, plain_folders
from grader.assignments.plain.settings import Settings, may_move_source
from grader.cache import Cache
from grader.records import Entry, Key
from grader.store.folder import Folder
from grader.store.gradebook import Gradebook
from grader.store.state import earlier_penalties
from grader.students.deadlines import Deadlines
from grader.students.nbgraders_deadlines import add_nbgraders
from grader.students.tables import Table
from seqbook.errors import SeqbookError

_HEADERS = ["Student ID", "First name", "Last name", "Email", "Login"]


@dataclass
class PlainAssignments:
    usable: dict[str, PlainAssignment] = field(default_factory=dict)
    # Why each of the others cannot be graded.
    refused: dict[str, str] = field(default_factory=dict)

    def add_deadlines(self, deadlines: Deadlines, gradebook: Gradebook) -> None:
        for name, assignment in self.usable.items():
            plugin, earlier = (
                assignment.settings.late_plugin,
                gradebook.state(earlier_penalties(name)),
            )
            add_nbgraders(deadlines, name, *gradebook.due_dates(name), plugin, earlier)

    def roster(self, gradebook: Gradebook, entries: Mapping[Key, Entry]) -> Table | None:
        """The gradebook's students, if it has more than their ids."""
        rows = gradebook.student_rows() if self.usable else []
        if not any(any(row[1:]) for row in rows):
            return None
        # We add whomever a download names, and that enrols nobody.
        added = {student for (student, _), entry in entries.items() if entry.submission.receipt.lms}
        listed = [_HEADERS, *(row for row in rows if any(row[1:]) or row[0] not in added)]
        return Table(name="the gradebook's list of students", rows=dict(enumerate(listed, start=1)))


def plain_assignments(
    folder: Folder, cache: Cache, ours: Collection[str], graded: Collection[str]
) -> PlainAssignments:
    """One that cannot be read stops no other, unless its grades would then be left out."""
    found = PlainAssignments()
    if not (plain_folders(folder.root / "source") or may_move_source(folder.root)):
        return found
    settings = Settings(folder.root)
    for place in (place for place in plain_folders(settings.source) if place.name not in ours):
        settings.require_usual_layout()
        try:
            found.usable[place.name] = PlainAssignment(place, settings, cache)
        except SeqbookError as error:
            if place.name in graded:
                raise
            found.refused[place.name] = str(error)
    return found
