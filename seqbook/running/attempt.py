"""One version of an answer, judged first on the visible probes and later on the hidden ones."""

import builtins
import contextlib
import copy
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatch

from seqbook.checks.observe import load_probes
from seqbook.checks.recording import Case, Exercise, Observation, Raised, RecordedProbe
from seqbook.checks.verdict import Judge, Verdict
from seqbook.errors import SeqbookError
from seqbook.messages import Message, message
from seqbook.running.process import Stopped
from seqbook.running.result import Answer
from seqbook.running.session import Session
from seqbook.running.work import defines

# All the probes of an exercise together get this many times the limit of one.
RUNS_WORTH = 4


class Attempt:
    def __init__(self, exercise: Exercise, session: Session, code: str) -> None:
        self._exercise, self._session, self._code = exercise, session, code
        self._seen: dict[int, Observation] = {}
        self.seconds = 0.0
        self.history, self.history_seconds = list(session.history), session.history_seconds
        # Whether one of the notebook's checks stands where this version does.
        self.is_checked = False
        # The first error on a visible probe, and why the answer had to be stopped.
        self.raised: Raised | None = None
        self.stopped: Message | None = None
        self.answer = self._judged([probe for probe in exercise.probes if not probe.hidden])
        self.passed_visible = self.answer.verdict.status == "passed"
        self.awaits_hidden = self.passed_visible and any(probe.hidden for probe in exercise.probes)

    @property
    def passed(self) -> bool:
        return self.answer.verdict.status == "passed" and not self.awaits_hidden

    def try_hidden(self) -> None:
        """Judges it in the session as that now stands."""
        hidden = [probe for probe in self._exercise.probes if probe.hidden]
        for case in (case for probe in hidden for case in probe.cases):
            self._seen.pop(id(case), None)
        self.awaits_hidden, self.stopped = False, None
        self.answer = self._judged(hidden)
        if not (self.passed or self.stopped):  # a mistake is named by all the probes together
            self.answer = self._judged(self._exercise.probes)

    def share(self, to_beat: float) -> float:
        """The fraction of the probes that it passes in every form, or 0 if that is no better.

        It leaves the verdict alone. An answer that has failed never gets all of them.
        """
        forms: dict[str, list[RecordedProbe]] = {}
        for probe in self._exercise.probes:
            forms.setdefault(probe.id, []).append(probe)
        hopeful = [each for each in forms.values() if self._passes(map(self._as_seen, each))]
        if min(len(hopeful), len(forms) - 1) / len(forms) <= to_beat:
            return 0.0
        self._session.return_to(self.history)
        return min(sum(map(self._passes, hopeful)), len(forms) - 1) / len(forms)

    def diagnose(self, seconds: float) -> None:
        """Adds words to the verdict, in the session as that now stands."""
        with contextlib.suppress(Stopped, SeqbookError):  # the score is final whatever happens
            found = self._session.diagnose(self._exercise, seconds, bool(self.stopped))
            self.answer = replace(self.answer, verdict=found.added_to(self.answer.verdict))

    def _as_seen(self, probe: RecordedProbe) -> RecordedProbe:
        return probe.model_copy(update={"cases": [c for c in probe.cases if id(c) in self._seen]})

    def _passes(self, probes: Iterable[RecordedProbe]) -> bool:
        """They run by themselves, so that a stop costs no other probe."""
        alone = copy.copy(self)
        alone._exercise = self._exercise.model_copy(update={"probes": list(probes), "hints": {}})
        return alone._judged(alone._exercise.probes).verdict.status == "passed"

    def _judged(self, probes: list[RecordedProbe]) -> Answer:
        exercise, self.seconds = self._exercise.model_copy(update={"probes": probes}), 0.0
        functions = load_probes(self._session.recording.probes_source)
        try:
            verdict = Judge(exercise, functions, self._observe).verdict()
        except Stopped as stop:
            self.stopped = message("running.answer_stopped", why=stop.why)
            verdict = Verdict(status="failed", summary=self.stopped)
        return Answer(verdict=verdict, code=self._code)

    def _observe(self, probe: RecordedProbe, case: Case) -> Observation:
        if id(case) not in self._seen:
            self._run_from(probe, case)
        seen = self._seen[id(case)]
        self.raised = self.raised or (None if probe.hidden else seen.raised)
        return seen

    def _run_from(self, probe: RecordedProbe, case: Case) -> None:
        """Offers the worker the other quick probes too, but never hidden ones with visible."""
        exercise, before = self._exercise, self._session.seconds
        if self.seconds > (most := RUNS_WORTH * exercise.seconds):
            raise Stopped(message("running.too_slow_in_all", seconds=f"{most:g}"))
        alike = [p for p in exercise.probes if p.hidden == probe.hidden and not p.scored]
        others = [(p, c) for p in alike for c in p.cases if c is not case]
        due = [(probe, case), *((p, c) for p, c in others if id(c) not in self._seen)]
        first, *further = (exercise.call_for(*each) for each in due)
        try:
            observations = self._session.observe(first, further, exercise.seconds)
        finally:
            self.seconds += self._session.seconds - before
        for (_, each), seen in zip(due, observations, strict=False):
            self._seen[id(each)] = self._without_free_text(seen) if probe.hidden else seen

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
