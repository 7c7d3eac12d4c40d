"""Transfers between the host and a GPU, against PyTorch.

Each side copies between memory that exists already, except in the rows that make a new array.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from layers import pytorch_among
from peers import Bench, PyTorch
from timing import US, Row, Side, in_turns, waited

import cltensor as xp

BYTES = 1 << 30

Work = Callable[[], object]


def _row(name: str, size: int, ours: Work, theirs: Work, peer: PyTorch, right: Callable[[], bool]) -> Row:
    seconds = in_turns({US: waited(ours, xp.wait), peer.name: waited(theirs, peer.wait)}, True)
    return Row(name, seconds, bytes=size, wrong=[] if right() else ["the source"])


def _upload(x: xp.Array, stream: Any = xp) -> None:
    """Of shared memory, which a sync makes the only current copy."""
    xp.sync(x)
    stream.prefetch(x)


def _large(source: Any, pinned: Any, peer: PyTorch) -> Iterator[Row]:
    tensor, computed = peer.put(source), -xp.asarray(source)
    xp.eval(computed)

    def row(name: str, ours: Work, theirs: Work, negated: Callable[[], Any]) -> Row:
        return _row(name, source.nbytes, ours, theirs, peer, lambda: bool(np.all(negated() == -source)))

    def both_ways(kind: str, host: Any, theirs: Any) -> Iterator[Row]:
        host[...] = source
        shared = xp.asarray(host, copy=False)
        yield row(
            f"upload, {kind}",
            lambda: _upload(shared),
            lambda: tensor.copy_(theirs),
            lambda: np.asarray(-shared),
        )
        yield row(
            f"download, {kind}",
            lambda: xp.read_async(computed, host).result(),
            lambda: theirs.copy_(tensor),
            lambda: host,
        )

    yield from both_ways("pinned", pinned, peer.from_numpy(source).pin_memory())
    yield from both_ways("pageable", np.empty_like(source), peer.from_numpy(source.copy()))
    yield row(
        "upload to a new array",
        lambda: xp.prefetch(xp.asarray(source)),
        lambda: peer.put(source),
        lambda: np.asarray(-xp.asarray(source)),
    )
    download = functools.partial(np.asarray, computed)
    yield row("download to a new array", download, tensor.cpu, download)


def _round_trip(name: str, source: Any, peer: PyTorch) -> Row:
    """There, through a kernel, and back."""

    def ours() -> Any:
        return np.asarray(-xp.asarray(source))

    return _row(
        name, 0, ours, lambda: (-peer.put(source)).cpu(), peer, lambda: bool(np.all(ours() == -source))
    )


def _overlap(pinned: Any) -> Row:
    """The peer is our own upload and kernels, one after the other. They last about as long as each other."""
    stream, shared, x = xp.Stream(), xp.asarray(pinned, copy=False), xp.ones(pinned.shape)
    xp.eval(x)
    upload = waited(lambda: _upload(shared, stream), xp.wait)

    def kernels(count: int) -> None:
        for _ in range(count):
            xp.eval(x + x)

    alone = in_turns({"upload": upload, "kernels": waited(lambda: kernels(4), xp.wait)}, True)
    count = max(1, round(4 * alone["upload"] / alone["kernels"]))

    def in_order(*steps: Work) -> Side:
        return waited(lambda: [step() for step in steps], xp.wait)

    many = functools.partial(kernels, count)
    sides = {US: in_order(many, upload.call), "ours, in series": in_order(upload.call, many)}
    return Row("a pinned upload beside kernels", in_turns(sides, True))


def transfers(bench: Bench) -> Iterator[Row]:
    peer = pytorch_among(bench)
    if peer and bench.on_gpu and bench.wants("transfers"):
        source = np.random.default_rng(0).random(BYTES // 4, np.float32)
        pinned = xp.empty_pinned(source.shape)
        yield from _large(source, pinned, peer)
        yield _round_trip("round trip of one number", source[:1], peer)
        yield _round_trip("round trip of 200 KB", source[:50_000], peer)
        yield _overlap(pinned)
