"""Attention, against each back end of PyTorch's scaled_dot_product_attention that takes the work."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass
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

    @property
    def name(self) -> str:
        heads = f"{self.heads}" + f" on {self.key_heads}" * (self.key_heads != self.heads)
        shape = " \N{MULTIPLICATION SIGN} ".join([f"{self.batch}", heads, f"{self.keys:,}", f"{self.size}"])
        kind = "one query" if self.queries == 1 else "causal"
        return f"{self.dtype}, {kind}, {shape}" + ", tokens first" * self.tokens_first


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


def compare(bench: Bench, case: Case) -> Row:
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel

    ours, theirs = [], []
    generator = cltensor.random.default_rng(0)
    for heads, length in (case.heads, case.queries), *[(case.key_heads, case.keys)] * 2:
        middle = (length, heads) if case.tokens_first else (heads, length)
        x = generator.standard_normal((case.batch, *middle, case.size))
        y = torch.from_numpy(np.array(x)).to("cuda" if bench.on_gpu else "cpu").to(getattr(torch, case.dtype))
        x = x.astype(case.dtype)
        cltensor.eval(x)
        ours.append(cltensor.permute_dims(x, (0, 2, 1, 3)) if case.tokens_first else x)
        theirs.append(y.transpose(1, 2) if case.tokens_first else y)
    causal = case.queries > 1

    def attend() -> Any:
        result = cltensor.nn.attention(ours[0], ours[1], ours[2], causal=causal)
        cltensor.eval(result)
        return result

    def peer(backend: Any) -> Side:
        def call() -> Any:
            with sdpa_kernel(backend):
                return torch.nn.functional.scaled_dot_product_attention(
                    *theirs, is_causal=causal, enable_gqa=case.heads != case.key_heads
                )

        return Side(call, torch.cuda.synchronize if bench.on_gpu else lambda: None)

    if not bench.on_gpu:
        peers = {"PyTorch": peer(SDPBackend.FLASH_ATTENTION)}
    elif case.dtype == "float32":
        peers = {"memory-efficient": peer(SDPBackend.EFFICIENT_ATTENTION)}
    else:
        peers = {"flash": peer(SDPBackend.FLASH_ATTENTION), "cuDNN": peer(SDPBackend.CUDNN_ATTENTION)}
    row = Row(case.name, in_turns({US: Side(attend, cltensor.wait), **peers}, bench.on_gpu))
    row.flops = case.batch * case.heads * case.queries * case.keys * case.size * (2 if causal else 4)
    found = torch.from_numpy(np.array(attend().astype("float32"))).to(theirs[0].device)
    for name, side in peers.items():
        expected: Any = side.call()
        if not (found - expected).double().norm() < TOLERANCES[case.dtype] * expected.double().norm():
            row.wrong.append(name)
    return row


def attention(bench: Bench) -> Iterator[Row]:
    if importlib.util.find_spec("torch"):
        for case in GPU_CASES if bench.on_gpu else CPU_CASES:
            if bench.wants(case.name):
                yield compare(bench, case)
