"""Inference by a ResNet with random weights, whose code is the same for cltensor and for PyTorch."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from layers import (
    LAYOUTS,
    agree,
    compiles,
    our_pictures,
    our_weights,
    pytorch_among,
    quickest,
    their_layout_of,
)
from peers import Bench, Cltensor, Compiled, Peer, PyTorch
from products import SHORT_NAMES
from timing import US, Row, Side, in_turns

import cltensor

BLOCKS = {18: (2, 2, 2, 2), 50: (3, 4, 6, 3)}

# Of the logits, relative to their norm.
TOLERANCES = {"float32": 1e-4, "float16": 1e-2}


class Ours:
    """The layers of one library in one layout."""

    def __init__(self, channels_last: bool) -> None:
        self.peer: Peer = Cltensor()
        self.channels_last = channels_last
        self.conv, self.batch_norm, self.max_pool, self.adaptive_avg_pool = (
            functools.partial(getattr(cltensor.nn, name), channels_last=channels_last)
            for name in ("conv", "batch_norm", "max_pool", "adaptive_avg_pool")
        )
        self.relu, self.linear = cltensor.nn.relu, cltensor.nn.linear

    def pictures(self, x: Any) -> Any:
        return self.peer.started(our_pictures(x, self.channels_last))

    def parameter(self, x: Any) -> Any:
        return self.peer.started(our_weights(x, self.channels_last) if x.ndim == 4 else self.peer.put(x))


class Theirs:
    """The same names for PyTorch, whose ReLU works in place as in torchvision."""

    def __init__(self, peer: PyTorch, channels_last: bool) -> None:
        self.peer, self.channels_last, functional = peer, channels_last, peer.nn.functional
        self.conv, self.batch_norm, self.relu = functional.conv2d, functional.batch_norm, functional.relu_
        self.max_pool, self.adaptive_avg_pool = functional.max_pool2d, functional.adaptive_avg_pool2d
        self.linear = functional.linear

    def pictures(self, x: Any) -> Any:
        return their_layout_of(self.peer, self.peer.put(x), self.channels_last)

    def parameter(self, x: Any) -> Any:
        return self.pictures(x) if x.ndim == 4 else self.peer.put(x)


def network(nn: Ours | Theirs, depth: int, dtype: str) -> Callable[[Any], Any]:
    """The function from pictures to logits. Each call draws the same weights."""
    generator = np.random.default_rng(0)

    def draw(low: float, high: float, *shape: int) -> Any:
        return nn.parameter((low + (high - low) * generator.random(shape, np.float32)).astype(dtype))

    def layer(
        inputs: int, outputs: int, kernel: int, stride: int = 1, gain: float = 1
    ) -> Callable[[Any], Any]:
        bound = (6 / (inputs * kernel**2)) ** 0.5
        w = draw(-bound, bound, outputs, inputs, kernel, kernel)
        ranges = (-0.1, 0.1), (0.8, 1.2), (0.8 * gain, 1.2 * gain), (-0.1, 0.1)
        norm = [draw(low, high, outputs) for low, high in ranges]
        return lambda x: nn.batch_norm(nn.conv(x, w, stride=stride, padding=kernel // 2), *norm)

    stem, blocks, inputs = layer(3, 64, 7, 2), [], 64
    for stage, count in enumerate(BLOCKS[depth]):
        width = 64 << stage
        outputs = width if depth == 18 else 4 * width
        for stride in [2 if stage else 1] + [1] * (count - 1):
            # A small last gain keeps the sums of the blocks within the range of f16.
            if depth == 18:
                branch = [layer(inputs, width, 3, stride), layer(width, outputs, 3, gain=0.25)]
            else:
                branch = [
                    layer(inputs, width, 1),
                    layer(width, width, 3, stride),
                    layer(width, outputs, 1, gain=0.25),
                ]
            blocks.append((branch, layer(inputs, outputs, 1, stride) if inputs != outputs else None))
            inputs = outputs
    classifier, bias = draw(-0.05, 0.05, 1000, inputs), draw(-0.1, 0.1, 1000)

    def forward(x: Any) -> Any:
        x = nn.max_pool(nn.relu(stem(x)), 3, stride=2, padding=1)
        for (*early, last), shortcut in blocks:
            y = x
            for each in early:
                y = nn.relu(each(y))
            x = nn.relu(last(y) + (shortcut(x) if shortcut else x))
        return nn.adaptive_avg_pool(x, 1).reshape((-1, inputs)) @ classifier.T + bias

    return forward


def side_of(nn: Ours | Theirs, depth: int, pictures: Any, replayed: bool, compiled: bool = False) -> Side:
    forward, x = network(nn, depth, pictures.dtype.name), nn.pictures(pictures)
    if compiled:
        nn.peer.compiler.reset()
        forward = nn.peer.compile(forward, dynamic=False, fullgraph=True)
    call = nn.peer.capture(lambda _: forward(x)) if replayed else nn.peer.prepare(lambda _: forward(x))
    assert call
    return Side(call, nn.peer.wait)


def measure(bench: Bench, peer: PyTorch, name: str, depth: int, pictures: Any, layouts: list[bool]) -> Row:
    """Each side runs in the quicker of the `layouts`, and the row's name ends with ours and theirs."""
    replayed = bench.on_gpu and len(pictures) == 1
    ours = {last: side_of(Ours(last), depth, pictures, replayed) for last in layouts}
    theirs = {last: side_of(Theirs(peer, last), depth, pictures, replayed) for last in layouts}
    our_layout, their_layout = quickest(ours), quickest(theirs)
    peer_name = peer.graph_name if replayed else peer.name
    sides = {US: ours[our_layout], peer_name: theirs[their_layout]}
    if compiles(bench):
        compiled = side_of(Theirs(peer, their_layout), depth, pictures, replayed, compiled=True)
        sides[peer_name.replace(peer.name, Compiled.name)] = compiled
    row = Row(
        f"{name}{', replayed' * replayed} ({LAYOUTS[our_layout]}; {LAYOUTS[their_layout]})",
        in_turns(sides, bench.on_gpu),
        f"ResNet-{depth}{', replayed' * replayed}",
    )
    expected = peer.get(theirs[their_layout].call())
    for last, side in ours.items():
        if not agree(np.asarray(side.call()), expected, TOLERANCES[pictures.dtype.name]):
            row.wrong.append(f"{peer_name}, against {LAYOUTS[last]},")
    for other in sides.keys() - {US, peer_name}:
        if not agree(peer.get(sides[other].call()), expected, TOLERANCES[pictures.dtype.name]):
            row.wrong.append(other)
    return row


def inference(bench: Bench) -> Iterator[Row]:
    peer = pytorch_among(bench)
    if bench.on_gpu:
        cases = [(50, dtype, batch, list(LAYOUTS)) for batch in (64, 1) for dtype in TOLERANCES]
    else:
        cases = [(18, "float32", batch, [last]) for batch in (8, 1) for last in LAYOUTS]
    for depth, dtype, batch, layouts in cases:
        name = f"ResNet-{depth}, {SHORT_NAMES[dtype]}, batch {batch}"
        if peer and bench.wants(name):
            pictures = np.random.default_rng(1).standard_normal((batch, 3, 224, 224), np.float32)
            with peer.inference_mode():
                row = measure(bench, peer, name, depth, pictures.astype(dtype), layouts)
            yield row
