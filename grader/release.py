"""Makes a course folder, and keeps its notebooks and gradebook in step with its `solutions/`."""

import contextlib
import secrets
from collections.abc import Callable
from pathlib import Path

from grader import deadlines
from grader.assignments.assignment import FILES, Assignment, assignments_in
from grader.assignments.hints import adopt_hints, hand_out_hints
from grader.cache import open_cache
from grader.course import COURSE_ID, Course, Manifest, Released
from grader.gradebook import open_gradebook
from grader.remembered import remembered
from seqbook.checks.recording import SUFFIX, Recording, read_recording
from seqbook.content import CONTENT
from seqbook.digests import short_digest
from seqbook.errors import SeqbookError
from seqbook.files import write_atomically
from seqbook.running.notebooks import is_litter

_NBGRADER_CONFIG = f'''"""For nbgrader's own commands. `seqbook grade` does not read this."""

from pathlib import Path

c = get_config()  # noqa: F821
c.CourseDirectory.course_id = "{COURSE_ID}"
c.CourseDirectory.root = str(Path(__file__).resolve().parent)
c.Execute.timeout = 300  # some checks train a model
'''


def create_course(root: Path, names: list[str], say: Callable[[str], None]) -> Course:
    """Adds the named assignments, or all, and changes nothing that the course already has."""
    installed = assignments_in(CONTENT / "solutions")
    course = Course(root)
    if unknown := set(names) - set(installed) - set(course.assignments()):
        raise SeqbookError(f"There is no assignment {min(unknown)}: {', '.join(installed)}.")
    if not course.manifest_file.exists():
        if root.exists() and (root.is_file() or not all(is_litter(p.name) for p in root.iterdir())):
            raise SeqbookError(f"{root} already holds something else. Choose a new folder.")
        course.write_manifest(Manifest())
    with course.locked():
        if not (course.secret_file.exists() and course.secret_file.stat().st_size):
            course.secret_file.touch(mode=0o600)
            course.secret_file.write_text(secrets.token_hex(32) + "\n")
        if not (config := root / "nbgrader_config.py").exists():
            write_atomically(config, _NBGRADER_CONFIG)
        if not course.deadlines_file.exists():
            write_atomically(course.deadlines_file, deadlines.TEMPLATE)
        for name in (names or installed.keys()) - course.assignments().keys():
            # assignment.py goes last, because it is what makes the folder count.
            for filename in filter(installed[name].text, reversed(FILES)):
                write_atomically(course.solutions / name / filename, installed[name].text(filename))
        for name in course.assignments().keys() & installed.keys():
            adopt_hints(installed[name], Assignment(course.solutions / name))
        released = release_changed(course, say)
        with open_cache(course) as cache:
            for assignment in released:
                remembered(assignment, cache)
    return course


def release_changed(course: Course, say: Callable[[str], None]) -> list[Assignment]:
    """Releases each assignment that is new, or whose folder in `solutions/` has been edited."""
    manifest, released = course.read_manifest(), []
    with open_gradebook(course) as gradebook:
        registered = gradebook.assignments()
    for folder in sorted({path.parent for path in course.solutions.glob("*/*.py")}):
        if not (folder / "assignment.py").is_file():
            say(f"Warning: {folder} has no assignment.py, so it is left out.")
    for name, assignment in course.assignments().items():
        before = manifest.released.get(name)
        folders = [course.root / stage / name for stage in ("source", "release")]
        files = [folder / f"{name}{ending}" for folder in folders for ending in (".ipynb", SUFFIX)]
        whole = name in registered and all(file.exists() for file in files)
        if not (before and whole and before.solutions_digest == assignment.digest):
            manifest.released[name] = _release(course, assignment, before, say)
            course.write_manifest(manifest)
            released.append(assignment)
            say(f"Released {name}")
        for folder in folders:
            hand_out_hints(assignment, folder)
    return released


def _release(
    course: Course, assignment: Assignment, before: Released | None, say: Callable[[str], None]
) -> Released:
    import nbformat  # these two take seconds, which a course that is up to date is spared

    from grader.registration import open_with_nbgrader, register_assignment

    name, recording = assignment.name, _recording(assignment, say).to_json()
    handed_out = before.earlier_setup_cells if before else []
    with contextlib.suppress(OSError, SeqbookError):  # there may be no earlier release
        handed_out = list(dict.fromkeys([*handed_out, *course.recording(name).setup_cells]))
    with open_with_nbgrader(course) as gradebook:
        register_assignment(gradebook, course, name, assignment.release)
    source = course.root / "source" / name / f"{name}.ipynb"
    if source.exists() and (
        not before or short_digest(source.read_bytes()) != before.notebook_digest
    ):
        kept = course.keep_in_history(source, source.read_bytes())
        say(f"{source} was edited by hand and is now replaced. The edited one is {kept}")
    for stage, notebook in (("source", assignment.source), ("release", assignment.release)):
        write_atomically(course.root / stage / name / source.name, nbformat.writes(notebook) + "\n")
        write_atomically(course.root / stage / name / f"{name}{SUFFIX}", recording)
    return Released(
        solutions_digest=assignment.digest,
        notebook_digest=short_digest(source.read_bytes()),
        earlier_setup_cells=[cell for cell in handed_out if cell not in assignment.setup_cells],
    )


def _recording(assignment: Assignment, say: Callable[[str], None]) -> Recording:
    installed = CONTENT / "exercises" / assignment.name / f"{assignment.name}{SUFFIX}"
    if (
        installed.is_file()
        and (ready := read_recording(installed)).source_digest == assignment.digest
    ):
        return ready
    from grader.assignments.lint import lint
    from grader.assignments.recorder import (
        record,  # imports PyTorch, which an unchanged assignment never needs
    )

    recording = record(assignment)
    for oversight in lint(assignment, recording):
        say(oversight)
    say(f"To try its checks as students will meet them: seqbook try {assignment.folder}")
    return recording
