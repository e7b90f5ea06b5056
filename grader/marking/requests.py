"""What the page may ask for."""

from typing import Annotated

from pydantic import BaseModel, StringConstraints

Text = Annotated[str, StringConstraints(max_length=20_000)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2_000)]


class View(BaseModel):
    """Who is looking at which question, and how. Every request says so."""

    marker: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
    window: Line
    assignment: str
    question: str
    names: bool = False
    apart: bool = False
    # The answer or group of answers, and the version of the course that the page shows.
    group: str = ""
    version: str = ""


class Marking(View):
    """Only what has changed. Numbers are as they were typed."""

    revision: str
    items: list[int] | None = None
    full: bool = False
    score: Text | None = None
    extra_credit: Text | None = None
    comment: Text | None = None
    # The comment as it stood when the marker began to type.
    comment_was: str = ""


class ItemEdit(View):
    # None for a new item. `was` are the text and points that the marker saw.
    id: int | None = None
    was: tuple[str, float] | None = None
    text: Line
    points: Text
    removed: bool = False


class FileRequest(View):
    number: int
