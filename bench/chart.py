"""The README's chart: one panel of ratios per run, as SVG."""

from __future__ import annotations

import math
from html import escape
from typing import Any

LABELS, PANEL, ROW, TOP = 170, 300, 18, 46
LEAST, MOST = 0.5, 100.0
TICKS = (1, 3, 10, 30)
AHEAD, BEHIND, INK = "#2a78b5", "#c9672b", "#333"


def _position(ratio: float) -> float:
    return (PANEL - 50) * math.log(min(max(ratio, LEAST), MOST) / LEAST) / math.log(MOST / LEAST)


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def _panel(run: dict[str, Any], names: list[str], left: float) -> list[str]:
    bottom = TOP + ROW * len(names)
    parts = [_text(left, 18, f"{run['device']}: speed over {run['peer']}")]
    for tick in TICKS:
        x = left + _position(tick)
        parts.append(f'<path d="M{x:.0f} {TOP - 4}V{bottom}" stroke="{INK if tick == 1 else "#ddd"}"/>')
        parts.append(_text(x, TOP - 9, f"{tick}x", "middle"))
    for row in run["rows"]:
        ratio = row["seconds"][run["peer"]] / row["seconds"]["cltensor"]
        start, end = sorted((left + _position(1), left + _position(ratio)))
        y = TOP + ROW * names.index(row["name"])
        colour = AHEAD if ratio >= 1 else BEHIND
        parts.append(
            f'<rect x="{start:.1f}" y="{y + 3}" width="{end - start:.1f}" height="12" fill="{colour}"/>'
        )
        parts.append(_text(end + 4, y + 13, f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}"))
    return parts


def draw(runs: list[dict[str, Any]]) -> str:
    names = list(dict.fromkeys(row["name"] for run in runs for row in run["rows"]))
    width, height = LABELS + PANEL * len(runs), TOP + ROW * len(names) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'font-family="sans-serif" font-size="11" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        *(_text(LABELS - 8, TOP + ROW * line + 13, name, "end") for line, name in enumerate(names)),
    ]
    for column, run in enumerate(runs):
        parts += _panel(run, names, LABELS + PANEL * column)
    return "\n".join([*parts, "</svg>"])
