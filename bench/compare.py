#!/usr/bin/env python3
"""Times cltensor against each peer that is installed, on the same work and in turns, and prints the tables.

A section is a function from a `Bench` to rows, with a table of the same name in tables.py.
"""

from __future__ import annotations

import argparse
import importlib.metadata
import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import against_tinygrad
import attention
import fft
import files
import first_runs
import gpt2
import gpt2_training
import irregular
import layers
import linalg
import measure
import npbench
import portable
import products
import programs
import recording
import resnet
import sparse_matrices
import tables
import tiny
import transfers
import vision_training
from peers import Bench, installed
from results import Run
from timing import Row

import cltensor

SECTIONS: dict[str, Callable[[Bench], Iterable[Row]]] = {
    "copy": measure.copy,
    "first": measure.first,
    "first-runs": first_runs.first_runs,
    "operations": measure.operations,
    "sweep": measure.sweep,
    "irregular": irregular.operations,
    "fft": fft.transforms,
    "programs": programs.whole,
    "npbench": npbench.section,
    "python": tiny.from_python,
    "recording": recording.statements,
    "c": tiny.from_c,
    "transfers": transfers.transfers,
    "files": files.loading,
    "linalg": linalg.factorizations,
    "products": products.large,
    "awkward-products": products.awkward,
    "sparse": sparse_matrices.products,
    "cg": sparse_matrices.solvers,
    "convolutions": layers.convolutions,
    "resnet": resnet.inference,
    "vision-training": vision_training.steps,
    "attention": attention.attention,
    "attention-gradients": attention.gradients,
    "gpt2": gpt2.generation,
    "gpt2-training": gpt2_training.training,
    "portable": portable.against_usual,
    "tinygrad": against_tinygrad.operations,
}

LIBRARIES = {
    "numpy": "NumPy",
    "torch": "PyTorch",
    "cupy": "CuPy",
    "scipy": "SciPy",
    "tinygrad": "tinygrad",
    "transformers": "transformers",
}


def version_of(module: str) -> str:
    version = getattr(sys.modules[module], "__version__", None) or importlib.metadata.version(module)
    return version.partition("+")[0]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; by default all"
    )
    parser.add_argument("--only", default="", metavar="REGEX", help="the workloads whose names match")
    parser.add_argument("--peers", nargs="+", metavar="NAME", help="NumPy, PyTorch, torch.compile or CuPy")
    parser.add_argument("--build", type=Path, default=Path("build"), help="where the C programs are")
    parser.add_argument("--model", type=Path, metavar="FOLDER", help="GPT-2; by default small, and random")
    parser.add_argument("--digits", type=Path, metavar="FILE", help="for k-means; by default scikit-learn's")
    parser.add_argument("--npbench", type=Path, metavar="CHECKOUT", help="without it, that section is empty")
    parser.add_argument("--jobs", type=int, default=1, help="how many first runs may share the machine")
    parser.add_argument(
        "--limit", type=float, metavar="SECONDS", help="for a first run, or a program of NPBench"
    )
    parser.add_argument("--json", type=Path, help="keep the rows here, beside those of other sections")
    options = parser.parse_args()
    for unknown in set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown}")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    return options


def main() -> int:
    options = parse_arguments()
    # Its threads spin for 200 ms by default, which each turn would have to wait out.
    os.environ.setdefault("KMP_BLOCKTIME", "10")
    # Steady speed is that of compiled kernels, so no round may be timed while they are still being built.
    os.environ.setdefault("CLTENSOR_COMPILE", "always")
    # Nor while PoCL compiles them again, in the background, for the disk cache.
    os.environ.setdefault("CLTENSOR_CACHE_DIR", "")
    device = cltensor.default_device()
    on_gpu = device.kind == "gpu"
    peers = installed(on_gpu, options.peers)
    bench = Bench(
        on_gpu,
        peers,
        options.only,
        options.build,
        options.model,
        options.digits,
        options.npbench,
        options.jobs,
        options.limit,
    )
    if not bench.peers:
        raise SystemExit("no peer is installed")
    run = Run.load(options.json) if options.json and options.json.exists() else Run(device.name, device.kind)
    if run.device != device.name:
        raise SystemExit(f"{options.json} is of {run.device}, not of {device.name}")
    run.driver, run.cores = str(device.properties["driver"]), len(os.sched_getaffinity(0))

    wrong = []
    for name in options.sections or SECTIONS:
        start = time.perf_counter()
        rows = run.sections[name] = list(SECTIONS[name](bench))
        for module in LIBRARIES.keys() & sys.modules.keys():
            run.versions[LIBRARIES[module]] = version_of(module)
        if options.json:
            run.save(options.json)
        if rows:
            print(
                f"## {name}, in {time.perf_counter() - start:.0f} s\n\n{tables.TABLES[name](run)}\n",
                flush=True,
            )
        wrong += [f"{row.name}: {side} disagrees with cltensor" for row in rows for side in row.wrong]
    print(run.setup)
    print(*wrong, sep="\n", end="\n" * bool(wrong), file=sys.stderr)
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
