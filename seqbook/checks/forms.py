"""Words for the form of a value, and the error for an answer whose form is wrong."""

from typing import Any

from seqbook.checks.kinds import kind_of
from seqbook.checks.rules import Opaque
from seqbook.checks.text import plain_text
from seqbook.messages import Message, catalogue, message


class WrongForm(Exception):
    """Raised by a probe that cannot go on with what the answer gave it. Learners read the text."""

    # From `unpack`: the names of the values that it wanted, and the form of what it got.
    wanted: tuple[str, ...] = ()
    returned: Message | None = None


def form_of(value: Any) -> Message:
    if value is None:
        return message("checks.form_none")
    if kind := kind_of(value):
        return kind.describe(value)
    name = plain_text(value.type_name if isinstance(value, Opaque) else type(value).__name__)
    if isinstance(value, list | tuple | set | dict):
        number = "one_item" if len(value) == 1 else "items"
        return message(f"checks.form_{number}", type=name, count=len(value))
    if type(value) in (bool, int, float, str):
        return message(f"checks.form_{name}")
    return message("checks.form_object", type=name)


def checked_form(sent: Message) -> Message:
    """A form that came from a student's process, which could have named any message at all."""
    if not (sent.id.startswith("checks.form_") and sent.id in catalogue()):
        return message("checks.form_other")
    named = {k: v for k, v in sent.values.items() if f"{{{k}}}" in catalogue()[sent.id]}
    return message(sent.id, **{name: plain_text(str(value)) for name, value in named.items()})


def describe(value: Any) -> str:
    """Such as "a tensor of shape [2, 3]". In English, since what a probe says is compared."""
    return form_of(value).in_english()


def unpack(result: Any, *names: str) -> dict[str, Any]:
    """Names the parts of what an answer returned."""
    if len(names) == 1:
        return {names[0]: result}
    if not isinstance(result, tuple | list) or len(result) != len(names):
        error = WrongForm(wrong_count(names, form_of(result)).in_english())
        error.wanted, error.returned = names, form_of(result)
        raise error
    return dict(zip(names, result, strict=True))


def wrong_count(names: tuple[str, ...], returned: Message) -> Message:
    listed = plain_text(", ".join(names))
    return message("checks.wrong_count", count=len(names), names=listed, returned=returned)
