"""The chart of docs/performance.md, as SVG: a panel for each run, with two ratios for each workload."""

from __future__ import annotations

import math
from html import escape

from results import Run
from tables import TIMES, figure

LABELS, PANEL, ROW, BAR, TOP = 160, 380, 24, 10, 84
LEAST, MOST = 0.25, 100.0
TICKS = (0.5, 1, 3, 10, 30)
PLAIN, AHEAD, BEHIND, INK = "#b9c4ce", "#2a78b5", "#c9672b", "#333"
PLAIN_PEERS = {"NumPy": "NumPy, on one core", "PyTorch": "eager PyTorch"}


def _position(ratio: float) -> float:
    return (PANEL - 70) * math.log(min(max(ratio, LEAST), MOST) / LEAST) / math.log(MOST / LEAST)


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style and " "}{style}>{escape(text)}</text>'


def _box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{BAR}" fill="{colour}"/>'


def _bar(left: float, y: float, ratio: float, colour: str, note: str = "") -> list[str]:
    start, end = sorted((left + _position(1), left + _position(ratio)))
    return [
        _box(start, y, end - start, colour),
        _text(end + 4, y + 9, figure(ratio) + note, 'font-size="10"'),
    ]


def _panel(run: Run, names: list[str], left: float) -> list[str]:
    rows = run.sections["operations"]
    plain = next(iter(rows[0].ratios))
    parts = [
        _text(left, 16, run.title, 'font-weight="bold"'),
        _box(left, 25, 2 * BAR, PLAIN),
        _text(left + 26, 34, f"speed over the same code in {PLAIN_PEERS.get(plain, plain)}"),
        _box(left, 41, BAR, BEHIND),
        _box(left + BAR, 41, BAR, AHEAD),
        _text(left + 26, 50, "speed over the fastest form in any peer"),
    ]
    for tick in TICKS:
        x, colour = left + _position(tick), INK if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x:.0f} {TOP - 4}V{TOP + ROW * len(names)}" stroke="{colour}"/>')
        parts.append(_text(x, TOP - 9, f"{tick}{TIMES}", 'text-anchor="middle"'))
    for row in rows:
        y = TOP + ROW * names.index(row.name)
        parts += _bar(left, y, row.plain, PLAIN)
        parts += _bar(left, y + BAR, row.best, AHEAD if row.best >= 1 else BEHIND, f", {row.fastest}")
    return parts


def draw(runs: list[Run]) -> str:
    names = list(dict.fromkeys(row.name for run in runs for row in run.sections["operations"]))
    width, height = LABELS + PANEL * len(runs), TOP + ROW * len(names) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'font-family="sans-serif" font-size="11" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        *(_text(LABELS - 8, TOP + ROW * i + 14, name, 'text-anchor="end"') for i, name in enumerate(names)),
    ]
    for column, run in enumerate(runs):
        parts += _panel(run, names, LABELS + PANEL * column)
    return "\n".join([*parts, "</svg>\n"])
