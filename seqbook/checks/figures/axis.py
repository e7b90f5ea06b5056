"""What the positions along an axis stand for: numbers, dates, or the names at its ticks."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import category, dates, ticker

from seqbook.checks.figures.plots import UNLABELLED

# From a mark's positions, and whether it has a width as bars do, to what a reader sees.
Reading = Callable[[list[float], bool], list[Any]]


def as_drawn(positions: list[float], is_wide: bool) -> list[Any]:
    return positions


def readings_of(axis: Any) -> list[Reading]:
    """The likeliest first."""
    converter = type(axis.get_converter()).__name__
    frequency = getattr(axis, "freq", None) or getattr(axis.axes, "freq", None)
    if "Period" in converter and frequency:  # pandas counts months, say, where Matplotlib has days
        return [_periods(frequency, part) for part in ("start", "end", "name")]
    if "Date" in converter or "Period" in converter:
        return [_days, _months_or_years]
    locator = axis.get_major_locator()
    if not isinstance(locator, ticker.FixedLocator | category.StrCategoryLocator):
        return [as_drawn]
    ticks = np.asarray(locator(), float)
    formatter = axis.get_major_formatter()
    if isinstance(formatter, ticker.ScalarFormatter | ticker.LogFormatter):
        return [_nearest(ticks, ticks.tolist())]
    return [_nearest(ticks, [_name(str(text)) for text in formatter.format_ticks(ticks)])]


def _nearest(ticks: np.ndarray, names: list[Any]) -> Reading:
    is_scrambled = all(isinstance(n, float) for n in names) and names != sorted(names)
    spacing = np.diff(np.unique(ticks)).min() if len(set(ticks)) > 1 else 1

    def read(positions: list[float], is_wide: bool) -> list[Any]:
        if not len(ticks) or len(positions) * len(ticks) > 10**7:
            return positions
        places = np.abs(np.subtract.outer(positions, ticks)).argmin(axis=1)
        gaps = np.abs(positions - ticks[places])
        # Grouped bars stand at one distance beside their ticks. A histogram's seldom do.
        is_one_each = is_wide and len(set(places)) == len(set(positions))
        is_one_each = is_one_each and np.ptp(positions - ticks[places]) < 1e-6 * spacing
        are_named = gaps < (0.49 * spacing if is_one_each else 1e-9)
        # pandas counts a long run of names, and labels only some.
        is_counted = positions == list(range(len(positions))) and are_named.sum() > 1
        if not (are_named.all() or (is_counted and any(isinstance(n, str) for n in names))):
            return positions
        seen = [
            names[p] if named else UNLABELLED for p, named in zip(places, are_named, strict=True)
        ]
        # Numbers that were left as text come out in any order, and that is another picture.
        return [f"'{name:g}'" for name in seen] if is_scrambled and not is_wide else seen

    return read


def _name(text: str) -> float | str:
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        return text.removesuffix(" 00:00:00") or UNLABELLED
    return number if np.isfinite(number) else text


def _periods(frequency: Any, part: str) -> Reading:
    def read(positions: list[float], is_wide: bool) -> list[Any]:
        make = sys.modules["pandas"].Period
        periods = [make(ordinal=round(each), freq=frequency) for each in positions]
        if part == "name":
            return [_name(str(period)) for period in periods]
        return [_day(p.start_time if part == "start" else p.end_time.normalize()) for p in periods]

    return read


def _days(positions: list[float], is_wide: bool) -> list[Any]:
    return [_day(each) for each in dates.num2date(positions)]


def _months_or_years(positions: list[float], is_wide: bool) -> list[Any]:
    """Dates that are all at the start of one, or all at the end, stand for the whole of it."""
    days = _days(positions, is_wide)
    for edges in (days, _days([each + 1 for each in positions], is_wide)):
        if all(day.endswith("-01-01") for day in edges):
            return [float(day[:4]) for day in days]
        if all(day.endswith("-01") for day in edges):
            return [day[:7] for day in days]
    return days


def _day(moment: Any) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")
