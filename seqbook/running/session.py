"""A learner's namespace that outlives crashes: after one, it is rebuilt without the culprit."""

import json
import pickle
from functools import cache
from itertools import takewhile
from typing import Any

from seqbook.checks.diagnosis.diagnose import as_learners_know_it
from seqbook.checks.diagnosis.findings import Diagnosis
from seqbook.checks.observe import load_probes, resolve
from seqbook.checks.recording import Call, Exercise, Observation, Recording
from seqbook.checks.values import is_loaded
from seqbook.errors import SeqbookError
from seqbook.running.child import Start
from seqbook.running.plan import Step
from seqbook.running.process import Crashed, Reply, Stopped, Worker
from seqbook.running.statements import readable_statements

_SETUP_SECONDS = 120
# What a probe imports on first use is not cut short.
_IMPORT_SECONDS = 8

Request = dict[str, Any]


class Session:
    def __init__(self, recording: Recording, files: dict[str, bytes], start: Start) -> None:
        self.recording, self._files, self._start = recording, files, start
        self._worker: Worker | None = None
        # The requests that have changed it, each with its time limit.
        self.history: list[tuple[Request, float]] = []
        # The learner's time so far. Rebuilding after a crash is not charged to them.
        self.seconds = 0.0
        # The part of that which rebuilding would take again.
        self.history_seconds = 0.0

    def run(self, step: Step, seconds: float) -> Reply:
        return self.do(_request(step), seconds)

    def do(self, request: Request, seconds: float) -> Reply:
        before = self.seconds
        reply = self._ask(request, seconds)
        self.history_seconds += self.seconds - before
        self.history.append((request, seconds))
        return reply

    def observe(self, call: Call, further: list[Call], seconds: float) -> list[Observation]:
        """What `call` gives, and as many of the `further` ones as can be had at once.

        Large inputs are loaded on our side, so that a worker needs no held-out data.
        """
        probes = self.recording.probes_source
        large = {name: json.dumps(data) for name, data in call.inputs.items() if is_loaded(data)}
        small = takewhile(lambda each: not any(map(is_loaded, each.inputs.values())), further)
        request = {"call": dict(call), "further": [*map(dict, small)], "probes": probes}
        loaded = {name: _pickled(data, probes) for name, data in large.items()}
        reply = self._ask(request | {"loaded": loaded}, seconds)
        return [reply, *reply.further]

    def diagnose(self, exercise: Exercise, seconds: float, was_stopped: bool) -> Diagnosis:
        request = {
            "exercise": as_learners_know_it(exercise),
            "probes": self.recording.probes_source,
            "setup_cells": self.recording.setup_cells,
            "seconds": seconds,
            "was_stopped": was_stopped,
        }
        return self._ask_once(request, seconds + _IMPORT_SECONDS).diagnosis or Diagnosis()

    def return_to(self, history: list[tuple[Request, float]]) -> None:
        done = len(self.history)
        goes_on = history[:done] == self.history
        self.history = list(history)
        if self._worker and goes_on:
            self._replay(self._worker, done)
        else:
            self.close()

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None

    def _ask(self, request: dict[str, Any], seconds: float) -> Reply:
        try:
            return self._ask_once(request, seconds)
        except Crashed:  # the machine may have ended it; if the code did, it will do so again
            return self._ask_once(request, seconds)

    def _ask_once(self, request: dict[str, Any], seconds: float) -> Reply:
        worker = self._ready()
        before = worker.seconds_used
        try:
            return worker.ask(request, seconds)
        except Stopped:
            self.close()
            raise
        finally:
            self.seconds += worker.seconds_used - before

    def _ready(self) -> Worker:
        while not self._worker:
            self._worker = Worker(self._start())
            self._set_up(self._worker)
            self._replay(self._worker, 0)
        return self._worker

    def _set_up(self, worker: Worker) -> None:
        """This is our own code, so a failure is ours and must not become a score."""
        statements = readable_statements(*self.recording.setup_cells)
        setup = [{"source": each.cell_source, "index": each.index} for each in statements]
        given = self.recording.data_files
        own = {name: content for name, content in self._files.items() if name not in given}
        request: Request = {"given": given, "files": own, "setup": setup}
        request["mends_paths"] = not self.recording.notebooks  # those score as in nbgrader
        request["draws"] = any(each.form == "figure" for each in self.recording.exercises)
        try:
            raised = worker.ask(request, _SETUP_SECONDS).raised
        except Stopped as stop:
            raise SeqbookError(f"The assignment's set-up cell {stop}.") from None
        if raised:
            problem = f"{raised.kind}: {raised.message}"
            raise SeqbookError(f"The assignment's set-up cell raised {problem}")

    def _replay(self, worker: Worker, first: int) -> None:
        for position, (request, seconds) in enumerate(self.history[first:], start=first):
            try:
                worker.ask(request, 2 * seconds)
            except Stopped:
                del self.history[position]
                self.close()
                return


def fetch_data(recording: Recording) -> None:
    """Downloads and loads the probes' data, so that a failure comes before any work is judged."""
    for case in (c for e in recording.exercises for probe in e.probes for c in probe.cases):
        for data in filter(is_loaded, case.inputs.values()):
            _pickled(json.dumps(data), recording.probes_source)
        if is_loaded(case.truth):
            resolve(case.truth, load_probes(recording.probes_source))


@cache
def _pickled(data: str, probes_source: str) -> bytes:
    return pickle.dumps(resolve(json.loads(data), load_probes(probes_source)))


def _request(step: Step) -> dict[str, Any]:
    source, index = step.statement.cell_source, step.statement.index
    cell = {"typed": step.cell.source, "number": step.number, "name": step.cell.name}
    return {"source": source, "index": index, **cell}
