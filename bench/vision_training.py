"""Steps of training convolutional networks, whose code is the same for cltensor and for PyTorch.

A step is the forward pass, cross-entropy, the backward pass and SGD with momentum.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from layers import LAYOUTS, compiles, pytorch_among, quickest
from peers import Bench, Compiled, PyTorch
from resnet import Ours, Theirs
from timing import US, Row, Side, in_turns

import cltensor

RATE, MOMENTUM = 0.002, 0.9

# The losses of this many steps must agree, within the case's tolerance.
CHECKED_STEPS = 3

Layer = Callable[[list[Any], Any], Any]


class Model:
    """Draws parameters. Its layers are functions of the list of those and of an input."""

    def __init__(self, nn: Ours | Theirs, convert: Callable[[Any], Any]) -> None:
        self.nn, self.convert, self.generator = nn, convert, np.random.default_rng(0)
        self.parameters: list[Any] = []

    def add(self, parameter: Any) -> int:
        self.parameters.append(parameter)
        return len(self.parameters) - 1

    def weights(self, *shape: int) -> Callable[[list[Any]], Any]:
        """Ours with the channels last are a view of a parameter that has them so."""
        w = np.float32((2 / np.prod(shape[1:])) ** 0.5) * self.generator.standard_normal(shape, np.float32)
        if w.ndim == 4 and isinstance(self.nn, Ours):
            place = self.add(self.convert(self.nn.pictures(w)))
            return lambda p: cltensor.moveaxis(p[place], -1, 1) if self.nn.channels_last else p[place]
        place = self.add(self.convert(self.nn.parameter(w)))
        return lambda p: p[place]

    def vector(self, size: int, value: float) -> Any:
        return self.nn.parameter(np.full(size, value, np.float32))

    def linear(self, inputs: int, outputs: int) -> Layer:
        w, b = self.weights(outputs, inputs), self.add(self.convert(self.vector(outputs, 0)))
        return lambda p, x: self.nn.linear(x, w(p), p[b])

    def conv(self, inputs: int, outputs: int) -> Layer:
        w, b = self.weights(outputs, inputs, 3, 3), self.add(self.convert(self.vector(outputs, 0)))
        return lambda p, x: self.nn.conv(x, w(p), p[b], padding=1)

    def normed_conv(self, inputs: int, outputs: int, kernel: int, stride: int = 1) -> Layer:
        w = self.weights(outputs, inputs, kernel, kernel)
        gain, bias = self.add(self.vector(outputs, 1)), self.add(self.vector(outputs, 0))
        running = self.vector(outputs, 0), self.vector(outputs, 1)
        return lambda p, x: self.nn.batch_norm(
            self.nn.conv(x, w(p), stride=stride, padding=kernel // 2),
            *running,
            p[gain],
            p[bias],
            training=True,
        )


def resnet18(model: Model) -> Layer:
    nn, stem, blocks, inputs = model.nn, model.normed_conv(3, 64, 7, 2), [], 64
    for width in 64, 64, 128, 128, 256, 256, 512, 512:
        stride = width // inputs
        branch = model.normed_conv(inputs, width, 3, stride), model.normed_conv(width, width, 3)
        blocks.append((*branch, model.normed_conv(inputs, width, 1, stride) if stride > 1 else None))
        inputs = width
    classifier = model.linear(512, 1000)

    def forward(p: list[Any], x: Any) -> Any:
        x = nn.max_pool(nn.relu(stem(p, x)), 3, stride=2, padding=1)
        for first, second, shortcut in blocks:
            x = nn.relu(second(p, nn.relu(first(p, x))) + (shortcut(p, x) if shortcut else x))
        return classifier(p, nn.adaptive_avg_pool(x, 1).reshape((-1, 512)))

    return forward


def digits(model: Model) -> Layer:
    """That of examples/digits.c. Each side flattens the channels in the order of its memory."""
    nn, first, second, classifier = model.nn, model.conv(1, 16), model.conv(16, 32), model.linear(512, 10)

    def forward(p: list[Any], x: Any) -> Any:
        x = nn.max_pool(nn.relu(second(p, nn.relu(first(p, x)))), 2)
        if isinstance(nn, Theirs) and nn.channels_last:
            x = x.permute(0, 2, 3, 1)
        return classifier(p, x.reshape((-1, 512)))

    return forward


@dataclass(frozen=True)
class Case:
    name: str
    network: Callable[[Model], Layer]
    shape: tuple[int, ...]
    classes: int
    tolerance: float = 1e-3
    half: bool = False  # bf16 with f32 masters and norms, which is PyTorch's autocast
    tf32: bool = False
    layouts: tuple[bool, ...] = tuple(LAYOUTS)

    def batch(self) -> tuple[Any, Any]:
        generator = np.random.default_rng(1)
        return generator.standard_normal(self.shape, np.float32), generator.integers(
            0, self.classes, self.shape[0]
        )


def our_side(case: Case, channels_last: bool) -> Side:
    nn = Ours(channels_last)

    def convert(x: Any) -> Any:
        return nn.peer.started(cltensor.astype(x, cltensor.bfloat16)) if case.half else x

    model = Model(nn, convert)
    forward, (pictures, labels) = case.network(model), case.batch()
    x, labels = convert(nn.pictures(pictures)), nn.peer.put(labels)
    gradient = cltensor.value_and_grad(lambda p: cltensor.nn.cross_entropy(forward(p, x), labels))
    optimizer = cltensor.optim.SGD(model.parameters, lr=RATE, momentum=MOMENTUM)

    def step() -> Any:
        loss, gradients = gradient(model.parameters)
        optimizer.step(gradients)
        return nn.peer.started(loss)

    return Side(step, nn.peer.wait)


def their_side(case: Case, peer: PyTorch, channels_last: bool, compiled: bool = False) -> Side:
    nn = Theirs(peer, channels_last)
    model = Model(nn, lambda x: x)
    forward, (pictures, labels) = case.network(model), case.batch()
    x, labels = nn.pictures(pictures), peer.put(labels)
    optimizer = peer.optim.SGD(
        [each.requires_grad_() for each in model.parameters], lr=RATE, momentum=MOMENTUM
    )
    autocast = functools.partial(peer.autocast, peer.device, peer.bfloat16, enabled=case.half)

    cross_entropy = peer.nn.functional.cross_entropy

    def loss_of(parameters: list[Any]) -> Any:
        return cross_entropy(forward(parameters, x), labels)

    if compiled:
        peer.compiler.reset()
    evaluate = peer.compile(loss_of, dynamic=False, fullgraph=True) if compiled else loss_of

    def step() -> Any:
        optimizer.zero_grad()
        with autocast():
            loss = evaluate(model.parameters)
        loss.backward()
        optimizer.step()
        return loss.detach()

    return Side(step, peer.wait)


def first_losses(side: Side) -> list[float]:
    step: Callable[[], Any] = side.call
    return [float(step()) for _ in range(CHECKED_STEPS)]


def measure(bench: Bench, peer: PyTorch, case: Case) -> Row:
    """Each side runs in the quicker of the layouts, and the row's name ends with ours and theirs."""
    ours = {last: our_side(case, last) for last in case.layouts}
    theirs = {last: their_side(case, peer, last) for last in case.layouts}
    expected = {last: first_losses(side) for last, side in ours.items()}
    wrong = []

    def check(name: str, side: Side, last: bool) -> None:
        if not np.allclose(expected[last], losses := first_losses(side), rtol=case.tolerance):
            wrong.append(f"{name}, in {LAYOUTS[last]} with the losses {losses} for {expected[last]},")

    for last, side in theirs.items():
        check(peer.name, side, last)
    our_layout, their_layout = quickest(ours), quickest(theirs)
    sides = {US: ours[our_layout], peer.name: theirs[their_layout]}
    if compiles(bench):
        sides[Compiled.name] = their_side(case, peer, their_layout, compiled=True)
        check(Compiled.name, sides[Compiled.name], their_layout)
    name = f"{case.name} ({LAYOUTS[our_layout]}; {LAYOUTS[their_layout]})"
    return Row(
        name, in_turns(sides, bench.on_gpu), f"{case.name.partition(',')[0]}, a training step", wrong=wrong
    )


def cases(on_gpu: bool) -> list[Case]:
    if not on_gpu:
        return [
            *(
                Case(f"Digits, batch {batch}", digits, (batch, 1, 8, 8), 10, layouts=(last,))
                for batch in (64, 256)
                for last in LAYOUTS
            ),
            Case("ResNet-18, f32, batch 8", resnet18, (8, 3, 224, 224), 1000),
        ]
    resnet = functools.partial(Case, network=resnet18, shape=(64, 3, 224, 224), classes=1000)
    return [
        resnet("ResNet-18, f32, batch 64"),
        resnet("ResNet-18, tf32, batch 64", tolerance=1e-2, tf32=True),
        resnet("ResNet-18, bf16, batch 64", tolerance=2e-2, half=True, layouts=(True,)),
    ]


def steps(bench: Bench) -> Iterator[Row]:
    peer = pytorch_among(bench)
    for case in cases(bench.on_gpu):
        if peer and bench.wants(case.name):
            peer.backends.cudnn.allow_tf32 = case.tf32
            usual = cltensor.default_device()
            cltensor.set_default_device(cltensor.open_device(tf32=1) if case.tf32 else usual)
            row = measure(bench, peer, case)
            cltensor.set_default_device(usual)
            peer.backends.cudnn.allow_tf32 = False
            yield row
