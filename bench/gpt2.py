"""Greedy generation by examples/gpt2, by transformers and by a decoder in plain PyTorch, in turns.

A round writes the same number of tokens on each side, one at a time, with a key-value cache and batch 1. The
prompt's own pass is not timed.
"""

from __future__ import annotations

import functools
import importlib.util
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from peers import Bench
from timing import US, Row

PROMPT = "The history of"
ROUNDS = 3

# With the prompt, the first fill the 128 positions that a replayed step reads on either side.
GPU_TOKENS, CPU_TOKENS = 112, 24

# Of the logits, relative to their norm.
TOLERANCES = {"f32": 1e-4, "f16": 1e-2}


def save_random_model(folder: Path) -> None:
    """GPT-2 small with no end token, and a tokenizer that takes each byte as a token."""
    import torch
    import transformers

    torch.manual_seed(0)
    transformers.GPT2LMHeadModel(transformers.GPT2Config(eos_token_id=None)).save_pretrained(folder)
    letters = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x144)]
    vocabulary = {chr(letter): token for token, letter in enumerate(letters)}
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": vocabulary, "merges": []}}))


def run_example(command: list[object], *options: object) -> subprocess.CompletedProcess[str]:
    arguments = list(map(str, [*command, PROMPT, "--ids", *options]))
    result = subprocess.run(arguments, capture_output=True, text=True, check=False)
    if result.returncode:
        raise SystemExit(result.stderr)
    return result


def text_and_logits(command: list[object], count: int) -> tuple[list[int], Any]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "logits.npy"
        words = run_example(command, "--tokens", count, "--logits", path).stdout.split()
        return list(map(int, words)), np.load(path)


def time_example(command: list[object], count: int) -> float:
    """The second sample of a process, whose programs are all loaded. Its time includes the capture."""
    report = run_example(command, "--tokens", count + 1, "--samples", 2).stderr
    tokens, milliseconds = re.findall(r"generation: (\d+) tokens in ([\d.]+) ms", report)[-1]
    return float(milliseconds) / 1e3 / int(tokens)


def time_generate(model: Any, prompt: Any, count: int) -> float:
    seconds = []
    for new in 1, count + 1:
        start = time.perf_counter()
        model.generate(prompt, max_new_tokens=new, do_sample=False, eos_token_id=None)[0, -1].item()
        seconds.append(time.perf_counter() - start)
    return (seconds[1] - seconds[0]) / count


def compare(bench: Bench, folder: Path, name: str) -> Row:
    import torch
    import transformers
    from gpt2_torch import Decoder

    device, count = ("cuda", GPU_TOKENS) if bench.on_gpu else ("cpu", CPU_TOKENS)
    dtype = torch.float16 if name == "f16" else torch.float32
    model = transformers.GPT2LMHeadModel.from_pretrained(folder, dtype=dtype).to(device).eval()
    command: list[object] = [bench.program("examples/gpt2/gpt2"), folder, *["--f16"] * (name == "f16")]
    text, logits = text_and_logits(command, count)
    prompt, given = text[: -len(logits)], torch.tensor([text[:-1]], device=device)
    row = Row(name, {}, "GPT-2 small, a token")

    def check(side: str, ours: Any, theirs: Any) -> None:
        if not np.linalg.norm(ours - theirs) < TOLERANCES[name] * np.linalg.norm(theirs):
            row.wrong.append(side)

    check("transformers", logits, model(given).logits[0, -len(logits) :].float().cpu().numpy())
    time_generate(model, given[:, : len(prompt)], 2)
    sides: dict[str, Callable[[int], float]] = {
        US: functools.partial(time_example, command),
        f"{US} `--eager`": functools.partial(time_example, [*command, "--eager"]),
        "transformers": functools.partial(time_generate, model, given[:, : len(prompt)]),
    }
    # On a CPU a token takes as long as reading the weights, which a compiler does not change.
    forms = {"PyTorch in a CUDA graph": False, "torch.compile in a CUDA graph": True}
    for side, compiled in (forms if bench.on_gpu else {"PyTorch with a fixed cache": False}).items():
        decoder = Decoder(model, len(prompt) + count + 1, compiled)
        check(side, logits[-1], decoder.take_in(text[:-1]))
        sides[side] = functools.partial(decoder.token_seconds, prompt)

    rounds = [{side: timed(count) for side, timed in sides.items()} for _ in range(ROUNDS)]
    row.seconds = {side: statistics.median(each[side] for each in rounds) for side in sides}
    return row


def generation(bench: Bench) -> Iterator[Row]:
    names = [name for name in (TOLERANCES if bench.on_gpu else ["f32"]) if bench.wants(name)]
    if not names or not importlib.util.find_spec("transformers"):
        return
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
        if not bench.model:
            save_random_model(Path(scratch))
        for name in names:
            yield compare(bench, bench.model or Path(scratch), name)
