"""Convolutions beside PyTorch, which on a GPU calls cuDNN."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from peers import Bench, Cltensor, Compiled, PyTorch
from products import SHORT_NAMES
from timing import US, Row, Side, in_turns

import cltensor

# Of a result, relative to its norm. cuDNN may choose Winograd's or Fourier's method, which round more.
TOLERANCES = {"float32": 1e-4, "float16": 5e-3}
LAYOUTS = {False: "NCHW", True: "NHWC"}


@dataclass(frozen=True)
class Convolution:
    """Of square pictures and kernels, with the padding that keeps the size at a stride of 1."""

    inputs: int
    outputs: int
    side: int
    kernel: int
    stride: int = 1
    groups: int = 1

    @property
    def name(self) -> str:
        channels = f"{self.inputs} to {self.outputs}" if self.groups == 1 else f"{self.inputs}, depthwise,"
        return f"{self.kernel}² of {channels} at {self.side}" + f", stride {self.stride}" * (self.stride > 1)

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return self.outputs, self.inputs // self.groups, self.kernel, self.kernel

    @property
    def options(self) -> dict[str, Any]:
        return {"stride": self.stride, "padding": self.kernel // 2, "groups": self.groups}

    def flops(self, batch: int) -> float:
        return 2.0 * batch * (self.side // self.stride) ** 2 * float(np.prod(self.weight_shape))


def distinct_convolutions() -> list[Convolution]:
    """Those of ResNet-50, whose strides are in its 3² kernels, and a depthwise one of MobileNetV2."""
    found = [Convolution(3, 64, 224, 7, 2)]
    inputs, side = 64, 56
    for width, stride in (64, 1), (128, 2), (256, 2), (512, 2):
        found += [
            Convolution(inputs, width, side, 1),
            Convolution(width, width, side, 3, stride),
            Convolution(width, 4 * width, side // stride, 1),
            Convolution(inputs, 4 * width, side, 1, stride),
            Convolution(4 * width, width, side // stride, 1),
            Convolution(width, width, side // stride, 3),
        ]
        inputs, side = 4 * width, side // stride
    return [*dict.fromkeys(found), Convolution(144, 144, 56, 3, groups=144)]


def pytorch_among(bench: Bench) -> PyTorch | None:
    """The plain one, with f32 that is not tf32, and with cuDNN free to try its algorithms."""
    peer = next((peer for peer in bench.peers if type(peer) is PyTorch), None)
    if peer:
        peer.backends.cudnn.benchmark = True
        peer.backends.cudnn.allow_tf32 = peer.backends.cuda.matmul.allow_tf32 = False
    return peer


def compiles(bench: Bench) -> bool:
    return any(isinstance(peer, Compiled) for peer in bench.peers)


def our_pictures(x: Any, channels_last: bool) -> cltensor.Array:
    """(N, C, H, W) in a layout."""
    result: cltensor.Array = Cltensor().put(x.transpose(0, 2, 3, 1).copy() if channels_last else x)
    return result


def our_weights(w: Any, channels_last: bool) -> cltensor.Array:
    """They keep their shape, and are stored in the layout's order, as PyTorch's memory_format does it."""
    stored = our_pictures(w, channels_last)
    return cltensor.moveaxis(stored, -1, 1) if channels_last else stored


def their_layout_of(peer: PyTorch, x: Any, channels_last: bool) -> Any:
    return x.to(memory_format=peer.channels_last if channels_last else peer.contiguous_format)


def agree(ours: Any, theirs: Any, tolerance: float) -> bool:
    ours, theirs = ours.astype(np.float32), theirs.astype(np.float32)
    return bool(np.linalg.norm(ours - theirs) <= tolerance * np.linalg.norm(theirs))


def quickest(sides: dict[bool, Side]) -> bool:
    """The layout in which a few calls take the least time."""
    return min(sides, key=lambda layout: min(sides[layout].seconds(3) for _ in range(3)))


@functools.lru_cache(2)
def noise(dtype: str, size: int) -> Any:
    return np.array(cltensor.random.default_rng(0).standard_normal(size)).astype(dtype)


def measure(layer: Convolution, batch: int, dtype: str, bench: Bench, peer: PyTorch) -> Row:
    """The row's name ends with the layouts that were timed: ours, then theirs."""
    us, values = Cltensor(), noise(dtype, 1 << 22)
    picture_shape = layer.inputs, layer.side, layer.side
    # Only the first and last picture are checked, so the host makes only two, and each device repeats them.
    x = values[: 2 * np.prod(picture_shape)].reshape(2, *picture_shape)
    w = values[-np.prod(layer.weight_shape) :].reshape(layer.weight_shape)
    ours, theirs = {}, {}
    for last in LAYOUTS:
        ours[last] = Side(
            functools.partial(
                us.prepare(lambda _, x, w, last=last: us.nn.conv(x, w, channels_last=last, **layer.options)),
                us.started(cltensor.repeat(our_pictures(x, last), batch // 2, axis=0)),
                us.started(our_weights(w, last)),
            ),
            us.wait,
        )
        operands = peer.put(x).repeat_interleave(batch // 2, 0), peer.put(w)
        arguments = [their_layout_of(peer, each, last) for each in operands]
        theirs[last] = Side(
            functools.partial(peer.nn.functional.conv2d, *arguments, **layer.options), peer.wait
        )

    our_layout, their_layout = quickest(ours), quickest(theirs)
    sides = {US: ours[our_layout], peer.name: theirs[their_layout]}
    short = SHORT_NAMES[dtype]
    name = f"{short}, {layer.name} ({LAYOUTS[our_layout]}; {LAYOUTS[their_layout]})"
    row = Row(name, in_turns(sides, bench.on_gpu), f"Convolutions, {short}", flops=layer.flops(batch))

    def ends(side: Side) -> Any:
        result: Any = side.call()
        return result[:: batch - 1, ...]

    expected = peer.get(ends(theirs[their_layout]))
    for last, side in ours.items():
        result = us.get(ends(side))
        if not agree(result.transpose(0, 3, 1, 2) if last else result, expected, TOLERANCES[dtype]):
            row.wrong.append(f"{peer.name}, against {LAYOUTS[last]},")
    return row


def convolutions(bench: Bench) -> Iterator[Row]:
    peer = pytorch_among(bench)
    batch, dtypes = (64, list(TOLERANCES)) if bench.on_gpu else (2, ["float32"])
    for dtype in dtypes:
        for layer in distinct_convolutions():
            if peer and bench.wants(f"{SHORT_NAMES[dtype]}, {layer.name}"):
                yield measure(layer, batch, dtype, bench, peer)
