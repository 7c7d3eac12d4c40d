#!/usr/bin/env python3
"""Times greedy generation by examples/gpt2 and by transformers, in turns, on the GPU if PyTorch has one.

A round writes the same number of tokens on each side, one at a time, with a key-value cache and batch 1. The
prompt's own pass is timed apart. The example runs with and without --eager, and transformers through
generate() and in a bare loop.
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


def time_loop(model: Any, prompt: list[int], count: int) -> Round:
    tokens, cache, moments = torch.tensor([prompt], device=DEVICE), None, [time.perf_counter()]
    for _ in range(count + 1):
        output = model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1)
        tokens, cache = output.logits.argmax(-1), output.past_key_values
        tokens.item()
        moments.append(time.perf_counter())
    return Round(moments[1] - moments[0], (moments[-1] - moments[1]) / count)


def time_generate(model: Any, prompt: list[int], count: int) -> Round:
    tokens, seconds = torch.tensor([prompt], device=DEVICE), []
    for new in 1, count + 1:
        start = time.perf_counter()
        model.generate(tokens, max_new_tokens=new, do_sample=False, eos_token_id=None)[0, -1].item()
        seconds.append(time.perf_counter() - start)
    return Round(seconds[0], (seconds[1] - seconds[0]) / count)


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
    peers = {"generate()": time_generate, "bare loop": time_loop}
    for time_peer in peers.values():
        time_peer(model, prompt, 4)
    examples = {"cltensor": command, "--eager": [*command, "--eager"]}
    sides: dict[str, list[Round]] = {side: [] for side in (*examples, *peers)}
    launches = {}
    for _ in range(arguments.rounds):
        for side, example in examples.items():
            seconds, launches[side] = time_example(example, arguments.tokens)
            sides[side].append(seconds)
        for side, time_peer in peers.items():
            sides[side].append(time_peer(model, prompt, arguments.tokens))

    print(f"{name}: a prompt of {len(prompt)} tokens, then {arguments.tokens}")
    ours = statistics.median(one.token_seconds for one in sides["cltensor"])
    for side, rounds in sides.items():
        each = [one.token_seconds for one in rounds]
        median, first = statistics.median(each), statistics.median(one.prompt_seconds for one in rounds)
        print(
            f"  {side:11}{1 / median:7.1f} tokens/s{1e3 * median:7.2f} ms a token"
            f" ({1e3 * min(each):.2f} to {1e3 * max(each):.2f}){median / ours:6.2f} x cltensor's;"
            f" the prompt {1e3 * first:.1f} ms",
            f"{launches[side]:.0f} launches a token" if side in launches else "",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="a model; by default GPT-2 small, random")
    parser.add_argument("--program", default="build/examples/gpt2/gpt2", help="the example")
    parser.add_argument("--tokens", type=int, default=128, help="in a round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--types", nargs="+", choices=TOLERANCES, default=list(TOLERANCES))
    arguments = parser.parse_args()
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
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
