"""Who has a row in each assignment, and which rows are one person's over the term."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from grader.records import Entry, Student, Submission, usable_id
from grader.students.class_list import ClassList, Match, download_id
from grader.students.columns import plain


@dataclass(frozen=True)
class Place:
    """One student in one assignment."""

    student: str
    match: Match
    entry: Entry | None = None
    # What they are called all term. Empty if the work cannot be tied to one person.
    term_id: str = ""

    @property
    def work(self) -> Submission | None:
        return self.entry.submission if self.entry else None

    @property
    def who(self) -> str:
        return self.term_id or self.student


class Enrolment:
    def __init__(
        self, entries: Collection[Entry], people: ClassList, enrolled: Collection[str]
    ) -> None:
        """`enrolled` are those whom the course knows, who may have handed in nothing."""
        self.people, self._entries = people, entries
        works = [entry.submission for entry in entries]
        self._matches = {work.key: people.match(work) for work in works}
        # Whose id is the same for every assignment, and who each is on the roster.
        self._lasting: dict[str, Student | None] = {
            student: people.match(Submission(student=student, assignment=""))[0].person
            for student in set(enrolled) - {work.student for work in works}
        }
        for work in sorted(works, key=lambda work: work.assignment):
            if not (work.receipt.one_off or (match := self._matches[work.key][0]).group):
                self._lasting[work.student] = match.person
        self._known_as = {person: student for student, person in self._lasting.items() if person}
        self._present = {name: self._handed_in(name) for name in {w.assignment for w in works}}
        self._namesakes = {
            name
            for places in self._present.values()
            for name, count in Counter(map(_name_of, places)).items()
            if count > 1
        }

    def places(self, assignment: str, also: Iterable[str] = ()) -> list[Place]:
        """`also` get a row though nothing else says that they are in the class."""
        present = self._present.get(assignment, [])
        places = [self._identified(place) for place in (*present, *self._absent(present))]
        others = set() if self.people.roster else set(also) - {place.who for place in places}
        return places + [Place(who, Match([]), None, who) for who in sorted(others)]

    def called(self, who: str) -> set[str]:
        """Everyone in the term whom that id, address or name fits."""
        return self.names.get(who.strip().casefold()) or self.names.get(plain(who), set())

    def meant_by(self, who: str) -> set[str]:
        """For an id from the log, which another roster may since have replaced."""
        return {who} if who in (found := self.called(who)) else found

    @cached_property
    def names(self) -> dict[str, set[str]]:
        """Whom each id, address and name fits."""
        called = defaultdict(set)
        for place in (*(p for each in self._present.values() for p in each), *self._absent([])):
            who, person = self._identified(place).who, Match(place.match.people, place.match.row)
            work = None if place.match.group else place.work
            for name in self.people.names_of(work, person) | {place.student, who}:
                called[name.casefold()].add(who)
        return called

    def _identified(self, place: Place) -> Place:
        """Moodle's ids last one assignment, so without a roster only a name is left."""
        term_id, person = place.student, place.match.person
        if person or self.people.roster:
            term_id = person.id if person else ""
        elif place.work and place.work.receipt.one_off:
            term_id = "" if (name := _name_of(place)) in self._namesakes else name
        return Place(place.student, place.match, place.entry, term_id)

    def _handed_in(self, assignment: str) -> list[Place]:
        """A row for each who has handed in. Their own work comes before their group's."""
        entries = [each for each in self._entries if each.submission.assignment == assignment]
        pairs = [(m, e) for e in entries for m in self._matches[e.submission.key]]
        places = {e.submission.student: (m, e) for m, e in pairs if not m.group}
        alone = {who for m, _ in places.values() for who in (m.person, m.row) if who}
        # An LMS may file a group's later upload under another member.
        for match, entry in sorted(pairs, key=lambda pair: -pair[1].submission.receipt.order):
            if match.group and alone.isdisjoint({match.person, match.row}):
                places.setdefault(self._member_id(match, entry.submission), (match, entry))
        return [Place(student, *place) for student, place in places.items()]

    def _member_id(self, match: Match, work: Submission) -> str:
        if match.row:
            return usable_id(download_id(match.row))
        person, roster = match.people[0], self.people.roster
        own = person.lms_id if roster and roster.lms == work.receipt.lms else ""
        return self._known_as.get(person) or usable_id(own or self._free_id(person, ()))

    def _absent(self, places: list[Place]) -> list[Place]:
        """Those on the roster or, without one, those who have handed in something else."""
        present = {place.student for place in places}
        if not self.people.roster:
            return [Place(student, Match([])) for student in self._lasting.keys() - present]
        maybe_here = {person for place in places for person in place.match.people}
        ids = {person: known for person, known in self._known_as.items() if known not in present}
        absent = [person for person in self.people.roster.students if person not in maybe_here]
        return [Place(ids.get(p) or self._free_id(p, present), Match([p])) for p in absent]

    def _free_id(self, person: Student, present: Collection[str]) -> str:
        """Their id on the roster may be the LMS's number for someone else."""
        is_anothers = self._lasting.get(person.id, person) not in (person, None)
        return f"{person.id}_{person.name}" if person.id in present or is_anothers else person.id


def _name_of(place: Place) -> str:
    row, work = place.match.row, place.work
    return row.name if row else work.receipt.name if work else ""
