"""What a figure shows, with nothing of how it was drawn or styled."""

from typing import Literal

from pydantic import BaseModel

Shape = Literal[
    "line",
    "steps",
    "points",
    "shades",
    "bars",
    "horizontal_bars",
    "boxes",
    "horizontal_boxes",
    "slices",
    "level",
    "upright",
    "errors",
    "area",
    "image",
    "other",
]
# A place on an axis of dates or categories is text.
Row = tuple[float | str, ...]
# The name of a place between two labelled ticks, which may be any.
UNLABELLED = "…"


class Mark(BaseModel, frozen=True):
    """One line, or all the points or bars of one colour."""

    shape: Shape
    rows: list[Row]
    # What the legend calls it.
    label: str = ""


class Plot(BaseModel, frozen=True):
    """One pair of axes."""

    title: str = ""
    x_label: str = ""
    y_label: str = ""
    x_scale: str = "linear"
    y_scale: str = "linear"
    # Those that were set, and did not follow from the data.
    x_limits: tuple[float, float] | None = None
    y_limits: tuple[float, float] | None = None
    # The marks as a reader sees them. A month may be read as its first day, its last or its name.
    readings: list[list[Mark]]
    # At their bare positions, if ticks give those other names.
    as_drawn: list[Mark] = []


class Picture(BaseModel, frozen=True):
    """A whole figure."""

    title: str = ""
    plots: list[Plot]
