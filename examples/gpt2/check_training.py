#!/usr/bin/env python3
"""Trains for ten steps with the example and with PyTorch, and compares the losses and the saved model.

The example stops half of the way, and resumes from its files.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers

STEPS, RATE, WARMUP, CLIP = 10, 1e-4, 3, 1.0
TOLERANCE = 1e-3


def run_example(*arguments: object) -> list[float]:
    options = ["--lr", RATE, "--warmup", WARMUP, "--clip", CLIP]
    result = subprocess.run(
        list(map(str, [*arguments, *options])), capture_output=True, text=True, check=False
    )
    if result.returncode:
        raise SystemExit(result.stderr)
    return [float(loss) for loss in re.findall(r"loss (\S+)", result.stdout)]


def loss_at(model: Any, tokens: Any, step: int, batch: int, length: int) -> Any:
    size = batch * length
    text = tokens[step % ((len(tokens) - 1) // size) * size :][: size + 1]
    logits = model(text[:-1].view(batch, length)).logits
    return torch.nn.functional.cross_entropy(logits.flatten(0, 1), text[1:])


def train(model: Any, tokens: Any, batch: int, length: int) -> list[float]:
    optimizer = torch.optim.AdamW(model.parameters(), RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(step + 1, WARMUP) / WARMUP)
    losses = []
    for step in range(STEPS):
        loss = loss_at(model, tokens, step, batch, length)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), CLIP)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
    return losses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the model's files")
    parser.add_argument("text", type=Path)
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--length", type=int, default=32)
    parser.add_argument("--program", default="build/examples/gpt2/train", help="the example")
    arguments = parser.parse_args()
    shape = arguments.batch, arguments.length
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.folder)
    tokens = tokenizer(arguments.text.read_bytes().decode(), return_tensors="pt").input_ids[0]

    # A model is loaded with its dropout off.
    model = transformers.GPT2LMHeadModel.from_pretrained(arguments.folder, dtype=torch.float32)
    theirs = train(model, tokens, *shape)
    with tempfile.TemporaryDirectory() as saved, torch.no_grad():
        options = arguments.text, "--batch", shape[0], "--length", shape[1], "--save", saved
        ours = run_example(arguments.program, arguments.folder, *options, "--steps", STEPS // 2)
        ours += run_example(arguments.program, saved, *options, "--steps", STEPS, "--resume")
        loaded = transformers.GPT2LMHeadModel.from_pretrained(saved)
        ours.append(loss_at(loaded, tokens, STEPS, *shape).item())
        theirs.append(loss_at(model, tokens, STEPS, *shape).item())

    names = [*(f"step {step + 1}" for step in range(STEPS)), "saved model"]
    for name, our, their in zip(names, ours, theirs, strict=True):
        print(f"{name:12} {our:.6f}  PyTorch {their:.6f}  {abs(our - their):.1e}")
    if not all(abs(our - their) <= TOLERANCE for our, their in zip(ours, theirs, strict=True)):
        raise SystemExit("the example differs from PyTorch")


if __name__ == "__main__":
    main()
