#!/usr/bin/env python3
"""Times loading a safetensors file onto the default device, against the safetensors package.

The file is in the page cache. On a GPU the peer is PyTorch; on a CPU it is NumPy. Each side ends by summing
every tensor, so that a mapping that was never read does not count as loaded. NumPy sums on one core, so
on a CPU the loads are also timed alone. The sides take turns.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

import cltensor

TENSOR_BYTES = 16 << 20
RUNS = 5


def load_with_cltensor(path: Path, mmap: bool = False) -> Iterable[Any]:
    with cltensor.load(path, mmap=mmap) as file:
        return list(file.values())


def map_with_cltensor(path: Path) -> Iterable[Any]:
    return load_with_cltensor(path, mmap=True)


def load_with_pytorch(path: Path) -> Iterable[Any]:
    from safetensors.torch import load_file

    return list(load_file(path, device="cuda").values())


def load_with_numpy(path: Path) -> Iterable[Any]:
    return list(safetensors.numpy.load_file(path).values())


def measure(load: Callable[[Path], Iterable[Any]], path: Path, expected: int) -> tuple[float, float]:
    """The seconds until the arrays are there, and until their sums are."""
    start = time.perf_counter()
    arrays = load(path)
    loaded = time.perf_counter()
    total = sum(map(float, [cltensor.sum(x) if isinstance(x, cltensor.Array) else x.sum() for x in arrays]))
    summed = time.perf_counter()
    if total != expected:
        raise SystemExit(f"{load.__name__} gave a wrong sum")
    return loaded - start, summed - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=2048, help="the size of the file")
    count = max(1, (parser.parse_args().mib << 20) // TENSOR_BYTES)
    device = cltensor.default_device()
    peer = load_with_pytorch if device.kind == "gpu" else load_with_numpy
    sides: list[Callable[[Path], Iterable[Any]]] = [load_with_cltensor, map_with_cltensor, peer]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.safetensors"
        ones = np.ones(TENSOR_BYTES // 4, np.float32)
        safetensors.numpy.save_file({f"layer.{i}": ones for i in range(count)}, path)
        runs = [[measure(load, path, count * ones.size) for load in sides] for _ in range(1 + RUNS)]

    print(
        f"{device.name}: {count} tensors of {TENSOR_BYTES >> 20} MiB, median of {RUNS} runs after the first"
    )
    medians = np.median(runs[1:], axis=0)
    for load, (loaded, summed) in zip(sides, medians, strict=True):
        alone = f"; the load alone {loaded:.3f} s" if peer is load_with_numpy else ""
        print(f"{load.__name__:20} {summed:7.3f} s, {medians[-1][1] / summed:5.2f} times the peer{alone}")


if __name__ == "__main__":
    main()
