"""Makes a course folder, and keeps its notebooks and gradebook in step with its `solutions/`."""

import contextlib
import shutil
from collections.abc import Callable
from pathlib import Path

from grader.assignments.assignment import FILES, Assignment, assignments_in
from grader.assignments.data_files import hand_out_data
from grader.assignments.hints import FILE as HINTS
from grader.assignments.hints import hand_out_hints
from grader.assignments.plain.assignment import plain_folders
from grader.assignments.variants import CONVENTIONS, PUBLISHED, VARIANTS, table_of
from grader.cache import Cache, stamp_of
from grader.project.assignment import Project
from grader.store import conventions, state
from grader.store.adoption import adopt
from grader.store.folder import Folder
from grader.store.gradebook import Gradebook
from grader.store.notebooks import edition_files, is_whole, wording_of, write_notebooks
from grader.store.registration import register
from grader.store.state import Released
from grader.students import deadlines, policy
from seqbook.checks.recording import SUFFIX, Recording, read_recording
from seqbook.checks.secrecy import for_learners
from seqbook.content import CONTENT
from seqbook.errors import SeqbookError
from seqbook.files import write_atomically
from seqbook.learner_wheel import write_wheel
from seqbook.running.notebooks import is_litter

_NBGRADER_CONFIG = Path(__file__).with_name("templates") / "nbgrader_config.py"
_GIVEN_CELLS = ("setup_cells", "demo_cells", "text_cells")


def create(folder: Folder, names: list[str] | None, variants: bool) -> None:
    """Adds the named assignments, or all, and changes nothing that the course already has."""
    installed, root = assignments_in(CONTENT / "solutions"), folder.root
    if unknown := set(names or []) - set(installed) - set(folder.assignments()):
        raise SeqbookError(f"There is no assignment {min(unknown)}: {', '.join(installed)}.")
    if not folder.manifest.exists() and folder.is_nbgraders():
        with folder.locked():
            adopt(folder, lambda text: None)
    if not folder.manifest.exists():
        present = {path for path in root.glob("*") if not is_litter(path.name)}
        if root.is_file() or present - {folder.solutions}:  # assignments may be written first
            raise SeqbookError(f"{root} already holds something else. Choose a new folder.")
        folder.write_format()
    with folder.locked():
        folder.solutions.mkdir(exist_ok=True)
        folder.draw_secret()
        given: dict[Path, str | bytes] = {
            root / _NBGRADER_CONFIG.name: _NBGRADER_CONFIG.read_text("utf-8"),
            folder.deadlines: deadlines.TEMPLATE,
            folder.policy: policy.TEMPLATE,
        }
        if variants:
            given[folder.conventions] = conventions.HEADING
        for name in set(installed if names is None else names) - folder.assignments().keys():
            data = installed[name].data
            for filename in data.handed_out | data.hidden:
                content = (installed[name].folder / filename).read_bytes()
                given[folder.solutions / name / filename] = content
            # assignment.py goes last, because it is what makes the folder count.
            for filename in filter(installed[name].text, [HINTS, VARIANTS, *reversed(FILES)]):
                given[folder.solutions / name / filename] = installed[name].text(filename)
        for path in (path for path in given if not path.exists()):
            write_atomically(path, given[path])


def release_changed(
    folder: Folder, gradebook: Gradebook, cache: Cache, say: Callable[[str], None]
) -> list[Assignment]:
    """Releases each assignment that is new or edited, or of which a generated file is damaged."""
    registered, released = gradebook.assignments(), []
    plain = {place.name for place in plain_folders(folder.root / "source")}
    for place in sorted({path.parent for path in folder.solutions.glob("*/*.py")}):
        if not ((place / "assignment.py").is_file() or place.name in plain):
            say(f"Warning: {place} has no assignment.py, so it is left out.")
    language = folder.language
    for name, assignment in folder.assignments().items():
        before = gradebook.state(state.released(name))
        places = [folder.root / stage / name for stage in ("source", "release")]
        is_there = name in registered and _has_whole_files(folder, name, places, cache)
        if not (is_there and before.solutions_digest == assignment.digest):
            gradebook.set_state(
                state.released(name), _release(folder, gradebook, assignment, before, say)
            )
            released.append(assignment)
            say(f"Released {name}")
            _warn_of_new_conventions(assignment, before, say)
        elif before.wording != wording_of(assignment, language) or not all(
            path.is_file() for path in edition_files(folder, name, language).values()
        ):
            written = write_notebooks(folder, gradebook, assignment, before, say)
            gradebook.set_state(state.released(name), written)
            say(f"Released {name} in {language or 'en'}, with the same checks")
        data = assignment.data_files()
        for place in places:
            hand_out_hints(assignment, place)
            hand_out_data(data, place)
        _keep_version(folder, assignment, assignment.checks_digest_in(cache))
    if folder.solutions.is_dir():
        _hand_out_wheel(folder)
    return released


def _warn_of_new_conventions(
    assignment: Assignment, before: Released, say: Callable[[str], None]
) -> None:
    for exercise in assignment.references if before.solutions_digest else ():
        old, new = (each.conventions.get(exercise, PUBLISHED) for each in (before, assignment))
        if old != new:
            say(
                f"Warning: {assignment.name}: the convention of {exercise} was {old} and is now "
                f"{new}. If students have the earlier notebook, put it back in {CONVENTIONS}, or "
                "accept both with seqbook correct."
            )


def _hand_out_wheel(folder: Folder) -> None:
    """Only our assignments are public. An instructor's own must not reach the class early in it."""
    ours = [name for name in folder.assignments() if (CONTENT / "exercises" / name).is_dir()]
    release = folder.root / "release"
    write_wheel(release, [release / name for name in ours], folder.language)


def with_earlier_cells(gradebook: Gradebook, recording: Recording) -> Recording:
    released = gradebook.state(state.released(recording.assignment))
    return recording.model_copy(update={n: v for n, v in released if n.startswith("earlier_")})


def _keep_version(folder: Folder, assignment: Assignment, digest: str) -> None:
    """If it is corrected later, answers to this version can still be accepted."""
    if not (kept := folder.versions(assignment.name) / digest).exists():
        partial = kept.with_name(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        shutil.copytree(assignment.folder, partial / assignment.name)
        if assignment.conventions:
            table = table_of(assignment.name, assignment.conventions, {})
            write_atomically(partial / CONVENTIONS, table)
        partial.replace(kept)


def _has_whole_files(folder: Folder, name: str, places: list[Path], cache: Cache) -> bool:
    files = [place / f"{name}{ending}" for place in places for ending in (".ipynb", SUFFIX)]

    def read() -> bool:
        return all(map(is_whole, files)) and (
            b'"secret":true' not in files[1].read_bytes() or is_whole(folder.answers(name))
        )

    return cache.cached(bool, ("whole", stamp_of([*files, folder.answers(name)])), read)


def _release(
    folder: Folder,
    gradebook: Gradebook,
    assignment: Assignment,
    before: Released,
    say: Callable[[str], None],
) -> Released:
    name, recording = assignment.name, _recording(assignment, say)
    with contextlib.suppress(OSError, SeqbookError):  # there may be no earlier release
        last = folder.recording(name)
        for stage in ("source", "release"):
            hand_out_data(assignment.data_files(), folder.root / stage / name, last.data_digests)
        for kind in _GIVEN_CELLS:
            cells = dict.fromkeys(getattr(before, f"earlier_{kind}") + getattr(last, kind))
            setattr(
                before, f"earlier_{kind}", [c for c in cells if c not in getattr(recording, kind)]
            )
    with gradebook.transaction():
        register(gradebook, name, assignment.release)
        gradebook.set_state(state.released(name), before)  # the files are about to go
    written = write_notebooks(folder, gradebook, assignment, before, say)
    if recording.has_secrets:
        write_atomically(folder.answers(name), recording.to_json())
    else:
        folder.answers(name).unlink(missing_ok=True)
    public = for_learners(recording).to_json()
    for stage in ("source", "release"):
        write_atomically(folder.root / stage / name / f"{name}{SUFFIX}", public)
    facts = {"solutions_digest": assignment.digest, "conventions": assignment.conventions}
    return written.model_copy(update=facts)


def _recording(assignment: Assignment, say: Callable[[str], None]) -> Recording:
    if isinstance(assignment, Project):
        return assignment.record()
    installed = CONTENT / "exercises" / assignment.name / f"{assignment.name}{SUFFIX}"
    ready = read_recording(installed) if installed.is_file() else None
    if ready and ready.source_digest == assignment.digest:
        return ready
    from grader.assignments.lint import lint  # these are slow, and ours are recorded already
    from grader.assignments.recorder import record

    recording = record(assignment)
    for warning in lint(assignment, recording):
        say(warning)
    if not (ready and ready.source_digest == Assignment(assignment.folder, {}).digest):
        say(f"To try its checks as students will meet them: seqbook try {assignment.folder}")
    return recording
