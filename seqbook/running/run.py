"""Runs a learner's notebook from the top, and gets a verdict on each exercise."""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import groupby

from seqbook.checks.diagnosis.diagnose import SECONDS, needs_diagnosis
from seqbook.checks.recording import Exercise, Recording
from seqbook.messages import message
from seqbook.running.attempt import RUNS_WORTH, Attempt
from seqbook.running.causes import Causes
from seqbook.running.child import Start, start_plain
from seqbook.running.files import without_strays
from seqbook.running.notebooks import Notebook
from seqbook.running.plain.run import run_plain
from seqbook.running.plan import Need, Step, plan
from seqbook.running.process import Reply, Stopped
from seqbook.running.result import Result
from seqbook.running.session import Session
from seqbook.running.statements import MOST_CHARACTERS, Statement
from seqbook.running.work import (
    Work,
    defines,
    find_work,
    imports_a_library,
    may_bind_anything,
    stubs_of,
)

EXPERIMENT_SECONDS = 20
# For each kind of `Need`.
NOTEBOOK_SECONDS = 60
_MOST_STOPS = 8
_LEAST_SECONDS = 0.02  # charged for any statement, so that their number is limited too
_MOST_EARLY_TRIES = 16
_MOST_HIDDEN_TRIES = 5
# For all of a notebook's diagnoses, and for running its statements again before them.
DIAGNOSIS_SECONDS, _MOST_REPLAY_SECONDS = 6, 10


def run_notebook(
    notebook: Notebook,
    recording: Recording,
    start: Start = start_plain,
    judging: Callable[[str], None] = lambda exercise: None,
) -> Result:
    if recording.notebooks:
        return run_plain(notebook, recording, start)
    work = find_work(notebook, recording)
    steps = plan(notebook, work, recording) if work.attempted else []
    causes = Causes(work, steps, recording)
    files = without_strays(notebook)
    if notebook.itself:  # also under the name that it had before an LMS or its author renamed it
        name, content = notebook.itself
        usual = f"{recording.assignment}.ipynb"
        is_named = any(usual in cell.source for cell in notebook.cells if cell.is_code)
        files = dict.fromkeys([name, usual] if is_named else [name], content) | files
    with closing(Session(recording, files, start)) as session:
        tracks = _Run(notebook, work, session, causes, judging).through(steps)
    result = Result(written=work.written, pictures=work.pictures, notes=causes.notes())
    for track in tracks:
        exercise, attempt = track.exercise, track.best()
        answer = causes.answer(exercise.name, attempt, track.binder)
        failing = [n for n in exercise.builds_on if result.answers[n].verdict.status != "passed"]
        verdict = answer.verdict.building_on(failing)
        result.answers[exercise.name] = replace(answer, share=track.share, verdict=verdict)
        # A miss on hidden inputs is no failure to repeat, unless the check's own run was hidden.
        repeated = any(each.passed_visible for each in track.attempts)
        if track.is_trained_unseen:
            repeated = bool(attempt and attempt.passed)
        if exercise.name in notebook.saved_passes and not repeated:
            result.unrepeated[exercise.name] = causes.why_unrepeated(exercise.name, attempt)
    return result


@dataclass
class _Track:
    """The versions of one exercise's answer."""

    exercise: Exercise
    binder: Step | None = None
    attempts: list[Attempt] = field(default_factory=list)
    # The share of its early tries that is used.
    spent: float = 0.0
    # Since the last attempt: a name that it reads was set, or code ran that could alter anything.
    has_changed: bool = True
    may_have_changed: bool = False
    # That of the best version, if none passes.
    share: float = 0.0

    @property
    def is_trained_unseen(self) -> bool:
        """Whether it trains on hidden probes alone, so that the visible ones prove little."""
        return any(probe.scored and probe.hidden for probe in self.exercise.probes)

    def best(self) -> Attempt | None:
        """A variable may be put to another use further down, so its check says which is meant.

        Of a secret one only that counts, or a notebook could list every guess.
        """
        meant = [] if self.exercise.is_called else [a for a in self.attempts if a.is_checked]
        last = next(reversed(meant or self.attempts), None)
        if self.exercise.secret and not self.exercise.is_called:
            return last
        return next((each for each in self.attempts if each.passed), last)


class _Run:
    """An answer is judged where its check stands, before it is changed, and at the end.

    So a right answer counts even if a blank copy or an experiment further down replaces it.
    Hidden probes come after everything whose text is shown, so that none can quote them.
    """

    def __init__(
        self,
        notebook: Notebook,
        work: Work,
        session: Session,
        causes: Causes,
        judging: Callable[[str], None],
    ) -> None:
        self._session, self._causes, self._judging = session, causes, judging
        self._files, self._stubs = notebook.files, stubs_of(session.recording)
        self._tracks = [_Track(exercise) for exercise in session.recording.exercises]
        self._called = [track for track in self._tracks if track.exercise.is_called]
        self._uncalled = [
            track
            for track in self._tracks
            if not track.exercise.is_called and track.exercise.name in work.attempted
        ]
        self._binders: dict[str, Statement] = {}
        self._stops, self._seconds = Counter[Need](), defaultdict[Need, float](float)
        # Statements that needed a name which a cell further down may supply.
        self._too_early: list[Step] = []

    def through(self, steps: list[Step]) -> list[_Track]:
        for cell, in_cell in groupby(steps, key=lambda step: step.cell):
            for step in in_cell:
                self._take(step)
            # Not between its statements, where a variable may be right only in passing.
            for track in self._uncalled:
                is_own = cell.name == track.exercise.name
                if (is_own or track.has_changed) and (track.spent < 1 or track.exercise.secret):
                    self._look_at(track, is_checked=is_own)
        for step in list(self._too_early):
            if not step.statement.binds <= self._binders.keys():
                self._take(step)
        for track in self._called:
            self._try(track)
        for track in self._uncalled:
            self._look_at(track, is_checked=False)
        self._try_hidden()
        self._find_shares()
        self._diagnose()
        return self._tracks

    def _take(self, step: Step) -> None:
        statement = step.statement
        reads = [self._names_read(track) for track in self._called]
        # A copy of a cell leaves its names as they were.
        copied = {n for n in statement.binds if self._meaning_of(n) == statement.meaning}
        sweeps = may_bind_anything(statement) or statement.magic.startswith(("reset", "xdel"))
        for track, names in zip(self._called, reads, strict=True):
            if track.spent < 1 and (
                sweeps or names & (statement.binds - copied | statement.alters)
            ):
                self._try(track)
        if not (reply := self._run(step)):
            return
        self._binders |= dict.fromkeys(reply.bound, statement)
        for name in reply.deleted:
            self._binders.pop(name, None)
        changed = {*reply.bound, *reply.deleted} - copied | statement.alters
        is_inert = statement.meaning.startswith(("check(", "def ", "class "))
        is_inert |= imports_a_library(statement)
        for track in self._uncalled:
            self._follow(track, step, reply, is_inert)
        for track, names in zip(self._called, reads, strict=True):
            name = track.exercise.name
            if name in reply.bound or name in reply.deleted:
                track.binder = step if name in reply.bound else None
            track.has_changed |= bool(names & changed)
            track.may_have_changed |= not is_inert or bool(names & {*reply.bound})
            if name in reply.checked and track.spent < 2:
                track.has_changed |= track.may_have_changed and track.is_trained_unseen
                self._try(track)
                for attempt in track.attempts[-1:]:
                    attempt.is_checked = True

    def _follow(self, track: _Track, step: Step, reply: Reply, is_inert: bool) -> None:
        """Notes what a statement did to a variable or a figure."""
        name, foreign = track.exercise.name, track.exercise.foreign_cells
        drew = reply.drew and track.exercise.form == "figure" and step.cell.name not in foreign
        if drew or name in {*reply.bound, *step.statement.alters, step.cell.name}:
            track.binder, track.has_changed = step, True
        track.may_have_changed |= not is_inert
        if name in reply.checked and (track.spent < 2 or track.exercise.secret):
            track.may_have_changed |= track.exercise.form == "figure"  # the check has claimed some
            self._look_at(track, is_checked=True)

    def _look_at(self, track: _Track, is_checked: bool) -> None:
        """Judges a variable or a figure as it is now."""
        is_settled = not track.exercise.secret and any(each.passed for each in track.attempts)
        if is_settled or not track.binder:
            return
        if track.has_changed or track.may_have_changed:
            self._attempt(track, track.binder.cell.source)
        track.attempts[-1].is_checked |= is_checked

    def _run(self, step: Step) -> Reply | None:
        need, before = step.need, self._session.seconds
        if self._seconds[need] >= NOTEBOOK_SECONDS or self._stops[need] >= _MOST_STOPS:
            self._causes.left_out(step, message("running.time_was_up"))
            return None
        try:
            reply = self._session.run(step, EXPERIMENT_SECONDS * (1 if need is Need.NONE else 3))
        except Stopped as stop:
            self._stops[need] += 1
            self._causes.left_out(step, message("running.stopped", why=stop.why))
            return None
        finally:
            self._seconds[need] += max(self._session.seconds - before, _LEAST_SECONDS)
        self._causes.ran(step, reply)
        if reply.raised and reply.raised.kind == "NameError":
            self._too_early.append(step)
        return reply

    def _meaning_of(self, name: str) -> str:
        return self._binders[name].meaning if name in self._binders else ""

    def _names_read(self, track: _Track) -> set[str]:
        found, waiting = set[str](), {track.exercise.name}
        while waiting := waiting - found:
            found |= waiting
            waiting = set().union(*(self._binders[n].uses for n in waiting & self._binders.keys()))
        return found

    def _try(self, track: _Track) -> None:
        """Judges the answer on the visible probes, unless that can tell nothing new."""
        exercise, step, last = track.exercise, track.binder, track.best()
        if not step or step.statement.is_blank or step.statement.meaning in self._stubs:
            return
        may_be_mended = last and not last.passed_visible and track.may_have_changed
        if last and (last.passed or not (track.has_changed or may_be_mended)):
            return
        self._attempt(track, self._code_of(exercise.name, step))

    def _attempt(self, track: _Track, code: str) -> None:
        exercise = track.exercise
        self._judging(exercise.name)
        attempt = Attempt(exercise, self._session, code)
        track.attempts.append(attempt)
        track.spent += max(attempt.seconds / (RUNS_WORTH * exercise.seconds), 1 / _MOST_EARLY_TRIES)
        track.has_changed = track.may_have_changed = False

    def _code_of(self, name: str, step: Step) -> str:
        """The cell that defines it, or else the student's file that does."""
        texts = (
            content[:MOST_CHARACTERS].decode(errors="replace").replace("\r\n", "\n")
            for path, content in self._files.items()
            if path.endswith(".py") and path.rpartition("/")[2][:-3] in step.cell.source
        )
        cell = step.cell.source
        return cell if defines(cell, name) else next((t for t in texts if defines(t, name)), cell)

    def _try_hidden(self) -> None:
        """The last version is tried where the notebook ended. Others need it to be run again."""
        earlier = []
        for track in self._tracks:
            waiting = _likeliest([each for each in track.attempts if each.awaits_hidden])
            if waiting and waiting[-1] is track.attempts[-1] and not track.has_changed:
                waiting[-1].try_hidden()
                if not track.may_have_changed:
                    waiting.pop()
            earlier += [(attempt, track) for attempt in waiting]
        for attempt, track in sorted(earlier, key=lambda pair: len(pair[0].history)):
            if not any(each.passed for each in track.attempts):
                self._session.return_to(attempt.history)
                attempt.try_hidden()

    def _find_shares(self) -> None:
        """After all the verdicts, so that it changes none and no message can quote its inputs."""
        failed = [
            (attempt, track)
            for track in self._called
            if track.exercise.by_probes and not any(each.passed for each in track.attempts)
            for attempt in _likeliest(track.attempts)
        ]
        for attempt, track in sorted(failed, key=lambda pair: len(pair[0].history)):
            track.share = max(track.share, attempt.share(to_beat=track.share))

    def _diagnose(self) -> None:
        """Last, so that it changes no score, and in a process that has seen no hidden input."""
        failed = [
            (attempt, track)
            for track in self._tracks
            if (attempt := track.best()) and not attempt.passed_visible
            if needs_diagnosis(track.exercise, attempt.answer.verdict)
            and attempt.history_seconds < _MOST_REPLAY_SECONDS
        ]
        if failed and any(
            probe.hidden for track in self._tracks for probe in track.exercise.probes
        ):
            self._session.close()
        elif all(attempt is t.attempts[-1] and not t.has_changed for attempt, t in failed):
            for attempt, _ in failed:  # spares a learner's own check a second start
                attempt.history = self._session.history
        for attempt, _ in sorted(failed, key=lambda pair: len(pair[0].history)):
            self._session.return_to(attempt.history)
            attempt.diagnose(min(SECONDS, DIAGNOSIS_SECONDS / len(failed)))


def _likeliest(attempts: list[Attempt]) -> list[Attempt]:
    """The last version, after a few of the others: those that were checked, or the latest."""
    others = sorted(attempts[:-1], key=lambda each: each.is_checked)
    return [*others, *attempts[-1:]][-_MOST_HIDDEN_TRIES:]
