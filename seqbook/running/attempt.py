"""One version of an answer, judged first on the visible probes and later on the hidden ones."""

import builtins
from fnmatch import fnmatch

from seqbook.checks.observe import load_probes
from seqbook.checks.recording import Case, Exercise, Observation, Raised, RecordedProbe
from seqbook.checks.verdict import Judge, Verdict
from seqbook.messages import verbatim
from seqbook.running.process import Stopped
from seqbook.running.result import Answer
from seqbook.running.session import Session
from seqbook.running.work import defines

# All the probes of an exercise together get this many times the limit of one.
_RUNS_WORTH = 4


class Attempt:
    def __init__(self, exercise: Exercise, session: Session, code: str) -> None:
        self._exercise, self._session, self._code = exercise, session, code
        self._judge = Judge(exercise, load_probes(session.recording.probes_source), self._observe)
        self._seconds = 0.0
        self._moment = session.moment()
        self.answer = self._judged(hidden=False)
        self.awaits_hidden = self.passed and any(probe.hidden for probe in exercise.probes)

    @property
    def passed(self) -> bool:
        return self.answer.verdict.status == "passed"

    def try_hidden(self) -> None:
        self._session.return_to(self._moment)
        self.answer, self.awaits_hidden = self._judged(hidden=True), False

    def _judged(self, hidden: bool) -> Answer:
        try:
            verdict = self._judge.verdict(with_hidden=hidden)
        except Stopped as stop:
            verdict = Verdict(status="failed", summary=verbatim(f"Your code {stop}."))
        return Answer(verdict=verdict, code=self._code)

    def _observe(self, probe: RecordedProbe, case: Case) -> Observation:
        exercise, before = self._exercise, self._session.seconds
        if self._seconds > (most := _RUNS_WORTH * exercise.seconds):
            raise Stopped(f"took more than {most:g} seconds over all its probes")
        seen = self._session.observe(exercise.call_for(probe, case), exercise.seconds)
        self._seconds += self._session.seconds - before
        return self._without_free_text(seen) if probe.hidden else seen

    def _without_free_text(self, seen: Observation) -> Observation:
        """Code that has seen a hidden input could write it into any text that feedback shows."""
        if seen.forbidden_call:
            rules = self._exercise.forbids or ["the exercise.a forbidden function"]
            seen.forbidden_call = next(
                (r for r in rules if fnmatch(seen.forbidden_call, r)), rules[0]
            )
        if seen.raised:
            own_lines = set(enumerate(map(str.strip, self._code.split("\n")), start=1))
            lines = [
                (name if defines(self._code, name) else "your answer", number, text)
                for name, number, text in seen.raised.lines[-2:]
                if (number, text) in own_lines
            ]
            kind = seen.raised.kind if seen.raised.kind in vars(builtins) else "an exception"
            # The message is compared with the known mistakes', and never shown.
            seen.raised = Raised(kind=kind, message=seen.raised.message, lines=lines)
        return seen
