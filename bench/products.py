"""Matrix products, beside PyTorch on a GPU, and beside NumPy and PyTorch on a CPU."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from peers import Bench, Compiled, Peer, PyTorch
from timing import US, Row, Side, in_turns

import cltensor

TOLERANCES = {"float16": 1e-3, "bfloat16": 8e-3, "float32": 1e-5, "float64": 1e-13, "complex64": 1e-5}
SHORT_NAMES = {"float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64", "complex64": "c64"}


@dataclass(frozen=True)
class Product:
    """(m, k) times (k, n). In `layout`, "t" marks an operand that is stored transposed."""

    m: int
    k: int
    n: int
    dtype: str = "float32"
    layout: str = "nn"
    batches: int = 1
    gelu: bool = False
    settings: dict[str, object] = field(default_factory=dict)

    @property
    def shape_name(self) -> str:
        batches = f"{self.batches} of " if self.batches > 1 else ""
        transposed = {"nn": "", "nt": ", Bᵀ", "tn": ", Aᵀ", "tt": ", AᵀBᵀ"}[self.layout]
        return f"{batches}{self.m} × {self.k} × {self.n}{transposed}"  # noqa: RUF001

    @property
    def name(self) -> str:
        settings = "".join(f", {name}={value}" for name, value in self.settings.items())
        return f"{'gelu(x @ w + b), ' * self.gelu}{SHORT_NAMES[self.dtype]}, {self.shape_name}{settings}"

    @property
    def flops(self) -> float:
        return (8 if "complex" in self.dtype else 2) * self.batches * self.m * self.k * self.n

    def operands(self, normal: Callable[[tuple[int, ...]], Any]) -> list[Any]:
        """The two matrices and the bias, from a function that gives a random array of a shape."""
        batch = (self.batches,) if self.batches > 1 else ()
        shapes = zip([(self.m, self.k), (self.k, self.n)], self.layout, strict=True)
        matrices = [
            normal(batch + shape[::-1]).mT if how == "t" else normal(batch + shape) for shape, how in shapes
        ]
        return [*matrices, normal((self.n,))]

    def compute(self, gelu: Callable[[Any], Any], a: Any, b: Any, bias: Any) -> Any:
        return gelu(a @ b + bias) if self.gelu else a @ b


def cube(side: int, dtype: str, layout: str = "nn", **settings: object) -> Product:
    return Product(side, side, side, dtype, layout, settings=settings)


GPU_WORKLOADS = [
    *(cube(side, dtype) for dtype in ("float16", "bfloat16") for side in (4096, 8192)),
    cube(4096, "float16", "tt"),
    cube(4096, "float16", matmul="mma"),
    Product(8192, 768, 3072, "float16", gelu=True),
    cube(4096, "float32"),
    cube(4096, "float32", "nt"),
    cube(4096, "float32", matmul="clblast"),
    cube(4096, "float32", tf32=1),
    cube(4096, "float64"),
    cube(4096, "float64", matmul="clblast"),
    cube(2048, "complex64"),
    *(Product(16384, 16384, 1, dtype, layout) for dtype in ("float32", "float16") for layout in ("nn", "tn")),
]

CPU_WORKLOADS = [
    cube(1024, "float32"),
    cube(1024, "float32", "nt"),
    cube(1001, "float32"),
    cube(1024, "float64"),
    cube(512, "complex64"),
    Product(8, 2048, 2048),
    Product(64, 64, 64, batches=256),
    Product(4096, 4096, 1),
]

AWKWARD = [
    Product(1000, 1000, 1000),
    Product(1023, 1025, 1027),
    Product(2049, 2049, 2049),
    Product(4095, 4097, 4093, layout="nt"),
    Product(3001, 777, 1999, layout="tn"),
    Product(1024, 768, 50257, layout="nt"),
    Product(2, 8192, 8192),
    Product(16, 4096, 11008, layout="nt"),
    Product(100, 4096, 4096),
    Product(8192, 8192, 8),
    Product(100000, 128, 10),
    Product(65536, 32, 256, layout="nt"),
    Product(8192, 16, 8192),
    Product(64, 262144, 64, layout="tn"),
    Product(300, 50000, 200),
    Product(64, 64, 64, batches=1024),
    Product(16, 16, 16, batches=16384),
    Product(33, 65, 47, batches=2000),
    Product(1024, 64, 1024, layout="nt", batches=48),
    Product(197, 197, 64, batches=384),
]


def ours(product: Product, device: cltensor.Device) -> Side:
    """Also checks rows from both ends of the result against the host's double precision."""
    generator = cltensor.random.default_rng(0, device=device)
    dtype = getattr(cltensor, product.dtype)

    def normal(shape: tuple[int, ...]) -> cltensor.Array:
        x = generator.standard_normal(shape)
        x = cltensor.astype(
            x + 1j * generator.standard_normal(shape) if "complex" in product.dtype else x, dtype
        )
        cltensor.eval(x)
        return x

    def step() -> cltensor.Array:
        result: cltensor.Array = product.compute(cltensor.nn.gelu, *operands)
        cltensor.eval(result)
        return result

    def on_host(x: cltensor.Array) -> Any:
        return np.asarray(cltensor.astype(x, cltensor.float32) if "16" in product.dtype else x)

    operands = product.operands(normal)
    last = (-1,) if product.batches > 1 else ()
    rows = (*last, slice(None, None, max(product.m - 1, 1)), ...)
    exact = on_host(operands[0][rows]).astype(np.complex128 if "complex" in product.dtype else np.float64)
    exact = exact @ on_host(operands[1][(*last, ...)])
    if product.gelu:
        exact += on_host(operands[2])
        exact *= (1 + np.vectorize(math.erf)(exact / math.sqrt(2))) / 2
    error = np.linalg.norm(on_host(step()[rows]) - exact) / np.linalg.norm(exact)
    if not error < (1e-3 if product.settings.get("tf32") else TOLERANCES[product.dtype]):
        raise SystemExit(f"{product.name}: the relative error is {error:.1e}")
    return Side(step, lambda: cltensor.wait(device))


def in_pytorch(product: Product, peer: PyTorch) -> dict[str, Side]:
    """A bare product is one call of the vendor's library, so only one with more work has other forms."""
    torch, compiled = peer.module, isinstance(peer, Compiled)
    if compiled and not product.gelu:
        return {}
    torch.backends.cuda.matmul.allow_tf32 = bool(product.settings.get("tf32"))
    dtype, gelu = getattr(torch, product.dtype), torch.nn.functional.gelu
    a, b, bias = product.operands(lambda shape: torch.randn(shape, dtype=dtype, device=peer.device))
    if compiled:
        call = functools.partial(peer.prepare(lambda xp, a, b, bias: gelu(a @ b + bias)), a, b, bias)
        return {peer.name: Side(call, peer.wait)}
    sides = {peer.name: Side(lambda: product.compute(gelu, a, b, bias), peer.wait)}
    if product.gelu:
        sides[peer.built_in_name] = Side(lambda: gelu(torch.addmm(bias, a, b)), peer.wait)
    return sides


def in_numpy(product: Product, peer: Peer) -> dict[str, Side]:
    a, b, _ = product.operands(
        lambda shape: np.random.default_rng(0).normal(size=shape).astype(product.dtype)
    )
    return {peer.name: Side(lambda: a @ b, peer.wait)}


def measure(product: Product, bench: Bench, group: str) -> Row:
    device = cltensor.open_device(None, **product.settings) if product.settings else cltensor.default_device()
    sides = {US: ours(product, device)}
    for peer in bench.peers:
        if isinstance(peer, PyTorch):
            sides |= in_pytorch(product, peer)
        elif type(peer) is Peer:
            sides |= in_numpy(product, peer)
    return Row(product.name, in_turns(sides, bench.on_gpu), group, flops=product.flops)


def large(bench: Bench) -> Iterator[Row]:
    for product in GPU_WORKLOADS if bench.on_gpu else CPU_WORKLOADS:
        if bench.wants(product.name):
            yield measure(product, bench, "" if "matmul" in product.settings else "Matrix products")


def awkward(bench: Bench) -> Iterator[Row]:
    """They are sized for a GPU."""
    for dtype in ("float32", "float16") if bench.on_gpu else ():
        for product in AWKWARD:
            if bench.wants(product.shape_name):
                yield measure(replace(product, dtype=dtype), bench, f"Awkward products, {SHORT_NAMES[dtype]}")
