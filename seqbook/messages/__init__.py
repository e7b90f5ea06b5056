"""What a learner is told, kept as ids and values, and put into words last.

The words are in the TOML files beside this one: `checks.passed` is `passed` in `checks.toml`.
Stored results name these ids, so an id keeps its meaning and its values for good.
"""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from pydantic import BaseModel


class Message(BaseModel, frozen=True):
    id: str
    values: dict[str, "str | int | float | Message | list[Message]"] = {}

    def render(self, authored: Mapping[str, str] | None = None) -> str:
        """`authored` holds an assignment's own texts by id, such as its hints."""
        if authored and self.id in authored:
            return authored[self.id]
        values = {name: _rendered(value, authored) for name, value in self.values.items()}
        return catalogue()[self.id].format_map(values)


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


def _rendered(value: object, authored: Mapping[str, str] | None) -> object:
    if isinstance(value, list):
        return "\n".join(item.render(authored) for item in value)
    return value.render(authored) if isinstance(value, Message) else value
