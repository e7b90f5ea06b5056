"""Keeps what went wrong outside the exercises, and says which of it cost an answer."""

import re
from dataclasses import dataclass, replace

from seqbook.checks.recording import Exercise, Raised, Recording
from seqbook.checks.text import plain_text
from seqbook.checks.verdict import NOT_STARTED, Verdict, not_started
from seqbook.messages import Message, message
from seqbook.running.attempt import Attempt
from seqbook.running.notebooks import Cell
from seqbook.running.plan import Need, Step, names_behind
from seqbook.running.process import Reply
from seqbook.running.result import Answer
from seqbook.running.statements import readable_statements
from seqbook.running.work import Work, defines, is_its_cell, may_bind_anything

_MOST_NOTES = 10


@dataclass(frozen=True)
class _Fault:
    cell: Cell
    # None if the whole cell could not be read.
    step: Step | None
    note: Message
    # The module or file that it lacked.
    missing: Message | None = None


class Causes:
    def __init__(self, work: Work, steps: list[Step], recording: Recording) -> None:
        self._work, self._steps = work, steps
        self._uncalled = {each.name: each for each in recording.exercises if not each.is_called}
        given = [*recording.demo_cells, *(each.stub for each in self._uncalled.values())]
        self._given = {s.meaning for s in readable_statements(*given)} if self._uncalled else set()
        self._faults = [_Fault(c, None, _unreadable(c, e)) for c, e in work.code.items() if e]

    def left_out(self, step: Step, why: Message, missing: Message | None = None) -> None:
        note = message("running.note", cell=step.cell.number, line=step.statement.line, what=why)
        self._faults.append(_Fault(step.cell, step, note, missing))

    def ran(self, step: Step, reply: Reply) -> None:
        if reply.refused:
            self.left_out(step, message("running.refused", command=plain_text(reply.refused)))
        elif reply.raised and reply.raised.kind != "NotImplementedError":
            if reply.raised.kind == "NameError" and step.statement.meaning in self._given:
                return  # it only shows a variable that has not been worked out
            error = plain_text(f"{reply.raised.kind}: {reply.raised.message}")
            missing = _missing(reply.raised, step.statement.magic)
            self.left_out(step, message("running.raised", error=error), missing)

    def notes(self) -> list[Message]:
        """One for each cell: that it had to be stopped, or else its first."""
        by_cell: dict[int, Message] = {}
        for fault in self._faults:
            what = fault.note.values.get("what")
            was_stopped = isinstance(what, Message) and what.id == "running.stopped"
            if was_stopped or fault.cell.number not in by_cell:
                by_cell[fault.cell.number] = fault.note
        return [by_cell[number] for number in sorted(by_cell)[:_MOST_NOTES]]

    def answer(self, name: str, attempt: Attempt | None, binder: Step | None) -> Answer:
        """The last attempt's, unless the real cause lies outside the answer."""
        if name in self._uncalled:
            return self._left_behind(self._uncalled[name], attempt)
        if attempt:
            lacked_a_name = attempt.raised and attempt.raised.kind == "NameError"
            if not (lacked_a_name and (fault := self._behind(name)) and fault.missing):
                return attempt.answer
            evidence = [fault.note, *attempt.answer.verdict.evidence]
            return _failed(_needs(name, fault.missing), evidence, attempt.answer.code)
        if name not in self._work.attempted:
            if binder or not self._work.attempted:
                return Answer(verdict=NOT_STARTED)
        elif found := self._never_defined(name):
            return found
        elif binder:
            return Answer(verdict=NOT_STARTED)
        summary = message("running.undefined", name=name)
        return Answer(verdict=Verdict(status="not-started", summary=summary))

    def _left_behind(self, exercise: Exercise, attempt: Attempt | None) -> Answer:
        """The line that should have made a variable or a figure may have raised."""
        name = exercise.name
        answer = attempt.answer if attempt else Answer(verdict=not_started(exercise))
        if answer.verdict.status == "passed" or name not in self._work.attempted:
            return answer
        if not (fault := self._behind(name)):
            return answer
        if answer.verdict.status == "not-started":
            summary = (
                _needs(name, fault.missing) if fault.missing else message("running.cell_failed")
            )
            return _failed(summary, [fault.note], fault.cell.source)
        verdict = answer.verdict.model_copy(
            update={"evidence": [fault.note, *answer.verdict.evidence]}
        )
        return replace(answer, verdict=verdict)

    def why_unrepeated(self, name: str, attempt: Attempt | None) -> Message:
        """Why the notebook's saved output may show a pass that its code does not give."""
        fault = self._behind(name)
        if attempt and attempt.stopped:
            return attempt.stopped
        if attempt and attempt.raised and (missing := _missing(attempt.raised)):
            return _needs(name, missing)
        if attempt and attempt.passed_visible:
            return message("running.missed_when_trained")
        if not attempt and name in self._work.attempted and (found := self._never_defined(name)):
            return fault.note if fault and not fault.missing else found.verdict.summary
        # What an answer does not name may still have cost it, as a file that was never unpacked.
        fault = fault or next(
            (f for f in self._faults if f.step and f.step.need is Need.LIKELY), None
        )
        if fault:
            return _needs(name, fault.missing) if fault.missing else fault.note
        return message("running.stale_output")

    def _never_defined(self, name: str) -> Answer | None:
        fault = self._behind(name)
        if fault and fault.missing:
            return _failed(_needs(name, fault.missing), [fault.note], fault.cell.source)
        for step in self._steps:
            if (magic := step.statement.magic) and defines(step.statement.body, name):
                kind = "only_written" if magic in ("writefile", "file") else "under_magic"
                summary = message(f"running.{kind}", name=name, magic=magic)
                return _failed(summary, [fault.note] if fault else [], step.cell.source)
        if fault:
            return _failed(message("running.cell_failed"), [fault.note], fault.cell.source)
        return None

    def _behind(self, name: str) -> _Fault | None:
        """The fault that best explains why `name`, or something that it reads, is not there."""
        statements = [step.statement for step in self._steps]
        names = names_behind({name}, statements)

        def is_behind(fault: _Fault) -> bool:
            if name in self._uncalled and is_its_cell(fault.cell, name):
                return True
            if not fault.step:
                return any(defines(fault.cell.source, each) for each in names)
            statement = fault.step.statement
            return bool((statement.binds | statement.alters) & names) or may_bind_anything(
                statement
            )

        found = list(filter(is_behind, self._faults))
        return next((fault for fault in found if fault.missing), found[0] if found else None)


def _missing(raised: Raised, magic: str = "") -> Message | None:
    """Python and IPython give its name only in the error's text, between quotes."""
    quoted = re.findall(r"'([^']+)'", raised.message)
    name = plain_text(quoted[0] if quoted else raised.message)
    if raised.kind == "ModuleNotFoundError":
        return message("running.missing_module", module=name)
    # `%run` raises a bare `Exception` or `OSError` for a file that it cannot find.
    if raised.kind == "FileNotFoundError" or (
        magic == "run" and raised.kind in ("Exception", "OSError")
    ):
        return message("running.missing_file", file=name)
    return None


def _needs(name: str, missing: Message) -> Message:
    return message("running.needs", name=name, missing=missing)


def _unreadable(cell: Cell, error: SyntaxError) -> Message:
    values = {"error": type(error).__name__, "detail": plain_text(error.msg)}
    if not error.lineno:
        return message("running.unreadable_cell", cell=cell.number, **values)
    code = plain_text(error.text or "")
    return message("running.syntax_error", cell=cell.number, line=error.lineno, code=code, **values)


def _failed(summary: Message, evidence: list[Message], code: str) -> Answer:
    return Answer(verdict=Verdict(status="failed", summary=summary, evidence=evidence), code=code)
