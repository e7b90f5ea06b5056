"""Draws an exercise's probes, and notes what the reference and each known mistake give on them."""

import hashlib
import inspect
from collections.abc import Mapping

import numpy as np

from grader.assignments.assignment import Assignment
from grader.authoring import Probe
from seqbook.checks.forms import describe
from seqbook.checks.frames import Namespace
from seqbook.checks.observe import load_probes, observe
from seqbook.checks.recording import Call, Case, Exercise, Observation, Raised, RecordedProbe
from seqbook.checks.values import decode, encode
from seqbook.checks.verdict import agree, measured
from seqbook.errors import SeqbookError


def with_hidden_probes(assignment: Assignment, exercise: Exercise, secret: str) -> Exercise:
    """The exercise as it is graded: the visible probes, then the same kinds on secret inputs.

    A scored probe runs only in its hidden form, so that an answer is trained once.
    """
    visible = [probe for probe in exercise.probes if not probe.scored]
    if any(case.expected is None for probe in visible for case in probe.cases):
        raise SeqbookError(f"The learners' copy of {exercise.name} lacks its secret answer.")
    if not exercise.is_called:  # it has no inputs
        return exercise
    with assignment.among_its_data(), assignment.locating_errors():
        hidden = record_probes(assignment, exercise, secret)
    return exercise.model_copy(update={"probes": visible + hidden})


def record_probes(assignment: Assignment, exercise: Exercise, secret: str) -> list[RecordedProbe]:
    probes = load_probes(assignment.text("probes.py"))
    with assignment.locating_errors(
        "" if exercise.is_called else f"the cells up to {exercise.name}"
    ):
        reference = assignment.namespace_with(assignment.references[exercise.name], exercise.name)
    mistakes = {}
    for name in exercise.hints:
        with assignment.locating_errors(f"the mistake {name} of {exercise.name}"):
            mistakes[name] = assignment.namespace_with(
                assignment.mistaken(exercise.name, name), exercise.name
            )
    place = f"{assignment.name}/{exercise.name}"
    listed = sorted(
        assignment.check_of(exercise.name).probes, key=lambda p: bool(p.at_least | p.at_most)
    )
    with assignment.at_home():
        recorded = [_draw(probe, str(n), place, secret) for n, probe in enumerate(listed, start=1)]
    if len({probe.id for probe in recorded}) < len(recorded):
        raise SeqbookError(f"{place}: two probes have the same id.")
    for probe in recorded:
        if unknown := {probe.call, probe.measure} - {"", *probes}:
            raise SeqbookError(f"{place}: probes.py has no function {min(unknown)}.")
        probe.method = (inspect.getdoc(probes[probe.call]) or "") if probe.call else ""
        for case in [] if probe.scored else probe.cases:
            case.expected = _observation(exercise, probe, case, reference, probes)
            _require_clean(case.expected, exercise.call_for(probe, case), place, probe.label)
            _require_columns(probe, case.expected, place)
            for name, namespace in mistakes.items():
                seen = _observation(exercise, probe, case, namespace, probes)
                if seen.raised:  # without its lines, which would be the solution's
                    seen.raised = Raised(kind=seen.raised.kind, message=seen.raised.message)
                if not agree(probe, case.expected, seen):
                    case.mistakes[name] = seen
    if not exercise.is_called:
        again = assignment.namespace_with(assignment.references[exercise.name], exercise.name)
        [(probe, case)] = [(probe, case) for probe in recorded for case in probe.cases]
        if not agree(
            probe,
            _observation(exercise, probe, case, again, probes),
            case.expected or Observation(),
        ):
            raise SeqbookError(
                f"{place}: the reference solution gives another answer each time. Seed what it "
                "draws, and say so in the exercise."
            )
    return recorded


def _draw(probe: Probe, number: str, place: str, secret: str) -> RecordedProbe:
    fields = {
        name: value for name, value in vars(probe).items() if name in RecordedProbe.model_fields
    }
    recorded = RecordedProbe(hidden=bool(secret), **fields)
    recorded.id = probe.id or number
    make_inputs = probe.hidden_inputs if secret and probe.hidden_inputs else probe.inputs
    for draw in range(1 if recorded.scored else probe.draws):
        digest = hashlib.sha256(f"{secret}/{place}/{recorded.id}/{draw}".encode()).digest()
        drawn = make_inputs(np.random.default_rng(int.from_bytes(digest[:16])))
        if not isinstance(drawn, Mapping):
            raise SeqbookError(
                f"{place}, on {probe.label}: the function that draws the inputs must return a "
                f'dict, such as {{"x": x}}, and returns {describe(drawn)}.'
            )
        inputs = {name: encode(value) for name, value in drawn.items()}
        truth = inputs.pop("truth", None)
        # The student's process learns this seed, so it shares no bits with that of the inputs.
        recorded.cases.append(Case(inputs=inputs, truth=truth, seed=int.from_bytes(digest[-3:])))
    return recorded


def _observation(
    exercise: Exercise, probe: RecordedProbe, case: Case, answer: Namespace, probes: Namespace
) -> Observation:
    seen = measured(observe(exercise.call_for(probe, case), answer, probes), probe, case, probes)
    seen.printed, seen.others = "", []
    return seen


def _require_clean(reference: Observation, call: Call, place: str, label: str) -> None:
    shapes = {
        mark.shape
        for data in reference.values.values()
        if isinstance(data, dict) and "figure" in data
        for plot in decode(data).plots
        for mark in plot.readings[0]
    }
    if reference.raised:
        problem = _what_raised(reference.raised, call)
    elif reference.forbidden_call:
        problem = f"calls {reference.forbidden_call}, which the exercise forbids"
    elif reference.changed_inputs:
        problem = f"changes {reference.changed_inputs[0]}, which is not in the probe's may_change"
    elif call.form in ("figure", "plotter") and not shapes:
        problem = "draws no figure with data"
    elif "other" in shapes:
        problem = (
            "draws a kind of plot that cannot be compared; docs/answers.md lists those that can"
        )
    elif call.form == "variable" and (
        reference.is_absent or "{'opaque':" in repr(reference.values)
    ):
        held = describe(decode(reference.values.get(call.answer)))
        problem = (
            f"leaves {held} in {call.answer}, which is not plain data or is too large to compare"
        )
    elif not reference.values or "{'opaque':" in repr(reference.values):
        problem = "gives no plain data to compare; give the probe a `call` that extracts some"
    else:
        return
    raise SeqbookError(
        f"{place}{f', on {label}' if label else ''}: the reference solution {problem}"
    )


def _require_columns(probe: RecordedProbe, reference: Observation, place: str) -> None:
    for value in map(decode, reference.values.values() if probe.sorted_by else []):
        names = {*value.columns, *value.index.names} if hasattr(value, "columns") else None
        if names and (unknown := set(probe.sorted_by) - names):
            raise SeqbookError(f"{place}: sorted_by names {min(unknown)}, which is no column.")


def _what_raised(raised: Raised, call: Call) -> str:
    lines = [f"raised {raised.kind}: {raised.message}"]
    lines += [f"    {text}" for _, _, text in raised.lines[-1:]]
    if raised.kind == "NameError" and raised.lines:
        lines.append("A solution runs with only the set-up cells before it.")
    elif call.function:
        lines.append(f"It was called by {call.function} in probes.py.")
    else:
        lines.append(f"It was called as {call.answer}({', '.join(call.inputs)}), by position.")
    return "\n".join(lines)
