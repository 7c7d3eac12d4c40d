"""NPBench's NumPy programs with only their import changed, timed in turns against NumPy or CuPy.

    python bench/npbench.py CHECKOUT [PROGRAM ...] [--preset M] [--peer cupy] [--jobs 8] [--limit 60]

CHECKOUT is a clone of github.com/spcl/npbench. Each program has a process of its own, and each run gets new
copies of the inputs, which are on the device before the clock starts. A run ends when its results and the
arrays that it was given are computed. Times are medians of the runs after the first. For steady speed set
CLTENSOR_COMPILE=always, or else those runs share the machine with the compiler. The section `npbench` of
compare.py runs them all in that way.
"""

from __future__ import annotations

import argparse
import copy
import importlib
import json
import os
import runpy
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy
import timing
from peers import Bench
from timing import Row, settle

import cltensor

US = "cltensor.numpy"
ROUNDS, LIMIT_SECONDS = 3, 300

# A round that takes this long is the last.
SLOW_SECONDS = 2

# The most that a result may differ from the peer's, relative to its norm, by the bytes of a real element.
# One step in single precision would leave a double-precision result a hundred times further off.
TOLERANCES = {8: 1e-9, 4: 1e-5}

# Or else it may differ as much as the peer's own would if the inputs were off by this many last places.
INPUT_ULPS = 10

# Past the smallest preset, one last place of the inputs changes these programs' results beyond any tolerance.
CHAOTIC = {"nbody", "mandelbrot1", "mandelbrot2"}


class Program:
    """One of NPBench's programs, and its inputs at a preset size."""

    def __init__(self, checkout: Path, name: str, preset: str) -> None:
        self.info = json.loads((checkout / "bench_info" / f"{name}.json").read_text())["benchmark"]
        self.stem = checkout / "npbench/benchmarks" / self.info["relative_path"] / self.info["module_name"]
        self.data = dict(self.info["parameters"][preset])
        if setup := self.info.get("init"):
            initialize = runpy.run_path(f"{self.stem}.py")[setup["func_name"]]
            made = initialize(*[self.data[each] for each in setup["input_args"]])
            self.data.update(
                zip(setup["output_args"], made if isinstance(made, tuple) else [made], strict=True)
            )

    def function(self, library: str) -> Callable[..., Any]:
        """CuPy too gets the NumPy source. NPBench's versions for it are the same, or spell out a loop."""
        path = Path(f"{self.stem}_numpy.py")
        source = path.read_text().replace("import numpy as np", f"import {library} as np")
        names: dict[str, Callable[..., Any]] = {}
        exec(compile(source, path, "exec"), names)
        return names[self.info["func_name"]]


class Side:
    """One library's way to run a program."""

    def __init__(self, program: Program, library: str) -> None:
        self.program, self.library = program, library
        self.module, self.function = importlib.import_module(library), program.function(library)
        self.outputs: list[Any] = []

    def finish(self, values: list[Any]) -> None:
        if self.library == "cupy":
            self.module.cuda.runtime.deviceSynchronize()
        elif self.library == US:
            arrays = [each for each in values if isinstance(each, self.module.ndarray | self.module.scalar)]
            cltensor.eval(*arrays)
            cltensor.wait()

    def seconds(self) -> float:
        info, self.outputs = self.program.info, []
        arrays = {name: self.module.array(self.program.data[name]) for name in info["array_args"]}
        if self.library == US:
            for array in arrays.values():
                cltensor.prefetch(array)
        self.finish(list(arrays.values()))
        arguments = [(self.program.data | arrays)[name] for name in info["input_args"]]
        settle()
        start = time.perf_counter()
        result = self.function(*arguments)
        results = [] if result is None else list(result) if isinstance(result, tuple | list) else [result]
        self.finish(results + list(arrays.values()))
        seconds = time.perf_counter() - start
        self.outputs = results + [arrays[name] for name in info["output_args"]]
        return seconds

    def on_host(self) -> list[Any]:
        return [numpy.asarray(each.get() if hasattr(each, "get") else each) for each in self.outputs]


def compare(ours: list[Any], theirs: list[Any]) -> tuple[float, bool]:
    """The largest relative error, and whether every result has the peer's type and shape and is close."""
    worst, agrees = 0.0, True
    for actual, expected in zip(ours, theirs, strict=True):
        if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
            return float("inf"), False
        differs = (actual != expected) & ((actual == actual) | (expected == expected))
        if differs.any():
            distance = numpy.linalg.norm(actual[differs].astype(complex) - expected[differs])
            error = float(distance / numpy.linalg.norm(expected[numpy.isfinite(expected)]))
            worst = max(error, worst)
            agrees &= expected.dtype.kind in "fc" and error <= TOLERANCES[expected.real.itemsize]
    return worst, agrees


def sensitivity(program: Program, peer: Side) -> float:
    """How far the peer's results move when each real input goes to one of its neighbouring numbers."""
    random, nudged = numpy.random.default_rng(0), copy.copy(program)
    nudged.data = program.data | {
        name: numpy.nextafter(each, random.choice([-numpy.inf, numpy.inf], each.shape).astype(each.dtype))
        for name in program.info["array_args"]
        if (each := program.data[name]).dtype.kind == "f"
    }
    other = Side(nudged, peer.library)
    other.seconds()
    return compare(other.on_host(), peer.on_host())[0]


def measurements(options: argparse.Namespace, name: str) -> Iterator[dict[str, Any]]:
    """All that is known after each round, so that a time limit loses only the round in progress."""
    program = Program(options.checkout, name, options.preset)
    ours, peer = Side(program, US), Side(program, options.peer)
    peer.seconds()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        first = ours.seconds()
    fallbacks = [
        str(each.message).split()[0] for each in caught if each.category is ours.module.HostFallbackWarning
    ]
    error, agrees = compare(ours.on_host(), peer.on_host())
    # A program such as durbin magnifies the last bit of its inputs beyond any fixed tolerance.
    agrees = agrees or error <= INPUT_ULPS * sensitivity(program, peer) < 1e-6
    facts = {"first": first, "error": error, "agrees": agrees, "fallbacks": fallbacks}
    yield facts
    times: dict[str, list[float]] = {"peer": [], "ours": []}
    for _ in range(options.rounds):
        times["peer"].append(peer.seconds())
        before = cltensor.counters()["launches"]
        times["ours"].append(ours.seconds())
        facts["launches"] = cltensor.counters()["launches"] - before
        yield facts | {side: statistics.median(each) for side, each in times.items()}
        if times["peer"][-1] + times["ours"][-1] > SLOW_SECONDS:
            return


def in_own_process(options: argparse.Namespace, name: str) -> dict[str, Any]:
    command = [sys.executable, __file__, str(options.checkout), name, "--here"]
    command += [f"--{option}={getattr(options, option)}" for option in ("preset", "peer", "rounds")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        try:
            output, errors = child.communicate(timeout=options.limit)
            problem = (
                (errors.strip().splitlines() or [f"status {child.returncode}"])[-1]
                if child.returncode
                else ""
            )
        except subprocess.TimeoutExpired:
            child.kill()
            output, problem = child.communicate()[0], "time limit"
    rounds = [line for line in output.splitlines() if line.startswith("{") and line.endswith("}")]
    return {"name": name, "problem": problem, **json.loads(rounds[-1] if rounds else "{}")}


def programs_in(checkout: Path) -> list[str]:
    if known := sorted(path.stem for path in checkout.glob("bench_info/*.json")):
        return known
    raise SystemExit(f"{checkout} is no checkout of NPBench")


def section(bench: Bench) -> Iterator[Row]:
    """Preset M against CuPy on a GPU, and S against NumPy on a CPU. A program with no time is left out."""
    if not bench.npbench:
        return
    preset, peer = ("M", "CuPy") if bench.on_gpu else ("S", "NumPy")
    options = argparse.Namespace(
        checkout=bench.npbench,
        preset=preset,
        peer=peer.lower(),
        rounds=ROUNDS,
        limit=bench.limit or LIMIT_SECONDS,
    )
    for name in filter(bench.wants, programs_in(bench.npbench)):
        facts = in_own_process(options, name)
        if "ours" in facts:
            wrong = [peer] * (not facts["agrees"] and (preset == "S" or name not in CHAOTIC))
            yield Row(
                name,
                {timing.US: facts["ours"], peer: facts["peer"]},
                f"NPBench, preset {preset}",
                wrong=wrong,
            )
        if "ours" not in facts or not facts["agrees"]:
            print(describe(facts), file=sys.stderr)


def describe(row: dict[str, Any]) -> str:
    text = f"{row['name']:26}"
    if "first" in row:
        text += f"{row['first'] * 1e3:10.1f}{row['error']:9.0e}"
    if "ours" in row:
        ours, peer = row["ours"], row["peer"]
        text += f"{ours * 1e3:10.2f}{peer * 1e3:10.2f}{peer / ours:8.3f}{row['launches']:9}"
    notes = [f"{each} on the host" for each in row.get("fallbacks", ())]
    return "  ".join(filter(None, [text, "" if row.get("agrees", True) else "WRONG", *notes, row["problem"]]))


def summarize(rows: list[dict[str, Any]], peer: str) -> None:
    print(f"\n{sum(bool(row.get('agrees')) for row in rows)} of {len(rows)} programs agree with {peer}.")
    if ratios := {row["name"]: row["peer"] / row["ours"] for row in rows if "ours" in row}:
        slowest = min(ratios, key=ratios.__getitem__)
        mean = statistics.geometric_mean(ratios.values())
        print(f"The geometric mean of {len(ratios)} is {mean:.2f} times its speed.")
        print(f"The lowest is {slowest}, at {ratios[slowest]:.3f}.")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkout", type=Path)
    parser.add_argument("programs", nargs="*", help="by default, all")
    parser.add_argument("--preset", default="S", choices=["S", "M", "L", "paper"])
    parser.add_argument("--peer", default="numpy", choices=["numpy", "cupy"])
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="timed runs of each side, at most")
    parser.add_argument(
        "--jobs", type=int, default=1, help="programs that run side by side, and share the device"
    )
    parser.add_argument("--limit", type=float, default=LIMIT_SECONDS, help="seconds for each program")
    parser.add_argument("--json", type=Path, help="a file that gets a line for each program as it ends")
    parser.add_argument("--here", action="store_true", help="run in this process, as for a profiler")
    options = parser.parse_intermixed_args()
    known = programs_in(options.checkout)
    if unknown := set(options.programs) - set(known):
        parser.error(f"NPBench has no program {', '.join(sorted(unknown))}")
    names = options.programs or known
    if options.here:
        for name in names:
            for facts in measurements(options, name):
                print(json.dumps(facts), flush=True)
        return 0

    print(f"{'':26}{'first ms':>10}{'error':>9}{'ms':>10}{options.peer:>10}{'speed':>8}{'launches':>9}")
    with ThreadPoolExecutor(options.jobs) as pool, open(options.json or os.devnull, "w") as log:

        def run(name: str) -> dict[str, Any]:
            row = in_own_process(options, name)
            print(json.dumps(row), file=log, flush=True)
            print(describe(row), flush=True)
            return row

        rows = list(pool.map(run, names))
    summarize(rows, options.peer)
    return int(not all(row.get("agrees") for row in rows))


if __name__ == "__main__":
    sys.exit(main())
