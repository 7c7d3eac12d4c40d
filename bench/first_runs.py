#!/usr/bin/env python3
"""Code that the machine has never seen, each time in a new process with empty caches.

Running this file is running `compare.py first-runs`.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import first_cases
import numpy as np
from first_cases import CASES, KMEANS
from peers import Bench, Compiled, CuPy, Peer
from timing import US, WARMED, Row

CACHES = (
    "CLTENSOR_CACHE_DIR",
    "POCL_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "CUPY_CACHE_DIR",
    "TORCHINDUCTOR_CACHE_DIR",
    "TRITON_CACHE_DIR",
)
KMEANS_IN_C = "The same in C"
WARM = "cltensor warm"


@dataclass
class Outcome:
    seconds: float
    builds: list[int] = field(default_factory=list)
    digest: list[float] = field(default_factory=list)
    trouble: str = ""


@dataclass
class Job:
    row: str
    side: str
    command: list[str]
    reports: bool = True  # it prints its outcome
    from_start: bool = True


def _absolute(variable: str) -> dict[str, str]:
    """The processes have another working directory."""
    paths = [path for path in os.environ.get(variable, "").split(os.pathsep) if path]
    return {variable: os.pathsep.join(map(os.path.abspath, paths))} if paths else {}


def _run(job: Job, folder: Path, caches: Path, limit: float | None) -> Outcome:
    environment = os.environ | {name: str(caches / name) for name in CACHES}
    environment |= {"CLTENSOR_COMPILE": "auto", "CLTENSOR_SHIPPED_CACHE": ""}
    environment |= _absolute("PYTHONPATH") | _absolute("CLTENSOR_LIBRARY")
    start = time.perf_counter()
    pipe = subprocess.PIPE
    # In a session of its own, so that its compilers end with it.
    with subprocess.Popen(
        job.command, cwd=folder, env=environment, stdout=pipe, stderr=pipe, text=True, start_new_session=True
    ) as process:
        try:
            output, complaint = process.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            return Outcome(0, trouble=f"it was stopped after {limit:g} s")
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    seconds = time.perf_counter() - start
    if process.returncode:
        return Outcome(0, trouble=(complaint.strip() or f"status {process.returncode}").splitlines()[-1])
    outcome = Outcome(**json.loads(output.splitlines()[-1])) if job.reports else Outcome(seconds)
    outcome.seconds = seconds if job.from_start else outcome.seconds
    return outcome


def _save_digits(bench: Bench, path: Path) -> bool:
    if bench.digits:
        shutil.copyfile(bench.digits, path)
    elif importlib.util.find_spec("sklearn"):
        np.save(path, importlib.import_module("sklearn.datasets").load_digits().data.astype(np.uint8))
    return path.exists()


def _jobs(bench: Bench, has_digits: bool) -> Iterator[Job]:
    wanted = (CuPy.name, Compiled.name) if bench.on_gpu else (Peer.name,)
    peers = [name for name in wanted if any(peer.name == name for peer in bench.peers)]
    for name, case in CASES.items():
        if not bench.wants(name):
            continue
        if case.package and not importlib.util.find_spec(case.package):
            print(f"{name}: left out, as {case.package} is not installed", file=sys.stderr)
        elif name == KMEANS and not has_digits:
            print(f"{name}: left out, as it needs --digits or scikit-learn", file=sys.stderr)
        else:
            for side in US, WARMED, *(peer for peer in peers if not (case.package and peer == Compiled.name)):
                command = [sys.executable, first_cases.__file__, name, US if side == WARMED else side]
                yield Job(name, side, command, from_start=case.from_start)
            if name == KMEANS:
                program = str(bench.program("examples/kmeans").resolve())
                yield from (Job(KMEANS_IN_C, side, [program, "digits.npy"], False) for side in (US, WARMED))


def _row(name: str, outcomes: dict[str, Outcome]) -> Row:
    row = Row(name, {})
    ours = next((outcome.digest for outcome in outcomes.values() if outcome.digest), [])
    for side, outcome in outcomes.items():
        if outcome.trouble:
            print(f"{name}: {side} has no time: {outcome.trouble}", file=sys.stderr)
            continue
        row.seconds[side] = outcome.seconds
        if outcome.builds:
            row.builds[side] = outcome.builds
        if not np.allclose(outcome.digest, ours, rtol=1e-3):
            row.wrong.append(side)
    return row


def first_runs(bench: Bench) -> Iterator[Row]:
    """`cltensor.warm()` runs once, and each process after it gets a copy of the caches that it filled."""
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(bench.jobs) as pool:
        folder = Path(name)
        jobs = list(_jobs(bench, _save_digits(bench, folder / "digits.npy")))
        if not jobs:
            return
        warm = Job(WARM, US, [sys.executable, "-c", "import cltensor; cltensor.warm()"], reports=False)
        warming = pool.submit(_run, warm, folder, folder / "warmed", None)

        def run(job: Job) -> Outcome:
            caches = Path(tempfile.mkdtemp(dir=folder))
            if job.side == WARMED:
                if warming.result().trouble:
                    return warming.result()
                shutil.copytree(folder / "warmed", caches, dirs_exist_ok=True)
            return _run(job, folder, caches, bench.limit)

        futures: dict[str, dict[str, Future[Outcome]]] = {job.row: {} for job in jobs}
        # The slowest start first, and those that must wait for `warming` last.
        for job in sorted(jobs, key=lambda job: (job.side == WARMED, job.side != Compiled.name)):
            futures[job.row][job.side] = pool.submit(run, job)
        for row in futures:
            yield _row(row, {job.side: futures[row][job.side].result() for job in jobs if job.row == row})
        yield _row(WARM, {US: warming.result()})


if __name__ == "__main__":
    import compare

    sys.argv.insert(1, "first-runs")
    sys.exit(compare.main())
