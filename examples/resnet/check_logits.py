#!/usr/bin/env python3
"""Compares the example's logits with PyTorch's, on pictures that Pillow decodes and resizes as timm does."""

import argparse
import itertools
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from torch.nn import functional

# Pillow rounds to bytes after each pass of its resizing, and its JPEG decoder differs from stb's by a level
# or two. So the second reference resizes in floats, and for a PNG should agree to rounding.
PNG_TOLERANCE = 1e-3


def prepared(picture: Any, in_floats: bool) -> Any:
    width, height = (235 * side // min(picture.size) for side in picture.size)
    if not in_floats:
        picture = picture.resize((width, height), Image.Resampling.BICUBIC)
    x = torch.from_numpy(np.array(picture, np.float32)).permute(2, 0, 1)[None]
    x = functional.interpolate(x, (height, width), mode="bicubic", antialias=True).clamp(0, 255)
    top, left = round((height - 224) / 2), round((width - 224) / 2)
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return (x[..., top : top + 224, left : left + 224] / 255 - mean) / deviation


def logits_of(weights: dict[str, Any], x: Any) -> Any:
    def layer(conv: str, norm: str, x: Any, stride: int = 1) -> Any:
        w = weights[f"{conv}.weight"]
        statistics = (weights[f"{norm}.{name}"] for name in ("running_mean", "running_var", "weight", "bias"))
        return functional.batch_norm(functional.conv2d(x, w, None, stride, w.shape[-1] // 2), *statistics)

    x = functional.max_pool2d(layer("conv1", "bn1", x, 2).relu(), 3, 2, 1)
    for stage, index in itertools.product(range(1, 5), range(36)):
        block, stride = f"layer{stage}.{index}", 2 if stage > 1 and index == 0 else 1
        if f"{block}.conv1.weight" not in weights:
            continue
        y = x
        for i, step in enumerate([1, stride, 1] if f"{block}.conv3.weight" in weights else [stride, 1], 1):
            y = layer(f"{block}.conv{i}", f"{block}.bn{i}", y.relu(), step)
        if f"{block}.downsample.0.weight" in weights:
            x = layer(f"{block}.downsample.0", f"{block}.downsample.1", x, stride)
        x = (x + y).relu()
    return functional.linear(x.mean((2, 3)), weights["fc.weight"], weights["fc.bias"])[0].numpy()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="model.safetensors")
    parser.add_argument("labels", help="a JSON file with id2label")
    parser.add_argument("pictures", nargs="+")
    parser.add_argument("--program", default="build/examples/resnet/resnet")
    options = parser.parse_args()
    weights, failed = load_file(options.model), False
    for path in options.pictures:
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder) / "logits.npy"
            subprocess.run([options.program, options.model, options.labels, path, saved], check=True)
            ours = np.load(saved)
        picture = Image.open(path)
        usual, exact = (logits_of(weights, prepared(picture.convert("RGB"), each)) for each in (False, True))
        gaps = [np.abs(ours - theirs).max() for theirs in (usual, exact)]
        print(f"{path}: the logits differ by up to {gaps[0]:.1e}, or {gaps[1]:.1e} with resizing in floats")
        failed |= ours.argmax() != usual.argmax() or (picture.format == "PNG" and not gaps[1] < PNG_TOLERANCE)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
