"""The due dates and extensions in nbgrader's gradebook, and the penalties that nbgrader gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from grader.records import Submission
from grader.students.deadlines import Deadline, Deadlines, Lateness, Rules
from grader.students.times import in_utc

# From a student, a notebook's automatic points and the seconds by which it is late.
Plugin = Callable[[str, float, float], float | None]


@dataclass(frozen=True)
class _NbgradersDeadline(Deadline):
    plugin: Plugin | None
    # By student: what the gradebook held before we wrote in it. They stand if there is no plugin.
    earlier: Mapping[str, float]
    is_zone_known: bool

    def lateness(self, work: Submission, extension: datetime | None = None) -> Lateness:
        found, time = super().lateness(work, extension), work.receipt.handed_in
        if not self.plugin:
            penalty = self.earlier.get(work.student, 0.0) if found.days or not time else 0.0
            return replace(found, penalty=lambda points: penalty)
        if not time and not work.receipt.lms and work.timing == "download":
            return Lateness()  # as nbgrader has it
        if time and not time.tzinfo and not self.is_zone_known:
            example = 'timezone = "Europe/London"'
            return Lateness(unknown=f"Its time has no zone. Put one in deadlines.toml: {example}")
        if not (time and found.days):
            return found
        late = in_utc(time, self.zone) - max(extension or self.due, self.due)
        return Lateness(found.days, penalty=partial(_penalty, self.plugin, work.student, late))


def _penalty(plugin: Plugin, student: str, late: timedelta, points: Mapping[str, float]) -> float:
    """As nbgrader does when it autogrades: for each notebook, and at most its automatic points."""
    notebooks = {name.rpartition("/")[0] for name in points}
    scores = [sum(p for n, p in points.items() if n.rpartition("/")[0] == b) for b in notebooks]
    return sum(min(max(plugin(student, s, late.total_seconds()) or 0, 0), s) for s in scores)


def add_nbgraders(
    deadlines: Deadlines,
    name: str,
    due: datetime | None,
    extensions: Mapping[str, timedelta],
    plugin: Plugin | None,
    earlier: Mapping[str, float],
) -> None:
    """A section in `deadlines.toml` takes the place of all but the extensions."""
    if own := deadlines.of.get(name):
        granted = {student: (due or own.due) + more for student, more in extensions.items()}
        deadlines.of[name] = replace(own, extensions=granted | own.extensions)
    elif due:
        granted = {student: due + more for student, more in extensions.items()}
        # The percentage only says that lateness costs something, so that a time is asked for.
        rules = Rules.model_validate({"due": due, "percent_per_day": 1 if plugin else 0})
        facts = plugin, earlier, deadlines.is_zone_known
        deadlines.of[name] = _NbgradersDeadline(due, granted, deadlines.zone, rules, *facts)
