"""What a learner may know of an exercise whose expected answer is secret: only its form."""

from typing import Any

from seqbook.checks.forms import form_of
from seqbook.checks.recording import Exercise, Observation, Recording
from seqbook.checks.rules import is_number
from seqbook.checks.values import decode
from seqbook.messages import Message, message


def for_learners(recording: Recording) -> Recording:
    """Even the digest goes: with the notebook in hand, one could try answers against it."""
    if not recording.has_secrets:
        return recording
    exercises = [without_answers(each) if each.secret else each for each in recording.exercises]
    return recording.model_copy(update={"exercises": exercises, "source_digest": ""})


def without_answers(exercise: Exercise) -> Exercise:
    exercise = exercise.model_copy(deep=True, update={"hints": {}})
    for case in (case for probe in exercise.probes for case in probe.cases):
        if case.expected:
            case.forms, case.truth = forms_in(case.expected), None
        case.expected, case.mistakes = None, {}
    # The learner's check cannot measure without the truth, and what is measured may give it away.
    for probe in (each for each in exercise.probes if each.measure and not each.scored):
        probe.measure = ""
        for case in probe.cases:
            case.forms = {}
    return exercise


def forms_in(seen: Observation) -> dict[str, Message]:
    return {name: _form(decode(data)) for name, data in seen.values.items()}


def wrong_form(forms: dict[str, Message], seen: Observation) -> Message | None:
    for name, wanted in forms.items():
        if (held := _form(decode(seen.values.get(name)))) != wanted:
            return message("checks.wrong_type", name=name, expected=wanted, got=held)
    return None


def _form(value: Any) -> Message:
    """Those that pass for each other have one form, so that it never tells 3 from 3.5."""
    if getattr(value, "shape", None) == ():
        value = value.item()
    return form_of(0.0 if is_number(value) else list(value) if isinstance(value, tuple) else value)
