"""Running array code on cltensor and its peers, checking the results, and timing it."""

from __future__ import annotations

import functools
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import workloads
from peers import Bench, Cltensor, Compiled, Peer, PyTorch
from timing import US, Row, Side, in_turns
from workloads import Shape, Workload

import cltensor

# At most this many elements of a result are compared, spread over all of it.
SAMPLE = 1 << 18


class Inputs:
    """The workloads' inputs. Uniform ones are slices of a few long arrays, which each library gets once."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.dtype = ""
        self.arrays: dict[tuple[type, int], Any] = {}

    def _master(self, position: int) -> Any:
        generator = cltensor.random.default_rng(position)
        if self.dtype == "uint8":
            return generator.integers(0, 100, self.size, dtype=cltensor.uint8)
        x = generator.uniform(0.5, 1.5, self.size)
        if self.dtype == "complex64":
            x = x + 1j * generator.uniform(0.5, 1.5, self.size)
        return cltensor.astype(x, getattr(cltensor, self.dtype))

    def _uniform(self, peer: Peer, position: int, shape: Shape) -> Any:
        kind = PyTorch if isinstance(peer, PyTorch) else type(peer)
        if (Cltensor, position) not in self.arrays:
            self.arrays[Cltensor, position] = self._master(position)
            cltensor.eval(self.arrays[Cltensor, position])
        if (kind, position) not in self.arrays:
            self.arrays[kind, position] = peer.put(np.array(self.arrays[Cltensor, position]))
        return peer.reshape(self.arrays[kind, position][: math.prod(shape)], shape)

    def of(self, peer: Peer, workload: Workload) -> list[Any]:
        if workload.dtype != self.dtype:
            self.dtype, self.arrays = workload.dtype, {}
        return [
            peer.put(x(np.random.default_rng(position))) if callable(x) else self._uniform(peer, position, x)
            for position, x in enumerate(workload.inputs)
        ]


def _sample(peer: Peer, result: Any) -> Any:
    flat = peer.reshape(result, (-1,))
    return peer.get(peer.contiguous(flat[:: flat.shape[0] // SAMPLE | 1])).astype(np.complex128)


def _agree(workload: Workload, ours: Any, theirs: Any) -> bool:
    if workload.random:
        return bool(abs(ours.mean() - theirs.mean()) < 0.02 and abs(ours.std() - theirs.std()) < 0.02)
    return bool(np.linalg.norm(ours - theirs) <= workload.tolerance * np.linalg.norm(theirs))


def measure(workload: Workload, bench: Bench, inputs: Inputs) -> Row:
    row = Row(workload.name, {}, workload.group)
    us = Cltensor()
    arrays = inputs.of(us, workload)
    sides = {US: Side(functools.partial(us.prepare(workload.function), *arrays), us.wait)}
    result: Any = sides[US].call()
    row.bytes = sum(x.nbytes for x in (*arrays, result))
    ours = _sample(us, result)
    del result

    for peer in bench.peers:
        forms = {} if isinstance(peer, Compiled) and not workload.compiled else {peer.name: workload.function}
        if peer.name in workload.built_in:
            forms[peer.built_in_name] = workload.built_in[peer.name]
        for name, function in forms.items():
            sides[name] = Side(
                functools.partial(peer.prepare(function), *inputs.of(peer, workload)), peer.wait
            )
            if not _agree(workload, ours, _sample(peer, sides[name].call())):
                row.wrong.append(name)
    row.seconds = in_turns(sides, bench.on_gpu)
    return row


def measure_all(chosen: Iterable[Workload], bench: Bench, size: int) -> Iterator[Row]:
    inputs = Inputs(size)
    return (measure(workload, bench, inputs) for workload in chosen if bench.wants(workload.name))


def copy(bench: Bench) -> Iterator[Row]:
    """The memory's speed, which the table of operations is set against."""
    size = workloads.headline_size(bench.on_gpu)
    workload = Workload("copy", lambda xp, x: x * 1, ((size,),), compiled=False, group="")
    yield measure(workload, bench, Inputs(size))


def operations(bench: Bench) -> Iterator[Row]:
    return measure_all(workloads.headline(bench.on_gpu), bench, workloads.headline_size(bench.on_gpu))


def sweep(bench: Bench) -> Iterator[Row]:
    size = 1 << 26 if bench.on_gpu else 1 << 24
    return measure_all(workloads.awkward(size), bench, size)


def first(bench: Bench) -> Iterator[Row]:
    """Two new processes run the workloads. The driver's cache is empty for both, and ours for the first."""
    names = [workload.name for workload in workloads.headline(bench.on_gpu) if bench.wants(workload.name)]
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        for turn in ("cold", "warm"):
            settings = {
                "CLTENSOR_COMPILE": "always",
                "CLTENSOR_CACHE_DIR": f"{folder}/ours",
                "CLTENSOR_SHIPPED_CACHE": "",
                "POCL_CACHE_DIR": f"{folder}/{turn}",
                "CUDA_CACHE_PATH": f"{folder}/{turn}",
            }
            output = subprocess.check_output([sys.executable, __file__, *names], env=os.environ | settings)
            columns.append(map(float, output.split()))
    for name, cold, warm in zip(names, *columns, strict=True):
        yield Row(name, {"cold": cold, "warm": warm})


def _print_first_times(names: list[str]) -> None:
    """From the first call to its result, with the inputs already on the device."""
    on_gpu = cltensor.default_device().kind == "gpu"
    us, inputs = Cltensor(), Inputs(workloads.headline_size(on_gpu))
    for workload in workloads.headline(on_gpu):
        if workload.name in names:
            call = functools.partial(us.prepare(workload.function), *inputs.of(us, workload))
            us.wait()
            print(Side(call, us.wait).seconds(1))


if __name__ == "__main__":
    _print_first_times(sys.argv[1:])
