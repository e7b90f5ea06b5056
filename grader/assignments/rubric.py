"""A question's rubric: as the assignment writes it, and as markers have changed it since."""

import re
import unicodedata
from collections.abc import Collection
from difflib import SequenceMatcher

from pydantic import BaseModel

from seqbook.errors import SeqbookError

# An item's text and points.
Written = tuple[str, float]

_HEADING = re.compile(r"^[#*_ ]*(?:rubric|mark scheme)\b[*_.:]*", re.IGNORECASE | re.MULTILINE)
_POINTS = re.compile(
    r"(?:^ *(?:[-*+]|\d+[.)]) +)?[*_]*(?<![^\W_])(?<![.,/])([-+−–]?\d+(?:[.,]\d+)?)\s*"
    r"(?:points?|marks?|pts?)(\s+each\b[^:]*)?[*_]*\s*:[*_]*(?=\s)",
    re.IGNORECASE | re.MULTILINE,
)
_ALIKE = 0.6


class RubricItem(BaseModel, frozen=True):
    id: int
    text: str
    points: float
    # As the assignment last had it. None for an item that a marker added.
    written: Written | None = None
    # Marks go on naming a removed item, so that removing it can be undone.
    removed: bool = False


class Rubric(BaseModel, frozen=True):
    out_of: float
    items: tuple[RubricItem, ...] = ()
    # Whether marks begin at full points. It is settled by the first items, and then stays.
    deducts: bool = False

    def applied(self, ids: Collection[int]) -> list[RubricItem]:
        return [item for item in self.items if item.id in ids and not item.removed]

    def score(self, ids: Collection[int], adjustment: float = 0.0) -> float:
        total = self.out_of * self.deducts + sum(item.points for item in self.applied(ids))
        return round(self._bounded(self._bounded(total) + adjustment), 6)

    def with_item(self, item: RubricItem) -> "Rubric":
        """In the place of the one with its id, or else last."""
        items = {each.id: each for each in self.items} | {item.id: item}
        is_settled = any(each.points for each in self.applied(items.keys() - {item.id}))
        deducts = self.deducts if is_settled or not item.points else item.points < 0
        return self.model_copy(update={"items": tuple(items.values()), "deducts": deducts})

    def following(self, written: list[Written], in_use: Collection[int]) -> "Rubric":
        """After an edit to the assignment. A marker's change stands until the author's next."""
        found, items = _recognised(written, self.items), []
        for place, (text, points) in enumerate(written):
            item = found.get(place) or RubricItem(id=self.next_id + place, text=text, points=points)
            old_text, old_points = item.written or (text, points)
            changes = {
                "text": item.text if text == old_text else text,
                "points": item.points if points == old_points else points,
            }
            items.append(item.model_copy(update=changes | {"written": (text, points)}))
        for item in (item for item in self.items if item not in found.values()):
            is_spent = item.written and item.id not in in_use
            changes = {"written": None, "removed": bool(is_spent) or item.removed}
            items.append(item.model_copy(update=changes))
        is_open = written and not in_use and written != [i.written for i in self.items if i.written]
        signs = {points < 0 for _, points in written if points}
        deducts = signs == {True} if is_open else self.deducts
        return Rubric(out_of=self.out_of, items=tuple(items), deducts=deducts)

    @property
    def next_id(self) -> int:
        return max((item.id for item in self.items), default=0) + 1

    def _bounded(self, score: float) -> float:
        return min(max(score, 0.0), self.out_of)


def split_rubric(model_answer: str) -> tuple[str, list[Written]]:
    """The model answer with any guidance, and the items that stand under the word Rubric."""
    heading = _HEADING.search(model_answer)
    guidance, *parts = _POINTS.split(model_answer[heading.end() :] if heading else "")
    if not (heading and parts):
        return model_answer, []
    notes, items = [model_answer[: heading.start()], guidance], []
    for number, each, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        points = float(re.sub("[−–]", "-", number).replace(",", "."))
        text, *rest = re.split(r"\n\s*\n", text.strip(), maxsplit=1)  # students read an item
        notes += [f"{points:g}{each}." if each else "", *rest]
        items += [(" ".join(one.split()), points) for one in (text.split(";") if each else [text])]
    return "\n\n".join(filter(None, map(str.strip, notes))), items


def read_score(text: str, most: float, least: float = 0.0) -> float:
    """As it is typed, with a point or a comma. "1/3" could be a third, or one out of three."""
    plain = unicodedata.normalize("NFKC", text).strip().replace("−", "-").replace(",", ".")
    if not re.fullmatch(r"[-+]?(\d{1,9}\.?\d{0,20}|\.\d{1,20})", plain):
        raise SeqbookError(f'"{text[:40]}" is not a number of points. Write it as 2, or as 0.5.')
    if not least <= (score := round(float(plain), 4) + 0.0) <= most:
        raise SeqbookError(f"{score:g} is not between {least:g} and {most:g}.")
    return score


def _recognised(written: list[Written], items: tuple[RubricItem, ...]) -> dict[int, RubricItem]:
    """By place in `written`: the item that it is, though reworded or moved."""
    pairs = [
        (SequenceMatcher(None, text, item.written[0], autojunk=False).ratio(), -place, item)
        for place, (text, _) in enumerate(written)
        for item in items
        if item.written
    ]
    found: dict[int, RubricItem] = {}
    for likeness, place, item in sorted(pairs, key=lambda pair: pair[:2], reverse=True):
        if likeness >= _ALIKE and -place not in found and item not in found.values():
            found[-place] = item
    return found
