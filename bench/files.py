"""Loading a safetensors file from the page cache onto the default device, against the safetensors package.

On a GPU the peer is PyTorch; on a CPU it is NumPy. Each side ends by summing every tensor, so that a mapping
that was never read does not count as loaded. NumPy sums on one core, so on a CPU the loads are also timed
alone.
"""

from __future__ import annotations

import functools
import importlib
import importlib.util
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from peers import Bench
from timing import US, Row, in_turns, waited

import cltensor

TENSORS, TENSOR_BYTES = 128, 16 << 20
PEER = "safetensors"

Load = Callable[[], list[Any]]


def _ours(path: Path, mmap: bool) -> list[Any]:
    with cltensor.load(path, mmap=mmap) as file:
        return list(file.values())


def _theirs(path: Path, on_gpu: bool) -> list[Any]:
    if on_gpu:
        return list(importlib.import_module("safetensors.torch").load_file(path, device="cuda").values())
    return list(importlib.import_module("safetensors.numpy").load_file(path).values())


def _total(load: Load) -> float:
    return sum(map(float, [cltensor.sum(x) if isinstance(x, cltensor.Array) else x.sum() for x in load()]))


def loading(bench: Bench) -> Iterator[Row]:
    cases = {"copied and summed": (False, True), "mapped and summed": (True, True)}
    if not bench.on_gpu:
        cases["copied"] = False, False
    names = list(filter(bench.wants, cases))
    if not names or not importlib.util.find_spec(PEER):
        return
    with tempfile.TemporaryDirectory() as folder:
        path, ones = Path(folder) / "model.safetensors", np.ones(TENSOR_BYTES // 4, np.float32)
        tensors = {f"layer.{i}": ones for i in range(TENSORS)}
        importlib.import_module("safetensors.numpy").save_file(tensors, path)
        for name in names:
            mmap, summed = cases[name]
            loads: dict[str, Load] = {
                US: functools.partial(_ours, path, mmap),
                PEER: functools.partial(_theirs, path, bench.on_gpu),
            }
            sides = {
                side: waited(functools.partial(_total, load) if summed else load, cltensor.wait)
                for side, load in loads.items()
            }
            wrong = [side for side, load in loads.items() if _total(load) != TENSORS * ones.size]
            yield Row(f"2 GiB, {name}", in_turns(sides, bench.on_gpu), wrong=wrong)
