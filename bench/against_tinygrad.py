"""The same array code in tinygrad, on the same OpenCL device.

It runs under `TinyJit`, as its users' loops do. Its variable BEAM turns on its search for faster kernels.
"""

from __future__ import annotations

import dataclasses
import importlib
import importlib.util
import os
from collections.abc import Iterator, Sequence
from typing import Any

import workloads
from measure import measure_all
from peers import Bench, Function, Peer
from timing import Row
from workloads import Workload

import cltensor

SINGLE = {"add", "sum of rows", "sum of columns", "a + b.T"}


class Tinygrad(Peer):
    name = "tinygrad"

    def __init__(self) -> None:
        os.environ["DEV"] = "CL"
        super().__init__(importlib.import_module("tinygrad"))
        self.device = self.module.Device["CL"]
        if self.device.device_name != cltensor.default_device().name:
            raise SystemExit(f"tinygrad took {self.device.device_name}. Give OCL_ICD_VENDORS one driver")

    def __getattr__(self, name: str) -> Any:
        """NumPy's functions are its tensors' methods."""

        def function(x: Any, *arguments: Any, **options: Any) -> Any:
            spelt = {key.replace("keepdims", "keepdim"): value for key, value in options.items()}
            return getattr(x, name)(*arguments, **spelt)

        return function

    def put(self, x: Any) -> Any:
        return self.module.Tensor(x).realize()

    def get(self, x: Any) -> Any:
        return x.numpy()

    def prepare(self, function: Function) -> Function:
        calls: list[Function] = []

        def call(*arrays: Any) -> Any:
            if not calls:
                stored = [x.clone().realize() for x in arrays]
                calls.append(self.module.TinyJit(lambda: function(self, *stored).contiguous().realize()))
                calls[0]()  # its first call only runs, and the second is recorded
            return calls[0]()

        return call

    def wait(self) -> None:
        self.device.synchronize()

    def contiguous(self, x: Any) -> Any:
        return x.contiguous()

    def permute(self, x: Any, axes: Sequence[int]) -> Any:
        return x.permute(*axes)

    def erf(self, x: Any) -> Any:
        return x.erf()


def operations(bench: Bench) -> Iterator[Row]:
    if not importlib.util.find_spec(Tinygrad.name):
        return iter(())
    side = 4096 if bench.on_gpu else 1024
    chosen = [
        *(
            each
            for each in workloads.headline(bench.on_gpu)
            if each.name in SINGLE or each.group == workloads.FUSED
        ),
        Workload(f"product of {side}²", lambda _, a, b: a @ b, ((side, side),) * 2),
    ]
    return measure_all(
        (dataclasses.replace(each, group="") for each in chosen),
        dataclasses.replace(bench, peers=[Tinygrad()]),
        workloads.headline_size(bench.on_gpu),
    )
