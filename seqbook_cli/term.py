"""The commands for a term's events. Each is logged with its reason, and outlasts any regrade."""

from pathlib import Path
from typing import Annotated, Any

import typer

from seqbook_cli.errors import plain_errors

app = typer.Typer()

PANEL = "For instructors, during the term"
Course = Annotated[Path, typer.Option(help="A folder made by `seqbook init`.")]
Student = Annotated[str, typer.Argument(help="Their id, e-mail address or name.")]
Assignment = Annotated[str, typer.Option(help="The assignment's name.")]
Exercise = Annotated[str, typer.Argument(help="Its name in the assignment.")]
Reason = Annotated[str, typer.Option(help="Why. It goes into the log, and not to the student.")]
Server = Annotated[str | None, typer.Option(help="For the regrade, as in `seqbook grade`.")]
NoIsolation = Annotated[
    bool, typer.Option("--no-isolation", help="For the regrade, as in `seqbook grade`.")
]


@app.command(rich_help_panel=PANEL)
def excuse(student: Student, assignment: Assignment, reason: Reason, course: Course) -> None:
    """Excuse a student from an assignment, which then counts neither for nor against them."""
    _run("excuse", course, student, assignment, reason=reason)


@app.command(rich_help_panel=PANEL)
def extend(
    student: Student,
    assignment: Assignment,
    until: Annotated[str, typer.Option(help='As "2027-01-31 17:00", or a day for its end.')],
    reason: Reason,
    course: Course,
) -> None:
    """Give a student a later due date."""
    _run("extend", course, student, assignment, until, reason=reason)


@app.command("late-days", rich_help_panel=PANEL)
def late_days(
    student: Student,
    days: Annotated[int, typer.Option(min=0, help="For the whole term, used ones included.")],
    reason: Reason,
    course: Course,
) -> None:
    """Give a student another budget of late days than policy.toml gives the class."""
    _run("late_days", course, student, days, reason=reason)


@app.command(rich_help_panel=PANEL)
def overrule(
    student: Student,
    assignment: Assignment,
    score: Annotated[str, typer.Option(help="In points.")],
    reason: Reason,
    course: Course,
    question: Annotated[
        str | None,
        typer.Option(
            "--question",
            "--exercise",
            help="An exercise or written question. Without it, the score is the final total.",
        ),
    ] = None,
) -> None:
    """Set a score yourself, as after a regrade request."""
    _run("overrule", course, student, assignment, score, question=question, reason=reason)


@app.command(rich_help_panel=PANEL)
def join(
    student: Annotated[str, typer.Argument(help="The id that their work will have.")],
    reason: Reason,
    course: Course,
    name: Annotated[str, typer.Option(help="If the roster does not have them.")] = "",
    on: Annotated[str | None, typer.Option(help="The day, if it is not today.")] = None,
) -> None:
    """Add a student who came late, or came back. What they had missed by then is excused."""
    _run("join", course, student, name=name, on=on, reason=reason)


@app.command(rich_help_panel=PANEL)
def leave(student: Student, reason: Reason, course: Course) -> None:
    """Take a student out of the class. Their work and marks are kept."""
    _run("leave", course, student, reason=reason)


@app.command(rich_help_panel=PANEL)
def drop(exercise: Exercise, assignment: Assignment, reason: Reason, course: Course) -> None:
    """Take an exercise or written question out of everyone's score, and out of the maximum."""
    _run("drop", course, exercise, assignment, reason=reason)


@app.command(rich_help_panel=PANEL)
def correct(
    exercise: Exercise,
    assignment: Assignment,
    reason: Reason,
    course: Course,
    server: Server = None,
    no_isolation: NoIsolation = False,
) -> None:
    """After you have edited a released exercise, accept answers to either version, and regrade."""
    where = {"server": server, "no_isolation": no_isolation}
    _run("correct", course, exercise, assignment, reason=reason, **where)


@app.command(rich_help_panel=PANEL)
def log(course: Course) -> None:
    """List the term's events, with who gave each and why."""
    with plain_errors():
        from seqbook_cli import teaching

        teaching.log(course)


@app.command(rich_help_panel=PANEL)
def undo(
    number: Annotated[int, typer.Argument(help="The event's number in `seqbook log`.")],
    reason: Reason,
    course: Course,
    server: Server = None,
    no_isolation: NoIsolation = False,
) -> None:
    """Take back one of the term's events. For a correction, the class is graded again."""
    _run("undo", course, number, reason=reason, server=server, no_isolation=no_isolation)


def _run(event: str, course: Path, *arguments: Any, **options: Any) -> None:
    with plain_errors():
        from seqbook_cli import teaching

        teaching.adjust(course, event, *arguments, **options)
