"""Changes to one question's marks and rubric, each logged with its marker so it can be undone."""

from collections.abc import Mapping
from datetime import UTC, datetime

from pydantic import BaseModel

from grader.assignments.rubric import Rubric, RubricItem, Written
from grader.records import ManualMark
from grader.store.gradebook import Gradebook
from grader.store.state import rubrics
from seqbook.errors import SeqbookError


class Refusal(SeqbookError):
    """A change that is not valid, or that someone else's has overtaken. Trying again is no use."""


class Change(BaseModel):
    """Each pair is before and after."""

    time: datetime
    marks: dict[str, tuple[ManualMark, ManualMark]] = {}
    item: tuple[RubricItem, RubricItem] | None = None


class Marks:
    """Use it within one transaction of the gradebook."""

    def __init__(self, gradebook: Gradebook, assignment: str, answer: str, out_of: float) -> None:
        self._gradebook, self._assignment, self._answer = gradebook, assignment, answer
        self._rubrics, self._out_of = gradebook.state(rubrics(assignment)), out_of
        self.rubric = self._rubrics.get(answer, Rubric(out_of=out_of))

    def of(self, student: str) -> ManualMark:
        key = student, self._assignment
        return self._gradebook.marks(key)[key].get(self._answer, ManualMark())

    def follow(self, written: list[Written]) -> None:
        """Brings the rubric, and the marks that rest on it, up to date with the assignment."""
        known = [item.written for item in self.rubric.items if item.written]
        if known != written or self.rubric.out_of != self._out_of:
            in_use = {item for mark in self._all().values() for item in mark.items}
            rubric = self.rubric.following(written, in_use)
            self._put_rubric(rubric.model_copy(update={"out_of": self._out_of}))

    def give(self, marks: Mapping[str, ManualMark], marker: str) -> None:
        """Typing a comment is one change, however often it is saved on the way."""
        pairs = {student: (self.of(student), mark) for student, mark in marks.items()}
        if all(before == after for before, after in pairs.values()):
            return
        for student, mark in marks.items():
            self._put(student, mark)
        number, last = self._last(marker)
        is_continued = last and {s: after for s, (_, after) in last.marks.items()} == {
            student: before for student, (before, _) in pairs.items()
        }
        if last and is_continued and _only_comments(last.marks) and _only_comments(pairs):
            pairs = {student: (last.marks[student][0], mark) for student, mark in marks.items()}
            self._gradebook.close_change(number, "continued")
        self._log(marker, Change(time=datetime.now(UTC), marks=pairs))

    def edit(self, item: RubricItem, marker: str) -> None:
        """Adds, changes or removes it, and scores again all who have it."""
        absent = item.model_copy(update={"removed": True})
        before = next((each for each in self.rubric.items if each.id == item.id), absent)
        self._put_rubric(self.rubric.with_item(item))
        self._log(marker, Change(time=datetime.now(UTC), item=(before, item)))

    def undo(self, marker: str) -> Change:
        """The marker's last change. One that cannot be undone is passed over the next time."""
        number, change = self._last(marker)
        if not change:
            raise Refusal("You have nothing more to undo in this question.")
        self._gradebook.close_change(number, "undone")
        if change.item:
            if change.item[1] not in self.rubric.items:
                raise Refusal("That item has been changed again since, so it stays as it is.")
            self._put_rubric(self.rubric.with_item(change.item[0]))
        for student, (_, after) in change.marks.items():
            if (now := self.of(student)) != self._scored(after):
                who = f" by {now.marker}" if now.marker else ""
                raise Refusal(f"That mark has been changed since{who}, so it stays as it is.")
        for student, (before, _) in change.marks.items():
            self.restore(student, before)
        return change

    def restore(self, student: str, mark: ManualMark) -> None:
        self._put(student, self._scored(mark))

    def _put_rubric(self, rubric: Rubric) -> None:
        self.rubric, earlier = rubric, self.rubric
        self._rubrics[self._answer] = rubric
        self._gradebook.set_state(rubrics(self._assignment), self._rubrics)
        for student, mark in self._all().items():
            if mark.items and earlier.score(mark.items) != rubric.score(mark.items):
                self.restore(student, mark)
            elif (
                mark.is_from_page
                and not mark.items
                and mark.score == earlier.out_of != rubric.out_of
            ):
                self._put(student, mark._replace(score=rubric.out_of))  # full marks stay full

    def _scored(self, mark: ManualMark) -> ManualMark:
        """A mark without items is a number alone, which no rubric moves."""
        score = self.rubric.score(mark.items, mark.adjustment)
        return mark._replace(score=score) if mark.items else mark

    def _all(self) -> dict[str, ManualMark]:
        return {
            student: marks[self._answer]
            for (student, name), marks in self._gradebook.marks().items()
            if name == self._assignment and self._answer in marks
        }

    def _put(self, student: str, mark: ManualMark) -> None:
        self._gradebook.put_mark((student, self._assignment), self._answer, mark)

    def _log(self, marker: str, change: Change) -> None:
        self._gradebook.add_change(self._assignment, self._answer, marker, change.model_dump_json())

    def _last(self, marker: str) -> tuple[int, Change | None]:
        number, text = self._gradebook.last_change(self._assignment, self._answer, marker)
        return number, Change.model_validate_json(text) if text else None


def _only_comments(pairs: Mapping[str, tuple[ManualMark, ManualMark]]) -> bool:
    return all(
        (before.score, before.extra_credit, before.items)
        == (after.score, after.extra_credit, after.items)
        for before, after in pairs.values()
    )
