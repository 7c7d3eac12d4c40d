#!/usr/bin/env python3
"""Compares the example with transformers on a model's real weights: tokens, logits and greedy text."""

import argparse
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

PROMPTS = [
    "Hello",
    "Alan Turing theorized that computers would one day",
    "def fibonacci(n):\n    if n < 2:\n\treturn n  \n\n",
    "It's 3:45 p.m. and they'll owe $1,234.56, won't they?<|endoftext|>In other news,",
    "Crème brûlée в Москве, 東京の寿司 🍣 and naïve",
]
GREEDY_TOKENS = 32
TOLERANCE = 1e-3

# What random texts are made of: each kind of word, of space and of contraction, and what is nearly one.
FRAGMENTS = [
    *"aZéß東ж٣²½7'.-_\\\x01\x1c\x7f\xad\u0301\u180e\u200b\ufeff🍣",
    *"    \t\n\r\x0b\x0c\x85\xa0\u2028\u3000",
    *[
        "'s",
        "'t",
        "'re",
        "'ve",
        "'m",
        "'ll",
        "'d",
        "'S",
        "the",
        "ing",
        "aaaaa",
        "2024",
        "<|endoftext|>",
        "<|",
    ],
]
RANDOM_TEXTS = 10


def run_example(command: list[str], prompt: str, *options: object) -> list[int]:
    arguments = [*command, "--ids", *map(str, options), "--", prompt]
    result = subprocess.run(arguments, capture_output=True, text=True, check=False)
    if result.returncode:
        raise SystemExit(result.stderr)
    return [int(word) for word in result.stdout.split()]


def check_prompt(command: list[str], tokenizer: Any, model: Any, exact: Any, prompt: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "logits.npy"
        tokens = run_example(command, prompt, "--tokens", GREEDY_TOKENS, "--logits", path)
        logits = np.load(path)
    encoded = tokenizer(prompt, return_tensors="pt")
    expected = model.generate(
        **encoded,
        max_new_tokens=GREEDY_TOKENS,
        do_sample=False,
        output_logits=True,
        return_dict_in_generate=True,
        pad_token_id=tokenizer.eos_token_id,
    )
    if tokens != expected.sequences[0].tolist():
        print(f"DIFFERENT tokens for {prompt!r}: {tokens}, not {expected.sequences[0].tolist()}")
        return False

    single = torch.cat(expected.logits).numpy()
    double = exact(expected.sequences[:, :-1]).logits[0, -len(logits) :].detach().numpy()
    errors, own_errors = np.abs(logits - single).max(1), np.abs(single - double).max(1)
    print(
        f"{prompt[:16]!r:20} the same {len(tokens) - len(logits)} + {len(logits)} tokens;"
        f" the prompt's logits are within {errors[0]:.1e}"
    )
    # The later steps are only reported: at some, f32 itself is coarser than the tolerance.
    for step in np.flatnonzero(errors > TOLERANCE):
        print(f"  step {step} differs by {errors[step]:.1e}; transformers is {own_errors[step]:.1e} from f64")
    return bool(errors[0] <= TOLERANCE)


def check_tokenizer(command: list[str], tokenizer: Any) -> bool:
    generator = random.Random(0)
    for _ in range(RANDOM_TEXTS):
        text = "".join(generator.choices(FRAGMENTS, k=400))
        if run_example(command, text, "--tokens", 0) != tokenizer(text).input_ids:
            print(f"DIFFERENT tokens for {text!r}")
            return False
    print(f"{RANDOM_TEXTS} random texts: the same tokens")
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the model's files")
    parser.add_argument("--program", default="build/examples/gpt2/gpt2", help="the example")
    arguments = parser.parse_args()
    command = [arguments.program, arguments.folder]
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.folder)
    model = transformers.GPT2LMHeadModel.from_pretrained(arguments.folder, dtype=torch.float32)
    exact = transformers.GPT2LMHeadModel.from_pretrained(arguments.folder, dtype=torch.float64)
    passed = [check_prompt(command, tokenizer, model, exact, prompt) for prompt in PROMPTS]
    if not (check_tokenizer(command, tokenizer) and all(passed)):
        raise SystemExit("the example differs from transformers")


if __name__ == "__main__":
    main()
