"""Works out each student's grade on each assignment that is collected or past due."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from grader.records import Entry, Grade, Student, Submission, usable_id
from grader.reports.scores import missing, scored
from grader.students.class_list import ClassList, Match, download_id
from grader.students.columns import plain
from grader.students.deadlines import Deadline, Deadlines, Lateness, has_passed
from grader.students.times import in_utc
from seqbook.checks.recording import Recording


@dataclass
class Grades:
    """Call `of` for each assignment. The warnings belong to no one student."""

    entries: Collection[Entry]
    people: ClassList
    deadlines: Deadlines
    # Those whom nbgrader's gradebook lists, who may have handed in nothing.
    enrolled: Collection[str]
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        works = [entry.submission for entry in self.entries]
        self._matches = {work.key: self.people.match(work) for work in works}
        # Whose id is the same for every assignment, and who each is on the roster.
        self._lasting: dict[str, Student | None] = {
            student: self.people.match(Submission(student=student, assignment=""))[0].person
            for student in set(self.enrolled) - {work.student for work in works}
        }
        for work in sorted(works, key=lambda work: work.assignment):
            if not (work.receipt.one_off or (match := self._matches[work.key][0]).group):
                self._lasting[work.student] = match.person
        self._known_as = {person: student for student, person in self._lasting.items() if person}

    def of(self, recording: Recording, checks_digest: str | None) -> list[Grade]:
        name, deadline = recording.assignment, self.deadlines.of.get(recording.assignment)
        places = self._places([e for e in self.entries if e.submission.assignment == name])
        if not places and not (deadline and has_passed(deadline.due)):
            return []
        places += self._absent(places)
        extensions = self._extensions(name, places, deadline) if deadline else {}
        claims, rows = Counter(match.person for _, match, _ in places), []
        for student, match, entry in places:
            # One member's extension is the group's.
            extension = extensions.get(entry.submission.student if entry else student)
            grade, person = missing(student, recording), match.person
            if entry:
                lateness = self._lateness(entry.submission, match, extension)
                result = entry.result_under(checks_digest)
                grade = scored(grade, entry, result, lateness, self.deadlines.most_extra_percent)
            grade = replace(
                grade,
                name=next(
                    (p.name for p in (person, match.row) if p and p.name), grade.receipt.name
                ),
                roster_id=person.id if person and claims[person] == 1 else "",
                group=match.group,
                person=person if claims[person] == 1 else None,
                row=match.row,
                is_superseded=self._is_superseded(grade.submission, match.row),
            )
            doubts = self._doubts(grade, match) if entry else _time_left(deadline, extension)
            rows.append(replace(grade, doubts=(*grade.doubts, *doubts)))
        return sorted(rows, key=lambda row: row.student)

    def _places(self, entries: list[Entry]) -> list[tuple[str, Match, Entry | None]]:
        """A row for each who has handed in. Their own work comes before their group's."""
        pairs = [(m, e) for e in entries for m in self._matches[e.submission.key]]
        places = {e.submission.student: (m, e) for m, e in pairs if not m.group}
        alone = {who for m, _ in places.values() for who in (m.person, m.row) if who}
        # An LMS may file a group's later upload under another member.
        for match, entry in sorted(pairs, key=lambda pair: -pair[1].submission.receipt.order):
            if match.group and alone.isdisjoint({match.person, match.row}):
                places.setdefault(self._member_id(match, entry.submission), (match, entry))
        return [(student, *place) for student, place in places.items()]

    def _member_id(self, match: Match, work: Submission) -> str:
        if match.row:
            return usable_id(download_id(match.row))
        person, roster = match.people[0], self.people.roster
        own = person.lms_id if roster and roster.lms == work.receipt.lms else ""
        return self._known_as.get(person) or usable_id(own or self._free_id(person, ()))

    def _absent(
        self, places: list[tuple[str, Match, Entry | None]]
    ) -> list[tuple[str, Match, None]]:
        """Those on the roster or, without one, those who have handed in something else."""
        present = {student for student, _, _ in places}
        if not self.people.roster:
            return [(student, Match([]), None) for student in self._lasting.keys() - present]
        maybe_here = {person for _, match, _ in places for person in match.people}
        ids = {person: known for person, known in self._known_as.items() if known not in present}
        absent = [person for person in self.people.roster.students if person not in maybe_here]
        return [(ids.get(p) or self._free_id(p, present), Match([p]), None) for p in absent]

    def _free_id(self, person: Student, present: Collection[str]) -> str:
        """Their id on the roster may be the LMS's number for someone else."""
        is_taken = person.id in present or self._lasting.get(person.id, person) not in (
            person,
            None,
        )
        return f"{person.id}_{person.name}" if is_taken else person.id

    def _extensions(
        self, name: str, places: list[tuple[str, Match, Entry | None]], deadline: Deadline
    ) -> dict[str, datetime]:
        """By the id of the submission, or of the student who has none."""
        owners = [entry.submission.student if entry else student for student, _, entry in places]
        granted = [
            (owner, in_utc(match.row.extended_until, deadline.zone))
            for owner, (_, match, _) in zip(owners, places, strict=True)
            if match.row and match.row.extended_until
        ]
        called = defaultdict(set)
        for owner, (student, match, entry) in zip(owners, places, strict=True):
            work = entry.submission if entry else None
            for each in self.people.names_of(work, match) if deadline.extensions else ():
                called[each].add(owner)
            called[student.casefold()].add(owner)
        for who, until in deadline.extensions.items():
            found = called[who.strip().casefold()] or called[plain(who)]
            if len(found) == 1:
                granted.append((min(found), until))
            elif places:
                fault = "more than one student" if found else "no student so far"
                self.warnings.append(f"{name}: the extension for {who} fits {fault}.")
        return dict(sorted(granted))

    def _lateness(self, work: Submission, match: Match, extension: datetime | None) -> Lateness:
        if not (deadline := self.deadlines.of.get(work.assignment)):
            return Lateness()
        lateness = deadline.lateness(work, extension)
        if lateness.percent and match.row and match.row.extension and not extension:
            unread = f"Its extension, {match.row.extension!r}, cannot be read."
            return Lateness(unknown=f"{unread} Give it in deadlines.toml.")
        return lateness

    def _is_superseded(self, work: Submission | None, row: Student | None) -> bool:
        if not (work and work.receipt.one_off and row and row.handed_in):
            return False
        if work.timing != "download" and not work.confirmed:  # the instructor's own time
            return False
        zone, known = self.deadlines.zone, work.confirmed or work.receipt.handed_in
        return bool(known and in_utc(row.handed_in, zone) > in_utc(known, zone))

    def _doubts(self, grade: Grade, match: Match) -> Iterator[str]:
        name, roster = grade.receipt.name, self.people.roster
        is_by_number = name and grade.receipt.private_key and not (match.group or match.row)
        if_group = 'If it is a group\'s, give its worksheet, or a roster with a column "group".'
        if match.row and match.row.is_draft:
            yield "Is a draft, which was never submitted."
        if grade.is_superseded:
            yield "Has handed in again since. Grade a new download, or give this file's --time."
        if match.person and not grade.person:
            whose = f"{match.person.id} on the roster"
            yield f"More than one submission seems to be from {whose}. Withdraw all but one."
        elif len(match.people) > 1:
            yield f"Could be {' or '.join(person.id for person in match.people)} on the roster."
        elif roster and not match.person:
            yield "Not on the roster." if match.row else f"Not on the roster. {if_group}"
        elif roster and is_by_number and grade.name != name and not roster.named(name):
            yield f'Handed in as "{name}". {if_group}'


def _time_left(deadline: Deadline | None, extension: datetime | None) -> Iterator[str]:
    if deadline and not has_passed(until := max(extension or deadline.due, deadline.due)):
        yield f"Has until {until.astimezone(deadline.zone):%Y-%m-%d %H:%M}."
