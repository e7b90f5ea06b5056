"""Works out each student's grade on each assignment that is collected or past due."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime

from grader.records import Grade, Status, Student, Submission
from grader.reports.scores import Unmarked, handed_in, missing
from grader.students.adjustments import Adjustment, last_of
from grader.students.class_list import Match
from grader.students.columns import plain
from grader.students.deadlines import Deadline, Deadlines, Lateness, has_passed
from grader.students.enrolment import Enrolment, Place
from grader.students.late_days import LateDays
from grader.students.policy import Policy
from grader.students.times import in_utc
from seqbook.checks.recording import Recording


class Grades:
    """The warnings belong to no one student."""

    def __init__(
        self,
        enrolment: Enrolment,
        deadlines: Deadlines,
        policy: Policy,
        adjustments: list[Adjustment],
    ) -> None:
        self.enrolment, self.people = enrolment, enrolment.people
        self.deadlines, self._policy, self._late_days = deadlines, policy, LateDays()
        self.warnings: list[str] = []
        # By student, or "" for the class.
        self._adjustments: dict[str, list[Adjustment]] = defaultdict(list)
        for each in (each for each in adjustments if each.replaced is None):  # those are marks
            found = enrolment.meant_by(each.student) if each.student else {""}
            if len(found) == 1:
                self._adjustments[min(found)].append(each)
            elif each.kind != "leave":
                fault = "more than one student" if found else "no student"
                self.warnings.append(f"Event {each.number}: {each.student} now fits {fault}.")

    def unmarked(
        self, recordings: list[Recording], checks_digests: Mapping[str, str]
    ) -> list[Unmarked]:
        """Call it once. Without an assignment's digest, a result under any checks will do."""
        named = {recording.assignment: recording for recording in recordings}
        rows = {
            n: self._of(named[n], checks_digests.get(n)) for n in self.deadlines.in_order(named)
        }
        return [row for name in named for row in rows[name]]

    def _of(self, recording: Recording, checks_digest: str | None) -> list[Unmarked]:
        name, deadline = recording.assignment, self.deadlines.of.get(recording.assignment)
        places = self.enrolment.places(
            name, also=[w for w in self._adjustments if self._bears(w, name)]
        )
        if not any(place.entry for place in places) and not (deadline and has_passed(deadline.due)):
            return []
        extensions = self._extensions(name, places, deadline) if deadline else {}
        credit, claims = (
            self._policy.credit_for_mistakes(recording),
            Counter(p.match.person for p in places),
        )
        dropped = {a.question for a in self._about("") if (a.kind, a.assignment) == ("drop", name)}
        blank, rows = missing("", recording, dropped), []
        for place in sorted(places, key=lambda place: place.student):
            # One member's extension is the group's.
            extension, grade = extensions.get(_owner(place)), replace(blank, student=place.student)
            status, overruling = self._decisions(place, name, bool(extension))
            lateness = Lateness()
            if place.entry:
                if deadline and status != "excused" and not overruling:
                    lateness = self._lateness(place, place.entry.submission, deadline, extension)
                result = place.entry.result_under(checks_digest)
                grade = handed_in(grade, place.entry, result, lateness, credit)
            elif status == "left":
                continue
            grade = self._named(grade, place, is_claimed_once=claims[place.match.person] == 1)
            doubts = [*self._doubts(grade, place.match)] if place.entry else []
            if deadline and not place.entry:
                doubts = [*_time_left(deadline, extension)]
                grade = replace(grade, is_open=bool(doubts))
            if overruling and place.work and overruling.version != place.work.version:
                doubts.append(f"Other work has come since event {overruling.number} set its total.")
            total, extra = None, self.deadlines.most_extra_percent
            if overruling:  # it keeps its share if an exercise is dropped afterwards
                total = round(overruling.score * grade.max_score / (overruling.out_of or 1), 4)
            rows.append(Unmarked(replace(grade, doubts=(*doubts,)), lateness, extra, total, status))
        return rows

    def _about(self, who: str) -> list[Adjustment]:
        return self._adjustments.get(who, [])

    def _bears(self, who: str, name: str) -> bool:
        return bool(who) and any(name in (a.assignment, *a.over) for a in self._about(who))

    def _decisions(
        self, place: Place, name: str, is_extended: bool
    ) -> tuple[Status | None, Adjustment | None]:
        """A status that the instructor has set, and the event that overrules the total."""
        theirs = self._about(place.who)
        moved, word = (
            last_of(theirs, "", "join", "leave"),
            last_of(theirs, name, "excuse", "overrule"),
        )
        overruling = word if word and word.kind == "overrule" else None
        if moved and moved.kind == "leave":
            return "left", overruling
        came_later = moved and name in moved.over and not (place.entry or is_extended)
        return ("excused" if (word or came_later) and not overruling else None), overruling

    def _named(self, grade: Grade, place: Place, is_claimed_once: bool) -> Grade:
        match, person = place.match, place.match.person
        return replace(
            grade,
            name=next((p.name for p in (person, match.row) if p and p.name), grade.receipt.name),
            roster_id=person.id if person and is_claimed_once else "",
            group=match.group,
            term_id=place.term_id,
            person=person if is_claimed_once else None,
            row=match.row,
            is_superseded=self._is_superseded(grade.submission, match.row),
        )

    def _extensions(
        self, name: str, places: list[Place], deadline: Deadline
    ) -> dict[str, datetime]:
        """By the id of the submission, or of the student who has none."""
        granted, called = [], defaultdict(set)
        for place in places:
            if (row := place.match.row) and row.extended_until:
                granted.append((_owner(place), in_utc(row.extended_until, deadline.zone)))
            if (event := last_of(self._about(place.who), name, "extend")) and event.until:
                granted.append((_owner(place), event.until))
            for each in (
                self.people.names_of(place.work, place.match) if deadline.extensions else ()
            ):
                called[each].add(_owner(place))
            called[place.student.casefold()].add(_owner(place))
        for who, until in deadline.extensions.items():
            found = called[who.strip().casefold()] or called[plain(who)]
            if len(found) == 1:
                granted.append((min(found), until))
            elif places:
                fault = "more than one student" if found else "no student so far"
                self.warnings.append(f"{name}: the extension for {who} fits {fault}.")
        return dict(sorted(granted))

    def _lateness(
        self, place: Place, work: Submission, deadline: Deadline, extension: datetime | None
    ) -> Lateness:
        lateness, row = deadline.lateness(work, extension), place.match.row
        if lateness.percent and row and row.extension and not extension:
            unread = f"Its extension, {row.extension!r}, cannot be read."
            lateness = Lateness(unknown=f"{unread} Give it with seqbook extend.")
        own = last_of(self._about(place.who), "", "late-days")
        budget = own.days if own else self._policy.late_days
        if budget and lateness.percent and work.receipt.one_off and not place.term_id:
            return Lateness(lateness.days, unknown="Its late days need a roster that names them.")
        return self._late_days.spend(place.who, budget, work.assignment, deadline, lateness)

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


def _owner(place: Place) -> str:
    return place.work.student if place.work else place.student


def _time_left(deadline: Deadline, extension: datetime | None) -> Iterator[str]:
    if not has_passed(until := max(extension or deadline.due, deadline.due)):
        yield f"Has until {until.astimezone(deadline.zone):%Y-%m-%d %H:%M}."
