#!/usr/bin/env python3
"""Writes the figures of compare.py's JSON files into the manual, and draws docs/speed.svg.

A page has a place for a table between the lines `<!-- figures: KIND TABLE -->` and `<!-- end -->`, where KIND
is gpu or cpu and TABLE is one of tables.py. Each names its device and peers, so a place that the files have
no figures for can stay as it is.
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path

import chart
from results import Run
from tables import TABLES

ROOT = Path(__file__).resolve().parents[1]
PLACE = re.compile(r"^(<!-- figures: (\w+) (\S+) -->\n).*?^(<!-- end -->)", re.M | re.S)


def fill(page: Path, runs: dict[str, Run]) -> None:
    def replacement(place: re.Match[str]) -> str:
        start, kind, name, end = place.groups()
        table = TABLES[name]
        try:
            return f"{start}{runs[kind].setup}\n\n{table(runs[kind])}\n\n{end}"
        except KeyError:
            print(f"{page}: no figures for {kind} {name}")
            return place[0]

    text = page.read_text()
    if PLACE.search(text):
        page.write_text(PLACE.sub(replacement, text))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="one for a GPU, one for a CPU")
    parser.add_argument("--root", type=Path, default=ROOT, help="the source tree")
    options = parser.parse_args()
    runs = {run.kind: run for run in map(Run.load, options.files)}
    if len(runs) < len(options.files):
        parser.error("two files are of one kind of device")
    for row in (row for run in runs.values() for rows in run.sections.values() for row in rows):
        if row.wrong:
            parser.error(f"{row.name}: {row.wrong[0]} disagrees with cltensor, so its time means nothing")
    for pattern in "README.md", "docs/*.md", "examples/**/*.md":
        for page in sorted(options.root.glob(pattern)):
            fill(page, runs)
    if drawn := [run for run in runs.values() if run.sections.get("operations")]:
        (options.root / "docs/speed.svg").write_text(chart.draw(drawn))


if __name__ == "__main__":
    main()
