"""A training step of GPT-2 small, by examples/gpt2/train and by PyTorch, in turns.

Each round of each side is a new process, which starts from the same random weights and takes the same
batches. The first round has empty caches, and gives the time of the first step. Run as a program, this is
PyTorch's side.
"""

from __future__ import annotations

import importlib.util
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from timing import US, Row

if TYPE_CHECKING:
    from peers import Bench

ROUNDS = 3
RATE = 3e-5

# Texts, tokens of each, steps, and the type.
GPU_WORK, CPU_WORK = (8, 1024, 21, "bf16"), (2, 64, 4, "f32")

# Of the losses, which fall from 11 by several units.
TOLERANCES = {"bf16": 5e-2, "f32": 1e-3}


@dataclass
class Outcome:
    losses: list[float]
    first: float
    later: float
    peak_bytes: int


def run_side(command: list[object], variables: dict[str, str]) -> Outcome:
    result = subprocess.run(
        list(map(str, command)), env=os.environ | variables, capture_output=True, text=True, check=False
    )
    if result.returncode:
        raise SystemExit(result.stderr)
    first, later, peak = (
        float(re.findall(rf"{label}: ([\d.]+)", result.stderr)[-1])
        for label in ("first step", "later steps", "peak device memory")
    )
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", result.stdout)]
    return Outcome(losses, first / 1e3, later / 1e3, int(peak * 2**20))


def empty_caches(folder: Path) -> dict[str, str]:
    names = (
        "CLTENSOR_CACHE_DIR",
        "POCL_CACHE_DIR",
        "CUDA_CACHE_PATH",
        "TORCHINDUCTOR_CACHE_DIR",
        "TRITON_CACHE_DIR",
    )
    folder.mkdir()
    return {name: str(folder / name) for name in names} | {"CLTENSOR_SHIPPED_CACHE": ""}


def write_text(path: Path, tokens: int) -> None:
    """Printable characters, each of which the random model's tokenizer takes as one token."""
    words = b"It_was_the_best_of_times,_it_was_the_worst_of_times."
    path.write_bytes((words * (tokens // len(words) + 1))[:tokens])


def compare(bench: Bench, folder: Path) -> Iterator[Row]:
    from gpt2 import save_random_model

    texts, length, steps, dtype = GPU_WORK if bench.on_gpu else CPU_WORK
    save_random_model(folder)
    write_text(folder / "text", texts * length * steps + 1)
    ours: list[object] = [
        bench.program("examples/gpt2/train"),
        folder,
        folder / "text",
        "--lr",
        RATE,
        "--clip",
        0,
    ]
    ours += ["--batch", texts, "--length", length, "--steps", steps, *["--bf16"] * (dtype == "bf16")]
    commands = {US: ours, f"{US} `--eager`": [*ours, "--eager"]}
    for peer in bench.peers:
        if peer.name in ("PyTorch", "torch.compile"):
            commands[peer.name] = [
                sys.executable,
                __file__,
                folder,
                peer.name,
                "cuda" if bench.on_gpu else "cpu",
            ]
    caches = {side: empty_caches(folder / f"caches-{at}") for at, side in enumerate(commands)}

    # The first step runs as a user's does, on whatever kernels there are. Later rounds compile all theirs.
    cold = {side: run_side(commands[side], caches[side] | {"CLTENSOR_COMPILE": "auto"}) for side in commands}
    rounds = [{side: run_side(commands[side], caches[side]) for side in commands} for _ in range(ROUNDS)]
    later = {side: statistics.median(each[side].later for each in rounds) for side in commands}
    row = Row(f"{texts} x {length:,} tokens in {dtype}", later, "GPT-2 small, a training step")
    row.peaks = {side: outcome.peak_bytes for side, outcome in rounds[0].items()}
    for side, outcome in rounds[0].items():
        errors = [abs(a - b) for a, b in zip(outcome.losses, rounds[0][US].losses, strict=True)]
        if not all(error <= TOLERANCES[dtype] for error in errors):
            row.wrong.append(side)
    yield row
    yield Row("first step", {side: outcome.first for side, outcome in cold.items()})


def training(bench: Bench) -> Iterator[Row]:
    if not bench.wants("GPT-2 training") or not importlib.util.find_spec("transformers"):
        return
    import transformers

    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    with tempfile.TemporaryDirectory() as folder:
        yield from compare(bench, Path(folder))


def torch_loss(weights: dict[str, Any], text: Any, texts: int) -> Any:
    """The plain form, as in nanoGPT. That of transformers has a GELU of eight operations, and is slower."""
    from torch.nn import functional

    def norm(x: Any, name: str) -> Any:
        return functional.layer_norm(x, x.shape[-1:], weights[f"{name}.weight"], weights[f"{name}.bias"])

    def linear(x: Any, name: str) -> Any:
        return functional.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    tokens = text[:-1].view(texts, -1)
    x = functional.embedding(tokens, weights["wte.weight"]) + weights["wpe.weight"][: tokens.shape[1]]
    for block in (f"h.{i}" for i in range(12)):
        parts = linear(norm(x, f"{block}.ln_1"), f"{block}.attn.c_attn").split(x.shape[-1], 2)
        q, k, v = (part.unflatten(2, (12, -1)).transpose(1, 2) for part in parts)
        heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + linear(heads.transpose(1, 2).flatten(2), f"{block}.attn.c_proj")
        hidden = functional.gelu(linear(norm(x, f"{block}.ln_2"), f"{block}.mlp.c_fc"), approximate="tanh")
        x = x + linear(hidden, f"{block}.mlp.c_proj")
    logits = functional.linear(norm(x, "ln_f"), weights["wte.weight"])
    return functional.cross_entropy(logits.flatten(0, 1), text[1:])


def train_in_torch(folder: Path, peer: str, device: str) -> None:
    """Autocast keeps the weights in f32, as our masters are. It prints what the example does."""
    import safetensors.torch
    import torch

    texts, length, steps, dtype = GPU_WORK if device == "cuda" else CPU_WORK
    weights = {
        name.removeprefix("transformer."): (x.T if ".c_" in name and x.ndim == 2 else x)
        .contiguous()
        .to(device)
        .requires_grad_()
        for name, x in safetensors.torch.load_file(folder / "model.safetensors").items()
    }
    tokens = torch.tensor(list((folder / "text").read_bytes()), device=device) - ord("!")
    optimizer = torch.optim.AdamW(weights.values(), RATE, fused=True)
    compute = torch.compile(torch_loss) if peer == "torch.compile" else torch_loss
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None

    size, losses = texts * length, []
    wait()
    times = [time.perf_counter()]
    for step in range(steps):
        with torch.autocast(device, torch.bfloat16, enabled=dtype == "bf16"):
            loss = compute(weights, tokens[step * size :][: size + 1].clone(), texts)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.detach())
        if step in (0, steps - 1):
            wait()
            times.append(time.perf_counter())
    print(*(f"loss {loss.item()}" for loss in losses), sep="\n")
    peak = torch.cuda.max_memory_allocated() if device == "cuda" else 0
    print(f"first step: {1e3 * (times[1] - times[0]):.1f} ms", file=sys.stderr)
    print(f"later steps: {1e3 * (times[2] - times[1]) / (steps - 1):.2f} ms each", file=sys.stderr)
    print(f"peak device memory: {peak / 2**20:.1f} MiB", file=sys.stderr)


if __name__ == "__main__":
    train_in_torch(Path(sys.argv[1]), *sys.argv[2:])
