"""One module for each learning management system. To add one, write it and list it here."""

from grader.lms.base import LMS
from grader.lms.blackboard import Blackboard
from grader.lms.brightspace import Brightspace
from grader.lms.canvas import Canvas
from grader.lms.gradescope import Gradescope
from grader.lms.moodle import Moodle
from grader.students.columns import Columns, Named
from grader.students.roster import Roster, students_in, without_totals
from grader.students.tables import Table

# Canvas comes last, because its names are the least distinctive.
SYSTEMS: dict[str, LMS] = {
    system.name: system
    for system in (Moodle(), Blackboard(), Gradescope(), Brightspace(), Canvas())
}


def read_roster(table: Table, named: Named) -> Roster:
    """An LMS's own file, or anyone's."""
    table = without_totals(table)
    for system in SYSTEMS.values():
        if roster := system.read_roster(table, named):
            return roster
    columns = Columns.of(table, named)
    return Roster(students_in(columns, columns.body()), columns)
