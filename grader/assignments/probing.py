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
from seqbook.checks.values import encode
from seqbook.checks.verdict import agree, measured
from seqbook.errors import SeqbookError


def with_hidden_probes(assignment: Assignment, exercise: Exercise, secret: str) -> Exercise:
    """The exercise as it is graded: the visible probes, then the same kinds on secret inputs.

    A scored probe runs only in its hidden form, so that an answer is trained once.
    """
    visible = [probe for probe in exercise.probes if not probe.scored]
    with assignment.among_its_data(), assignment.locating_errors():
        hidden = record_probes(assignment, exercise, secret)
    return exercise.model_copy(update={"probes": visible + hidden})


def record_probes(assignment: Assignment, exercise: Exercise, secret: str) -> list[RecordedProbe]:
    probes = load_probes(assignment.text("probes.py"))
    reference = assignment.namespace_with(assignment.references[exercise.name])
    mistakes = {}
    for name in exercise.hints:
        with assignment.locating_errors(f"the mistake {name} of {exercise.name}"):
            mistakes[name] = assignment.namespace_with(assignment.mistaken(exercise.name, name))
    place = f"{assignment.name}/{exercise.name}"
    listed = sorted(
        assignment.checks[exercise.name].probes, key=lambda p: bool(p.at_least | p.at_most)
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
            for name, namespace in mistakes.items():
                seen = _observation(exercise, probe, case, namespace, probes)
                if seen.raised:  # without its lines, which would be the solution's
                    seen.raised = Raised(kind=seen.raised.kind, message=seen.raised.message)
                if not agree(probe, case.expected, seen):
                    case.mistakes[name] = seen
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
    seen.printed = ""
    return seen


def _require_clean(reference: Observation, call: Call, place: str, label: str) -> None:
    if reference.raised:
        problem = _what_raised(reference.raised, call)
    elif reference.forbidden_call:
        problem = f"calls {reference.forbidden_call}, which the exercise forbids"
    elif reference.changed_inputs:
        problem = f"changes {reference.changed_inputs[0]}, which is not in the probe's may_change"
    elif not reference.values or "{'opaque':" in repr(reference.values):
        problem = "gives no plain data to compare; give the probe a `call` that extracts some"
    else:
        return
    raise SeqbookError(f"{place}, on {label}: the reference solution {problem}")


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
