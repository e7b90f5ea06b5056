"""The `check` that an assignment's notebook calls after each exercise."""

import os
import sys
from pathlib import Path

from seqbook.checks.data_files import altered_files
from seqbook.checks.figures import drawings
from seqbook.checks.hints import hint_offer, hint_text
from seqbook.checks.observe import Namespace, keeping_generators, load_probes, observe
from seqbook.checks.recording import ANSWERS, SUFFIX, Exercise, read_recording, recordings_near
from seqbook.checks.verdict import Judge, Verdict
from seqbook.errors import SeqbookError
from seqbook.messages import message

# How each exercise did when it was last checked.
_statuses: dict[tuple[str, str], str] = {}
drawings.follow_notebook()


class NotPassed(SeqbookError):
    """Raised, because stock nbgrader gives full marks to any test cell that does not raise."""


def check(assignment: str, exercise: str, *, hint: int | None = None) -> None:
    """Tries the answer to `exercise` in this notebook, and says how it did.

    With `hint=1`, `hint=2` and so on, shows that hint instead and tries nothing.
    """
    if hint is not None:
        print(hint_text(Path.cwd(), assignment, exercise, hint))
        return
    learner = sys._getframe(1).f_globals
    path = recordings_near(Path.cwd()).get(assignment)
    if path is None:
        raise SeqbookError(message("checks.no_recording", file=assignment + SUFFIX).render())
    recording = read_recording(path)
    exercises = {recorded.name: recorded for recorded in recording.exercises}
    if exercise not in exercises:
        values = {
            "assignment": assignment,
            "exercise": str(exercise),
            "names": ", ".join(exercises),
        }
        raise SeqbookError(message("checks.no_exercise", **values).render())
    wanted, graded = exercises[exercise], os.environ.get("NBGRADER_EXECUTION")  # by stock nbgrader
    if wanted.secret and graded == "autograde":
        wanted = _with_its_secret(assignment, exercise)
    if wanted.is_called and exercise not in learner:
        raise NotPassed(f"○ {exercise}: {message('checks.not_defined').render()}")
    if wanted.form == "figure":
        drawings.claim(exercise)
    with keeping_generators():
        verdict = judge_here(wanted, learner, load_probes(recording.probes_source))
    _statuses[assignment, exercise] = verdict.status
    failing = [n for n in wanted.builds_on if _statuses.get((assignment, n), "passed") != "passed"]
    if verdict.status != "passed":
        # nbgrader would copy the offer into its feedback.
        offer = "" if graded else hint_offer(Path.cwd(), assignment, exercise)
        notes = [note.render() for note in altered_files(Path.cwd(), recording.data_digests)]
        report = verdict.building_on(failing).report(wanted)
        raise NotPassed("\n\n".join([report, *notes, offer]).strip())
    print(verdict.report(wanted))


def _with_its_secret(assignment: str, exercise: str) -> Exercise:
    """nbgrader runs a notebook inside the course folder. A right form must not get the points."""
    name = assignment + SUFFIX
    for path in (folder / ANSWERS / name for folder in Path.cwd().parents):
        if path.is_file():
            return next(each for each in read_recording(path).exercises if each.name == exercise)
    raise NotPassed(message("checks.no_secrets", file=name).render())


def judge_here(exercise: Exercise, learner: Namespace, probes: Namespace) -> Verdict:
    """Observes and judges in this one process."""
    return Judge(
        exercise,
        probes,
        lambda probe, case: observe(exercise.call_for(probe, case), learner, probes, probe.scored),
    ).verdict()
