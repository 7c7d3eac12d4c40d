"""Attention and its gradient, against each back end of PyTorch's scaled_dot_product_attention that serves."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from peers import Bench
from timing import US, Row, Side, in_turns

import cltensor

# Of the result, relative to its norm.
TOLERANCES = {"float32": 1e-5, "bfloat16": 1e-2}


@dataclass
class Case:
    dtype: str
    batch: int
    heads: int
    key_heads: int
    queries: int  # one, or as many as there are keys, which is causal
    keys: int
    size: int
    tokens_first: bool = False  # the operands are views of (batch, tokens, heads, size)
    packed: bool = False  # or of one (batch, tokens, 3, heads, size), and the seed has its tokens first
    backward: bool = False  # the time is that of both passes

    @property
    def name(self) -> str:
        heads = f"{self.heads}" + f" on {self.key_heads}" * (self.key_heads != self.heads)
        shape = " \N{MULTIPLICATION SIGN} ".join([f"{self.batch}", heads, f"{self.keys:,}", f"{self.size}"])
        kind = "one query" if self.queries == 1 else "causal"
        return (
            f"{self.dtype}, {kind}, {shape}" + ", tokens first" * self.tokens_first + ", packed" * self.packed
        )


GPU_CASES = [
    *(
        Case("bfloat16", 16384 // length, 2048 // size, 2048 // size, length, length, size)
        for size in (64, 128)
        for length in (1024, 2048, 4096, 8192)
    ),
    Case("bfloat16", 4, 32, 8, 4096, 4096, 128, tokens_first=True),
    Case("bfloat16", 1, 32, 8, 1, 32768, 128),
    Case("bfloat16", 32, 32, 32, 1, 2048, 128),
    Case("float32", 4, 16, 16, 4096, 4096, 64),
]

CPU_CASES = [
    *(
        Case("float32", 1, 1024 // size, 1024 // size, length, length, size, tokens_first)
        for size, length in ((64, 256), (64, 1024), (64, 4096), (128, 2048))
        for tokens_first in (False, True)
    ),
    Case("float32", 1, 32, 8, 1, 8192, 128),
]


GPU_GRADIENT_CASES = [
    Case("bfloat16", 8, 12, 12, 1024, 1024, 64, packed=True),
    *(
        Case("bfloat16", 32768 // length, 1024 // size, 1024 // size, length, length, size)
        for size in (64, 128)
        for length in (1024, 4096)
    ),
    Case("bfloat16", 4, 32, 8, 4096, 4096, 128, tokens_first=True),
    Case("float32", 4, 16, 16, 4096, 4096, 64),
]

CPU_GRADIENT_CASES = [
    Case("float32", 1, 16, 16, 256, 256, 64),
    Case("float32", 1, 12, 12, 1024, 1024, 64, packed=True),
    Case("float32", 1, 8, 8, 2048, 2048, 128),
]


def stored_shapes(case: Case) -> list[tuple[int, ...]]:
    """Of the arrays that hold the operands, and then of the seed's."""
    if case.packed:
        return [(case.batch, case.keys, *parts, case.heads, case.size) for parts in ([3], [])]
    of_queries, of_keys = (case.heads, case.queries), (case.key_heads, case.keys)
    order = -1 if case.tokens_first else 1
    return [
        (case.batch, *middle[::order], case.size) for middle in (of_queries, of_keys, of_keys, of_queries)
    ]


def heads_first(case: Case, library: Any, x: Any) -> Any:
    return library.swapaxes(x, 1, 2) if case.tokens_first or case.packed else x


def operands(case: Case, library: Any, stored: Sequence[Any]) -> list[Any]:
    if case.packed:
        stored = cltensor.unstack(stored[0], axis=2) if library is cltensor else stored[0].unbind(2)
    return [heads_first(case, library, x) for x in stored]


def our_side(case: Case, stored: Sequence[Any], seed: Any) -> Side:
    """Its call gives the result, and any gradients."""

    def attend(*stored: Any) -> Any:
        q, k, v = operands(case, cltensor, stored)
        return cltensor.nn.attention(q, k, v, causal=case.queries > 1)

    def call() -> list[Any]:
        if case.backward:
            result, pull_back = cltensor.vjp(attend, *stored)
            results = [result, *pull_back(heads_first(case, cltensor, seed))]
        else:
            results = [attend(*stored)]
        cltensor.eval(*results)
        return results

    return Side(call, cltensor.wait)


def their_side(case: Case, stored: Sequence[Any], seed: Any, backend: Any) -> Side:
    import torch
    from torch.nn.attention import sdpa_kernel

    def call() -> list[Any]:
        q, k, v = operands(case, torch, stored)
        with sdpa_kernel(backend):
            result = torch.nn.functional.scaled_dot_product_attention(
                q, k, v, is_causal=case.queries > 1, enable_gqa=case.heads != case.key_heads
            )
        return [
            result,
            *(torch.autograd.grad(result, stored, heads_first(case, torch, seed)) if case.backward else ()),
        ]

    return Side(call, torch.cuda.synchronize if seed.is_cuda else lambda: None)


def compare(bench: Bench, case: Case) -> Row:
    import torch
    from torch.nn.attention import SDPBackend

    def in_torch(x: Any) -> Any:
        return torch.from_numpy(np.array(x.astype("float32"))).to("cuda" if bench.on_gpu else "cpu")

    generator = cltensor.random.default_rng(0)
    ours = [generator.standard_normal(shape).astype(case.dtype) for shape in stored_shapes(case)]
    cltensor.eval(*ours)
    theirs = [in_torch(x).to(getattr(torch, case.dtype)).requires_grad_(case.backward) for x in ours]
    if not bench.on_gpu:
        backends = {"PyTorch": SDPBackend.FLASH_ATTENTION}
    elif case.dtype == "float32":
        backends = {"memory-efficient": SDPBackend.EFFICIENT_ATTENTION}
    else:
        backends = {"flash": SDPBackend.FLASH_ATTENTION, "cuDNN": SDPBackend.CUDNN_ATTENTION}
    us = our_side(case, ours[:-1], ours[-1])
    peers = {name: their_side(case, theirs[:-1], theirs[-1], each) for name, each in backends.items()}
    row = Row(case.name, in_turns({US: us, **peers}, bench.on_gpu))

    # The gradient counts as the five products that it needs at least.
    scores = case.batch * case.heads * case.queries * case.keys / (2 if case.queries > 1 else 1)
    row.flops = 2 * scores * case.size * (7 if case.backward else 2)
    results: Any = us.call()
    found = [in_torch(x) for x in results]
    for name, side in peers.items():
        results = side.call()
        for x, expected in zip(found, results, strict=True):
            if not (x - expected).double().norm() < TOLERANCES[case.dtype] * expected.double().norm():
                row.wrong.append(name)
    return row


def compare_all(bench: Bench, cases: Iterable[Case]) -> Iterator[Row]:
    if importlib.util.find_spec("torch"):
        yield from (compare(bench, case) for case in cases if bench.wants(case.name))


def attention(bench: Bench) -> Iterator[Row]:
    return compare_all(bench, GPU_CASES if bench.on_gpu else CPU_CASES)


def gradients(bench: Bench) -> Iterator[Row]:
    cases = GPU_GRADIENT_CASES if bench.on_gpu else CPU_GRADIENT_CASES
    return compare_all(bench, (replace(case, backward=True) for case in cases))
