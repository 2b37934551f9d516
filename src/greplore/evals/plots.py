"""Small SVG plots of shares from 0 to 1, each with its interval."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import cycle
from typing import Any, NamedTuple

# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_WIDTH = 760
_ROW = 18
_CHARACTER_WIDTH = 6.8
_TICKS = (0, 0.2, 0.4, 0.6, 0.8, 1)


class Point(NamedTuple):
    """A mean with its interval, as a plot draws it."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, summary: Mapping[str, Any], metric: str) -> "Point":
        return cls(summary[metric], *summary["intervals"][metric])


def dot_plot(title: str, groups: Mapping[str, Mapping[str, Point]]) -> str:
    """Under each group's name, a row for each of its points."""
    names = dict.fromkeys(name for points in groups.values() for name in points)
    colours = dict(zip(names, cycle(_COLOURS)))
    left = 30 + _CHARACTER_WIDTH * max(map(len, names), default=0)
    width = max(_WIDTH, left + 460)
    span = width - left - 60
    marks, y = [], 34
    for group, points in groups.items():
        if group:
            y += _ROW + 4
            marks.append(_text(8, y, group, 'font-weight="bold"'))
        for name, point in points.items():
            y += _ROW
            at, low, high = (left + span * value for value in point)
            marks.append(_text(left - 10, y, name, 'text-anchor="end"'))
            marks.append(_line(low, y - 4, high, y - 4, colours[name]))
            marks.append(_dot(at, y - 4, colours[name]))
            marks.append(_text(left + span + 12, y, f"{point.mean:.3f}"))
    grid = [_line(left + span * tick, 38, left + span * tick, y + 8, "#e4e4e4") for tick in _TICKS]
    grid += [_text(left + span * t, y + 24, f"{t:g}", 'text-anchor="middle"') for t in _TICKS]
    return _svg(title, width, y + 34, grid + marks)


def curve_plot(title: str, steps: Sequence[str], curves: Mapping[str, Mapping[str, Point]]) -> str:
    """A line for each curve, through its points at the steps."""
    left, top, span, height = 44, 40, _WIDTH - 70, 240
    xs = {step: left + span * (n + 0.5) / len(steps) for n, step in enumerate(steps)}
    marks = [_text(x, top + height + 18, step, 'text-anchor="middle"') for step, x in xs.items()]
    for tick in _TICKS:
        y = top + height * (1 - tick)
        marks += [_line(left, y, left + span, y, "#e4e4e4"), _text(14, y + 4, f"{tick:g}")]
    legend = top + height + 30
    for number, ((name, points), colour) in enumerate(zip(curves.items(), cycle(_COLOURS))):
        before = None
        for step in (step for step in steps if step in points):
            x = xs[step] + 6 * (number - (len(curves) - 1) / 2)
            y, low, high = (top + height * (1 - value) for value in points[step])
            marks += [_line(x, low, x, high, colour), _dot(x, y, colour)]
            marks += [_line(before[0], before[1], x, y, colour)] if before else []
            before = x, y
        legend += _ROW
        marks += [_dot(left, legend - 4, colour), _text(left + 12, legend, name)]
    return _svg(title, _WIDTH, legend + 12, marks)


def _svg(title: str, width: float, height: float, marks: list[str]) -> str:
    heading = _text(8, 20, title, 'font-weight="bold" font-size="14"')
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width:.0f}" '
            f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="sans-serif" font-size="12">',
            f'<title>{escape(title)}</title><rect width="100%" height="100%" fill="#fff"/>',
            heading,
            *marks,
            "</svg>\n",
        ]
    )


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="#222" {attributes}>{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    path = f"M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}"
    return f'<path d="{path}" stroke="{colour}" stroke-width="1.5"/>'


def _dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{colour}"/>'
