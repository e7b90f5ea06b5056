"""Takes up a course that nbgrader alone has kept until now, and loses nothing of it."""

from collections.abc import Callable
from pathlib import Path

from grader.assignments.plain.assignment import PlainAssignment
from grader.assignments.plain.settings import Settings
from grader.store.database import create_gradebook
from grader.store.folder import Folder
from grader.store.gradebook import Gradebook, open_gradebook
from grader.store.registration import register_plain
from grader.store.state import SCORES, Released, earlier_penalties, released
from seqbook.errors import SeqbookError


def adopt(folder: Folder, say: Callable[[str], None]) -> None:
    """The format is written last, so an interrupted adoption is simply done again."""
    settings = Settings(folder.root)
    settings.require_usual_layout()
    theirs = [p for p in (folder.gradebook, folder.grades, folder.report) if _has_content(p)]
    if folder.gradebook not in theirs:
        create_gradebook(folder, settings.course_id)
    with open_gradebook(folder) as gradebook:
        if not (gradebook.has_table("course") and gradebook.has_table("task_cells")):
            raise SeqbookError(
                f"{folder.gradebook} is of an old nbgrader. Run: nbgrader db upgrade"
            )
        kept = [str(folder.keep_in_history(path)) for path in theirs]
        if not gradebook.has_table("seqbook_submission"):
            with gradebook.transaction():
                gradebook.add_our_tables()
    folder.draw_secret()
    folder.write_format()
    copies = f" As they were until now: {', '.join(kept)}" if kept else ""
    say(f"{folder.root} is an nbgrader course. seqbook keeps its own records in it too.{copies}")


def register(
    folder: Folder, gradebook: Gradebook, assignment: PlainAssignment, say: Callable[[str], None]
) -> bool:
    """Call it once there is work, as until then it may be a draft. Says if there was need."""
    name, before = assignment.name, gradebook.state(released(assignment.name))
    if before.solutions_digest == assignment.digest and name in gradebook.assignments():
        return False
    with gradebook.transaction():
        if not before.solutions_digest:
            _keep_results(folder, gradebook, name)
        notebooks = {part: each.for_grading for part, each in assignment.versions.items()}
        if changed := register_plain(gradebook, name, notebooks, assignment.answers_by_cell):
            say(
                f"{changed} in {assignment.folder} is not as nbgrader generate_assignment left it. "
                f"{name} is graded by the source as it is now."
            )
        gradebook.set_state(released(name), Released(solutions_digest=assignment.digest))
    return True


def _keep_results(folder: Folder, gradebook: Gradebook, name: str) -> None:
    """What nbgrader has worked out, so that any score of ours that differs is listed."""
    for student in filter(Path.is_dir, folder.root.glob("feedback/*")):
        for page in (student / name).glob("*.html"):
            folder.keep_in_history(page)
    totals = gradebook.nbgraders_totals(name)
    scores = [
        (student, name, f"{each.automatic:g} before marking" if each.waits else f"{each.score:g}")
        for student, each in totals.items()
    ]
    gradebook.set_state(SCORES, [*gradebook.state(SCORES), *scores])
    penalties = {student: each.penalty for student, each in totals.items() if each.penalty}
    gradebook.set_state(earlier_penalties(name), penalties)


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
