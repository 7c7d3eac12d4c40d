#!/usr/bin/env python3
"""Times transfers between the host and the default device, against PyTorch if that is a GPU.

Each side copies between memory that exists already, except in the rows that make a new array. Then an upload
runs beside kernels, and the last rows are small transfers. Every result is checked.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from timing import US, in_turns, waited

import cltensor as xp

Work = Callable[[], object]


def seconds(runs: int, *steps: Work) -> float:
    """The median, after a first run."""
    times = []
    for _ in range(1 + runs):
        start = time.perf_counter()
        for step in steps:
            step()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def beside(ours: Work, theirs: Work, torch: Any) -> list[float]:
    """Our seconds, and PyTorch's if it is there."""
    sides = {US: waited(ours, xp.wait)}
    if torch:
        sides["PyTorch"] = waited(theirs, torch.cuda.synchronize)
    return list(in_turns(sides, bool(torch)).values())


def check(ours: Any, expected: Any) -> None:
    if not np.array_equal(ours, expected):
        raise SystemExit("a transfer gave wrong elements")


def upload(x: xp.Array, stream: Any = xp) -> None:
    """Of shared memory, which a sync makes the only current copy."""
    xp.sync(x)
    stream.prefetch(x)


def large(source: Any, pinned: Any, torch: Any) -> None:
    def row(name: str, ours: Work, theirs: Work) -> None:
        rate, *peers = (source.nbytes / each / 1e9 for each in beside(ours, theirs, torch))
        line = f"{name:28} {rate:6.1f} GB/s"
        for peer in peers:
            line += f"   PyTorch {peer:6.1f} GB/s   {rate / peer:5.2f}x"
        print(line)

    tensor: Any = torch.from_numpy(source).cuda() if torch else None
    computed = -xp.asarray(source)
    xp.eval(computed)

    def both_ways(kind: str, host: Any, theirs: Any) -> None:
        host[...] = source
        shared = xp.asarray(host, copy=False)
        row(f"upload, {kind}", lambda: upload(shared), lambda: tensor.copy_(theirs))
        check(np.asarray(-shared), -source)
        row(f"download, {kind}", lambda: xp.read_async(computed, host).result(), lambda: theirs.copy_(tensor))
        check(host, -source)

    both_ways("pinned", pinned, torch and torch.from_numpy(source).pin_memory())
    both_ways("pageable", np.empty_like(source), torch and torch.from_numpy(source.copy()))
    row(
        "upload to a new array",
        lambda: xp.prefetch(xp.asarray(source)),
        lambda: torch.from_numpy(source).cuda(),
    )
    row("download to a new array", lambda: np.asarray(computed), lambda: tensor.cpu())


def overlap(pinned: Any, runs: int) -> None:
    stream, shared = xp.Stream(), xp.asarray(pinned, copy=False)
    x = xp.ones(pinned.shape)
    xp.eval(x)

    def kernel() -> None:
        xp.eval(x + x)

    def transfer() -> None:
        upload(shared, stream)

    alone = seconds(runs, transfer, xp.wait)
    count = max(1, round(4 * alone / seconds(runs, *[kernel] * 4, xp.wait)))
    kernels = seconds(runs, *[kernel] * count, xp.wait)
    both = seconds(runs, *[kernel] * count, transfer, xp.wait)
    print(f"an upload {alone * 1e3:.1f} ms, {count} kernels {kernels * 1e3:.1f} ms, both {both * 1e3:.1f} ms")


def small(name: str, source: Any, torch: Any) -> None:
    """There, through a kernel, and back."""
    check(np.asarray(-xp.asarray(source)), -source)
    ours, *peers = beside(
        lambda: np.asarray(-xp.asarray(source)), lambda: (-torch.from_numpy(source).cuda()).cpu(), torch
    )
    print(f"{name:28} {ours * 1e6:6.1f} us", *(f"    PyTorch {peer * 1e6:6.1f} us" for peer in peers))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=1024, help="the size of the large transfers")
    parser.add_argument("--runs", type=int, default=5, help="of the upload beside kernels")
    options = parser.parse_args()
    device = xp.default_device()
    torch = __import__("torch") if device.kind == "gpu" else None
    source = np.random.default_rng(0).random(options.mib << 18, np.float32)
    pinned = xp.empty_pinned(source.shape)
    print(f"{device.name}: {options.mib} MiB")
    large(source, pinned, torch)
    small("round trip of one number", source[:1], torch)
    small("round trip of 200 KB", source[:50_000], torch)
    overlap(pinned, options.runs)


if __name__ == "__main__":
    main()
