"""What a learner is told, kept as ids and values, and put into words last.

The words are in the TOML files beside this one: `checks.passed` is `passed` in `checks.toml`.
Stored results name these ids, so an id keeps its meaning and its values for good.

In the words, `{name}` stands for a value, and a list takes a line for each item. `{name:hang}`
indents the value's later lines under its first, and `{name:inline}` keeps a list on one line,
as `{name:list}` does with semicolons and `{name:or}` with that word.
"""

import string
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from seqbook.i18n import current_language, translated

_SEPARATORS = {"inline": " ", "list": "; ", "or": " or "}
_CHINESE_SEPARATORS = {"inline": "", "list": "；", "or": "，或"}


class Message(BaseModel, frozen=True):
    id: str
    values: dict[str, "str | int | float | Message | list[Message]"] = {}

    def render(self, authored: Mapping[str, str] | None = None) -> str:
        """`authored` holds an assignment's own texts by id, such as its hints.

        If the id has no words any more, the value called `otherwise` stands in for them.
        """
        if authored and self.id in authored:
            return translated(authored[self.id])
        if self.id not in catalogue():
            return _rendered(self.values.get("otherwise", self.id), "", authored)
        text = ""
        for literal, name, style, _ in string.Formatter().parse(translated(catalogue()[self.id])):
            text += literal
            if name:
                value = _rendered(self.values.get(name, "?"), style or "", authored)
                column = len(text.rpartition("\n")[2]) if style == "hang" else 0
                text += value.replace("\n", "\n" + " " * column)
        return text


def message(id_: str, /, **values: "str | int | float | Message | list[Message]") -> Message:
    return Message(id=id_, values=values)


def verbatim(text: str) -> Message:
    """Text that is not ours to word, such as an author's or a student's."""
    return message("checks.verbatim", text=text)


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
        return separators.get(style, "\n").join(items)
    if isinstance(value, Message):
        return value.render(authored)
    return format(value, "" if style in ("hang", *_SEPARATORS) else style)
