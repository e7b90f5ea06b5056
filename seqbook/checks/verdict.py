"""Judges observations. In `seqbook grade` this runs outside the student's process."""

import textwrap
from collections.abc import Callable
from itertools import permutations
from typing import Literal

from pydantic import BaseModel

from seqbook.checks import messages
from seqbook.checks.compare import Comparison, Difference
from seqbook.checks.forms import WrongForm
from seqbook.checks.observe import Namespace, plain_text, resolve
from seqbook.checks.recording import Case, Exercise, Observation, Raised, RecordedProbe
from seqbook.checks.values import decode, encode
from seqbook.messages import Message, verbatim

Observer = Callable[[RecordedProbe, Case], Observation]

_MOST_LINES_FIRST = 20
_ONLY_ON_HIDDEN = (
    "It passes the probes in your notebook but fails on other inputs of the same kind. "
    "Look for a size or a value that your code takes for granted."
)


class Verdict(BaseModel, frozen=True):
    status: Literal["passed", "not-started", "failed"]
    summary: Message
    # One for each paragraph.
    evidence: list[Message] = []
    mistake: str = ""

    def summary_text(self, exercise: Exercise) -> str:
        return self.summary.render()

    def evidence_text(self, exercise: Exercise) -> str:
        return "\n\n".join(paragraph.render() for paragraph in self.evidence)

    def report(self, exercise: Exercise) -> str:
        mark = {"passed": "✓", "not-started": "○", "failed": "✗"}[self.status]
        headline = f"{mark} {exercise.name}: {self.summary_text(exercise)}"
        headline = textwrap.fill(headline, 96, subsequent_indent="  ")
        return f"{headline}\n\n{self.evidence_text(exercise)}".strip()


NOT_STARTED = Verdict(
    status="not-started",
    summary=verbatim("Not started. Write your code in place of `raise NotImplementedError()`."),
)


def measured(seen: Observation, probe: RecordedProbe, case: Case, probes: Namespace) -> Observation:
    """Turns raw observations into what is compared, using the truth that the answer never saw."""
    if seen.raised or not probe.measure:
        return seen
    truth = resolve(case.truth, probes)
    try:
        values = probes[probe.measure]({k: decode(v) for k, v in seen.values.items()}, truth)
    except Exception as error:
        # The reference passes through the same function, so the answer's form is at fault.
        problem = Raised(kind=type(error).__name__, message=plain_text(str(error)))
        if not isinstance(error, WrongForm):
            problem.last_returned = "something of another form than the exercise asks for"
        return seen.model_copy(update={"values": {}, "raised": problem})
    return seen.model_copy(update={"values": {k: encode(v) for k, v in values.items()}})


def first_difference(
    probe: RecordedProbe, expected: Observation, got: Observation, through: str = ""
) -> tuple[str, Difference] | None:
    """The first value that differs, with its name; values after `through` are not compared."""
    comparison = Comparison(probe.rtol, probe.atol)
    for name, data in expected.values.items():
        theirs = got.values.get(name)
        # Most right answers agree to the bit. Not so for other types, since 1 == True.
        is_same_array = isinstance(data, dict) and "dtype" in data and data == theirs
        if not is_same_array and (found := comparison.difference(name, *decode([data, theirs]))):
            return name, found
        if name == through:
            break
    return None


def agree(probe: RecordedProbe, known: Observation, got: Observation, through: str = "") -> bool:
    if known.raised and got.raised:
        return (known.raised.kind, known.raised.message) == (got.raised.kind, got.raised.message)
    if known.raised or got.raised or first_difference(probe, known, got, through):
        return False
    return bool(through) or known.changed_inputs == got.changed_inputs


def _is_reordered(probe: RecordedProbe, expected: Observation, got: Observation) -> bool:
    orders = permutations(got.values.values()) if len(got.values) <= 5 else []
    return any(
        agree(probe, expected, Observation(values=dict(zip(got.values, order, strict=True))))
        for order in orders
    )


class Judge:
    """Runs an exercise's probes in order, and stops at the first that shows a fault."""

    def __init__(self, exercise: Exercise, probes: Namespace, observer: Observer) -> None:
        self._exercise, self._probes, self._observer = exercise, probes, observer
        self._seen: dict[int, Observation] = {}

    def verdict(self, with_hidden: bool = True) -> Verdict:
        probes = [probe for probe in self._exercise.probes if with_hidden or not probe.hidden]
        cases = [(probe, case) for probe in probes for case in probe.cases]
        for probe, case in cases:
            if failure := self._failure(probe, case):
                return failure
        scores = [line for p, c in cases if p.scored for _, line in self._scores(p, c)]
        return Verdict(status="passed", summary=verbatim(" ".join(["Passed.", *scores])))

    def _observe(self, probe: RecordedProbe, case: Case) -> Observation:
        if id(case) not in self._seen:
            self._seen[id(case)] = measured(self._observer(probe, case), probe, case, self._probes)
        return self._seen[id(case)]

    def _failure(self, probe: RecordedProbe, case: Case) -> Verdict | None:
        seen = self._observe(probe, case)
        if seen.raised and seen.raised.kind == "NotImplementedError" and seen.raised.lines:
            function, _, line = seen.raised.lines[-1]
            if line.startswith("raise NotImplementedError"):
                return self._unfinished(function)
        if seen.forbidden_call:
            package, _, function = plain_text(seen.forbidden_call).partition(".")
            return _failed(
                f"Your answer calls `{function}` from {package}, directly or through another "
                "function. This exercise asks you to do that part yourself."
            )
        if probe.scored:
            return self._missed_bound(probe, case)
        assert case.expected is not None
        return None if agree(probe, case.expected, seen) else self._wrong(probe, case)

    def _unfinished(self, function: str) -> Verdict:
        if function.partition(".")[0] == self._exercise.name:
            return NOT_STARTED
        return _failed(f"Your answer calls `{function}`, which you have not written yet.")

    def _scores(self, probe: RecordedProbe, case: Case) -> list[tuple[bool, str]]:
        values = {name: float(decode(v)) for name, v in self._observe(probe, case).values.items()}
        bounds = [(n, values[n] >= b, f"at least {b:g}") for n, b in probe.at_least.items()]
        bounds += [(n, values[n] <= b, f"at most {b:g}") for n, b in probe.at_most.items()]
        return [
            (met, f"Your {name} is {values[name]:.4g}; it must be {bound}.")
            for name, met, bound in bounds
        ]

    def _missed_bound(self, probe: RecordedProbe, case: Case) -> Verdict | None:
        if raised := self._observe(probe, case).raised:
            error = messages.error_and_lines(raised, with_message=not probe.hidden)
            return _failed("Not yet.", f"Probe: {probe.label}.\n{error}")
        missed = [line for met, line in self._scores(probe, case) if not met]
        return _failed(" ".join(missed), f"Probe: {probe.label}.") if missed else None

    def _wrong(self, probe: RecordedProbe, case: Case) -> Verdict:
        seen, through, fault, advice = self._observe(probe, case), "", "", ""
        assert case.expected is not None
        if seen.raised:
            fault = messages.error_and_lines(seen.raised, with_message=not probe.hidden)
        elif found := first_difference(probe, case.expected, seen):
            through, fault = found[0], messages.expected_and_got(found[1])
            if not probe.call and _is_reordered(probe, case.expected, seen):
                advice = messages.wrong_order(self._exercise.returns)
        else:
            advice = messages.changed_inputs([n for n in case.inputs if n in seen.changed_inputs])
        mistake = self._known_mistake(probe, through)
        hint = self._exercise.hints.get(mistake, advice)
        if probe.hidden:
            return _failed(hint or _ONLY_ON_HIDDEN, fault if seen.raised else "", mistake)
        evidence = [messages.probe_and_inputs(probe, case, self._probes), fault]
        if seen.raised or evidence[0].count("\n") > _MOST_LINES_FIRST:
            evidence.reverse()  # an error says more than its input, and long inputs bury the fault
        if seen.printed:
            evidence.append("Your code printed:\n" + textwrap.indent(seen.printed, "  "))
        return _failed(hint or "Not yet.", "\n\n".join(filter(None, evidence)), mistake)

    def _known_mistake(self, failed: RecordedProbe, through: str) -> str:
        """The mistake that behaves as the answer does, up to the value that first went wrong.

        Later values only break ties, so that an answer with two faults is told about the first.
        """
        shown = [probe for probe in self._exercise.probes if failed.hidden or not probe.hidden]
        exact = [probe for probe in shown if not probe.scored]
        earlier = exact[: [id(probe) for probe in exact].index(id(failed))]
        suspects = [
            name
            for name in self._exercise.hints
            if all(self._agreements(name, earlier) + self._agreements(name, [failed], through))
        ]
        if len(suspects) > 1:
            counts = {name: sum(self._agreements(name, exact)) for name in suspects}
            suspects = [name for name in suspects if counts[name] == max(counts.values())]
        return suspects[0] if len(suspects) == 1 else ""

    def _agreements(self, name: str, probes: list[RecordedProbe], through: str = "") -> list[bool]:
        return [
            agree(probe, known, self._observe(probe, case), through)
            for probe in probes
            for case in probe.cases
            if (known := case.mistakes.get(name, case.expected))
        ]


def _failed(summary: str, evidence: str = "", mistake: str = "") -> Verdict:
    paragraphs = [verbatim(evidence)] if evidence else []
    return Verdict(status="failed", summary=verbatim(summary), evidence=paragraphs, mistake=mistake)
