"""Judges observations. In `seqbook grade` this runs outside the student's process."""

from collections.abc import Callable
from itertools import permutations, takewhile
from typing import Literal

from pydantic import BaseModel

from seqbook.checks import evidence
from seqbook.checks.forms import WrongForm
from seqbook.checks.frames import Namespace
from seqbook.checks.observe import describe_error, resolve
from seqbook.checks.recording import Case, Exercise, Leftover, Observation, RecordedProbe
from seqbook.checks.rules import Difference
from seqbook.checks.secrecy import forms_in, wrong_form
from seqbook.checks.text import LINE_WIDTH, plain_text
from seqbook.checks.values import decode, encode
from seqbook.i18n.layout import wrapped
from seqbook.messages import Message, message

Observer = Callable[[RecordedProbe, Case], Observation]

_MOST_LINES_FIRST = 20
# Keys of the encodings that say what type their numbers have.
_TYPED = {"dtype", "table", "series", "figure"}
_PASSED, _NOT_YET = message("checks.passed"), message("checks.not_yet")
RIGHT_FORM = message("checks.right_form")


class Verdict(BaseModel, frozen=True):
    """It holds ids and no words of ours or the author's, so those can be mended afterwards."""

    status: Literal["passed", "not-started", "failed"]
    summary: Message
    # One for each paragraph.
    evidence: list[Message] = []
    # The id of the known mistake that the answer makes.
    mistake: str = ""
    # Or else the kind of fault that a diagnosis found, as `faults.toml` names it.
    fault: str = ""

    @property
    def is_unexplained(self) -> bool:
        return self.summary == _NOT_YET

    def summary_text(self, exercise: Exercise) -> str:
        return self.summary.render(exercise.authored)

    def evidence_text(self, exercise: Exercise) -> str:
        paragraphs = [each.render(exercise.authored) for each in self.evidence]
        return "\n\n".join(
            text if "\n" in text else wrapped(text, LINE_WIDTH) for text in paragraphs
        )

    def report(self, exercise: Exercise) -> str:
        mark = {"passed": "✓", "not-started": "○", "failed": "✗"}[self.status]
        mark = "?" if self.summary == RIGHT_FORM else mark
        headline = f"{mark} {exercise.name}: {self.summary_text(exercise)}"
        headline = wrapped(headline, LINE_WIDTH, indent="  ")
        return f"{headline}\n\n{self.evidence_text(exercise)}".strip()

    def building_on(self, failing: list[str]) -> "Verdict":
        """Points to earlier exercises, in which the fault may lie."""
        if not failing or self.status != "failed" or self.mistake:
            return self
        note = message("checks.builds_on", names=", ".join(f"`{name}`" for name in failing))
        return self.model_copy(update={"evidence": [note, *self.evidence]})


def not_started(exercise: Exercise) -> Verdict:
    is_given = exercise.form == "variable" and f"\n{exercise.name} = " in f"\n{exercise.stub}"
    if exercise.is_called or is_given:
        return NOT_STARTED
    summary = message(f"checks.no_{exercise.form}", name=exercise.name)
    return Verdict(status="not-started", summary=summary)


NOT_STARTED = Verdict(status="not-started", summary=message("checks.not_started"))


def measured(seen: Observation, probe: RecordedProbe, case: Case, probes: Namespace) -> Observation:
    """Turns raw observations into what is compared, using the truth that the answer never saw."""
    if seen.raised or not probe.measure:
        return seen
    truth = resolve(case.truth, probes)
    try:
        values = probes[probe.measure]({k: decode(v) for k, v in seen.values.items()}, truth)
    except ImportError:
        raise  # this machine's fault
    except Exception as error:
        # The reference passes through the same function, so the answer's form is at fault.
        problem = describe_error(error, {}).model_copy(update={"lines": []})
        if not isinstance(error, WrongForm):
            problem.returned = message("checks.form_other")
        return seen.model_copy(update={"values": {}, "raised": problem})
    return seen.model_copy(update={"values": {k: encode(v) for k, v in values.items()}})


def first_difference(
    probe: RecordedProbe, expected: Observation, got: Observation, through: str = ""
) -> tuple[str, Difference] | None:
    """The first value that differs, with its name; values after `through` are not compared."""
    comparison = probe.rules
    for name, data in expected.values.items():
        theirs = got.values.get(name)
        # Most right answers agree to the bit. Not so for other types, since 1 == True.
        is_same = isinstance(data, dict) and bool(data.keys() & _TYPED) and data == theirs
        if not is_same and (found := comparison.difference(name, *decode([data, theirs]))):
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
        # The input that is being judged, and afterwards the one that failed.
        self.reached: tuple[RecordedProbe, Case] | None = None

    def verdict(self, with_hidden: bool = True) -> Verdict:
        probes = [probe for probe in self._exercise.probes if with_hidden or not probe.hidden]
        cases = [(probe, case) for probe in probes for case in probe.cases]
        for probe, case in cases:
            self.reached = probe, case
            if failure := self._failure(probe, case):
                return failure
        scores = [line for p, c in cases if p.scored for _, line in self._scores(p, c)]
        summary = message("checks.passed_with_scores", scores=scores) if scores else _PASSED
        is_open = any(not p.scored and case.expected is None for p, case in cases)
        return Verdict(status="passed", summary=RIGHT_FORM if is_open else summary)

    def _observe(self, probe: RecordedProbe, case: Case) -> Observation:
        if id(case) not in self._seen:
            seen = self._observer(probe, case)
            others = (Observation(values={"figure": other}) for other in seen.others)
            if seen.others and case.expected and not agree(probe, case.expected, seen):
                seen = next((each for each in others if agree(probe, case.expected, each)), seen)
            self._seen[id(case)] = measured(seen, probe, case, self._probes)
        return self._seen[id(case)]

    def _failure(self, probe: RecordedProbe, case: Case) -> Verdict | None:
        seen = self._observe(probe, case)
        if seen.is_absent:
            return not_started(self._exercise)
        if seen.raised and seen.raised.kind == "NotImplementedError" and seen.raised.lines:
            function, line, code = seen.raised.lines[-1]
            if code.startswith("raise NotImplementedError"):
                return self._unfinished(plain_text(function), line, seen.leftover)
        if seen.forbidden_call:
            package, _, function = plain_text(seen.forbidden_call).partition(".")
            return _failed(message("checks.forbidden", function=function, package=package))
        if probe.scored:
            return self._missed_bound(probe, case)
        if case.expected and agree(probe, case.expected, seen):
            return None
        return self._in_secret(probe, case) if self._exercise.secret else self._wrong(probe, case)

    def _unfinished(self, function: str, line: int, leftover: Leftover) -> Verdict:
        if leftover:
            fault = "code_below_raise" if leftover == "code below" else "raise_reached"
            return _failed(message(f"checks.{fault}", function=function, line=line))
        if function.partition(".")[0] == self._exercise.name:
            return NOT_STARTED
        return _failed(message("checks.unwritten_helper", function=function))

    def _scores(self, probe: RecordedProbe, case: Case) -> list[tuple[bool, Message]]:
        scores = {name: float(decode(v)) for name, v in self._observe(probe, case).values.items()}
        bounds = [("at_least", n, b, scores[n] >= b) for n, b in probe.at_least.items()]
        bounds += [("at_most", n, b, scores[n] <= b) for n, b in probe.at_most.items()]
        return [
            (
                met,
                message(
                    f"checks.{side}", name=name, score=f"{scores[name]:.4g}", bound=f"{bound:g}"
                ),
            )
            for side, name, bound, met in bounds
        ]

    def _missed_bound(self, probe: RecordedProbe, case: Case) -> Verdict | None:
        label = evidence.label(probe)
        if raised := self._observe(probe, case).raised:
            return _failed(
                _NOT_YET, evidence.lines(label, evidence.error_and_lines(raised, probe.hidden))
            )
        missed = [line for met, line in self._scores(probe, case) if not met]
        return _failed(message("checks.missed_bounds", scores=missed), label) if missed else None

    def _in_secret(self, probe: RecordedProbe, case: Case) -> Verdict | None:
        """Tells of the answer's form and its known mistakes, and nothing of the expected values."""
        seen = self._observe(probe, case)
        inputs = None if probe.hidden else self._inputs(probe, case)
        if seen.raised:
            return _failed(_NOT_YET, evidence.error_and_lines(seen.raised, probe.hidden), inputs)
        found = case.expected and first_difference(probe, case.expected, seen)
        if found and (mistake := self._known_mistake(probe, found[0])):
            return _failed(message(f"hint.{mistake}", otherwise=_NOT_YET), inputs, mistake=mistake)
        if fault := wrong_form(forms_in(case.expected) if case.expected else case.forms, seen):
            return _failed(_NOT_YET, inputs, None if probe.hidden else fault)
        if seen.changed_inputs:
            return _failed(_changed_inputs("checks.changed_arguments", case, seen), inputs)
        return _failed(message("checks.wrong_secret"), inputs) if case.expected else None

    def _inputs(self, probe: RecordedProbe, case: Case) -> Message | None:
        return evidence.probe_and_inputs(probe, case) if self._exercise.is_called else None

    def _wrong(self, probe: RecordedProbe, case: Case) -> Verdict:
        seen, through, fault = self._observe(probe, case), "", None
        summary = message("checks.only_on_hidden") if probe.hidden else _NOT_YET
        assert case.expected is not None
        if seen.raised:
            fault = evidence.error_and_lines(seen.raised, probe.hidden)
        elif found := first_difference(probe, case.expected, seen):
            through, fault = found[0], evidence.expected_and_got(found[1])
            if not probe.call and _is_reordered(probe, case.expected, seen):
                summary = message("checks.wrong_order", names=", ".join(self._exercise.returns))
        else:
            summary = _changed_inputs("checks.changed_inputs", case, seen)
        if mistake := self._known_mistake(probe, through):
            summary = message(f"hint.{mistake}", otherwise=summary)
        if probe.hidden:
            shown = evidence.label(probe), fault if seen.raised else None
            return _failed(summary, *shown, mistake=mistake)
        inputs = self._inputs(probe, case)
        printed = message("checks.printed", text=plain_text(seen.printed)) if seen.printed else None
        # Without a known mistake, a diagnosis says this of all the probes.
        earlier = takewhile(lambda each: each is not probe, self._exercise.probes)
        right = evidence.already_right([*earlier], []) if mistake else None
        # An error says more than its input, and long inputs bury the fault.
        if seen.raised or (inputs and inputs.in_english().count("\n") > _MOST_LINES_FIRST):
            return _failed(summary, fault, inputs, printed, right, mistake=mistake)
        return _failed(summary, inputs, fault, printed, right, mistake=mistake)

    def _known_mistake(self, failed: RecordedProbe, through: str) -> str:
        """The mistake that behaves as the answer does, up to the value that first went wrong.

        Later values only break ties, so that an answer with two faults is told about the first.
        """
        exact = [p for p in self._exercise.probes if not p.scored and p.hidden <= failed.hidden]
        earlier = exact[: [id(probe) for probe in exact].index(id(failed))]
        names = list(self._exercise.hints)
        later = [name for name in names if not any(name in case.mistakes for case in failed.cases)]
        suspects = [
            name
            for name in names
            if all(self._agreements(name, earlier) + self._agreements(name, [failed], through))
            and all(self._bears_out(name, later, p, c, through) for p in exact for c in p.cases)
        ]
        if len(suspects) > 1:
            counts = {name: sum(self._agreements(name, exact)) for name in suspects}
            suspects = [name for name in suspects if counts[name] == max(counts.values())]
        return suspects[0] if len(suspects) == 1 else ""

    def _bears_out(
        self, name: str, later: list[str], probe: RecordedProbe, case: Case, through: str
    ) -> bool:
        """Different faults often agree on a small input, so every later input must agree too.

        Only a second fault excuses one: an error, a NaN, or one of the `later` mistakes, which the
        failed probe does not show.
        """
        assert case.expected is not None
        seen = self._observe(probe, case)
        if seen.raised or agree(probe, case.mistakes.get(name, case.expected), seen, through):
            return True
        found = first_difference(probe, case.expected, seen, through)
        return found is not None and (
            found[1].summary.id == "checks.not_finite"
            or any(
                agree(probe, case.mistakes[m], seen, through) for m in later if m in case.mistakes
            )
        )

    def _agreements(self, name: str, probes: list[RecordedProbe], through: str = "") -> list[bool]:
        return [
            agree(probe, known, self._observe(probe, case), through)
            for probe in probes
            for case in probe.cases
            if (known := case.mistakes.get(name, case.expected))
        ]


def _changed_inputs(fault: str, case: Case, seen: Observation) -> Message:
    return message(
        fault, names=", ".join(f"`{n}`" for n in case.inputs if n in seen.changed_inputs)
    )


def _failed(summary: Message, *paragraphs: Message | None, mistake: str = "") -> Verdict:
    shown = [paragraph for paragraph in paragraphs if paragraph]
    return Verdict(status="failed", summary=summary, evidence=shown, mistake=mistake)
