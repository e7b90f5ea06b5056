"""The `check` that an assignment's notebook calls after each exercise."""

import functools
import os
import sys
import time
from pathlib import Path

from seqbook.checks import evidence
from seqbook.checks.data_files import altered_files
from seqbook.checks.debugging import hand_over_input, without_handed_inputs
from seqbook.checks.diagnosis.diagnose import SECONDS, diagnose, needs_diagnosis
from seqbook.checks.endless import Endless
from seqbook.checks.figures import drawings
from seqbook.checks.hints import hint_offer, hint_text, self_check_points
from seqbook.checks.observe import (
    Namespace,
    describe_error,
    keeping_generators,
    load_probes,
    observe,
)
from seqbook.checks.project import check_form
from seqbook.checks.recording import (
    ANSWERS,
    SUFFIX,
    Case,
    Exercise,
    Observation,
    RecordedProbe,
    Recording,
    read_recording,
    recordings_near,
)
from seqbook.checks.time_limit import OutOfTime, TimeLimit
from seqbook.checks.verdict import Judge, Verdict
from seqbook.errors import SeqbookError
from seqbook.i18n import edition_of, speaking_of
from seqbook.i18n.choosing import language_in_notebook, printable
from seqbook.messages import Message, listed, message

# A failing check aims to answer within this, diagnosis included.
_ANSWER_SECONDS = 1.7
# Training may take this many times what the grader allows.
_SLOW_LAPTOP = 5
_STOPPED = message("checks.stopped")
# How each exercise did when it was last checked.
_statuses: dict[tuple[str, str], str] = {}
drawings.follow_notebook()


class NotPassed(SeqbookError):
    """Raised, because stock nbgrader gives full marks to any test cell that does not raise."""


def check(
    assignment: str,
    exercise: str,
    *,
    hint: int | None = None,
    debug: bool = False,
    convention: str = "",
) -> None:
    """Tries the answer to `exercise` in this notebook, and says how it did.

    With `hint=1`, `hint=2` and so on, shows that hint instead and tries nothing. With `debug=True`,
    puts the input on which it fails into variables. For a written question, shows points to check
    the answer against. A course's notebook names the `convention` that its checks must have.
    """
    learner, language = sys._getframe(1).f_globals, printable(language_in_notebook(assignment))
    with speaking_of(edition_of(assignment), language):
        if hint is None:
            said = _checked(assignment, exercise, learner, debug, convention)
        else:
            said = hint_text(Path.cwd(), assignment, exercise, hint)
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(said.encode(encoding, "replace").decode(encoding))


def _checked(
    assignment: str, exercise: str, learner: Namespace, debug: bool, convention: str
) -> str:
    """Raises `NotPassed`, or returns what there is to say."""
    started, recording = time.thread_time(), _recording(assignment, exercise)
    if exercise in (question.name for question in recording.questions):
        points = self_check_points(Path.cwd(), assignment, exercise)
        return points or message("checks.no_points").render()
    if convention:
        recording.require_convention(exercise, convention)
    wanted = next(each for each in recording.exercises if each.name == exercise)
    if wanted.form == "file":
        return _checked_file(wanted)
    graded = os.environ.get("NBGRADER_EXECUTION")  # by stock nbgrader
    if wanted.secret and graded == "autograde":
        wanted = _with_its_secret(assignment, exercise)
    if wanted.is_called and exercise not in learner:
        raise NotPassed(f"○ {exercise}: {message('checks.not_defined').render()}")
    if wanted.form == "figure":
        drawings.claim(exercise)
    probes = load_probes(recording.probes_source)
    # nbgrader has a limit of its own, and nothing of ours may change what it scores.
    verdict, failing = _judged(wanted, learner, probes, is_limited=not graded)
    if debug:
        return _debugged(wanted, failing, learner, probes).render(wanted.authored)
    _statuses[assignment, exercise] = verdict.status
    if verdict.status == "passed":
        return verdict.report(wanted)
    if needs_diagnosis(wanted, verdict) and not graded:
        seconds = min(SECONDS, max(_ANSWER_SECONDS - time.thread_time() + started, SECONDS / 3))
        is_stopped = verdict.summary == _STOPPED
        with without_handed_inputs(learner):
            found = diagnose(wanted, learner, probes, recording.setup_cells, seconds, is_stopped)
        verdict = found.added_to(verdict)
    raise NotPassed(_failure(recording, wanted, verdict, with_offers=not graded))


def _checked_file(exercise: Exercise) -> str:
    verdict = check_form(Path.cwd())
    if verdict.status != "passed":
        raise NotPassed(verdict.report(exercise))
    return verdict.report(exercise)


def _recording(assignment: str, name: str) -> Recording:
    path = recordings_near(Path.cwd()).get(assignment)
    if path is None:
        raise SeqbookError(message("checks.no_recording", file=assignment + SUFFIX).render())
    recording = _parsed(path, path.read_bytes())
    if name not in recording.points:
        names = listed(each.name for each in recording.exercises)
        values = {"assignment": assignment, "exercise": str(name), "names": names}
        raise SeqbookError(message("checks.no_exercise", **values).render())
    return recording


@functools.lru_cache(maxsize=2)
def _parsed(path: Path, content: bytes) -> Recording:
    """Parsing takes longer than most checks. With `content` as a key, a new file is noticed."""
    return read_recording(path)


def _judged(
    exercise: Exercise, learner: Namespace, probes: Namespace, is_limited: bool
) -> tuple[Verdict, tuple[RecordedProbe, Case] | None]:
    """With the input on which it failed."""

    def observer(probe: RecordedProbe, case: Case) -> Observation:
        if is_limited:
            limit.allow(exercise.seconds * (_SLOW_LAPTOP if probe.scored else 1))
        try:
            return observe(exercise.call_for(probe, case), learner, probes, probe.scored)
        finally:
            limit.lift()

    judge = Judge(exercise, probes, observer)
    with keeping_generators(), without_handed_inputs(learner), TimeLimit(Endless(learner)) as limit:
        try:
            verdict = judge.verdict()
        except OutOfTime as stop:
            lines = describe_error(stop, learner).lines
            inputs = [evidence.probe_and_inputs(*judge.reached)] if judge.reached else []
            where = [message("checks.stopped_at", lines=evidence.places(lines))] * bool(lines)
            verdict = Verdict(status="failed", summary=_STOPPED, evidence=[*where, *inputs])
    return verdict, None if verdict.status == "passed" else judge.reached


def _debugged(
    exercise: Exercise,
    failing: tuple[RecordedProbe, Case] | None,
    learner: Namespace,
    probes: Namespace,
) -> Message:
    if not (failing and exercise.is_called):
        return message("checks.debug_nothing")
    with keeping_generators():
        return hand_over_input(exercise, *failing, learner, probes)


def _failure(recording: Recording, exercise: Exercise, verdict: Verdict, with_offers: bool) -> str:
    assignment, folder = recording.assignment, Path.cwd()
    failing = [
        n for n in exercise.builds_on if _statuses.get((assignment, n), "passed") != "passed"
    ]
    notes = [note.render() for note in altered_files(folder, recording.data_digests)]
    offers = []
    if with_offers:  # nbgrader would copy them into its feedback
        if exercise.is_called and verdict.status == "failed":
            call = f'check("{assignment}", "{exercise.name}", debug=True)'
            offers.append(message("checks.debug_offer", call=call).render())
        offers.append(hint_offer(folder, assignment, exercise.name))
    report = verdict.building_on(failing).report(exercise)
    return "\n\n".join([report, *notes, "\n".join(offers)]).strip()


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
