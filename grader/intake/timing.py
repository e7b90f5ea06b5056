"""Which of a table's times belongs to which file."""

from datetime import datetime, timedelta, tzinfo

from grader.intake.resubmission import is_same
from grader.records import Submission
from grader.students.class_list import ClassList
from grader.students.deadlines import Deadlines
from grader.students.roster import Roster
from grader.students.times import in_utc
from seqbook.errors import SeqbookError

_ANY_ZONE = timedelta(hours=14)


def times_in(
    table: Roster, works: list[Submission], people: ClassList, deadlines: Deadlines
) -> dict[str, datetime]:
    """By student, for work on one assignment, from the table that the instructor has given."""
    if not table.columns.places.keys() & {"date", "time"}:
        raise SeqbookError(
            f'{table.name} has no column of times. Give it the header "time", or name its own: '
            '--columns "time=HEADER".'
        )
    times, found = deadlines.times_in(table, works[0].assignment) if works else {}, {}
    for work in works:
        rows = table.rows_of(work)
        if not (table.one_off and work.receipt.lms == table.lms):
            known = [p for match in people.match(work) for p in (match.person, match.row) if p]
            rows = table.keyed(key for person in known for key in person.keys) or rows
        if theirs := [times[row] for row in rows if row in times]:
            found[work.student] = max(theirs, key=lambda time: in_utc(time, deadlines.zone))
    return found


def worksheet_time(work: Submission, people: ClassList) -> datetime | None:
    rows = [match.row for match in people.match(work) if match.row]
    return max(filter(None, (row.handed_in for row in rows)), default=None)


def fits(
    time: datetime, new: Submission, old: Submission | None, came_together: bool, zone: tzinfo
) -> bool:
    """Whether a table's time can be that of new work. An old table has the old file's."""
    if not (old and (known := old.confirmed or old.receipt.handed_in or old.after)):
        return True
    if (time := in_utc(time, zone)) == (known := in_utc(known, zone)):
        return is_same(new, old) and bool(old.receipt.handed_in)
    is_old_download = is_same(new, old) and new.receipt.saved == old.receipt.saved
    if is_old_download and old.confirmed and time > known:  # the LMS has had another file since
        return False
    return came_together or (time > known and not is_old_download)


def with_later_worksheet(work: Submission, time: datetime | None, zone: tzinfo) -> Submission:
    """For work that came without a time. One after it was collected is another file's."""
    if not time or work.receipt.handed_in or work.timing != "download":
        return work
    if work.after and in_utc(time, zone) <= in_utc(work.after, zone):
        return work
    is_too_late = work.collected and in_utc(time, zone) > work.collected + _ANY_ZONE
    return work.but(confirmed=work.collected) if is_too_late else work.but(handed_in=time)


def despite(old: Submission, refused: Submission) -> Submission:
    """The work that stands, when the worksheet's time is that of a file which does not count."""
    if not (time := refused.confirmed):
        return old
    if not old.receipt.handed_in:
        return old.but(after=time)
    return old if refused.attempted else old.but(confirmed=time)
