"""Works out each student's grade on each assignment that is collected or past due."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from grader.records import Entry, Grade, ManualMark, Points, Student, Submission, usable_id
from grader.students.class_list import ClassList, Match, download_id, is_called
from grader.students.deadlines import Deadline, Deadlines, Lateness, has_passed
from grader.students.times import in_utc
from seqbook.checks.recording import Recording
from seqbook.running.result import Result

_WAITING = "It has not been run since it, or the assignment, last changed. Run seqbook grade."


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
        claims = Counter(match.person for _, match, _ in places)
        rows = []
        for student, match, entry in places:
            # One member's extension is the group's.
            extension = extensions.get(entry.submission.student if entry else student)
            facts = self._scores(entry, match, recording, checks_digest, extension)
            doubts = [
                *facts.pop("doubts"),
                *self._doubts(match, entry, claims, extension, deadline),
            ]
            person, work = match.person, entry.submission if entry else None
            named = person or match.row
            rows.append(
                Grade(
                    student=student,
                    assignment=name,
                    file=work.file if work else "",
                    name=(named and named.name) or (work.receipt.name if work else ""),
                    roster_id=person.id if person and claims[person] == 1 else "",
                    group=match.group,
                    doubts=tuple(doubts),
                    submission=work,
                    person=person if claims[person] == 1 else None,
                    row=match.row,
                    is_superseded=self._is_superseded(work, match.row),
                    **facts,
                )
            )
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
        return self._known_as.get(person) or usable_id(own or person.id)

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
        return [(ids.get(person, person.id), Match([person]), None) for person in absent]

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
        names = [
            self.people.names_of(entry.submission if entry else None, match) | {student.casefold()}
            for student, match, entry in (places if deadline.extensions else [])
        ]
        for who, until in deadline.extensions.items():
            found = {
                owner for owner, each in zip(owners, names, strict=True) if is_called(who, each)
            }
            if len(found) == 1:
                granted.append((min(found), until))
            elif places:
                fault = "more than one student" if found else "no student so far"
                self.warnings.append(f"{name}: the extension for {who} fits {fault}.")
        return dict(sorted(granted))

    def _scores(
        self,
        entry: Entry | None,
        match: Match,
        recording: Recording,
        checks_digest: str | None,
        extension: datetime | None,
    ) -> dict[str, Any]:
        """The fields of a `Grade` that say how the work did."""
        result = entry.result_under(checks_digest) if entry else None
        points, faults = _points(recording, entry, result, self.deadlines.most_extra_percent)
        most = sum(each.out_of for each in points.values())
        exercises = [each for each in points.values() if each.is_exercise]
        lateness = self._lateness(entry.submission, match, extension) if entry else Lateness()
        penalty, total = round(lateness.percent * most / 100, 2), _total([*points.values()])
        if not entry:
            status, problem = "missing", ""
        elif entry.submission.problem:
            status, problem = "unreadable", entry.submission.problem
        elif not result:
            status, problem = "error", entry.failure or _WAITING
        else:
            status = (
                "needs-marking" if total is None else "needs-time" if lateness.unknown else "graded"
            )
            problem = " ".join([*faults, lateness.unknown]).strip()
        verdicts = {name: a.verdict for name, a in result.answers.items()} if result else {}
        return {
            "status": status,
            "problem": problem,
            "auto_score": _total(exercises) if result else None,
            "auto_max": sum(each.out_of for each in exercises),
            "score": max(total - penalty, 0) if total is not None and status == "graded" else None,
            "max_score": most,
            "mistakes": "; ".join(f"{n}: {v.mistake}" for n, v in verdicts.items() if v.mistake),
            "days_late": lateness.days,
            "late_penalty": penalty or None,
            "points": points,
            "lacks_time": bool(lateness.unknown),
            "result": result,
            "doubts": [
                f"{name} passes in the saved notebook, but not here. {why.render()}"
                for name, why in (result.unrepeated.items() if entry and result else [])
                if entry and entry.marks.get(name, ManualMark()).score is None
            ],
        }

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

    def _doubts(
        self,
        match: Match,
        entry: Entry | None,
        claims: Counter[Student | None],
        extension: datetime | None,
        deadline: Deadline | None,
    ) -> list[str]:
        if not entry:
            until = deadline and max(extension or deadline.due, deadline.due).astimezone(
                deadline.zone
            )
            return [f"Has until {until:%Y-%m-%d %H:%M}."] if until and not has_passed(until) else []
        doubts, receipt, roster = [], entry.submission.receipt, self.people.roster
        if match.row and match.row.is_draft:
            doubts.append("Is a draft, which was never submitted.")
        if self._is_superseded(entry.submission, match.row):
            doubts.append("Has handed in again since this file. Grade a new download.")
        if match.person and claims[match.person] > 1:
            doubts.append(
                f"More than one submission seems to be from {match.person.id} on the roster."
            )
        elif len(match.people) > 1:
            doubts.append(f"Could be {' or '.join(p.id for p in match.people)} on the roster.")
        elif roster and not (match.group or match.row):
            if not match.people or (
                receipt.private_key
                and receipt.name
                and not roster.named(receipt.name)
                and match.people[0].name
            ):
                who = f'Handed in as "{receipt.name}".' if match.people else "Not on the roster."
                doubts.append(f'{who} If it is a group\'s, name its members in a column "group".')
        elif roster and not match.people:
            doubts.append("Not on the roster.")
        return doubts


def _points(
    recording: Recording, entry: Entry | None, result: Result | None, most_extra_percent: float
) -> tuple[dict[str, Points], list[str]]:
    """By exercise and question, with what is wrong with a marker's numbers."""
    points = {e.name: Points(None, e.points, True) for e in recording.exercises}
    points |= {q.name: Points(None, q.points, False) for q in recording.questions}
    if not (entry and result):
        return points, []
    faults, extra = [], sum(mark.extra_credit or 0 for mark in entry.marks.values())
    most_extra = sum(each.out_of for each in points.values()) * most_extra_percent / 100
    if is_too_much := not extra <= most_extra:
        faults.append(
            f"It has {extra:g} points of extra credit, and most_extra_percent in deadlines.toml "
            f"allows {most_extra:g}."
        )
    for name, blank in points.items():
        mark, out_of = entry.marks.get(name, ManualMark()), blank.out_of
        automatic = _automatic(name, out_of, entry.submission, result)
        score = automatic if mark.score is None else mark.score * bool(out_of)
        if score is not None and not 0 <= score <= out_of:
            faults.append(f"{name} has the mark {score:g} out of {out_of:g}.")
            score = None
        bonus = mark.extra_credit or 0.0
        score = None if score is None or (bonus and is_too_much) else score + bonus
        points[name] = replace(
            blank, score=score, automatic=automatic, extra_credit=bonus, comment=mark.comment
        )
    return points, faults


def _automatic(name: str, out_of: float, work: Submission, result: Result) -> float | None:
    """A written answer is blank only if no other file could hold it."""
    if name in result.answers:
        return out_of * (result.answers[name].verdict.status == "passed")
    is_blank = result.written.get(name) == "" and not (result.pictures.get(name) or work.documents)
    return 0.0 if is_blank else None


def _total(points: list[Points]) -> float | None:
    scores = [each.score for each in points if each.score is not None]
    return max(sum(scores), 0) if len(scores) == len(points) else None
