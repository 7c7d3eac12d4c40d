"""The workloads, each written once as plain array code over a namespace `xp`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from peers import Function

Shape = tuple[int, ...]

SINGLE, FUSED = "Single operations", "Chains of operations"


@dataclass(frozen=True)
class Workload:
    name: str
    function: Function
    # A shape stands for numbers that are uniform in [0.5, 1.5). A function makes any other array from a NumPy
    # generator.
    inputs: tuple[Shape | Callable[[Any], Any], ...]
    dtype: str = "float32"
    tolerance: float = 1e-5  # of the error's norm, relative to the result's
    compiled: bool = True  # whether torch.compile has anything to do
    # By a peer's name: the work as its users would write it, with the functions that it has for the purpose.
    built_in: Mapping[str, Function] = field(default_factory=dict)
    random: bool = False
    group: str = SINGLE


def softmax(xp: Any, x: Any) -> Any:
    e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True)


def layer_norm(xp: Any, x: Any, weight: Any, bias: Any) -> Any:
    centred = x - xp.mean(x, axis=-1, keepdims=True)
    variance = xp.mean(centred * centred, axis=-1, keepdims=True)
    return centred / xp.sqrt(variance + 1e-5) * weight + bias


def jacobi(xp: Any, u: Any) -> Any:
    return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def nearest_centroid(xp: Any, points: Any, centroids: Any) -> Any:
    return xp.argmin(xp.sum((points[:, None] - centroids[None]) ** 2, axis=-1), axis=-1)


def black_scholes(normal_cdf: Function) -> Function:
    def price(xp: Any, spot: Any, strike: Any, years: Any) -> Any:
        rate, volatility = 0.02, 0.3
        spread = volatility * xp.sqrt(years)
        d1 = (xp.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
        return spot * normal_cdf(xp, d1) - strike * xp.exp(-rate * years) * normal_cdf(xp, d1 - spread)

    return price


def n_body(xp: Any, positions: Any, masses: Any) -> Any:
    apart = positions[None] - positions[:, None]
    squared = xp.sum(apart * apart, axis=-1) + 1e-3
    pull = masses / (squared * xp.sqrt(squared))
    return xp.sum(apart * pull[:, :, None], axis=1)


def reduction(name: str, axis: int | Shape | None) -> Function:
    return lambda xp, x: getattr(xp, name)(x) if axis is None else getattr(xp, name)(x, axis=axis)


def permutation(*axes: int) -> Function:
    return lambda xp, x: xp.contiguous(xp.permute(x, axes))


def add(xp: Any, a: Any, b: Any) -> Any:
    return a + b


def headline_size(on_gpu: bool) -> int:
    return 1 << 28 if on_gpu else 1 << 24


def chain(
    name: str, function: Function, *shapes: Shape, tolerance: float = 1e-5, **forms: Function
) -> Workload:
    return Workload(name, function, shapes, tolerance=tolerance, built_in=forms, group=FUSED)


def headline(on_gpu: bool) -> Iterator[Workload]:
    size = headline_size(on_gpu)
    side = math.isqrt(size)
    square, medium = (side, side), min(size, 1 << 26)
    yield Workload("add", add, ((size,), (size,)))
    yield Workload("add a row", add, (square, (side,)))
    yield Workload("add a column", add, (square, (side, 1)))
    yield Workload("add at an odd offset", lambda xp, a, b: a[1:] + b[:-1], ((size,), (size,)))
    for name in ("sum", "max", "argmax"):
        for label, axis in (("all", None), ("rows", 1), ("columns", 0)):
            yield Workload(f"{name} of {label}", reduction(name, axis), (square,), tolerance=1e-4)
    yield Workload("transposed copy", permutation(1, 0), (square,))
    yield Workload("a + b.T", lambda xp, a, b: a + b.T, (square, square))
    yield Workload("cumsum", lambda xp, x: xp.cumsum(x), ((size,),), tolerance=1e-2, compiled=False)
    yield Workload("normal numbers", lambda xp: xp.normal(size), (), compiled=False, random=True)
    yield Workload("sort", lambda xp, x: xp.sort(x), ((medium,),), compiled=False)

    yield chain(
        "exp(sqrt(abs((a+b)*a)))", lambda xp, a, b: xp.exp(xp.sqrt(xp.abs((a + b) * a))), (size,), (size,)
    )
    yield chain("softmax", softmax, (size // 4096, 4096), PyTorch=lambda xp, x: x.softmax(-1))
    yield chain(
        "layer norm",
        layer_norm,
        (medium // 4096, 4096),
        (4096,),
        (4096,),
        PyTorch=lambda xp, x, weight, bias: xp.nn.functional.layer_norm(x, (4096,), weight, bias),
    )
    yield chain("Jacobi step", jacobi, (math.isqrt(medium),) * 2)
    yield chain(
        "nearest centroid",
        nearest_centroid,
        (65536 if on_gpu else 2048, 32),
        (256, 32),
        tolerance=1e-2,
        PyTorch=lambda xp, points, centroids: xp.cdist(points, centroids).argmin(-1),
    )
    yield chain(
        "Black-Scholes",
        black_scholes(lambda xp, d: 0.5 * (1 + xp.erf(d * math.sqrt(0.5)))),
        *[(medium,)] * 3,
        PyTorch=black_scholes(lambda xp, d: xp.special.ndtr(d)),
    )
    bodies = 8192 if on_gpu else 4096
    yield chain("N-body", n_body, (bodies, 3), (bodies,), tolerance=1e-4)


def awkward(size: int) -> Iterator[Workload]:
    """Maps and reductions of about `size` elements, in shapes and types that are not the tuned ones."""

    def filled(*shape: int) -> Shape:
        return (size // math.prod(shape), *shape)

    def case(name: str, function: Function, *shapes: Shape, dtype: str = "float32") -> Workload:
        # A peer's long sums are not all pairwise.
        tolerance = 2e-2 if "sum" in name else 1e-3
        return Workload(
            name, function, shapes, dtype, tolerance, compiled=False, group="Awkward shapes and types"
        )

    for length in (2, 3, 7, 33, 1000, 50257, 1 << 20):
        shape = filled(length)
        yield case(f"add a row of {length}", add, shape, (length,))
        yield case(f"add a column to rows of {length}", add, shape, (shape[0], 1))
        yield case(f"sum of rows of {length}", reduction("sum", 1), shape)
        yield case(f"argmax of rows of {length}", reduction("argmax", 1), shape)
        yield case(f"max of {length} columns", reduction("max", 0), shape)
    for shape3 in filled(512, 512), filled(409, 409), filled(1365, 3):
        yield case(f"sum of the middle axis of {shape3}", reduction("sum", 1), shape3)
        yield case(f"sum of two separate axes of {shape3}", reduction("sum", (0, 2)), shape3)
    for n, c, h, w in filled(256, 56, 56), filled(3, 224, 224):
        yield case(f"NCHW to NHWC, C = {c}", permutation(0, 2, 3, 1), (n, c, h, w))
        yield case(f"NHWC to NCHW, C = {c}", permutation(0, 3, 1, 2), (n, h, w, c))
    yield case("add with step 2", lambda xp, a, b: a[::2] + b[1::2], (size,), (size,))
    yield case("sum with step 2", lambda xp, a: xp.sum(a[::2]), (size,))
    yield case("add with step -1", lambda xp, a, b: xp.reversed(a) + b, (size,), (size,))
    yield case("sum with step -1", lambda xp, a: xp.sum(xp.reversed(a)), (size,))
    for dtype in ("uint8", "float16", "float64", "complex64"):
        # An f16 sum of this many would overflow, and complex numbers have no maximum.
        whole = "max" if dtype == "float16" else "sum"
        yield case(f"{dtype} add", add, (size,), (size,), dtype=dtype)
        yield case(f"{dtype} add a row of 1001", add, filled(1001), (1001,), dtype=dtype)
        yield case(f"{dtype} {whole} of all", reduction(whole, None), (size,), dtype=dtype)
        yield case(f"{dtype} sum of rows of 8192", reduction("sum", 1), filled(8192), dtype=dtype)
        yield case(f"{dtype} sum of rows of 50257", reduction("sum", 1), filled(50257), dtype=dtype)
        yield case(f"{dtype} {whole} of 8192 columns", reduction(whole, 0), filled(8192), dtype=dtype)
        yield case(f"{dtype} transposed copy", permutation(1, 0), filled(8192), dtype=dtype)
