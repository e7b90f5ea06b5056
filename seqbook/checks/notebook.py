"""The `check` that an assignment's notebook calls after each exercise."""

import os
import sys
from pathlib import Path

from seqbook.checks.data_files import altered_files
from seqbook.checks.hints import hint_offer, hint_text
from seqbook.checks.observe import Namespace, load_probes, observe
from seqbook.checks.recording import SUFFIX, Exercise, read_recording, recordings_near
from seqbook.checks.verdict import Judge, Verdict
from seqbook.errors import SeqbookError
from seqbook.messages import message


class NotPassed(SeqbookError):
    """Raised, because stock nbgrader gives full marks to any test cell that does not raise."""


def check(assignment: str, exercise: str, *, hint: int | None = None) -> None:
    """Tries the function or class called `exercise` in this notebook, and says how it did.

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
    if exercise not in learner:
        raise NotPassed(f"○ {exercise}: {message('checks.not_defined').render()}")
    verdict = judge_here(exercises[exercise], learner, load_probes(recording.probes_source))
    if verdict.status != "passed":
        # Stock nbgrader sets the variable, and would copy the offer into its feedback.
        graded = os.environ.get("NBGRADER_EXECUTION")
        offer = "" if graded else hint_offer(Path.cwd(), assignment, exercise)
        notes = [note.render() for note in altered_files(Path.cwd(), recording.data_digests)]
        report = verdict.report(exercises[exercise])
        raise NotPassed("\n\n".join([report, *notes, offer]).strip())
    print(verdict.report(exercises[exercise]))


def judge_here(exercise: Exercise, learner: Namespace, probes: Namespace) -> Verdict:
    """Observes and judges in this one process."""
    return Judge(
        exercise,
        probes,
        lambda probe, case: observe(exercise.call_for(probe, case), learner, probes, probe.scored),
    ).verdict()
