"""The libraries that run a workload, behind one interface."""

from __future__ import annotations

import importlib
import importlib.util
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import cltensor

Function = Callable[..., Any]

# A timing is the median of this many rounds, each of enough calls to last this long.
ROUNDS = 7
ROUND_SECONDS = 0.004


class Peer:
    """NumPy, and what the others have in common with it. Other names are the module's own."""

    name = "NumPy"

    def __init__(self, module: Any = np) -> None:
        self.module = module

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.module, name)
        setattr(self, name, value)
        return value

    def put(self, x: Any) -> Any:
        """The NumPy array `x` where this library computes."""
        return self.module.asarray(x)

    def get(self, x: Any) -> Any:
        return np.asarray(x)

    def prepare(self, function: Function) -> Function:
        """`function(xp, *arrays)` as a function of the arrays that starts all its work."""
        return lambda *arrays: function(self, *arrays)

    def wait(self) -> None:
        pass

    def contiguous(self, x: Any) -> Any:
        return self.module.ascontiguousarray(x)

    def reversed(self, x: Any) -> Any:
        return x[::-1]

    def permute(self, x: Any, axes: Sequence[int]) -> Any:
        return self.module.transpose(x, axes)

    def cumsum(self, x: Any) -> Any:
        return self.module.cumsum(x)

    def normal(self, size: int) -> Any:
        return self.module.random.default_rng(0).standard_normal(size, dtype=np.float32)

    def erf(self, x: Any) -> Any:
        return importlib.import_module("scipy.special").erf(x)

    def seconds(self, call: Callable[[], object]) -> float:
        """The median time of one call, with the queue kept full and a wait at the end of each round."""

        def timed(count: int) -> float:
            start = time.perf_counter()
            for _ in range(count):
                call()
            self.wait()
            return (time.perf_counter() - start) / count

        timed(1)
        once = timed(1)
        count = max(1, round(ROUND_SECONDS / once))
        return statistics.median(timed(count) for _ in range(ROUNDS if once < 0.1 else 3))


class Cltensor(Peer):
    name = "cltensor"

    def __init__(self) -> None:
        super().__init__(cltensor)

    def put(self, x: Any) -> Any:
        return cltensor.asarray(x, copy=True)

    def prepare(self, function: Function) -> Function:
        def run(*arrays: Any) -> Any:
            result = function(self, *arrays)
            cltensor.eval(result)
            return result

        return run

    def wait(self) -> None:
        cltensor.wait()

    def contiguous(self, x: Any) -> Any:
        return cltensor.copy(x)

    def permute(self, x: Any, axes: Sequence[int]) -> Any:
        return cltensor.permute_dims(x, tuple(axes))

    def cumsum(self, x: Any) -> Any:
        return cltensor.cumulative_sum(x)

    def normal(self, size: int) -> Any:
        return cltensor.random.default_rng(0).standard_normal(size)

    def erf(self, x: Any) -> Any:
        return cltensor.erf(x)


class CuPy(Peer):
    name = "CuPy"

    def __init__(self) -> None:
        super().__init__(importlib.import_module("cupy"))
        self.generator = self.module.random.default_rng(0)

    def get(self, x: Any) -> Any:
        return x.get()

    def wait(self) -> None:
        self.module.cuda.runtime.deviceSynchronize()

    def normal(self, size: int) -> Any:
        return self.generator.standard_normal(size, dtype=np.float32)

    def erf(self, x: Any) -> Any:
        return importlib.import_module("cupyx.scipy.special").erf(x)


class PyTorch(Peer):
    name = "PyTorch"

    def __init__(self, device: str) -> None:
        torch = importlib.import_module("torch")
        super().__init__(torch)
        self.device = device
        self.max = torch.amax
        # torch.compile does not see through __getattr__.
        for name in ("abs", "argmax", "argmin", "exp", "log", "mean", "sqrt", "sum"):
            setattr(self, name, getattr(torch, name))

    def put(self, x: Any) -> Any:
        return self.module.from_numpy(x).to(self.device)

    def get(self, x: Any) -> Any:
        return x.cpu().numpy()

    def wait(self) -> None:
        if self.device == "cuda":
            self.module.cuda.synchronize()

    def contiguous(self, x: Any) -> Any:
        return x.contiguous()

    def reversed(self, x: Any) -> Any:
        return x.flip(0)

    def permute(self, x: Any, axes: Sequence[int]) -> Any:
        return x.permute(*axes)

    def cumsum(self, x: Any) -> Any:
        return x.cumsum(0)

    def sort(self, x: Any) -> Any:
        return x.sort().values

    def normal(self, size: int) -> Any:
        return self.module.randn(size, device=self.device)

    def erf(self, x: Any) -> Any:
        return x.erf()


class Compiled(PyTorch):
    name = "torch.compile"

    def prepare(self, function: Function) -> Function:
        self.module.compiler.reset()
        compiled = self.module.compile(function, dynamic=False, fullgraph=True)
        return lambda *arrays: compiled(self, *arrays)


def installed(on_gpu: bool, names: Sequence[str] | None = None) -> list[Peer]:
    """The peers for a kind of device. The first is the one that ratios are quoted against."""
    device = "cuda" if on_gpu else "cpu"
    choices: list[tuple[str, str, Callable[[], Peer]]] = [
        *([] if on_gpu else [("NumPy", "numpy", Peer)]),
        ("PyTorch", "torch", lambda: PyTorch(device)),
        ("torch.compile", "torch", lambda: Compiled(device)),
        *([("CuPy", "cupy", CuPy)] if on_gpu else []),
    ]
    return [
        make()
        for name, module, make in choices
        if (not names or name in names) and importlib.util.find_spec(module) is not None
    ]
