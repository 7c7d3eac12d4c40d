"""Work so small that the host's share is all of its time: from Python on every side, and from C."""

from __future__ import annotations

import functools
import subprocess
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from peers import Bench, Cltensor, Compiled, Function, Peer
from timing import Row, in_turns, waited

ELEMENTS = 1000
STEPS = 100


def ten_operations(xp: Any, a: Any, b: Any) -> Any:
    """overhead.c has the same ten."""
    return -(((xp.exp(xp.sqrt(xp.abs((a + b) * a))) - b) * b + a) / b)


def hundred_kernels(xp: Any, a: Any, b: Any) -> Any:
    for _ in range(STEPS):
        a = xp.started(a + b)
    return a


def _compare(name: str, group: str, calls: list[tuple[str, Peer, Callable[[], Any]]], on_gpu: bool) -> Row:
    results = {side: peer.get(call()) for side, peer, call in calls}
    ours = next(iter(results.values()))
    sides = {side: waited(call, peer.wait) for side, peer, call in calls}
    wrong = [side for side, result in results.items() if not np.allclose(result, ours, rtol=1e-5)]
    return Row(name, in_turns(sides, on_gpu), group, wrong=wrong)


def from_python(bench: Bench) -> Iterator[Row]:
    peers = [Cltensor(), *bench.peers]
    arrays = {
        peer: [peer.put(np.linspace(0.5, 1, ELEMENTS, dtype=np.float32)) for _ in "ab"] for peer in peers
    }
    calls: list[tuple[str, Peer, Callable[[], Any]]] = [
        (peer.name, peer, functools.partial(peer.prepare(ten_operations), *arrays[peer])) for peer in peers
    ]
    yield _compare("Ten operations", "Ten operations on 1,000 elements", calls, bench.on_gpu)

    def replays(function: Function, among: list[Peer]) -> list[tuple[str, Peer, Callable[[], Any]]]:
        captured = [(peer, peer.capture(function, *arrays[peer])) for peer in among]
        return [(peer.graph_name, peer, replay) for peer, replay in captured if replay]

    yield _compare("The same, replayed", "", replays(ten_operations, peers), bench.on_gpu)
    # torch.compile would join them, as cltensor does when it is let.
    eager = [peer for peer in peers if not isinstance(peer, Compiled)]
    yield _compare(f"{STEPS} kernels, replayed", "", replays(hundred_kernels, eager), bench.on_gpu)


def from_c(bench: Bench) -> Iterator[Row]:
    for line in subprocess.check_output([bench.program("bench/overhead")], text=True).splitlines()[1:]:
        name, _, microseconds = line.rpartition(": ")
        yield Row(name, {Cltensor.name: float(microseconds) / 1e6})
