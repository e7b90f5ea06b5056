"""The `seqbook` command. Each command imports what it needs when it runs, to keep help quick."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from seqbook_cli import project, term, translate
from seqbook_cli.errors import plain_errors

app = typer.Typer(
    help="A course in neural sequence models, from backpropagation to machine translation.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
LEARNERS, INSTRUCTORS = "For learners", "For instructors"
CourseOption = Annotated[Path, typer.Option(help="An nbgrader course, or one from `seqbook init`.")]
LanguageOption = Annotated[
    str | None,
    typer.Option(help="en, zh-TW (繁體中文) or zh-CN (简体中文). The folder remembers it."),
]
app.add_typer(translate.app, name="translate", rich_help_panel=LEARNERS)
app.add_typer(project.app, name="project", rich_help_panel=INSTRUCTORS)
app.add_typer(term.app)


@app.callback()
def _print_in_any_encoding() -> None:
    """On Windows, redirected output has an encoding without ✓, or the letters of some paths."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


@app.command(rich_help_panel=LEARNERS)
def start(
    folder: Annotated[Path, typer.Argument(help="Where your copy of the course goes.")],
    lab: Annotated[bool, typer.Option(help="Open JupyterLab there.")] = True,
    language: LanguageOption = None,
) -> None:
    """Copy the chapters and exercises into a folder, and open JupyterLab.

    Run it again whenever you like: it adds what is missing, updates what you have not changed,
    and never overwrites your work.
    """
    with plain_errors():
        from seqbook_cli import start as command

        command.start(folder, lab, language)


@app.command(rich_help_panel=LEARNERS)
def check(
    path: Annotated[Path, typer.Argument(help="A notebook, or a folder of them.")] = Path(),
) -> None:
    """Run your notebooks from the top, and show your progress and what to do next.

    Exits with 0 if every exercise passes, 1 if some do not, and 2 if something could not be read.
    """
    with plain_errors():
        from seqbook_cli import check as command

        raise typer.Exit(command.check(path))


@app.command(rich_help_panel=LEARNERS)
def fetch(
    models: Annotated[bool, typer.Option(help="Also the models of chapters 15 to 17.")] = True,
) -> None:
    """Download all the course's data now, to work without a connection.

    Goes on past a failure, and exits with 1 if something is still missing.
    """
    with plain_errors():
        from seqbook_cli import fetch as command

        raise typer.Exit(command.fetch(models))


@app.command(rich_help_panel=LEARNERS)
def experiment(
    name: Annotated[str | None, typer.Argument(help="Leave it out to list them.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Seeds the whole run.")] = 0,
    out: Annotated[Path, typer.Option(help="The folder for NAME.json.")] = Path("book/results"),
) -> None:
    """Repeat one of the book's long runs and record its results.

    Exits with 1 if the run misses its target.
    """
    with plain_errors():
        from seqbook_cli import experiments as command

        raise typer.Exit(command.experiment(name, seed, out) if name else command.list_all())


@app.command(rich_help_panel=INSTRUCTORS)
def init(
    course: Annotated[Path, typer.Argument(help="The course folder to make or bring up to date.")],
    assignment: Annotated[
        list[str] | None, typer.Option(help="Add only this assignment. May be repeated.")
    ] = None,
    empty: Annotated[
        bool, typer.Option("--empty", help="Add none of our assignments: you will write your own.")
    ] = False,
    variants: Annotated[
        bool,
        typer.Option("--variants", help="Draw conventions, so that the public solutions fail."),
    ] = False,
    language: LanguageOption = None,
) -> None:
    """Make an nbgrader course folder, with the notebooks to hand out and a gradebook."""
    with plain_errors():
        from seqbook_cli import teaching

        teaching.init(course, assignment or ([] if empty else None), variants, language)


@app.command("try", rich_help_panel=INSTRUCTORS)
def try_out(
    folder: Annotated[Path, typer.Argument(help="An assignment, such as COURSE/solutions/NAME.")],
    only: Annotated[
        str | None, typer.Option(metavar="EXERCISE", help="Try this exercise alone.")
    ] = None,
    seeds: Annotated[
        int, typer.Option(min=0, help="Try right answers on this many courses' hidden inputs.")
    ] = 1,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Show every message as students will see it.")
    ] = False,
    variants: Annotated[
        bool, typer.Option("--variants", help="Try each convention of its variants.toml instead.")
    ] = False,
) -> None:
    """Try an assignment that you wrote or changed, before you hand it out.

    Judges its reference, its blank, its known mistakes and its alternatives, and releases nothing.
    Exits with 1 if one gets the wrong verdict, and with 2 if the files have an error.
    """
    with plain_errors():
        from seqbook_cli import try_out as command

        raise typer.Exit(command.try_out(folder, only, seeds, verbose, variants))


@app.command(rich_help_panel=INSTRUCTORS)
def grade(
    course: CourseOption,
    submissions: Annotated[
        Path | None,
        typer.Argument(
            help="A download from Canvas, Moodle, Blackboard, Brightspace or Gradescope, a folder "
            "with a folder for each student, or one notebook. Leave it out to bring the course up "
            "to date."
        ),
    ] = None,
    assignment: Annotated[
        str | None,
        typer.Option(help="What an LMS's download is for, or notebooks that don't tell."),
    ] = None,
    student: Annotated[
        str | None, typer.Option(help="Everything named is this one student's work.")
    ] = None,
    roster: Annotated[
        Path | None, typer.Option(help="The class as CSV or .xlsx, which the course keeps.")
    ] = None,
    times: Annotated[
        Path | None,
        typer.Option(help="A table of when each student handed in, such as Moodle's worksheet."),
    ] = None,
    time: Annotated[
        str | None,
        typer.Option(
            help="When --student handed in, or else all whose time is not known: a date and time, "
            "on-time, or earlier for that of the file that was replaced."
        ),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(help='Your tables\' own headers, as in "id=Reg. code,name=Pupil,time=Sent".'),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="This download is later than the work that is here.")
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Also run the notebooks that have not changed.")
    ] = False,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, help="How many notebooks to run at once. By default, one a core."),
    ] = None,
    server: Annotated[
        str | None,
        typer.Option(
            metavar="USER@HOST",
            help="Run the notebooks on this Linux machine, over SSH. The first use sets it up.",
        ),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run the notebooks on this Dask cluster instead."),
    ] = None,
    no_isolation: Annotated[
        bool,
        typer.Option("--no-isolation", help="Let students' code read and change all that you can."),
    ] = False,
) -> None:
    """Grade a class: write grades.csv, a feedback page for each student, and a class report.

    Students' code is isolated from your files and the network. Exits with 1 if the grader failed
    on a notebook or could not place or date a file, and with 2 if it could not start.
    """
    with plain_errors():
        from seqbook_cli import teaching

        code = teaching.grade(
            course,
            submissions,
            columns or [],
            assignment=assignment,
            student=student,
            roster=roster,
            times=times,
            time=time,
            replace=replace,
            again=again,
            jobs=jobs,
            server=server,
            scheduler=scheduler,
            no_isolation=no_isolation,
        )
        raise typer.Exit(code)


@app.command(rich_help_panel=INSTRUCTORS)
def mark(
    course: CourseOption,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="On this machine only. If taken, the next.")
    ] = 8888,
    browser: Annotated[bool, typer.Option(help="Open it in your browser.")] = True,
) -> None:
    """Mark written answers and failed exercises in your browser, one question at a time.

    Each mark goes into grades.csv and the feedback as you give it. End with Ctrl-C.
    """
    with plain_errors():
        from seqbook_cli import teaching

        teaching.mark(course, port, browser)


@app.command(rich_help_panel=INSTRUCTORS)
def export(
    course: CourseOption,
    kind: Annotated[
        str,
        typer.Option(
            "--format",
            help="canvas, moodle, csv with each exercise's points, term for the final grades, "
            "gradescope-autograder for the zip file with which Gradescope grades, or canvas-quiz "
            "or moodle-quiz for the chapters' quizzes.",
        ),
    ] = "csv",
    assignment: Annotated[str | None, typer.Option(help="Only this assignment.")] = None,
    template: Annotated[
        Path | None,
        typer.Option(help="Your own download of Moodle's worksheet or Canvas's gradebook."),
    ] = None,
    column: Annotated[str | None, typer.Option(help="The assignment's title in Canvas.")] = None,
    out: Annotated[Path | None, typer.Option(help="By default, in COURSE/exports/.")] = None,
    include_drafts: Annotated[
        bool, typer.Option("--include-drafts", help="Also work that was never submitted in Moodle.")
    ] = False,
) -> None:
    """Write the grades for Canvas, Moodle or a spreadsheet, the term's grades, or the quizzes.

    Work that is unmarked or unreadable gets no score, and never a 0. Missing work counts as 0 in
    the term alone. Exits with 1 if work that was handed in has no score.
    """
    with plain_errors():
        from seqbook_cli import teaching

        which = {"assignment": assignment, "include_drafts": include_drafts}
        raise typer.Exit(
            teaching.export(course, kind, template=template, column=column, out=out, **which)
        )


@app.command(rich_help_panel=INSTRUCTORS)
def withdraw(
    student: Annotated[str, typer.Argument(help="As grades.csv has it.")],
    course: CourseOption,
    assignment: Annotated[str, typer.Option(help="The assignment that it was graded for.")],
) -> None:
    """Take a submission out of the grades, such as one graded under the wrong name.

    The notebook and its marks move to the course's history/.
    """
    with plain_errors():
        from seqbook_cli import teaching

        teaching.withdraw(course, student, assignment)


@app.command(rich_help_panel=INSTRUCTORS)
def restore(course: CourseOption) -> None:
    """Put back the last backup of a gradebook that is lost or damaged.

    What it replaces moves to the course's history/.
    """
    with plain_errors():
        from seqbook_cli import teaching

        teaching.restore(course)
