"""What a failed check shows: the probe and its inputs, the values that differ, or the error."""

from itertools import islice
from typing import Any

from seqbook.checks.figures.comparing import shown_and_counted
from seqbook.checks.figures.plots import Mark, Picture
from seqbook.checks.forms import checked_form, form_of, wrong_count
from seqbook.checks.kinds import kind_of
from seqbook.checks.recording import Case, Raised, RecordedProbe
from seqbook.checks.rules import WIDTH, Difference, Opaque
from seqbook.checks.text import plain_text
from seqbook.checks.values import decode, is_loaded
from seqbook.messages import Message, message, verbatim

_MOST_LINES, _MOST_ITEMS = 24, 80


def lines(*items: Message) -> Message:
    return message("checks.lines", lines=list(items))


def label(probe: RecordedProbe) -> Message:
    return message("checks.probe", label=_label_of(probe))


def _label_of(probe: RecordedProbe) -> Message:
    return message(f"label.{probe.id}", otherwise=f"#{probe.id}")


def probe_and_inputs(probe: RecordedProbe, case: Case) -> Message:
    inputs = [_input(name, data) for name, data in case.inputs.items()]
    return lines(label(probe), message(f"method.{probe.id}", otherwise=""), *inputs)


def _input(name: str, data: Any) -> Message:
    if is_loaded(data):
        return message("checks.large_input", name=name, source=data["loaded"].replace("_", " "))
    shown = show(value := decode(data))
    # Half of a model's weights would help nobody.
    if isinstance(value, dict) and shown.endswith("\n…") and all(map(kind_of, value.values())):
        return message("checks.large_input", name=name, source=form_of(value))
    return message("checks.input", name=name, value=shown)


def already_right(probes: list[RecordedProbe], names: list[str]) -> Message | None:
    rows = [message("diagnosis.passes", label=_label_of(probe)) for probe in probes]
    if names:
        rows.append(message("diagnosis.right_values", names=", ".join(f"`{n}`" for n in names)))
    return message("diagnosis.already_right", rows=rows) if rows else None


def expected_and_got(difference: Difference) -> Message:
    expected, got = difference.expected, difference.got
    if isinstance(expected, bool) or expected is got is None:
        return difference.summary
    sides = {"expected": _side(expected), "got": _side(got)}
    if isinstance(expected, float) and isinstance(got, float) and show(expected) == show(got):
        sides = {"expected": f"{expected:.12g}", "got": f"{got:.12g}"}
    return message("checks.expected_and_got", difference=difference.summary, **sides)


def _side(value: Any) -> str | Message:
    """A figure is told in words, which stay a message until they are shown."""
    if isinstance(value, Mark):
        return shown_and_counted(value)
    return form_of(value) if isinstance(value, Picture) else show(value)


def error_and_lines(raised: Raised, hidden: bool) -> Message:
    """After hidden inputs the error's own text is left out, since it could quote them."""
    told = raised.message and not hidden
    error = plain_text(f"{raised.kind}: {raised.message}" if told else raised.kind)
    if raised.lines:
        return message("checks.raised", error=error, lines=places(raised.lines))
    if hidden:
        return message("checks.unusable")
    if raised.wanted and raised.returned:
        return wrong_count(raised.wanted, checked_form(raised.returned))
    if raised.kind == "WrongForm":
        return verbatim(plain_text(raised.message))
    if "modified by an inplace operation" in raised.message:  # PyTorch gives it no type of its own
        return message("checks.changed_in_place")
    if raised.returned:
        return message(
            "checks.unusable_result", returned=checked_form(raised.returned), error=error
        )
    return message("checks.unusable_because", error=error)


def places(lines: list[tuple[str, int, str]]) -> list[Message]:
    return [
        message("checks.raised_at", function=plain_text(name), line=line, code=plain_text(code))
        for name, line, code in lines[-4:]
    ]


def show(value: Any) -> str:
    shown = _text(value).splitlines()
    return "\n".join(shown[:_MOST_LINES] + ["…"] * (len(shown) > _MOST_LINES))


def _text(value: Any) -> str:
    if kind := kind_of(value):
        return kind.show(value)
    if isinstance(value, dict):
        items = [_hanging(f"{_text(k)}: ", _text(v)) for k, v in islice(value.items(), _MOST_ITEMS)]
        return _bracketed("{}", items, len(value))
    if isinstance(value, list | tuple | set):
        brackets = {list: "[]", tuple: "()", set: "{}"}[type(value)]
        ordered = sorted(value, key=repr) if isinstance(value, set) else value
        return _bracketed(brackets, [_text(item) for item in ordered[:_MOST_ITEMS]], len(value))
    if isinstance(value, float):
        return repr(float(f"{value:.6g}"))
    return plain_text(f"<{value.type_name}>" if isinstance(value, Opaque) else repr(value))


def _bracketed(brackets: str, items: list[str], length: int) -> str:
    """Short items share a line; one that spans lines starts its own."""
    rows: list[str] = []
    for item in items + ["…"] * (length > len(items)):
        if rows and "\n" not in rows[-1] + item and len(rows[-1] + item) < WIDTH:
            rows[-1] += f", {item}"
        else:
            rows.append(item)
    return _hanging(brackets[0], ",\n".join(rows)) + brackets[1]


def _hanging(start: str, text: str) -> str:
    return start + text.replace("\n", "\n" + " " * len(start))
