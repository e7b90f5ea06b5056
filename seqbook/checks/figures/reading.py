"""Reads a figure's data and labels from its artists, whichever library or call made them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any

import numpy as np
from matplotlib import collections, colors, container, lines, patches

from seqbook.checks.figures.axis import Reading, as_drawn, readings_of
from seqbook.checks.figures.plots import UNLABELLED, Mark, Picture, Plot, Row, Shape

_MOST_GROUPS = 12
_WIDE = ("bars", "horizontal_bars", "boxes", "horizontal_boxes")
# Which axis each of a row's first numbers lies along, where that is not x and then y.
_ALONG = {"bars": "x", "boxes": "x", "upright": "x", "image": "", "other": "", "slices": ""}
_ALONG |= {"horizontal_bars": "y", "horizontal_boxes": "y", "level": "y"}


@dataclass(frozen=True)
class _Found:
    shape: Shape
    rows: Any
    artist: Any = None
    colour: Any = None


def read_figure(figure: Any) -> Picture:
    """Its plots go as one reads: across, and then down. Empty ones and colour bars are left out."""
    placed = [(axes, axes.get_position(original=True)) for axes in figure.axes]
    placed.sort(key=lambda pair: (-round(pair[1].y1, 2), round(pair[1].x0, 2)))
    shown = [axes for axes, _ in placed if axes.get_visible() and not hasattr(axes, "_colorbar")]
    plots = [plot for axes in shown if (plot := _plot(axes)).readings[0]]
    return Picture(title=figure.get_suptitle(), plots=plots)


def _plot(axes: Any) -> Plot:
    found = _as_seen([*_in_patches(axes), *_in_lines(axes), *_in_collections(axes)])
    found += [_Found("image", _matrix(image.get_array())) for image in axes.images]
    if axes.name == "3d":
        found = [_Found("other", [[0]])]
    ways = product(readings_of(axes.xaxis), readings_of(axes.yaxis))
    readings = [_marks(axes, found, x, y) for x, y in ways]
    readings = [each for place, each in enumerate(readings) if each not in readings[:place]]
    bare = _marks(axes, found, as_drawn, as_drawn)
    twins = [other for other in axes.figure.axes if other.bbox.bounds == axes.bbox.bounds]
    titles = [each.get_title(place) for each in twins for place in ("center", "left", "right")]
    x_labels = [each.get_xlabel() for each in (axes, *axes.get_shared_x_axes().get_siblings(axes))]
    y_labels = [each.get_ylabel() for each in (axes, *axes.get_shared_y_axes().get_siblings(axes))]
    return Plot(
        title=next(filter(None, titles), ""),
        x_label=next(filter(None, x_labels), axes.figure.get_supxlabel()),
        y_label=next(filter(None, y_labels), axes.figure.get_supylabel()),
        x_scale=axes.get_xscale(),
        y_scale=axes.get_yscale(),
        x_limits=None if axes.get_autoscalex_on() else axes.get_xlim(),
        y_limits=None if axes.get_autoscaley_on() else axes.get_ylim(),
        readings=readings,
        as_drawn=[] if bare in readings else bare,
    )


def _marks(axes: Any, found: list[_Found], x: Reading, y: Reading) -> list[Mark]:
    marks, rows = [], list[Row]()
    for each in found:
        if each.shape == "slices":
            rows = [(w.get_label() or _label(axes, w, w.get_facecolor()), s) for w, s in each.rows]
        elif len(numbers := _finite(each.rows, each.shape)):
            columns = numbers.T.tolist()
            for place, axis in enumerate(_ALONG.get(each.shape, "xy")):
                columns[place] = (x if axis == "x" else y)(columns[place], each.shape in _WIDE)
            if "boxes" in each.shape and len(numbers) == 1:  # alone, it needs no name
                columns[0] = [UNLABELLED]
            rows = list(zip(*columns, strict=True))
        else:
            continue
        marks.append(
            Mark(shape=each.shape, rows=rows, label=_label(axes, each.artist, each.colour))
        )
    return marks


def _as_seen(found: list[_Found]) -> list[_Found]:
    """What is drawn twice is seen once, and points that look alike are one group."""
    once: dict[object, _Found] = {}
    for place, each in enumerate(found):
        is_whole = each.shape != "slices" and len(each.rows) > 1  # two lone points may coincide
        once[(each.shape, np.asarray(each.rows).tobytes()) if is_whole else place] = each
    groups = defaultdict(list)
    for place, each in enumerate(once.values()):
        groups[_look_of(each) if each.shape == "points" and each.artist else place].append(each)
    return [
        replace(first, rows=np.ma.vstack([e.rows for e in (first, *rest)])) if rest else first
        for first, *rest in groups.values()
    ]


def _look_of(points: _Found) -> object:
    artist, colour = points.artist, None if points.colour is None else _rgb(points.colour)
    if isinstance(artist, lines.Line2D):
        return colour, str(artist.get_marker())
    return colour, *(path.vertices.tobytes() for path in artist.get_paths()[:1])


def _finite(rows: Any, shape: Shape) -> np.ndarray:
    """What is missing is not drawn, so it is the same as what was dropped beforehand."""
    numbers: np.ndarray = np.ma.filled(np.ma.asarray(rows, float), np.nan)
    if shape == "image":
        return np.nan_to_num(numbers, nan=0, posinf=0, neginf=0)
    return numbers[np.isfinite(numbers).all(axis=1)] if numbers.size else numbers


def _matrix(array: Any) -> Any:
    return array.reshape(len(array), -1)


def _label(axes: Any, artist: Any, colour: Any) -> str:
    """As a reader finds it: by the colour, and then the style, of the legend's entries."""
    legends = [other.get_legend() for other in axes.figure.axes] + axes.figure.legends
    entries = [
        (handle, text.get_text())
        for legend in sorted(filter(None, legends), key=lambda each: each is not axes.get_legend())
        for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False)
        if colour is not None and legend.get_visible() and _rgb(colour) in _colours_of(handle)
    ]
    entries.sort(key=lambda e: (e[1] != artist.get_label(), _style(e[0]) != _style(artist)))
    return entries[0][1] if entries else ""


def _rgb(colour: Any) -> str:
    return colors.to_hex(colour)


def _colours_of(handle: Any) -> set[str]:
    if isinstance(handle, lines.Line2D):
        return {_rgb(handle.get_color()), _rgb(handle.get_markerfacecolor())}
    if not isinstance(handle, patches.Patch | collections.Collection):
        return set()
    both = (colors.to_rgba_array(c) for c in (handle.get_facecolor(), handle.get_edgecolor()))
    return next(({_rgb(each[0])} for each in both if len(each) and each[0][3]), set())


def _style(artist: Any) -> object:
    if isinstance(artist, lines.Line2D):
        return artist.get_linestyle(), str(artist.get_marker())
    return isinstance(artist, patches.Patch)


def _in_patches(axes: Any) -> Iterator[_Found]:
    for bars in (each for each in axes.containers if isinstance(each, container.BarContainer)):
        yield from _bars(axes, [bar for bar in bars if bar.axes and bar.get_visible()], bars)
    shown = [patch for patch in axes.patches if patch.get_visible()]
    if wedges := [patch for patch in shown if isinstance(patch, patches.Wedge)]:
        yield _Found("slices", [(wedge, (wedge.theta2 - wedge.theta1) / 360) for wedge in wedges])
    for patch in shown:
        if isinstance(patch, patches.Polygon | patches.StepPatch):
            colour = patch.get_facecolor() if patch.get_fill() else patch.get_edgecolor()
            yield _outline(np.asarray(patch.get_path().vertices), patch, colour)


def _bars(axes: Any, bars: list[Any], held_in: Any) -> Iterator[_Found]:
    """Each is its middle, its length and its foot. One of no length cannot be seen."""
    across = held_in.orientation == "horizontal"
    rows = [
        (b.get_y() + b.get_height() / 2, b.get_width(), b.get_x())
        if across
        else (b.get_x() + b.get_width() / 2, b.get_height(), b.get_y())
        for b in bars
    ]
    is_flipped = axes.yaxis_inverted() if across else axes.xaxis_inverted()
    if rows := sorted((row for row in rows if row[1]), reverse=bool(is_flipped)):
        colour = bars[0].get_facecolor() if bars[0].get_fill() else bars[0].get_edgecolor()
        yield _Found("horizontal_bars" if across else "bars", rows, bars[0], colour)


def _outline(corners: np.ndarray, artist: Any, colour: Any) -> _Found:
    """A histogram may be drawn as one stepped shape."""
    sides = list(pairwise(corners.tolist()))
    if len(sides) > 5 and all(a[0] == b[0] or a[1] == b[1] for a, b in sides):
        tops = {((a[0] + b[0]) / 2, a[1], 0) for a, b in sides if a[0] != b[0] and a[1]}
        return _Found("bars", sorted(tops), artist, colour)
    return _Found("area", np.unique(corners, axis=0), artist, colour)


def _in_lines(axes: Any) -> Iterator[_Found]:
    errors = [each for each in axes.containers if isinstance(each, container.ErrorbarContainer)]
    caps = [cap for each in errors for cap in each.lines[1]]
    left = [line for line in axes.lines if line.get_visible() and line not in caps]
    for side, shape in ((0, "boxes"), (1, "horizontal_boxes")):
        if boxes := list(_boxes(left, side)):
            yield _Found(shape, boxes)  # type: ignore[arg-type]
            left = [line for line in left if not _belongs_to(boxes, line, side)]
    for line in left:
        points = np.asarray(line.get_xydata())
        if isinstance(line, lines.AxLine):
            points = (line.get_transform() - axes.transData).transform(points)
        if line.get_linestyle() != "None" and line.get_linewidth() and len(points) > 1:
            yield _line(points, line, line.get_color(), line.get_drawstyle() != "default")
        elif str(line.get_marker()) not in ("None", "none", "", " "):
            yield _Found("points", points, line, line.get_markerfacecolor())


def _line(points: np.ndarray, artist: Any, colour: Any, has_steps: bool = False) -> _Found:
    """A horizontal or a vertical one marks a value, however long it is."""
    points = _finite(points, "line")
    for side, shape in ((1, "level"), (0, "upright")):
        if len(points) > 1 and not np.ptp(points[:, side]):
            return _Found(shape, points[:1, side : side + 1], artist, colour)  # type: ignore[arg-type]
    return _Found("steps" if has_steps else "line", points, artist, colour)


def _boxes(drawn: list[Any], side: int) -> Iterator[tuple[float, ...]]:
    """Matplotlib draws each box's two whiskers, then their caps, and then its median."""
    ends = [np.asarray(line.get_xydata())[:, [side, 1 - side]] for line in drawn]
    for first in range(len(ends) - 4):
        low, high, *across = five = ends[first : first + 5]
        if all(len(each) == 2 and np.isclose(each[:, 0].mean(), low[0, 0]) for each in five):
            are_crossbars = all(a[1] == b[1] and a[0] != b[0] for a, b in across)
            if are_crossbars and not np.ptp([low[:, 0], high[:, 0]]):
                yield low[0, 0], low[1, 1], low[0, 1], across[2][0, 1], high[0, 1], high[1, 1]


def _belongs_to(boxes: list[tuple[float, ...]], line: Any, side: int) -> bool:
    along = np.asarray(line.get_xydata())[:, side]
    if not len(along) or line.get_transform() != line.axes.transData:
        return False
    return bool(np.isclose((along.min() + along.max()) / 2, [box[0] for box in boxes]).any())


def _in_collections(axes: Any) -> Iterator[_Found]:
    errors = [each for each in axes.containers if isinstance(each, container.ErrorbarContainer)]
    for each in (collection for collection in axes.collections if collection.get_visible()):
        if isinstance(each, collections.PathCollection):
            yield from _points(each)
        elif isinstance(each, collections.QuadMesh) and (cells := each.get_array()) is not None:
            yield _Found("image", _matrix(cells))
        elif any(each in error.lines[2] for error in errors):
            yield _Found("errors", [end for segment in each.get_segments() for end in segment])
        elif isinstance(each, collections.LineCollection):
            colour = next(iter(each.get_edgecolor()), None)
            yield from (_line(np.asarray(part), each, colour) for part in each.get_segments())
        elif isinstance(each, collections.PolyCollection) and each.get_array() is None:
            colour = next(iter(each.get_facecolor()), None)
            yield from (_outline(np.asarray(p.vertices), each, colour) for p in each.get_paths())
        else:
            yield _Found("other", [[0]])


def _points(scatter: Any) -> Iterator[_Found]:
    """A few colours make groups, however they were given. Many stand for a third number."""
    points, values = np.ma.asarray(scatter.get_offsets()), scatter.get_array()
    if values is not None and len(np.unique(values)) > _MOST_GROUPS:
        yield _Found("points", points)
        yield _Found("shades", np.ma.column_stack([points, values]))
        return
    shades = scatter.get_facecolor() if values is None else scatter.to_rgba(values)
    shades = shades if len(shades) else scatter.get_edgecolor()
    names = [_rgb(shade) for shade in shades] or [None]  # type: ignore[list-item]
    groups = defaultdict(list)
    for place in range(len(points)):
        groups[names[place % len(names)]].append(place)
    if len(groups) > _MOST_GROUPS:
        yield _Found("points", points)
    else:
        yield from (_Found("points", points[p], scatter, colour) for colour, p in groups.items())
