"""Checks one of the term's events against the course, and writes it into the log."""

from datetime import UTC, datetime
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

from grader.assignments.rubric import read_score
from grader.pipeline.publishing import enrolment_of, work_out_grades
from grader.pipeline.tables import called
from grader.pipeline.workspace import Workspace
from grader.records import Grade, Key, ManualMark, Student, usable_id
from grader.students.adjustments import Kind, last_of, login
from grader.students.deadlines import has_passed
from grader.students.times import in_utc, read_time
from seqbook.checks.recording import Exercise, Recording
from seqbook.errors import SeqbookError


class Adjuster:
    def __init__(self, space: Workspace, reason: str) -> None:
        if not reason.strip():
            raise SeqbookError("Give the reason with --reason. It goes into the course's log.")
        space.require_whole_download()
        self._space, self._reason = space, reason.strip()
        self._enrolment = enrolment_of(space, space.entries)
        _ = space.deadlines, space.policy  # a slip in either must be met before anything is logged

    @cached_property
    def _grades(self) -> list[Grade]:
        return work_out_grades(self._space)[0]

    def excuse(self, student: str, assignment: str) -> None:
        self._require(assignment)
        who = self._who(student)
        self._log("excuse", f"{who} is excused from {assignment}.", who, assignment)

    def extend(self, student: str, assignment: str, until: str) -> None:
        self._require(assignment)
        deadlines, who = self._space.deadlines, self._who(student)
        if not (deadline := deadlines.of.get(assignment)):
            raise SeqbookError(f"{assignment} has no due date to extend. Set it in deadlines.toml.")
        time = deadlines.moment(until, "--until")
        new, due = (f"{t.astimezone(deadlines.zone):%Y-%m-%d %H:%M}" for t in (time, deadline.due))
        if time < deadline.due:
            raise SeqbookError(f"{new} is before {assignment} is due, at {due}.")
        self._log("extend", f"{who} has until {new} for {assignment}.", who, assignment, until=time)

    def set_late_days(self, student: str, days: int) -> None:
        if days < 0:
            raise SeqbookError("A budget of late days cannot be below 0.")
        who = self._who(student)
        self._log("late-days", f"{who}'s late days for the term are {days}.", who, days=days)

    def overrule(self, student: str, assignment: str, score: str, question: str | None) -> None:
        self._require(assignment, question)
        space, grades = self._space, self._grades
        if question:
            self._overrule_answer(called(space, student, assignment, grades), question, score)
            return
        who, theirs = self._who(student), [g for g in grades if g.assignment == assignment]
        if not theirs:
            raise SeqbookError(f"Nothing has been graded for {assignment}.")
        most = theirs[0].max_score * (1 + space.deadlines.most_extra_percent / 100)
        total = read_score(score, most)
        grade = next((g for g in theirs if (g.term_id or g.student) == who), None)
        summary = (
            f"{who} gets {total:g} for {assignment}{_in_place_of(grade.score if grade else None)}."
        )
        version = grade.submission.version if grade and grade.submission else ""
        facts = {"score": total, "out_of": theirs[0].max_score, "version": version}
        self._log("overrule", summary, who, assignment, **facts)

    def join(self, student: str, name: str, on: str | None) -> None:
        space, zone = self._space, self._space.deadlines.zone
        found = self._enrolment.called(student)
        who = self._who(student) if found else usable_id(student.strip())
        roster, person = self._enrolment.people.roster, None
        if not (found or roster) and any(work.receipt.one_off for work in space.works()):
            raise SeqbookError(
                f"The LMS's ids last one assignment, so {student}'s work could not be told. First "
                "give a roster, or join them once they have handed in."
            )
        if not found or (roster and not roster.keyed([who])):
            person = Student(who, name.strip(), 0, (who.casefold(),), lms_id=who)
        time = in_utc(read_time(on, "--on", zone), zone) if on else datetime.now(UTC)
        events = [
            each
            for each in space.adjustments
            if each.student and who in self._enrolment.meant_by(each.student)
        ]
        missed, (came, left) = (
            self._over_by(time),
            (last_of(events, "", kind) for kind in ("join", "leave")),
        )
        if left and left == last_of(events, "", "join", "leave"):  # only what fell due meanwhile
            missed -= set(left.over) - set(came.over if came else ())
        theirs = (grade for grade in self._grades if who in (grade.term_id, grade.student))
        spared = sorted(missed - {grade.assignment for grade in theirs if grade.submission})
        summary = f"{who} joined on {time.astimezone(zone):%Y-%m-%d}"
        summary += f", and need not hand in {', '.join(spared)}." if spared else "."
        self._log("join", summary, who, person=person, over=sorted(missed))

    def leave(self, student: str) -> None:
        who, over = self._who(student), self._over_by(datetime.now(UTC))
        self._log("leave", f"{who} has left the class.", who, over=sorted(over))

    def drop(self, question: str, assignment: str) -> None:
        self._require(assignment, question)
        summary = f"{question} no longer counts in {assignment}, for anyone."
        self._log("drop", summary, "", assignment, question=question)

    def correct(self, exercise: str, assignment: str) -> None:
        """Accepts the version before the exercise last changed."""
        self._require(assignment, exercise)
        space = self._space
        current, recording = space.current_version(assignment)
        if assignment in space.projects:
            raise SeqbookError(f"{assignment} has no checks to correct. Use seqbook overrule.")
        if recording.notebooks:
            raise SeqbookError(
                f"{assignment} is a plain nbgrader assignment. Change its test in {current.folder} "
                "to accept both answers, and run seqbook grade."
            )
        kept = sorted(space.folder.versions(assignment).glob("[!.]*"), key=_date_of, reverse=True)
        others = {
            path: found
            for path in kept
            if path.name != current.checks_digest
            if (found := _exercise(space.earlier_version(assignment, path.name)[1], exercise))
        }
        if not (now := _exercise(recording, exercise)) or not others:
            raise SeqbookError(
                f"{exercise} has no earlier checks to accept. First correct it in {current.folder}."
            )
        changed = (path for path, then in others.items() if _demands(then) != _demands(now))
        path = next(changed, next(iter(others)))
        date = f"{_date_of(path).astimezone(space.deadlines.zone):%Y-%m-%d %H:%M}"
        summary = f"{exercise} in {assignment} also passes by its version of {date}."
        self._log("correct", summary, "", assignment, question=exercise, version=path.name)

    def close(self, project: str) -> None:
        """Not before it is due, or students could choose their file by the private half."""
        space = self._space
        if project not in space.projects:
            raise SeqbookError("The course has no project. Add one with seqbook project add.")
        if space.is_closed(project):
            raise SeqbookError(f"{project} is closed already. seqbook undo opens it again.")
        if (deadline := space.deadlines.of.get(project)) and not has_passed(deadline.due):
            due = f"{deadline.due.astimezone(space.deadlines.zone):%Y-%m-%d %H:%M}"
            raise SeqbookError(
                f"{project} is not due until {due}. To close it now, change deadlines.toml."
            )
        extended = [a.until for a in space.adjustments if a.assignment == project and a.until]
        if deadline and not all(map(has_passed, [*extended, *deadline.extensions.values()])):
            space.say("Warning: an extension is still running. Its student will see both halves.")
        self._log("close", f"{project} is closed: its private half counts.", "", project)

    def undo(self, number: int) -> None:
        if not (event := next((a for a in self._space.adjustments if a.number == number), None)):
            raise SeqbookError(f"No event {number} is in force. seqbook log lists them.")
        if event.replaced is not None:
            key = event.student, event.assignment
            mark = self._mark(key, event.question)
            if (mark.score, mark.window) != (event.score, f"event {number}"):
                raise SeqbookError(f"That mark has changed since event {number}, and stays.")
            self._space.marks(event.assignment, event.question).restore(
                event.student, event.replaced
            )
        summary = f"Event {number} no longer holds: {event.summary}"
        self._log("undo", summary, event.student, event.assignment, undoes=number)

    def _overrule_answer(self, grade: Grade | None, question: str, text: str) -> None:
        """It is a mark like any other, which nbgrader's tools and the marking page show too."""
        if grade and grade.status == "error":
            raise SeqbookError(f"{grade.title}: {grade.problem}")
        if not (grade and grade.submission and grade.result):
            raise SeqbookError(
                "They have no graded work for it. Leave out --question to set a total."
            )
        if (points := grade.points[question]).dropped:
            raise SeqbookError(f"{question} has been dropped, and counts for nobody.")
        score, key = read_score(text, points.out_of), grade.submission.key
        before, window = self._mark(key, question), f"event {self._space.next_event}"
        mark = ManualMark(score, comment=before.comment, marker=login(), window=window)
        self._space.gradebook.put_mark(key, question, mark)
        summary = f"{grade.group or grade.student} gets {score:g} for {question} in {key[1]}"
        summary += f"{_in_place_of(points.score)}."
        self._log("overrule", summary, *key, question=question, score=score, replaced=before)

    def _over_by(self, time: datetime) -> set[str]:
        """The assignments that were due, and those without a due date that are collected."""
        dues = {name: deadline.due for name, deadline in self._space.deadlines.of.items()}
        collected = {work.assignment for work in self._space.works()}
        return {name for name, due in dues.items() if due < time} | (collected - dues.keys())

    def _mark(self, key: Key, question: str) -> ManualMark:
        return self._space.gradebook.marks(key)[key].get(question, ManualMark())

    def _who(self, student: str) -> str:
        if len(found := self._enrolment.called(student)) > 1:
            raise SeqbookError(f"{student} could be {' or '.join(sorted(found))}.")
        if not found:
            near = get_close_matches(student.casefold(), self._enrolment.names, 1)
            advice = f"Is it {min(self._enrolment.called(near[0]))}?" if near else "See grades.csv."
            raise SeqbookError(f"The course knows no student {student}. {advice}")
        return min(found)

    def _require(self, assignment: str, question: str | None = None) -> None:
        self._space.require_assignment(assignment or '""')
        names = self._space.recording(assignment).points
        if question is not None and question not in names:
            raise SeqbookError(f"{assignment} has no {question}: {', '.join(names)}.")

    def _log(
        self, kind: Kind, summary: str, student: str, assignment: str = "", **more: Any
    ) -> None:
        self._space.log(kind, summary, self._reason, student=student, assignment=assignment, **more)


def _in_place_of(score: float | None) -> str:
    return "" if score is None else f", in place of {score:g}"


def _date_of(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def _exercise(recording: Recording, name: str) -> Exercise | None:
    return next((each for each in recording.exercises if each.name == name), None)


def _demands(exercise: Exercise) -> object:
    """What it asks of an answer, without its words and its known mistakes."""
    cases = [
        (p.at_least, p.at_most, c.inputs, c.expected) for p in exercise.probes for c in p.cases
    ]
    return exercise.forbids, cases
