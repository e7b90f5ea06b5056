"""What a learner is told, kept as ids and values, and put into words last.

The words are in the TOML files beside this one: `checks.passed` is `passed` in `checks.toml`.
Stored results name these ids, so an id keeps its meaning and its values for good.

In the words, `{name}` stands for a value, and a list takes a line for each item. `{name:hang}`
indents the value's later lines under its first, and `{name:inline}` keeps a list on one line,
as `{name:list}` does with semicolons and `{name:or}` with that word.
"""

import re
import string
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from seqbook.i18n import (
    current_language,
    is_shown_as_written,
    joined,
    reworded,
    speaking,
    translated,
    translation_of,
)
from seqbook.i18n.layout import is_chinese, width_of

_SEPARATORS = {"inline": " ", "list": "; ", "or": " or "}
_CHINESE_SEPARATORS = {"inline": "", "list": "；", "or": "或"}
# These have only punctuation to translate, so they are in no catalogue.
_CHINESE_PUNCTUATION = {
    "{form} ({dtype})": "{form}（{dtype}）",
    "{form}, {value}": "{form}：{value}",
}
# Values that may hold English of ours or of a probe's, such as the name "gradient of x".
_WORDED_VALUES = {"name", "names", "arguments", "function", "source", "error", "problem"}
_WHOLLY_WORDED = {"checks.verbatim", "errors.refused", "checks.at_least", "checks.at_most"}
_LIST_OF_CODE = re.compile(r"`[^`]+`(, `[^`]+`)*")


class Message(BaseModel, frozen=True):
    id: str
    values: dict[str, "str | int | float | Message | list[Message]"] = {}

    def render(self, authored: Mapping[str, str] | None = None) -> str:
        """`authored` holds an assignment's own texts by id, such as its hints.

        If the id has no words any more, the value called `otherwise` stands in for them.
        """
        if authored and self.id in authored:
            return translated_passage(authored[self.id])
        if self.id not in catalogue():
            return _rendered(self.values.get("otherwise", self.id), "", authored)
        text, template, values = "", catalogue()[self.id], self.values
        if current_language() != "en":
            template = _CHINESE_PUNCTUATION.get(template) or translated(template)
            values = {name: _reworded(self.id, name, value) for name, value in values.items()}
        for literal, name, style, _ in string.Formatter().parse(template):
            text = joined(text, literal)
            if name:
                value = _rendered(values.get(name, "?"), style or "", authored)
                column = width_of(text.rpartition("\n")[2]) if style == "hang" else 0
                text = joined(text, value.replace("\n", "\n" + " " * column))
        return text

    def in_english(self) -> str:
        """For text that is stored or compared, which no language may change."""
        with speaking("en"):
            return self.render()


def message(id_: str, /, **values: "str | int | float | Message | list[Message]") -> Message:
    return Message(id=id_, values=values)


def verbatim(text: str) -> Message:
    """Text that is not ours to word, such as an author's or a student's."""
    return message("checks.verbatim", text=text)


def words(id_: str, /, **values: "str | int | float | Message | list[Message]") -> str:
    """For what is shown at once, and never stored."""
    return message(id_, **values).render()


def problem(id_: str, /, **values: str | int) -> str:
    """One of `problems.toml`."""
    return words(f"problems.{id_}", **values)


def listed(names: Iterable[str]) -> str:
    return (", " if current_language() == "en" else "、").join(names)


def translated_passage(english: str) -> str:
    """An author's. One with no current translation stays in English, with a note."""
    if is_shown_as_written() or not english:
        return english
    if chinese := translation_of(english):
        return chinese
    from seqbook.i18n.passages import has_words  # a check seldom needs a parser of Markdown

    return with_stale_note(english) if has_words(english) and not is_chinese(english) else english


def with_stale_note(english: str) -> str:
    return words("editions.stale", english=english)


@cache
def catalogue() -> dict[str, str]:
    return {
        f"{path.stem}.{name}": text
        for path in Path(__file__).parent.glob("*.toml")
        for name, text in tomllib.loads(path.read_text("utf-8")).items()
    }


def _rendered(value: object, style: str, authored: Mapping[str, str] | None) -> str:
    if isinstance(value, list):
        items = filter(None, (item.render(authored) for item in value))
        separators = _SEPARATORS if current_language() == "en" else _CHINESE_SEPARATORS
        return joined(*[part for item in items for part in (separators.get(style, "\n"), item)][1:])
    if isinstance(value, Message):
        return value.render(authored)
    return format(value, "" if style in ("hang", *_SEPARATORS) else style)


def _reworded(id_: str, name: str, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if id_ in _WHOLLY_WORDED:
        return reworded(value)
    if name not in _WORDED_VALUES:
        return value
    if _LIST_OF_CODE.fullmatch(value):
        return listed(f"`{_phrase(each)}`" for each in value[1:-1].split("`, `"))
    return _phrase(value)


def _phrase(text: str) -> str:
    """It may follow an exception's type, or have indices after it. One word is code."""
    if " " in text and (whole := reworded(text)) != text:
        return whole
    kind, middle, indices = re.split(r"(?s)\A(\w+: )?(.*?)((?:\[[^][]*\])*)\Z", text)[1:4]
    return (kind or "") + (reworded(middle) if " " in middle else middle) + indices
