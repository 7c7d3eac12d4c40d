#!/usr/bin/env python3
"""Times greedy generation by examples/gpt2 and by transformers, in turns, on the GPU if PyTorch has one.

A round writes the same number of tokens on each side, one at a time, with a key-value cache and batch 1. The
prompt's own pass is timed apart. transformers runs in a bare loop, which is faster than its generate().
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

PROMPT = "The history of"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

# Of the logits, relative to their norm.
TOLERANCES = {"f32": 1e-4, "f16": 1e-2}


class Round(NamedTuple):
    prompt_seconds: float
    token_seconds: float


def save_random_model(folder: Path) -> None:
    """GPT-2 small with no end token, and a tokenizer that takes each byte as a token."""
    torch.manual_seed(0)
    transformers.GPT2LMHeadModel(transformers.GPT2Config(eos_token_id=None)).save_pretrained(folder)
    letters = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x144)]
    vocabulary = {chr(letter): token for token, letter in enumerate(letters)}
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": vocabulary, "merges": []}}))


def run_example(command: list[str], *options: object) -> subprocess.CompletedProcess[str]:
    environment = {"CLTENSOR_DEVICE": "gpu" if DEVICE == "cuda" else "cpu"} | dict(os.environ)
    arguments = [*command, PROMPT, "--ids", *map(str, options)]
    result = subprocess.run(arguments, env=environment, capture_output=True, text=True, check=False)
    if result.returncode:
        raise SystemExit(result.stderr)
    return result


def time_example(command: list[str], count: int) -> tuple[Round, float]:
    """The second sample of a process, whose programs are all loaded, and its launches per token."""
    report = run_example(command, "--tokens", count + 1, "--samples", 2).stderr
    prompt, generation = re.findall(r"(\d+) tokens in ([\d.]+) ms, .* (\d+) launches", report)[-2:]
    written = int(generation[0])
    seconds = Round(float(prompt[1]) / 1e3, float(generation[1]) / 1e3 / written)
    return seconds, int(generation[2]) / written


def time_transformers(model: Any, prompt: list[int], count: int) -> Round:
    tokens, cache, moments = torch.tensor([prompt], device=DEVICE), None, [time.perf_counter()]
    for _ in range(count + 1):
        output = model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1)
        tokens, cache = output.logits.argmax(-1), output.past_key_values
        tokens.item()
        moments.append(time.perf_counter())
    return Round(moments[1] - moments[0], (moments[-1] - moments[1]) / count)


def check_logits(command: list[str], model: Any, count: int, tolerance: float) -> list[int]:
    """Gives transformers the tokens that the example wrote, and compares the logits. Returns the prompt's."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "logits.npy"
        tokens = [
            int(word) for word in run_example(command, "--tokens", count, "--logits", path).stdout.split()
        ]
        ours = np.load(path)
    theirs = model(torch.tensor([tokens[:-1]], device=DEVICE)).logits[0, -len(ours) :].float().cpu().numpy()
    error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
    if not error < tolerance:
        raise SystemExit(f"the logits differ by {error:.1e}")
    return tokens[: -len(ours)]


def compare(arguments: argparse.Namespace, folder: Path, name: str) -> None:
    dtype = torch.float16 if name == "f16" else torch.float32
    model = transformers.GPT2LMHeadModel.from_pretrained(folder, dtype=dtype).to(DEVICE).eval()
    command = [arguments.program, str(folder), *["--f16"] * (name == "f16")]
    prompt = check_logits(command, model, arguments.tokens, TOLERANCES[name])
    time_transformers(model, prompt, 8)
    ours, theirs = [], []
    for _ in range(arguments.rounds):
        seconds, launches = time_example(command, arguments.tokens)
        ours.append(seconds)
        theirs.append(time_transformers(model, prompt, arguments.tokens))

    print(
        f"{name}: a prompt of {len(prompt)} tokens, then {arguments.tokens}; {launches:.0f} launches a token"
    )
    medians = []
    for side, rounds in ("cltensor", ours), ("transformers", theirs):
        each = [1e3 * one.token_seconds for one in rounds]
        medians.append(statistics.median(each))
        first = 1e3 * statistics.median(one.prompt_seconds for one in rounds)
        print(
            f"  {side:13}{1e3 / medians[-1]:7.1f} tokens/s{medians[-1]:7.2f} ms a token"
            f" ({min(each):.2f} to {max(each):.2f}); the prompt {first:.1f} ms"
        )
    print(f"  ratio        {medians[1] / medians[0]:7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="a model; by default GPT-2 small, random")
    parser.add_argument("--program", default="build/examples/gpt2/gpt2", help="the example")
    parser.add_argument("--tokens", type=int, default=128, help="in a round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--types", nargs="+", choices=TOLERANCES, default=list(TOLERANCES))
    arguments = parser.parse_args()
    transformers.logging.disable_progress_bar()
    device = torch.cuda.get_device_name() if DEVICE == "cuda" else f"{torch.get_num_threads()} CPU threads"
    print(f"{device}, PyTorch {torch.__version__}, transformers {transformers.__version__}")
    with tempfile.TemporaryDirectory() as scratch:
        if not arguments.folder:
            save_random_model(Path(scratch))
        with torch.inference_mode():
            for name in arguments.types:
                compare(arguments, arguments.folder or Path(scratch), name)


if __name__ == "__main__":
    main()
