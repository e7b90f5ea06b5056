"""A figure as a kind of value. Matplotlib is imported only where one has been drawn."""

import sys
from typing import Any

import numpy as np

from seqbook.checks.figures.comparing import difference, shown
from seqbook.checks.figures.plots import Mark, Picture, Plot
from seqbook.checks.rules import Difference, Rules
from seqbook.messages import Message, message


def figure_behind(value: Any) -> Any:
    """That of whatever a drawing call returns: axes, an array of them, lines, a seaborn grid."""
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        parts = value.flat[:5] if isinstance(value, np.ndarray) else value[:5]
        return next(filter(None, map(figure_behind, parts)), None)
    if type(value).__module__.startswith("seaborn"):
        value = getattr(value, "figure", None)
    return value.get_figure(root=True) if _is_artist(value) else None


def picture_of(figure: Any) -> Picture:
    from seqbook.checks.figures.reading import read_figure

    try:
        return read_figure(figure)
    except Exception:  # whatever it shows, it is not what a reference does
        return Picture(plots=[Plot(readings=[[Mark(shape="other", rows=[(0,)])]])])


def _is_artist(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("matplotlib.artist"), "Artist", ()))


class Figure:
    tag = "figure"

    def holds(self, value: object) -> bool:
        return isinstance(value, Picture | Mark) or _is_artist(value)

    def encode(self, value: Any) -> Any:
        return {self.tag: self._picture(value).model_dump_json(exclude_defaults=True)}

    def decode(self, parts: dict[str, Any]) -> Any:
        return Picture.model_validate_json(parts[self.tag])

    def describe(self, value: Any) -> Message:
        count = len(self._picture(value).plots)
        return message("checks.form_figure" if count == 1 else "checks.form_plots", count=count)

    def compare(self, name: str, expected: Any, got: Any, rules: Rules) -> Difference | None:
        return difference(expected, got, rules)

    def show(self, value: Any) -> str:
        return shown(value) if isinstance(value, Mark) else f"<{self.describe(value).in_english()}>"

    def _picture(self, value: Any) -> Picture:
        return value if isinstance(value, Picture) else picture_of(figure_behind(value))
