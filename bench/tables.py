"""The tables of a run, in Markdown. One whose section has no rows raises KeyError."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterable, Sequence

from results import Run
from timing import US, WARMED, Row

WORST = 10

# The sections whose groups make the headlines, and the summary. Each table needs all of its own to have run.
WHOLE_PROGRAMS = ["npbench", "programs", "cg", "resnet", "gpt2", "vision-training", "gpt2-training"]
PARTS = ["operations", "sweep", "irregular", "products", "awkward-products", "convolutions", "python"]

TIMES = "\N{MULTIPLICATION SIGN}"
FLOPS: dict[str, Callable[[Row], str]] = {"TFLOP/s": lambda row: f"{row.flops / row.seconds[US] / 1e12:.3g}"}


def _table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    first, *rest = (f"| {' | '.join(cells)} |" for cells in (header, *lines))
    return "\n".join([first, "|" + "---|" * len(header), *rest])


def _rows(run: Run, section: str) -> list[Row]:
    if not run.sections.get(section):
        raise KeyError(section)
    return run.sections[section]


def figure(number: float) -> str:
    """Three digits, but no more than two decimals."""
    return f"{number:,.{0 if number >= 99.95 else 1 if number >= 9.995 else 2}f}"


def _comparison(rows: list[Row], unit: str, extra: dict[str, Callable[[Row], str]] | None = None) -> str:
    """A column for each peer's form, with the fastest of each row in bold."""
    extra = extra or {}
    sides = list(dict.fromkeys(side for row in rows for side in row.ratios))

    def ratio(row: Row, side: str) -> str:
        if side not in row.ratios:
            return ""
        mark = "**" * (len(row.ratios) > 1 and row.ratios[side] == row.best)
        return f"{mark}{figure(row.ratios[side])}{mark}"

    def line(row: Row) -> list[str]:
        ours = row.seconds[US] * 1e3
        time = figure(ours * 1e3) if unit == "µs" else f"{ours:.3f}" if ours < 1 else figure(ours)
        name = f"`{row.name}`" if "*" in row.name else row.name
        return [name, time, *(ratio(row, side) for side in sides), *(cell(row) for cell in extra.values())]

    return _table(["Work", unit, *(f"{TIMES} {side}" for side in sides), *extra], map(line, rows))


def _groups(rows: Iterable[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        if row.group:
            groups.setdefault(row.group, []).append(row)
    return groups


def _groups_of(run: Run, sections: Iterable[str]) -> dict[str, list[Row]]:
    return _groups(row for section in sections for row in run.sections[section])


def _losses(rows: list[Row]) -> str:
    return f"{sum(row.best < 1 for row in rows)} of {len(rows)}"


def _spread(ratios: list[float]) -> str:
    bounds = f" ({figure(min(ratios))} to {figure(max(ratios))})" if len(ratios) > 1 else ""
    return figure(statistics.median(ratios)) + bounds


def summary(run: Run) -> str:
    groups = _groups_of(run, PARTS)
    lines = [
        [
            group,
            next(iter(rows[0].ratios)),
            _spread([row.plain for row in rows]),
            _spread([row.best for row in rows]),
            _losses(rows),
        ]
        for group, rows in groups.items()
    ]
    return _table(["Work", "Plain peer", f"{TIMES} plain", f"{TIMES} best", "Losses to the best"], lines)


def headlines(run: Run) -> str:
    lines = [
        [
            group[0].upper() + group[1:],
            next(iter(rows[0].ratios)),
            _spread([row.plain for row in rows]),
            " or ".join(dict.fromkeys(row.fastest for row in rows)),
            _spread([row.best for row in rows]),
        ]
        for group, rows in _groups_of(run, WHOLE_PROGRAMS).items()
    ]
    return _table(["Program", "Plain peer", f"{TIMES} plain", "Fastest peer", f"{TIMES} fastest"], lines)


def _bandwidth(run: Run) -> float:
    row = _rows(run, "copy")[0]
    return row.bytes / min(row.seconds.values())


def copy(run: Run) -> str:
    return f"A copy moves {_bandwidth(run) / 1e9:,.0f} GB/s."


def _first_times(run: Run) -> dict[str, str]:
    return {
        row.name: "; ".join(f"{each * 1e3:,.0f}" for each in row.seconds.values())
        for row in _rows(run, "first")
    }


def first(run: Run) -> str:
    return _table(["Work", "First, ms: cold; warm"], _first_times(run).items())


def first_runs(run: Run) -> str:
    rows = _rows(run, "first-runs")
    peers = list(dict.fromkeys(side for row in rows for side in row.seconds if US not in side))

    def time(row: Row, side: str) -> str:
        return figure(row.seconds[side] * 1e3) if side in row.seconds else ""

    def ours(row: Row, side: str) -> list[str]:
        return [time(row, side), "; ".join(map(str, row.builds.get(side, [])))]

    lines = (
        [row.name, *ours(row, US), *ours(row, WARMED), *(time(row, peer) for peer in peers)] for row in rows
    )
    counts = "Built; awaited"
    return _table(
        ["Work", "Cold, ms", counts, "After `warm`, ms", counts, *(f"{peer}, ms" for peer in peers)], lines
    )


def operations(run: Run) -> str:
    extra: dict[str, Callable[[Row], str]] = {}
    if run.sections.get("copy"):
        extra["Of a copy"] = lambda row: f"{row.bytes / row.seconds[US] / _bandwidth(run):.0%}"
    if run.sections.get("first"):
        extra["First, ms: cold; warm"] = lambda row: _first_times(run).get(row.name, "")
    table = _comparison(_rows(run, "operations"), "ms", extra)
    return f"{copy(run)}\n\n{table}" if run.sections.get("copy") else table


def sweep(run: Run) -> str:
    rows = sorted(_rows(run, "sweep"), key=lambda row: row.best)
    return (
        f"Against the fastest peer the median ratio is {_spread([row.best for row in rows])}, and "
        f"{_losses(rows)} lose. The worst:\n\n{_comparison(rows[:WORST], 'ms')}"
    )


def fft(run: Run) -> str:
    rows = _rows(run, "fft")
    ratios = [row.plain for row in rows]
    return (
        f"Against {next(iter(rows[0].ratios))}, the geometric mean is "
        f"{figure(statistics.geometric_mean(ratios))} and the least {figure(min(ratios))}.\n\n"
        f"{_comparison(rows, 'ms')}"
    )


def _our_times(run: Run, section: str, title: str) -> str:
    return _table([title, "µs"], ([row.name, figure(row.seconds[US] * 1e6)] for row in _rows(run, section)))


def npbench(run: Run) -> str:
    rows = sorted(_rows(run, "npbench"), key=lambda row: row.plain)
    ratios = [row.plain for row in rows]
    lowest = ", ".join(f"{row.name} {figure(row.plain)}" for row in rows[:3])
    return _table(
        ["Size", "Peer", "Programs timed", "Geometric mean", "Median and range", "Lowest"],
        [
            [
                rows[0].group.partition(", ")[2],
                rows[0].fastest,
                str(len(rows)),
                figure(statistics.geometric_mean(ratios)),
                _spread(ratios),
                lowest,
            ]
        ],
    )


def transfers(run: Run) -> str:
    rate = {"GB/s": lambda row: figure(row.bytes / row.seconds[US] / 1e9) if row.bytes else ""}
    return _comparison(_rows(run, "transfers"), "ms", rate)


def products(run: Run) -> str:
    return _comparison(_rows(run, "products"), "µs", FLOPS)


def awkward_products(run: Run) -> str:
    """The types side by side. A row's name is its type, a comma and its shape."""
    columns = list(_groups(_rows(run, "awkward-products")).values())
    header, totals = [f"m {TIMES} k {TIMES} n"], [["Median"], ["Geometric mean"], ["Losses"]]
    for rows in columns:
        header += [f"{rows[0].name.partition(', ')[0]}, µs", f"{TIMES} {' or '.join(rows[0].ratios)}"]
        ratios = [row.best for row in rows]
        cells = figure(statistics.median(ratios)), figure(statistics.geometric_mean(ratios)), _losses(rows)
        for total, cell in zip(totals, cells, strict=True):
            total += ["", cell]
    lines = [
        [
            rows[0].name.partition(", ")[2],
            *(figure(x) for row in rows for x in (row.seconds[US] * 1e6, row.best)),
        ]
        for rows in zip(*columns, strict=False)
    ]
    return _table(header, lines + totals)


def convolutions(run: Run) -> str:
    """A row's name is its type, a comma and its shape."""
    groups = _groups(_rows(run, "convolutions"))
    means = [
        f"In {rows[0].name.partition(', ')[0]} the geometric mean is "
        f"{figure(statistics.geometric_mean(row.plain for row in rows))} and the least "
        f"{figure(min(row.plain for row in rows))}."
        for rows in groups.values()
    ]
    return f"{' '.join(means)}\n\n{_comparison(_rows(run, 'convolutions'), 'µs', FLOPS)}"


def gpt2(run: Run) -> str:
    rows = _rows(run, "gpt2")
    header = ["Side", *(cell for row in rows for cell in (f"{row.name}, ms a token", "Over ours"))]
    lines = [
        [
            side,
            *(
                figure(x)
                for row in rows
                for x in (row.seconds[side] * 1e3, row.seconds[side] / row.seconds[US])
            ),
        ]
        for side in rows[0].seconds
    ]
    return _table(header, lines)


def gpt2_training(run: Run) -> str:
    step, first = _rows(run, "gpt2-training")
    header = [
        "Side",
        f"{step.name}, ms a step",
        "Over ours",
        "Peak GiB",
        "First step with empty caches, s",
    ]
    lines = [
        [
            side,
            figure(seconds * 1e3),
            figure(seconds / step.seconds[US]),
            figure(step.peaks[side] / 2**30) if step.peaks[side] else "",
            figure(first.seconds[side]),
        ]
        for side, seconds in step.seconds.items()
    ]
    return _table(header, lines)


def linalg(run: Run) -> str:
    """A line for each work, whose rows in f32 and f64 follow each other."""
    lines: dict[str, list[str]] = {}
    for row in (rows := _rows(run, "linalg")):
        ours = row.seconds[US] * 1e3
        lines.setdefault(row.name.rpartition(", ")[0], []).extend(
            [f"{ours:.3f}" if ours < 1 else figure(ours), figure(row.plain)]
        )
    ratio = f"{TIMES} {next(iter(rows[0].ratios))}"
    return _table(
        ["Work", "f32, ms", ratio, "f64, ms", ratio], ([name, *cells] for name, cells in lines.items())
    )


TABLES: dict[str, Callable[[Run], str]] = {
    "headlines": headlines,
    "summary": summary,
    "copy": copy,
    "first": first,
    "first-runs": first_runs,
    "operations": operations,
    "sweep": sweep,
    "irregular": lambda run: _comparison(_rows(run, "irregular"), "ms"),
    "fft": fft,
    "programs": lambda run: _comparison(_rows(run, "programs"), "ms"),
    "npbench": npbench,
    "linalg": linalg,
    "products": products,
    "awkward-products": awkward_products,
    "sparse": lambda run: _comparison(_rows(run, "sparse"), "ms"),
    "cg": lambda run: _comparison(_rows(run, "cg"), "ms"),
    "python": lambda run: _comparison(_rows(run, "python"), "µs"),
    "recording": lambda run: _our_times(run, "recording", "Statement"),
    "c": lambda run: _our_times(run, "c", "From C"),
    "transfers": transfers,
    "files": lambda run: _comparison(_rows(run, "files"), "ms"),
    "convolutions": convolutions,
    "resnet": lambda run: _comparison(_rows(run, "resnet"), "ms"),
    "vision-training": lambda run: _comparison(_rows(run, "vision-training"), "ms"),
    "attention": lambda run: _comparison(_rows(run, "attention"), "ms", FLOPS),
    "attention-gradients": lambda run: _comparison(_rows(run, "attention-gradients"), "ms", FLOPS),
    "gpt2": gpt2,
    "gpt2-training": gpt2_training,
    "portable": lambda run: _comparison(_rows(run, "portable"), "ms"),
    "tinygrad": lambda run: _comparison(_rows(run, "tinygrad"), "ms"),
}
