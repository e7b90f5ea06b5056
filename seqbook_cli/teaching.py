"""What the instructor's commands print. `grader.Course` does the work."""

import atexit
import gc
import os
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from tqdm import tqdm

from grader.course import Course, Interrupted, Progress, Summary
from grader.students.columns import read_named
from seqbook_cli.terminal import say

_MOST_LINES = 15


class _Printer:
    """Prints the lines as they come, and a bar for the notebooks."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None

    def __call__(self, progress: Progress) -> None:
        if progress.text:
            say(progress.text)
            return
        if self._bar is None:
            self._bar = tqdm(desc="Grading", total=progress.total, unit=" notebooks")
        self._bar.update(progress.done - self._bar.n)
        if progress.done == progress.total:
            self._bar.close()


def init(path: Path, assignments: list[str] | None, variants: bool, language: str | None) -> None:
    Course.create(path, assignments, variants=variants, language=language, progress=_Printer())
    if (drawn := path / "solutions" / "conventions.toml").exists():
        say(f"This course's conventions are listed in {drawn}.")
    if any((path / "release").glob("*/")):
        say(f"Hand out the folders in {path / 'release'}, and keep the rest to yourself.")
        say("Students who use Colab also need the wheel that lies beside them.")
        if (editions := path / "editions").is_dir():
            say(f"{editions} has the notebooks in each language. The Chinese is model-written.")
        say(f"Then: seqbook grade SUBMISSIONS --course {path}")
    else:
        say(f"Write your assignments in {path / 'solutions'}. Then: seqbook grade --course {path}")


def grade(path: Path, submissions: Path | None, columns: list[str], **options: Any) -> int:
    named = {kind: header for text in columns for kind, header in read_named(text).items()}
    try:
        summary = _course(path).grade(submissions, columns=named, progress=_Printer(), **options)
    except Interrupted as interruption:
        _list("Changed:", interruption.summary.changed)
        say("Interrupted. What was graded is kept; run the command again for the rest.")
        sys.stdout.flush()
        os._exit(130)  # without waiting for the running notebooks, which stop when we do
    grades, leftovers = summary.grades, summary.leftovers
    _count(summary)
    _list("Changed:", summary.changed)
    _list("Passed over:", leftovers.passed_over, _MOST_LINES)
    _list(
        "No score:",
        [f"{g.title}, {g.status}: {g.problem}" for g in grades if g.problem],
        _MOST_LINES,
    )
    doubts = [f"{g.title}: {doubt}" for g in grades if g.submission for doubt in g.doubts]
    _list("Check:", [*summary.warnings, *doubts], _MOST_LINES)
    _list("Could not be placed:", leftovers.unplaced)
    _list("Not graded, until you say which is later:", leftovers.undecided)
    if leftovers.unused:
        say(f"\nOther files that were not used: {len(leftovers.unused)}. The report lists them.")
    _say_where(path)
    return 0 if summary.is_complete else 1


def add_project(path: Path, pairs: list[Path], reverse: bool, minutes: float | None) -> None:
    _course(path).add_project(*pairs, reverse=reverse, minutes=minutes, progress=_Printer())
    say(f"Hand out {path / 'release' / 'project'}, and the wheel that lies beside it.")
    say(f"Keep {path / 'solutions' / 'project'} to yourself: it has the references.")
    say(f"Then: seqbook grade SUBMISSIONS --course {path}")


def close_project(path: Path, reason: str) -> None:
    summary = _course(path).close_project(reason=reason, progress=_Printer())
    _count(summary)
    _list("Changed:", summary.changed, _MOST_LINES)
    _say_where(path)


def mark(path: Path, port: int, browser: bool) -> None:
    _count(_course(path).mark(port=port, browser=browser, progress=_Printer()))
    _say_where(path)


def export(path: Path, kind: str, **options: Any) -> int:
    made = _course(path).export(kind, progress=_Printer(), **options)
    count = len(made.rows) - 1 if kind.lower() == "term" else len(made.exported)
    what = f"{count} {'students' if kind.lower() == 'term' else 'scores'} to " if made.rows else ""
    say(f"Wrote {what}{made.files[0]}")
    for pages in made.files[1:]:
        say(f"Wrote {len(made.feedback)} feedback pages to {pages}")
    for note in made.notes:
        say(note)
    _list("Handed in, but without a score in this file:", made.left_out, most=50)
    return 1 if made.left_out else 0


def withdraw(path: Path, student: str, assignment: str) -> None:
    _count(_course(path).withdraw(student, assignment, progress=_Printer()))
    say(f"The work and its marks are kept in {path / 'history'}.")


def adjust(path: Path, event: str, *arguments: Any, **options: Any) -> None:
    summary = getattr(_course(path), event)(*arguments, progress=_Printer(), **options)
    _list("Changed:", summary.changed, _MOST_LINES)
    waiting = [f"{g.title}: {g.problem}" for g in summary.grades if g.status == "error"]
    _list("Check:", [*summary.warnings, *waiting], _MOST_LINES)


def log(path: Path) -> None:
    events = _course(path).log()
    undone = {event.undoes: f" (undone by {event.number})" for event in events}
    for event in events:
        say(f"{event.number:>3}  {event.time.astimezone():%Y-%m-%d %H:%M}  {event.by}", "bold")
        say(f"     {event.summary}{undone.get(event.number, '')}")
        if event.reason:
            say(f"     Reason: {event.reason}")
    if not events:
        say("Nothing has been logged yet.")


def restore(path: Path) -> None:
    backup = _course(path).restore(progress=_Printer())
    say(
        f"The gradebook is as it was in {backup}."
        if backup
        else "There was no backup, so the gradebook is new, and has no marks."
    )
    say(f"The last grades.csv and feedback, which may show later marks, are in {path / 'history'}.")
    say(f"Now grade any download that came since, or run: seqbook grade --course {path}")


def _course(path: Path) -> Course:
    # Looking for garbage among a term's grades or PyTorch's objects is slow, also at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    return Course(path)


def _list(heading: str, lines: list[str], most: int | None = None) -> None:
    """With `most`, the rest are left to the report and `grades.csv`."""
    if lines:
        say(f"\n{heading}", "bold")
        say("\n".join(f"  {line}" for line in lines[:most]))
        if most and len(lines) > most:
            say(f"  and {len(lines) - most} more")


def _count(summary: Summary) -> None:
    for assignment in dict.fromkeys(grade.assignment for grade in summary.grades):
        counts = Counter(g.status for g in summary.grades if g.assignment == assignment)
        say(f"{assignment}: {', '.join(f'{n} {status}' for status, n in sorted(counts.items()))}")


def _say_where(path: Path) -> None:
    say(f"\nReport:   {path / 'report.html'}\nGrades:   {path / 'grades.csv'}")
    say(f"Feedback: {path / 'feedback'}")
    for page in sorted(path.glob("*-leaderboard*.html")):
        say(f"Leaderboard, which you may publish: {page}")
