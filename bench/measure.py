"""Running one workload on cltensor and its peers, checking the results, and timing it."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from peers import Cltensor, Compiled, Peer, PyTorch
from workloads import Workload

import cltensor

BUILT_IN = "built-in"

# At most this many elements of a result are compared, spread over all of it.
SAMPLE = 1 << 18


@dataclass
class Row:
    name: str
    bytes: int = 0  # each input once, and the result
    launches: int = 0
    seconds: dict[str, float] = field(default_factory=dict)
    wrong: list[str] = field(default_factory=list)  # the peers that disagree with cltensor


class Inputs:
    """Random inputs. They are slices of a few long arrays, which each library gets once."""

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

    def of(self, peer: Peer, workload: Workload) -> list[Any]:
        if workload.dtype != self.dtype:
            self.dtype, self.arrays = workload.dtype, {}
        kind = PyTorch if isinstance(peer, PyTorch) else type(peer)
        arrays = []
        for position, shape in enumerate(workload.shapes):
            if (Cltensor, position) not in self.arrays:
                self.arrays[Cltensor, position] = self._master(position)
                cltensor.eval(self.arrays[Cltensor, position])
            if (kind, position) not in self.arrays:
                self.arrays[kind, position] = peer.put(np.array(self.arrays[Cltensor, position]))
            arrays.append(peer.reshape(self.arrays[kind, position][: math.prod(shape)], shape))
        return arrays


def _sample(peer: Peer, result: Any) -> Any:
    flat = peer.reshape(result, (-1,))
    return peer.get(peer.contiguous(flat[:: flat.shape[0] // SAMPLE | 1])).astype(np.complex128)


def _agree(workload: Workload, ours: Any, theirs: Any) -> bool:
    if workload.random:
        return bool(abs(ours.mean() - theirs.mean()) < 0.02 and abs(ours.std() - theirs.std()) < 0.02)
    return bool(np.linalg.norm(ours - theirs) <= workload.tolerance * np.linalg.norm(theirs))


def measure(workload: Workload, peers: list[Peer], inputs: Inputs) -> Row:
    row = Row(workload.name)
    us = Cltensor()
    arrays = inputs.of(us, workload)
    call = functools.partial(us.prepare(workload.function), *arrays)
    before = cltensor.counters()["launches"]
    result = call()
    row.launches = cltensor.counters()["launches"] - before
    row.bytes = sum(x.nbytes for x in (*arrays, result))
    ours = _sample(us, result)
    del result
    row.seconds[us.name] = us.seconds(call)

    for peer in peers:
        if isinstance(peer, Compiled) and not workload.compiled:
            continue
        functions = {peer.name: workload.function}
        if workload.built_in and type(peer) is PyTorch:
            functions[BUILT_IN] = workload.built_in
        for name, function in functions.items():
            call = functools.partial(peer.prepare(function), *inputs.of(peer, workload))
            if not _agree(workload, ours, _sample(peer, call())):
                row.wrong.append(name)
            row.seconds[name] = peer.seconds(call)
    return row
