"""Runs a learner's work from the top, and gets a verdict on each exercise."""

import builtins
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing

from seqbook.checks.observe import plain_text
from seqbook.checks.recording import Exercise, Recording
from seqbook.checks.verdict import NOT_STARTED, Verdict
from seqbook.messages import verbatim
from seqbook.running.attempt import Attempt
from seqbook.running.child import Start, start_plain
from seqbook.running.process import Stopped
from seqbook.running.result import Answer, Result
from seqbook.running.session import Session
from seqbook.running.statements import Statement, statements_in
from seqbook.running.work import Step, Work, defines, is_stub

STATEMENT_SECONDS = 20
NOTEBOOK_SECONDS = 60
_MOST_STOPS = 8
_LEAST_SECONDS = 0.02  # charged for any statement, so that their number is limited too
_MOST_EARLY_TRIES = 4
_MOST_NOTES = 10


def examine(
    work: Work,
    recording: Recording,
    starting: Callable[[str], None] = lambda exercise: None,
    start: Start = start_plain,
) -> Result:
    with closing(Session(recording, start)) as session:
        return _Examiner(work, recording, session, starting).examine()


class _Examiner:
    """An exercise is judged at the end, and before anything that it relies on is redefined.

    So a right answer counts even if a blank copy or an experiment further down replaces it.
    Hidden probes come after everything whose text is shown, so that none can quote them.
    """

    def __init__(
        self, work: Work, recording: Recording, session: Session, starting: Callable[[str], None]
    ) -> None:
        self._work, self._recording, self._session = work, recording, session
        self._starting = starting
        self._binders: dict[str, Step] = {}
        setup = [statement for cell in recording.setup_cells for statement in statements_in(cell)]
        self._predefined = set(vars(builtins)).union(*(statement.binds for statement in setup))
        self._attempts: dict[str, list[Attempt]] = defaultdict(list)
        self._stops, self._seconds = 0, 0.0
        # Statements that needed a name which a cell further down may supply.
        self._too_early: list[Step] = []
        self._notes = {cell: f"Cell {cell.number} has a {why}" for cell, why in work.broken.items()}

    def examine(self) -> Result:
        for step in self._work.steps if self._work.attempted else []:
            for exercise in self._recording.exercises:
                tries_left = len(self._attempts[exercise.name]) < _MOST_EARLY_TRIES
                if tries_left and self._would_change(step.statement, exercise):
                    self._try(exercise)
            self._run(step)
        for step in list(self._too_early):
            if not step.statement.binds <= self._binders.keys():
                self._run(step)
        for exercise in self._recording.exercises:
            self._try(exercise)
        self._try_hidden()
        answers = {exercise.name: self._best(exercise) for exercise in self._recording.exercises}
        notes = [plain_text(self._notes[c]) for c in sorted(self._notes, key=lambda c: c.number)]
        return Result(
            answers=answers, written=self._work.written, notes=[*map(verbatim, notes[:_MOST_NOTES])]
        )

    def _run(self, step: Step) -> None:
        place = f"Cell {step.cell.number}, line {step.statement.line},"
        spent = max(self._seconds / NOTEBOOK_SECONDS, self._stops / _MOST_STOPS)
        if spent >= (3 if step.statement.is_definition else 1):
            self._notes.setdefault(step.cell, f"{place} was left out: the notebook's time was up.")
            return
        before = self._session.seconds
        try:
            raised = self._session.run(step.statement, STATEMENT_SECONDS)
        except Stopped as stop:
            self._stops += 1
            self._notes[step.cell] = f"{place} {stop}, and was left out."
            return
        finally:
            self._seconds += max(self._session.seconds - before, _LEAST_SECONDS)
        if not raised:
            self._binders |= dict.fromkeys(step.statement.binds, step)
        elif raised.kind != "NotImplementedError":
            if raised.kind == "NameError":
                self._too_early.append(step)
            self._notes.setdefault(step.cell, f"{place} raised {raised.kind}: {raised.message}")

    def _would_change(self, statement: Statement, exercise: Exercise) -> bool:
        relied_on: set[str] = set()
        waiting = {exercise.name}
        while waiting := waiting - relied_on:
            relied_on |= waiting
            bound = waiting & self._binders.keys()
            waiting = set().union(*(self._binders[name].statement.uses for name in bound))
        return any(
            self._binders[name].statement.meaning != statement.meaning
            if name in self._binders
            else name in self._predefined
            for name in statement.binds & relied_on
        )

    def _try(self, exercise: Exercise) -> None:
        """Judges the exercise as it stands now, if it is written and has not passed for good."""
        step, attempts = self._binders.get(exercise.name), self._attempts[exercise.name]
        if step and not is_stub(step.statement, self._recording) and not _settled(attempts):
            self._starting(exercise.name)
            attempts.append(Attempt(exercise, self._session, step.cell.source))

    def _try_hidden(self) -> None:
        """Last versions first, because an earlier one needs the notebook to be run again."""
        for back in range(1, _MOST_EARLY_TRIES + 2):
            for attempts in self._attempts.values():
                if (
                    len(attempts) >= back
                    and attempts[-back].awaits_hidden
                    and not _settled(attempts)
                ):
                    attempts[-back].try_hidden()

    def _best(self, exercise: Exercise) -> Answer:
        attempts = self._attempts[exercise.name]
        if not attempts:
            return self._unanswered(exercise)
        return (_settled(attempts) or attempts[-1]).answer

    def _unanswered(self, exercise: Exercise) -> Answer:
        for cell, note in self._notes.items():
            if exercise.name in self._work.attempted and defines(cell.source, exercise.name):
                summary = "The cell that defines it could not be run."
                verdict = Verdict(
                    status="failed",
                    summary=verbatim(summary),
                    evidence=[verbatim(plain_text(note))],
                )
                return Answer(verdict=verdict, code=cell.source)
        if exercise.name in self._binders or not self._work.attempted:
            return Answer(verdict=NOT_STARTED)
        summary = f"The notebook defines nothing called `{exercise.name}`. Was it renamed?"
        return Answer(verdict=Verdict(status="not-started", summary=verbatim(summary)))


def _settled(attempts: list[Attempt]) -> Attempt | None:
    return next((each for each in attempts if each.passed and not each.awaits_hidden), None)
