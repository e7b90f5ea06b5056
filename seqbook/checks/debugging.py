"""Gives a learner the input on which their answer fails, as variables of their notebook."""

import contextlib
import functools
import inspect
from collections.abc import Iterator
from typing import Any

from seqbook.checks.diagnosis.exceptions import described
from seqbook.checks.frames import Namespace
from seqbook.checks.observe import observe, resolve
from seqbook.checks.recording import Case, Exercise, RecordedProbe
from seqbook.checks.values import decode
from seqbook.messages import Message, listed, message

# What earlier calls have set. Only that is ever replaced.
_ours: dict[str, Any] = {}


class _Enough(BaseException):
    pass


def hand_over_input(
    exercise: Exercise, probe: RecordedProbe, case: Case, learner: Namespace, probes: Namespace
) -> Message:
    arguments = _arguments(exercise, probe, case, learner, probes)
    given = arguments or {name: resolve(data, probes) for name, data in case.inputs.items()}
    names = {name: _set(name, value, learner) for name, value in given.items()}
    rows = [
        message("diagnosis.variable", name=names[name], form=described(value))
        for name, value in given.items()
    ]
    if case.expected:
        expected = {name: decode(data) for name, data in case.expected.values.items()}
        keys = listed(map(repr, expected))
        rows.append(
            message("checks.debug_expected", name=_set("expected", expected, learner), keys=keys)
        )
    if arguments:
        rows.append(
            message("checks.debug_call", call=f"{exercise.name}({', '.join(names.values())})")
        )
    return message("checks.debug_set", label=message(f"label.{probe.id}"), rows=rows)


@contextlib.contextmanager
def without_handed_inputs(learner: Namespace) -> Iterator[None]:
    """An answer that reads one by mistake must fail here, as it will when it is graded."""
    hidden = {
        name: learner.pop(name) for name in _ours if learner.get(name, _Enough) is _ours[name]
    }
    try:
        yield
    finally:
        learner.update(hidden)


def _arguments(
    exercise: Exercise, probe: RecordedProbe, case: Case, learner: Namespace, probes: Namespace
) -> dict[str, Any]:
    """Those of the probe's first call of a function, since a probe may build some of them."""
    answer, found = learner[exercise.name], dict[str, Any]()
    kinds = {each.kind for each in inspect.signature(answer).parameters.values()}
    if inspect.isclass(answer) or kinds - {inspect.Parameter.POSITIONAL_OR_KEYWORD}:
        return found

    @functools.wraps(answer)
    def catch(*arguments: Any, **options: Any) -> None:
        found.update(inspect.signature(answer).bind(*arguments, **options).arguments)
        raise _Enough

    with contextlib.suppress(_Enough):
        observe(exercise.call_for(probe, case), {exercise.name: catch}, probes)
    return found


def _set(name: str, value: Any, learner: Namespace) -> str:
    """A name that the learner uses keeps its value, and this one gets an underscore."""
    while name in learner and learner[name] is not _ours.get(name, _Enough):
        name += "_"
    learner[name] = _ours[name] = value
    return name
