"""The libraries that run a workload, behind one interface."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from timing import US

Function = Callable[..., Any]


class Peer:
    """NumPy, and what the others have in common with it. Other names are the module's own."""

    name = "NumPy"
    built_in_name = "NumPy built-in"
    graph_name = name  # of the side that `capture` gives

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

    def step(self, function: Function) -> Function:
        """The same for the body of a loop, whose work need not start."""
        return functools.partial(function, self)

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

    def copied(self, x: Any) -> Any:
        return x.copy()

    def padded(self, matrix: Any, width: int) -> Any:
        return self.module.pad(matrix, width)

    def add_at(self, x: Any, indices: Any, values: Any) -> None:
        self.module.add.at(x, indices, values)

    def even_histogram(self, x: Any, edges: Any, low: float, high: float, weights: Any = None) -> Any:
        """The edges are evenly spaced from `low` to `high`, which a peer may be told instead."""
        return self.module.histogram(x, len(edges) - 1, (low, high), weights=weights)[0]

    def started(self, x: Any) -> Any:
        """Keeps `x` out of the kernels that come after it."""
        return x

    def capture(self, function: Function, *arrays: Any) -> Function | None:
        """The quickest way to repeat the call, if this peer stands for one. On a CPU that is the call."""
        return lambda: function(self, *arrays)


class Cltensor(Peer):
    name = graph_name = US

    def __init__(self) -> None:
        super().__init__(importlib.import_module("cltensor"))

    def put(self, x: Any) -> Any:
        return self.module.asarray(x, copy=True)

    def prepare(self, function: Function) -> Function:
        return lambda *arrays: self.started(function(self, *arrays))

    def started(self, x: Any) -> Any:
        self.module.eval(x)
        return x

    def capture(self, function: Function, *arrays: Any) -> Function:
        replay: Function = self.module.capture(lambda: function(self, *arrays)).replay
        return replay

    def wait(self) -> None:
        self.module.wait()

    def contiguous(self, x: Any) -> Any:
        return self.module.copy(x)

    def permute(self, x: Any, axes: Sequence[int]) -> Any:
        return self.module.permute_dims(x, tuple(axes))

    def cumsum(self, x: Any) -> Any:
        return self.module.cumulative_sum(x)

    def normal(self, size: int) -> Any:
        return self.module.random.default_rng(0).standard_normal(size)

    def erf(self, x: Any) -> Any:
        return self.module.erf(x)

    def concatenate(self, arrays: Sequence[Any], axis: int) -> Any:
        return self.module.concat(arrays, axis=axis)

    def add_at(self, x: Any, indices: Any, values: Any) -> None:
        self.module.add_at(x, indices, values)

    def even_histogram(self, x: Any, edges: Any, low: float, high: float, weights: Any = None) -> Any:
        return self.module.histogram(x, edges, weights=weights)[0]


class CuPy(Peer):
    name = "CuPy"
    built_in_name = "CuPy built-in"

    def __init__(self) -> None:
        super().__init__(importlib.import_module("cupy"))
        self.generator = self.module.random.default_rng(0)

    def get(self, x: Any) -> Any:
        return x.get()

    def capture(self, function: Function, *arrays: Any) -> None:
        """Its graphs are those of PyTorch."""

    def wait(self) -> None:
        self.module.cuda.runtime.deviceSynchronize()

    def normal(self, size: int) -> Any:
        return self.generator.standard_normal(size, dtype=np.float32)

    def erf(self, x: Any) -> Any:
        return importlib.import_module("cupyx.scipy.special").erf(x)


def cuda_graph(call: Function) -> Function:
    """Captures a call of PyTorch's. The replay returns the call's result, written anew."""
    cuda = importlib.import_module("torch").cuda
    stream, graph = cuda.Stream(), cuda.CUDAGraph()
    stream.wait_stream(cuda.current_stream())
    with cuda.stream(stream):
        for _ in range(3):
            call()
    with cuda.graph(graph):
        result = call()

    # The graph reads the tensors that `call` holds, and does not keep them itself.
    def replay(_call: Function = call) -> Any:
        graph.replay()
        return result

    return replay


class PyTorch(Peer):
    name = "PyTorch"
    built_in_name = "PyTorch built-in"

    def __init__(self, device: str) -> None:
        torch = importlib.import_module("torch")
        super().__init__(torch)
        self.device = device
        self.graph_name = f"{self.name} in a CUDA graph" if device == "cuda" else self.name
        self.max = torch.amax
        # torch.compile does not see through __getattr__.
        for name in (
            "abs",
            "argmax",
            "argmin",
            "asarray",
            "exp",
            "log",
            "mean",
            "reshape",
            "roll",
            "sin",
            "sqrt",
            "sum",
            "uint8",
            "where",
            "concatenate",
        ):
            setattr(self, name, getattr(torch, name))

    def put(self, x: Any) -> Any:
        return self.module.from_numpy(x).to(self.device)

    def get(self, x: Any) -> Any:
        return x.cpu().numpy()

    def wait(self) -> None:
        if self.device == "cuda":
            self.module.cuda.synchronize()

    def capture(self, function: Function, *arrays: Any) -> Function | None:
        call = functools.partial(self.prepare(function), *arrays)
        return cuda_graph(call) if self.device == "cuda" else call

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

    def copied(self, x: Any) -> Any:
        return x.clone()

    def padded(self, matrix: Any, width: int) -> Any:
        return self.module.nn.functional.pad(matrix, (width,) * 4)

    def add_at(self, x: Any, indices: Any, values: Any) -> None:
        x.index_add_(0, indices, values)

    def even_histogram(self, x: Any, edges: Any, low: float, high: float, weights: Any = None) -> Any:
        torch, bins = self.module, len(edges) - 1
        if weights is None:
            return torch.histc(x, bins, low, high)
        if self.device == "cpu":
            return torch.histogram(x, bins, range=(low, high), weight=weights).hist
        return torch.bincount(torch.bucketize(x, edges, right=True), weights, bins + 2)[1:-1]


class Compiled(PyTorch):
    name = "torch.compile"

    def prepare(self, function: Function) -> Function:
        self.module.compiler.reset()
        compiled = self.module.compile(function, dynamic=False, fullgraph=True)
        return lambda *arrays: compiled(self, *arrays)


class CompiledSteps(PyTorch):
    """Compiles the body of a loop, as users do: a whole loop is unrolled, and cannot test a result."""

    name = Compiled.name

    def __init__(self, device: str) -> None:
        super().__init__(device)
        self.compiled = functools.cache(self.module.compile)

    def step(self, function: Function) -> Function:
        return functools.partial(self.compiled(function), self)


@dataclass
class Bench:
    """What a section of compare.py is given."""

    on_gpu: bool
    peers: list[Peer]
    only: str
    build: Path
    model: Path | None
    digits: Path | None
    npbench: Path | None
    jobs: int  # how many first runs there may be at a time
    limit: float | None  # on the seconds of each

    def wants(self, name: str) -> bool:
        return bool(re.search(self.only, name))

    def program(self, name: str) -> Path:
        if not (self.build / name).exists():
            raise SystemExit(f"{self.build / name} is not built")
        return self.build / name


def installed(on_gpu: bool, names: Sequence[str] | None = None) -> list[Peer]:
    """The peers for a kind of device. The first is the plain one, whose code is as ours."""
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
