"""GPT-2 as one who wants speed from PyTorch writes it: a step of fixed shapes, with its position in a tensor.

Like examples/gpt2, it reads a fixed stretch of the cache under a mask, and keeps the tokens on the device.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import torch
from peers import cuda_graph
from torch.nn import functional

# As in examples/gpt2/generate.c.
TOKENS_PER_READ = 8
SHORTEST_REACH = 128


def _linear(x: Any, layer: Any) -> Any:
    return torch.addmm(layer.bias, x, layer.weight)


class Decoder:
    """Takes the weights of a model of transformers, for texts of up to `length` tokens."""

    def __init__(self, model: Any, length: int, compiled: bool) -> None:
        self.net, self.heads = model.transformer, model.config.n_head
        reach = max(SHORTEST_REACH, 1 << (length - 1).bit_length())
        weight = self.net.wte.weight
        shape = (1, self.heads, reach, weight.shape[1] // self.heads)
        self.caches = [(weight.new_zeros(shape), weight.new_zeros(shape)) for _ in self.net.h]
        self.places = torch.arange(reach, device=weight.device)
        self.text, self.newest = self.places.new_zeros(reach + 1), self.places.new_zeros(1)
        self.step: Callable[[], Any] = torch.compile(self._step, fullgraph=True) if compiled else self._step
        if weight.is_cuda:
            self.step = cuda_graph(self.step)

    def _step(self) -> Any:
        net, at = self.net, self.newest
        x = net.wte(self.text[at]) + net.wpe(at)
        mask = torch.where(self.places <= at, 0, -torch.inf).to(x.dtype).view(1, 1, 1, -1)
        for block, (keys, values) in zip(net.h, self.caches, strict=True):
            query, key, value = _linear(block.ln_1(x), block.attn.c_attn).view(3, 1, self.heads, 1, -1)
            keys.index_copy_(2, at, key)
            values.index_copy_(2, at, value)
            heads = functional.scaled_dot_product_attention(query, keys, values, mask)
            x = x + _linear(heads.reshape(1, -1), block.attn.c_proj)
            hidden = functional.gelu(_linear(block.ln_2(x), block.mlp.c_fc), approximate="tanh")
            x = x + _linear(hidden, block.mlp.c_proj)
        logits = functional.linear(net.ln_f(x), net.wte.weight)
        at += 1
        self.text[at] = logits.argmax(-1)
        return logits

    def take_in(self, tokens: list[int]) -> Any:
        """Starts a text, and returns the logits of the token after it."""
        self.newest.zero_()
        for place, token in enumerate(tokens):
            self.text[place] = token
            logits = self.step()
        return logits[0].float().cpu().numpy()

    def token_seconds(self, prompt: list[int], count: int) -> float:
        self.take_in(prompt)
        start = time.perf_counter()
        for made in range(1, count + 1):
            self.step()
            if made % TOKENS_PER_READ == 0 or made == count:
                self.text[: len(prompt) + made + 1].tolist()
        return (time.perf_counter() - start) / count
