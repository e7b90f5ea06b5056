"""From what a test cell did to its score, and to what the student and the instructor are told."""

import builtins
import importlib.util
import math
import re
from typing import NamedTuple

from seqbook.checks.recording import Raised, Recording
from seqbook.checks.text import plain_text
from seqbook.errors import SeqbookError
from seqbook.messages import Message, message
from seqbook.running.plain.execution import Outcome
from seqbook.running.plain.matching import Step

_NO_NETWORK = {"URLError", "gaierror", "ConnectionError", "ConnectError", "MaxRetryError"}


class Credit(NamedTuple):
    points: float
    # Why they are fewer than all, for a cell that ran to its end.
    why: Message | None = None
    # For the instructor. If it `is_open`, only they can say what the cell earns.
    doubt: Message | None = None
    is_open: bool = False


def credit(outcome: Outcome, most: float) -> Credit:
    """A test cell that raises earns nothing. Otherwise a number as its last value is its score."""
    reply = outcome.reply
    if outcome.stopped or reply.raised:
        return Credit(0)
    if reply.last_value == "False":
        return Credit(0, message("plain.gave", value="False"))
    try:
        value = float(reply.last_value)
    except ValueError:
        return Credit(most)
    facts = {"value": f"{value:g}", "most": f"{most:g}"}
    if math.isnan(value):
        return Credit(0, message("plain.gave", value="nan"))
    if value < 0 or (value > most and reply.is_numpy):
        return Credit(most, doubt=message("plain.no_score", **facts))
    if value > most and not math.isclose(value, most):
        too_much = message("plain.too_much", **facts)
        return Credit(0, too_much, too_much, True) if most else Credit(0)
    doubt = message("plain.numpy_score", **facts) if reply.is_numpy and value < most else None
    why = message("plain.partly") if value else message("plain.gave", value="0")
    return Credit(most) if math.isclose(value, most) else Credit(value, why, doubt)


def error_of(outcome: Outcome) -> str:
    """Only its kind, and only one of Python's own, if its text could quote a hidden test."""
    if not (raised := outcome.reply.raised):
        return ""
    if outcome.has_seen_hidden:
        return raised.kind if raised.kind in vars(builtins) else "an exception"
    return plain_text(f"{raised.kind}: {raised.message}" if raised.message else raised.kind)


def traceback_of(outcome: Outcome) -> Message:
    raised = outcome.reply.raised
    lines = [
        message(
            "checks.raised_at",
            function="the test" if name == "<module>" else plain_text(name),
            line=number,
            code=plain_text(code),
        )
        for name, number, code in (raised.lines if raised and not outcome.has_seen_hidden else [])
    ]
    return message("checks.lines", lines=[message("plain.error", error=error_of(outcome)), *lines])


def note_on(notebook: str, step: Step, outcome: Outcome) -> Message | None:
    """What went wrong in a cell that is not a test."""
    raised = outcome.reply.raised
    if outcome.stopped:
        what = message("plain.stopped", why=outcome.stopped)
    elif raised and raised.kind != "NotImplementedError":
        what = message("running.raised", error=error_of(outcome))
    elif outcome.reply.refused and not outcome.has_seen_hidden:
        what = message("plain.refused", command=plain_text(outcome.reply.refused))
    else:
        return None
    which = "plain.note" if step.number else "plain.note_on_restored"
    return message(which, notebook=notebook, cell=step.number, what=what)


def lack_behind(raised: Raised, recording: Recording) -> Message | None:
    """What the code may have had where it was written, and has not here.

    A library that the assignment itself uses is the grader's lack, and must not become a score.
    """
    quoted = re.findall(r"'([^']+)'", raised.message)
    name = plain_text(quoted[-1] if quoted else raised.message)
    if raised.kind == "ModuleNotFoundError":
        package = name.partition(".")[0]
        is_used = package in {each.partition(".")[0] for each in recording.libraries}
        if is_used and not importlib.util.find_spec(package):
            raise SeqbookError(
                f"{recording.assignment} imports {package}, which is not installed where notebooks "
                "are run. Install it beside seqbook, and grade again."
            )
        return message("running.missing_module", module=name)
    if raised.kind == "FileNotFoundError":
        return message("running.missing_file", file=name)
    return message("plain.network") if raised.kind in _NO_NETWORK else None
