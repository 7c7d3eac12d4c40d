#!/usr/bin/env python3
"""Compares the example with transformers on a model's real weights, over a chat of several turns."""

import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

MESSAGES = [
    "Is 12  ²³ more than  1,024 in Zürich or 東京? \x04🍣",
    "What is the capital of France?",
    "Describe it.",
]
TOKENS = 40
BLOCK = 32

# Of the logits, relative to their norm. In bf16 the bound is PyTorch's own error.
F32_TOLERANCE = 1e-4


def chat(command: list[str], *options: str) -> tuple[list[int], Any]:
    """The tokens of the whole chat, and the logits of its last answer."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "logits.npy"
        arguments = [*command, "--ids", "--tokens", str(TOKENS), "--logits", str(path), *options]
        lines = subprocess.check_output(arguments, input="\n".join(MESSAGES), text=True).splitlines()
        return [int(word) for word in lines[-1].split()], torch.from_numpy(np.load(path))


def greedy_chat(tokenizer: Any, model: Any) -> list[int]:
    turns: list[dict[str, str]] = []
    for message in MESSAGES:
        turns.append({"role": "user", "content": message})
        prompt = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")
        text = model.generate(**prompt, max_new_tokens=TOKENS, do_sample=False)[0]
        answer = tokenizer.decode(text[prompt["input_ids"].shape[1] :], skip_special_tokens=True)
        turns.append({"role": "assistant", "content": answer})
    return list(text.tolist())


def quantize(model: Any) -> None:
    for weight in model.parameters():
        if weight.ndim == 2:
            blocks = weight.view(-1, weight.shape[1] if weight.shape[1] % BLOCK else BLOCK)
            scales = blocks.abs().amax(1, keepdim=True) / 127
            blocks.copy_((blocks / scales).nan_to_num().round() * scales)


def error(logits: Any, model: Any, tokens: list[int]) -> float:
    exact = model(torch.tensor([tokens[:-1]])).logits[0, -len(logits) :].float()
    return float((logits - exact).norm() / exact.norm())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the model's files")
    parser.add_argument("--program", default="build/examples/llama/llama", help="the example")
    arguments = parser.parse_args()
    command, load = [arguments.program, arguments.folder], transformers.AutoModelForCausalLM.from_pretrained
    transformers.logging.disable_progress_bar()
    torch.set_grad_enabled(False)
    single, half, quantized = (
        load(arguments.folder, dtype=each) for each in ("float32", "bfloat16", "float32")
    )
    quantize(quantized)

    # AutoTokenizer would take GPT-2's rule for words, not the one in the model's file.
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(arguments.folder)
    tokens, logits = chat(command, "--f32")
    same = tokens == greedy_chat(tokenizer, single)
    print(f"the {len(tokens)} tokens of the chat in f32 are {'the same' if same else 'DIFFERENT'}")
    errors = {"f32": (error(logits, single, tokens), F32_TOLERANCE)}
    tokens, logits = chat(command)
    bound = error(half(torch.tensor([tokens[:-1]])).logits[0, -len(logits) :].float(), single, tokens)
    errors["bf16"] = error(logits, single, tokens), bound
    tokens, logits = chat(command, "--int8", "--f32")
    errors["int8 in f32, against the same weights"] = error(logits, quantized, tokens), F32_TOLERANCE
    tokens, logits = chat(command, "--int8")
    print(f"int8 in bf16: the logits are within {error(logits, single, tokens):.1e} of the unquantized ones")
    for name, (found, allowed) in errors.items():
        print(f"{name}: the logits are within {found:.1e}, of {allowed:.1e} allowed")
    if not same or any(found > allowed for found, allowed in errors.values()):
        raise SystemExit("the example differs from transformers")


if __name__ == "__main__":
    main()
