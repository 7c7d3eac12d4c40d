"""Work that each library's users write in their own way, and timing it in turns against the device's peer."""

from __future__ import annotations

import argparse
import functools
import importlib
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

import cltensor

Function = Callable[..., Any]

# A timing is the best of this many rounds, each of enough calls to last this long.
ROUNDS = 15
ROUND_SECONDS = 0.004


@dataclass(frozen=True)
class Case:
    """Its functions take a library's module and the inputs, and may write to those."""

    name: str
    inputs: Callable[[np.random.Generator], list[Any]]
    function: Function
    numpy: Function | None = None  # NumPy's spelling, if that differs
    torch: Function | None = None
    tolerance: float = 1e-5  # of the error's norm, relative to the result's


@dataclass(frozen=True)
class Library:
    name: str
    put: Function
    get: Function
    run: Function  # (case, *arrays): starts all the work
    wait: Callable[[], object]


def ours() -> Library:
    def put(x: Any) -> Any:
        array = cltensor.asarray(x, copy=True)
        cltensor.prefetch(array)
        return array

    def run(case: Case, *arrays: Any) -> Any:
        result = case.function(cltensor, *arrays)
        cltensor.eval(result)
        return result

    return Library("cltensor", put, np.array, run, cltensor.wait)


def peer(on_gpu: bool) -> Library:
    if not on_gpu:
        return Library(
            "NumPy",
            np.array,
            np.array,
            lambda case, *xs: (case.numpy or case.function)(np, *xs),
            lambda: None,
        )
    torch = importlib.import_module("torch")
    return Library(
        "PyTorch",
        lambda x: torch.from_numpy(x).cuda(),
        lambda x: x.cpu().numpy(),
        lambda case, *xs: (case.torch or case.function)(torch, *xs),
        torch.cuda.synchronize,
    )


def seconds(library: Library, call: Function, count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        call()
    library.wait()
    return (time.perf_counter() - start) / count


def compare(case: Case, libraries: list[Library]) -> bool:
    """Prints the case's row, and returns whether the results agree."""
    inputs = case.inputs(np.random.default_rng(0))
    calls = [functools.partial(each.run, case, *map(each.put, inputs)) for each in libraries]
    before = cltensor.counters()["launches"]
    mine, theirs = (each.get(call()).astype(np.float64) for each, call in zip(libraries, calls, strict=True))
    launches = cltensor.counters()["launches"] - before
    agree = bool(np.linalg.norm(mine - theirs) <= case.tolerance * np.linalg.norm(theirs))

    best = [
        min(seconds(each, call, 1) for _ in range(2)) for each, call in zip(libraries, calls, strict=True)
    ]
    counts = [max(1, round(ROUND_SECONDS / once)) for once in best]
    for _ in range(ROUNDS if max(best) < 0.1 else 3):
        for i, library in enumerate(libraries):
            best[i] = min(best[i], seconds(library, calls[i], counts[i]))
    note = "" if agree else f" DISAGREES WITH {libraries[1].name}"
    print(f"| {case.name} | {best[0] * 1e3:.3f} | {best[1] / best[0]:.2f} | {launches} |{note}", flush=True)
    return agree


def main(description: str | None, cases: Callable[[bool], Iterable[Case]]) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", default="", metavar="REGEX", help="the workloads whose names match")
    only = parser.parse_args().only
    on_gpu = cltensor.default_device().kind == "gpu"
    libraries = [ours(), peer(on_gpu)]
    print(f"| Workload | ms | x {libraries[1].name} | Launches |\n|---|---|---|---|")
    agreements = [compare(case, libraries) for case in cases(on_gpu) if re.search(only, case.name)]
    return not all(agreements)
