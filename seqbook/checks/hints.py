"""The hints that a learner asks for, one at a time. `NAME.hints.toml` lists them by exercise."""

import contextlib
import tomllib
from pathlib import Path

from seqbook.checks.recording import recordings_near
from seqbook.checks.text import LINE_WIDTH
from seqbook.content import CONTENT
from seqbook.errors import SeqbookError
from seqbook.i18n import joined
from seqbook.i18n.layout import wrapped
from seqbook.messages import listed, message, translated_passage

SUFFIX = ".hints.toml"

Hints = dict[str, list[str]]


def read_hints(path: Path, text: str | None = None) -> Hints:
    """`text` takes the place of the file's own."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig") if text is None else text)
    except (OSError, ValueError) as error:
        raise SeqbookError(_say("unreadable_hints", path=path, error=error)) from None
    for exercise, hints in table.items():
        if not (isinstance(hints, list) and all(isinstance(hint, str) for hint in hints)):
            raise SeqbookError(_say("misshapen_hints", path=path, exercise=exercise))
    return {name: [" ".join(hint.split()) for hint in hints] for name, hints in table.items()}


def hints_near(folder: Path, assignment: str) -> Hints:
    """Those beside the checks that a notebook in `folder` uses, or else the installed ones."""
    name = f"{assignment}{SUFFIX}"
    checks = recordings_near(folder).get(assignment, folder / name)
    places = [folder, checks.parent, CONTENT / "exercises" / assignment]
    return next((read_hints(place / name) for place in places if (place / name).is_file()), {})


def hint_text(folder: Path, assignment: str, exercise: str, number: int) -> str:
    """Never raises, since a call that is left above an answer must not stop its cell."""
    try:
        known = hints_near(folder, assignment)
    except SeqbookError as error:
        return str(error)
    if not (hints := known.get(exercise)):
        others = _say("others_have_hints", names=listed(known)) if known else ""
        return joined(
            _say("no_hints", exercise=exercise, assignment=assignment), " ", others
        ).strip()
    if not (isinstance(number, int) and 1 <= number <= len(hints)):
        return _say("no_such_hint", exercise=exercise, count=len(hints))
    hint = translated_passage(hints[number - 1])
    text = _say("hint", exercise=exercise, number=int(number), count=len(hints), text=hint)
    shown = wrapped(text, LINE_WIDTH, indent="  ")
    if number == len(hints):
        return shown
    return f"{shown}\n\n{_say('next_hint', call=_call(assignment, exercise, number + 1))}"


def self_check_points(folder: Path, assignment: str, question: str) -> str:
    """A written question's hints are points to check an answer against. It may have none."""
    with contextlib.suppress(SeqbookError):
        if points := hints_near(folder, assignment).get(question):
            texts = (wrapped(translated_passage(point), LINE_WIDTH - 4) for point in points)
            rows = [message("checks.point", text=text) for text in texts]
            return message("checks.self_check", points=rows).render()
    return ""


def hint_offer(folder: Path, assignment: str, exercise: str) -> str:
    """How to ask for the first hint, or nothing if there is none."""
    with contextlib.suppress(SeqbookError):  # a damaged file of hints must not hide a verdict
        if hints_near(folder, assignment).get(exercise):
            return _say("hint_offer", call=_call(assignment, exercise, 1))
    return ""


def _say(name: str, **values: object) -> str:
    return message(f"checks.{name}", **{key: str(value) for key, value in values.items()}).render()


def _call(assignment: str, exercise: str, number: int) -> str:
    return f'check("{assignment}", "{exercise}", hint={number})'
