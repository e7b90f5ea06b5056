"""Remembers the figures that a notebook's cells make, since Jupyter closes each as it shows it."""

import contextlib
import functools
import re
import sys
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from seqbook.digests import short_digest

_MAY_DRAW = re.compile(r"matplotlib|seaborn|pylab|\.(plot|hist|boxplot)\b")


@dataclass(eq=False)
class _Drawing:
    figure: Any
    # The id of its cell, if the front end tells it, and a digest of the cell's text.
    cell: tuple[str, str]
    # The exercise whose check came next.
    claimed_by: str = ""


_drawings: deque[_Drawing] = deque(maxlen=30)
# A variable may still hold one that its cell no longer draws.
_outdated: weakref.WeakSet[Any] = weakref.WeakSet()
_running = ["", ""]


def text_digest(source: str) -> str:
    return short_digest("".join(source.split()).encode(errors="replace"))


def may_draw(source: str) -> bool:
    return bool(_MAY_DRAW.search(source))


def begin_cell(name: str, source: str) -> None:
    _running[:] = name, text_digest(source)
    if "matplotlib.figure" in sys.modules or may_draw(source):
        with contextlib.suppress(ImportError):  # the cell will say so itself
            _watch()


def follow_notebook() -> None:
    """Does nothing outside IPython."""

    def before(info: Any) -> None:
        name = getattr(info, "cell_id", None) or ""
        _forget([each for each in _drawings if name and each.cell[0] == name])  # it is run again
        begin_cell(name, info.raw_cell or "")

    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        shell.events.register("pre_run_cell", before)


def claim(exercise: str) -> None:
    """What was drawn since the last check is taken to be meant for this one."""
    if new := [each for each in _drawings if not each.claimed_by]:
        # Without ids, there is no telling that a cell was edited and run again.
        _forget([d for d in _drawings if d.claimed_by == exercise and not d.cell[0]])
    for drawing in new:
        drawing.claimed_by = exercise


def figures_for(
    exercise: str, foreign: Sequence[str], named: Any = None
) -> tuple[list[Any], list[Any]]:
    """Those that seem to be meant for it, likeliest first, and the learner's others.

    `named` is the figure that has the exercise's name, if one has.
    """
    own = [each for each in reversed(_drawings) if not set(each.cell) & set(foreign)]
    meant = [d for d in own if d.cell[0] == exercise or d.claimed_by in (exercise, "")]
    meant.sort(key=lambda each: (each.cell[0] != exercise, not each.claimed_by))
    likely = sorted((each.figure for each in meant), key=lambda figure: figure is not named)
    if named is not None and named not in _outdated:
        likely.append(named)
    return likely, [each.figure for each in own if each not in meant]


def latest() -> object:
    """It changes whenever a figure is made."""
    return _drawings[-1] if _drawings else None


@contextlib.contextmanager
def on_a_blank_page() -> Iterator[None]:
    """Only what is drawn meanwhile is known or open. It is never shown, and then forgotten."""
    from matplotlib import pyplot
    from matplotlib._pylab_helpers import Gcf

    _watch()
    open_before, known_before, show = Gcf.figs.copy(), list(_drawings), pyplot.show
    Gcf.figs.clear()
    _drawings.clear()
    pyplot.show = functools.wraps(show)(lambda *_, **__: pyplot.close("all"))
    try:
        yield
    finally:
        pyplot.close("all")
        pyplot.show = show
        Gcf.figs.update(open_before)
        _drawings.clear()
        _drawings.extend(known_before)


def _forget(drawings: list[_Drawing]) -> None:
    for drawing in drawings:
        _drawings.remove(drawing)
        _outdated.add(drawing.figure)


@functools.cache
def _watch() -> None:
    """Matplotlib's own `figure.hooks` would not do: choosing a style may reset it."""
    from matplotlib.figure import Figure

    make = Figure.__init__

    @functools.wraps(make)
    def remember(figure: Any, *arguments: Any, **options: Any) -> None:
        make(figure, *arguments, **options)
        _drawings.append(_Drawing(figure, (_running[0], _running[1])))

    Figure.__init__ = remember  # type: ignore[method-assign, assignment]
