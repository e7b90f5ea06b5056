"""Each student's budget of days by which work may be late without a penalty."""

from collections import Counter
from dataclasses import replace

from grader.students.deadlines import Deadline, Lateness


class LateDays:
    """Call `spend` for each student's work in the order of the due dates."""

    def __init__(self) -> None:
        self._used = Counter[str]()
        # The first assignment that may have used some, for all that is known.
        self._unsure: dict[str, str] = {}

    def spend(
        self, student: str, budget: int, assignment: str, deadline: Deadline, lateness: Lateness
    ) -> Lateness:
        """Days that would not lower the penalty are kept."""
        if (left := budget - self._used[student]) <= 0 or not (
            lateness.percent or lateness.unknown
        ):
            return lateness
        if lateness.days is None:
            self._unsure.setdefault(student, assignment)
            why = "Its late days need its time. Give it with --times FILE, or --student and --time."
            return Lateness(unknown=lateness.unknown or why)
        spent = min(left, lateness.days)
        if (percent := deadline.after(lateness.days - spent).percent) == lateness.percent:
            return lateness
        if earlier := self._unsure.get(student):
            why = f"The late days that are left depend on when {earlier} was handed in."
            return Lateness(lateness.days, unknown=why)
        self._used[student] += spent
        return replace(lateness, percent=percent, days_used=spent)
