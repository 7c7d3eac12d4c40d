#!/usr/bin/env python3
"""Times loading a safetensors file onto the default device, against the safetensors package.

The file is in the page cache. On a GPU the peer is PyTorch; on a CPU it is NumPy. Each side ends by summing
every tensor, so that a mapping that was never read does not count as loaded.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import safetensors.numpy

import cltensor

TENSOR_BYTES = 16 << 20
RUNS = 5


def load_with_cltensor(path: Path) -> float:
    with cltensor.load(path) as file:
        arrays = list(file.values())
    return sum(map(float, [cltensor.sum(x) for x in arrays]))


def load_with_pytorch(path: Path) -> float:
    from safetensors.torch import load_file

    return sum(map(float, [x.sum() for x in load_file(path, device="cuda").values()]))


def load_with_numpy(path: Path) -> float:
    return sum(float(x.sum()) for x in safetensors.numpy.load_file(path).values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=2048, help="the size of the file")
    count = max(1, (parser.parse_args().mib << 20) // TENSOR_BYTES)
    device = cltensor.default_device()
    peer = load_with_pytorch if device.kind == "gpu" else load_with_numpy
    times: dict[Callable[[Path], float], list[float]] = {load_with_cltensor: [], peer: []}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.safetensors"
        ones = np.ones(TENSOR_BYTES // 4, np.float32)
        safetensors.numpy.save_file({f"layer.{i}": ones for i in range(count)}, path)
        for _ in range(1 + RUNS):
            for load, seconds in times.items():
                start = time.perf_counter()
                total = load(path)
                seconds.append(time.perf_counter() - start)
                if total != count * ones.size:
                    raise SystemExit(f"{load.__name__} gave a wrong sum")

    print(
        f"{device.name}: {count} tensors of {TENSOR_BYTES >> 20} MiB, median of {RUNS} runs after the first"
    )
    for load, seconds in times.items():
        median = statistics.median(seconds[1:])
        print(f"{load.__name__:20} {median:7.3f} s {count * TENSOR_BYTES / median / 1e9:6.1f} GB/s")


if __name__ == "__main__":
    main()
