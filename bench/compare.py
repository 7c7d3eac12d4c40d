#!/usr/bin/env python3
"""Times cltensor against each peer that is installed, on the same workloads in the same run."""

from __future__ import annotations

import argparse
import dataclasses
import functools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import chart
import numpy as np
import products
import workloads
from measure import BUILT_IN, Inputs, Row, measure
from peers import Cltensor, Function, Peer, installed
from workloads import Workload

import cltensor

WORST = 10


def copy_bandwidth(peers: list[Peer], inputs: Inputs) -> float:
    """Bytes read and written per second by the fastest plain copy: ours, or the first peer's."""
    copy = Workload("copy", lambda xp, x: x * 1, ((inputs.size,),), compiled=False)
    row = measure(copy, peers[:1], inputs)
    return row.bytes / min(row.seconds.values())


def first_result(workload: Workload, inputs: Inputs) -> float:
    """Seconds from the first call to its result, with the inputs already on the device."""
    us = Cltensor()
    arrays = inputs.of(us, workload)
    us.wait()
    start = time.perf_counter()
    us.prepare(workload.function)(*arrays)
    us.wait()
    return time.perf_counter() - start


def print_first_results(chosen: list[Workload], only: str) -> None:
    """Two new processes run the workloads. The driver's cache is empty for both, ours for the first."""
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        for turn in ("cold", "warm"):
            caches = {"CLTENSOR_CACHE_DIR": f"{folder}/ours"}
            caches |= dict.fromkeys(("POCL_CACHE_DIR", "CUDA_CACHE_PATH"), f"{folder}/{turn}")
            command = [sys.executable, __file__, "--time-first", "--only", only]
            columns.append(map(float, subprocess.check_output(command, env=os.environ | caches).split()))
    print_header("Workload", "Cold, ms", "Warm, ms")
    for workload, cold, warm in zip(chosen, *columns, strict=True):
        print(f"| {workload.name} | {cold * 1e3:.0f} | {warm * 1e3:.0f} |")


def print_overhead(program: Path, peers: list[Peer]) -> None:
    """Ours comes from C. The peers run the same ten operations, and wait after each ten."""
    print(subprocess.check_output([program], text=True), end="")
    for peer in peers:
        run = peer.prepare(workloads.ten_operations)
        arrays = [peer.put(np.linspace(0.5, 1, 1000, dtype=np.float32)) for _ in range(2)]
        seconds = peer.seconds(functools.partial(run_and_wait, peer, run, arrays))
        print(f"{peer.name} runs them and waits: {seconds * 1e6:.2f}")


def run_and_wait(peer: Peer, run: Function, arrays: list[Any]) -> None:
    run(*arrays)
    peer.wait()


def print_row(row: Row, names: list[str], bandwidth: float) -> None:
    ours = row.seconds[Cltensor.name]
    ratios = [f"{row.seconds[name] / ours:.2f}" if name in row.seconds else "" for name in names]
    cells = [row.name, f"{ours * 1e3:.3f}", *ratios, f"{row.bytes / ours / bandwidth:.0%}", str(row.launches)]
    note = f" DISAGREES WITH {', '.join(row.wrong)}" if row.wrong else ""
    print(f"| {' | '.join(cells)} |{note}", flush=True)


def print_header(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |\n|{'---|' * len(cells)}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweep", action="store_true", help="awkward shapes and types, and the ten worst")
    parser.add_argument("--products", action="store_true", help="matrix products, as products.py times them")
    parser.add_argument("--first", action="store_true", help="time to the first result, cold and warm")
    parser.add_argument("--overhead", type=Path, metavar="PROGRAM", help="tiny work: build/bench/overhead")
    parser.add_argument("--only", default="", metavar="REGEX", help="the workloads whose names match")
    parser.add_argument("--peers", nargs="+", metavar="NAME", help="NumPy, PyTorch, torch.compile or CuPy")
    parser.add_argument("--json", type=Path, help="write the rows here")
    parser.add_argument("--chart", nargs="+", type=Path, metavar="FILE", help="print SVG of such JSON files")
    parser.add_argument("--time-first", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    if options.chart:
        print(chart.draw([json.loads(path.read_text()) for path in options.chart]))
        return 0
    if options.products:
        products.main(options.only.split())
        return 0
    device = cltensor.default_device()
    on_gpu = device.kind == "gpu"
    every = workloads.awkward() if options.sweep else workloads.headline(on_gpu)
    chosen = [workload for workload in every if re.search(options.only, workload.name)]
    inputs = Inputs(1 << 26 if options.sweep else 1 << 28 if on_gpu else 1 << 24)
    if options.time_first:
        print(*(first_result(workload, inputs) for workload in chosen))
        return 0
    if options.first:
        print_first_results(chosen, options.only)
        return 0

    peers = installed(on_gpu, options.peers)
    if options.overhead:
        print_overhead(options.overhead, peers)
        return 0
    names = [peer.name for peer in peers]
    names += [BUILT_IN] if "PyTorch" in names and not options.sweep else []
    bandwidth = copy_bandwidth(peers, inputs)
    print(f"{device.name}: a copy moves {bandwidth / 1e9:.0f} GB/s. Ratios are the peer's time over ours.\n")
    header = ["Workload", "ms", *(f"x {name}" for name in names), "Of a copy", "Launches"]
    print_header(*header)
    rows = []
    for workload in chosen:
        rows.append(measure(workload, peers, inputs))
        print_row(rows[-1], names, bandwidth)
    if options.sweep and peers:
        print(f"\nThe {WORST} worst against {names[0]}:\n")
        print_header(*header)
        for row in sorted(rows, key=lambda row: row.seconds[names[0]] / row.seconds[Cltensor.name])[:WORST]:
            print_row(row, names, bandwidth)
    if options.json:
        run = {"device": device.name, "peer": names[0], "rows": [dataclasses.asdict(row) for row in rows]}
        options.json.write_text(json.dumps(run))
    return any(row.wrong for row in rows)


if __name__ == "__main__":
    sys.exit(main())
