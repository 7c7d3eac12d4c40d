"""The ResNet example, run as a user runs it.

A small random model is compared with NumPy. With TEST_DOWNLOADS=1, timm's ResNet-18 (47 MB) is fetched from
the Hugging Face hub and compared with what PyTorch gives.
"""

import json
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from test_examples import run

LABELS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu"]

# For each block, the stride and the (outputs, kernel) of its convolutions. One is a bottleneck.
BLOCKS = {
    "layer1.0": (1, [(8, 3), (8, 3)]),
    "layer1.1": (1, [(8, 3), (8, 3)]),
    "layer2.0": (2, [(16, 3), (16, 3)]),
    "layer3.0": (2, [(16, 1), (16, 3), (32, 1)]),
    "layer4.0": (2, [(16, 3), (16, 3)]),
}


def resnet(*arguments, **options):
    output, report = run("resnet/resnet", *arguments, CLTENSOR_COMPILE="never", **options)
    return output.decode().splitlines(), report


def save_png(path, pixels):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">2I5B", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + rows) + chunk(b"IEND"))


def rings(height, width):
    y, x, colour = np.ogrid[:height, :width, :3]
    return (((x - 90) ** 2 + (y - 150) ** 2) // (40 + 15 * colour) % 256).astype(np.uint8)


def windows_of(x, kernel, stride):
    padded = np.pad(x, [(kernel // 2,) * 2] * 2 + [(0, 0)])
    return np.lib.stride_tricks.sliding_window_view(padded, (kernel, kernel), (0, 1))[::stride, ::stride]


def random_model(x):
    """Draws the weights of each layer as NumPy applies it to `x`. Gives the weights and the logits."""
    generator, weights = np.random.default_rng(0), {}

    def draw(name, low, high, *shape):
        weights[name] = generator.uniform(low, high, shape).astype(np.float32)
        return weights[name]

    def layer(conv, norm, x, outputs, kernel, stride):
        bound = 2 / kernel / np.sqrt(x.shape[-1])
        w = draw(f"{conv}.weight", -bound, bound, outputs, x.shape[-1], kernel, kernel)
        mean, bias = (draw(f"{norm}.{name}", -0.3, 0.3, outputs) for name in ("running_mean", "bias"))
        variance, gain = (draw(f"{norm}.{name}", 0.5, 1.5, outputs) for name in ("running_var", "weight"))
        y = np.tensordot(windows_of(x, kernel, stride), w, ((2, 3, 4), (1, 2, 3)))
        return (y - mean) / np.sqrt(variance + 1e-5) * gain + bias

    x = windows_of(layer("conv1", "bn1", x, 8, 7, 2).clip(0), 3, 2).max((3, 4))
    for name, (stride, convolutions) in BLOCKS.items():
        y = x
        for i, (outputs, kernel) in enumerate(convolutions, 1):
            step = stride if i == len(convolutions) - 1 else 1
            y = layer(f"{name}.conv{i}", f"{name}.bn{i}", y.clip(0), outputs, kernel, step)
        if y.shape != x.shape:
            x = layer(f"{name}.downsample.0", f"{name}.downsample.1", x, outputs, 1, stride)
        x = (x + y).clip(0)
    logits = draw("fc.weight", -0.3, 0.3, len(LABELS), x.shape[-1]) @ x.mean((0, 1))
    return weights, logits + draw("fc.bias", -1, 1, len(LABELS))


@pytest.fixture
def files(tmp_path):
    """The example's arguments, and the logits. The picture has the size that needs no resizing."""
    pixels = rings(235, 300)
    save_png(tmp_path / "rings.png", pixels)
    weights, logits = random_model(
        (pixels[6:230, 38:262] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    )
    safetensors.numpy.save_file(weights, tmp_path / "model.safetensors")
    (tmp_path / "labels.json").write_text(json.dumps({"id2label": dict(enumerate(LABELS))}))
    return [tmp_path / name for name in ("model.safetensors", "labels.json", "rings.png")], logits


def test_a_random_model_gives_the_logits_and_labels_of_numpy(files, tmp_path):
    arguments, logits = files
    lines, _ = resnet(*arguments, tmp_path / "logits.npy")
    np.testing.assert_allclose(np.load(tmp_path / "logits.npy"), logits, atol=1e-4)
    chances = 100 * np.exp(logits) / np.exp(logits).sum()
    assert lines == [f"{chances[i]:5.1f}%  {LABELS[i]}" for i in np.argsort(-logits)[:5]]


def test_a_bad_file_is_named(files, tmp_path):
    (model, labels, picture), _ = files
    save_png(tmp_path / "strip.png", rings(1, 33))
    (tmp_path / "few.json").write_text('{"id2label": {"0": "ant"}}')
    safetensors.numpy.save_file({"other": np.zeros(1)}, tmp_path / "other.safetensors")
    for arguments, message in [
        ((model, labels, labels), "labels.json: unknown image type"),
        ((model, labels, tmp_path / "strip.png"), "over 32 times the other"),
        ((model, tmp_path / "few.json", picture), "does not name the model's classes"),
        ((tmp_path / "other.safetensors", labels, picture), "conv1.weight"),
    ]:
        lines, report = resnet(*arguments, status=1)
        assert message in report
        assert not lines


@pytest.mark.skipif(os.environ.get("TEST_DOWNLOADS") != "1", reason="needs TEST_DOWNLOADS=1")
def test_resnet18_gives_the_logits_of_pytorch_and_knows_a_jpeg(tmp_path):
    import sklearn.datasets
    from huggingface_hub import hf_hub_download

    model = hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    labels = hf_hub_download("microsoft/resnet-50", "config.json")
    save_png(tmp_path / "rings.png", rings(400, 290))
    resnet(model, labels, tmp_path / "rings.png", tmp_path / "logits.npy")

    # From the network of examples/resnet/check_logits.py, with PyTorch 2.13.
    expected = [-12.45808, -8.71207, -8.14473, -8.1688, -9.73101]
    np.testing.assert_allclose(np.load(tmp_path / "logits.npy")[::200], expected, atol=1e-3)
    lines, _ = resnet(model, labels, Path(sklearn.datasets.__file__).with_name("images") / "china.jpg")
    assert lines[0].endswith("bell cote, bell cot")
