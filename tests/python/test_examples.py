"""The examples, run as a user runs them.

Small random models are compared with NumPy. With TEST_DOWNLOADS=1, distilgpt2 (350 MB) is fetched from the
Hugging Face hub and compared with what transformers gives.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import cltensor

LIBRARY = Path(os.environ.get("CLTENSOR_LIBRARY", "build/.libs/libcltensor.so")).resolve()
EXAMPLES = Path(os.environ.get("TEST_PROGRAM_DIR", LIBRARY.parents[1])) / "examples"

LAYERS, HEADS, WIDTH, CONTEXT = 2, 8, 256, 1024

# Tokens 0 to 255 are the bytes: the printable ones first, then the others, of which the space is "Ġ".
BYTES = sorted(range(256), key=lambda byte: not (32 < byte < 127 or (byte > 160 and byte != 173)))
LETTERS = [chr(byte if token < 188 else 68 + token) for token, byte in enumerate(BYTES)]
MERGES = [["a", "a"], ["h", "e"], ["Ġ", "t"], ["t", "h"], ["Ġt", "he"], ["'", "s"], ["Ġ", "Ġ"], ["Ã", "©"]]
SPELLINGS = [*LETTERS, *map("".join, MERGES), "<|endoftext|>"]


def run(example, *arguments, status=0, given="", **variables):
    if not (EXAMPLES / example).exists():
        pytest.skip(f"examples/{example} is not built")
    command = [EXAMPLES / example, *(x if isinstance(x, bytes) else str(x) for x in arguments)]
    done = subprocess.run(
        command,
        input=given.encode(),
        env=os.environ | variables,
        capture_output=True,
        timeout=600,
        check=False,
    )
    report = done.stderr.decode(errors="replace")
    assert done.returncode == status, report
    return done.stdout, report


def gpt2(*arguments, **options):
    return run("gpt2/gpt2", *arguments, **options)


def ids_of(*arguments, **options):
    return [int(word) for word in gpt2("--ids", *arguments, **options)[0].split()]


def change_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture
def model(tmp_path):
    """A folder with a random model."""
    shapes = {"wte.weight": (len(SPELLINGS), WIDTH), "wpe.weight": (CONTEXT, WIDTH)}
    layers = {"ln_f": (WIDTH,)}
    for i in range(LAYERS):
        layers |= {f"h.{i}.ln_1": (WIDTH,), f"h.{i}.ln_2": (WIDTH,)}
        layers |= {f"h.{i}.attn.c_attn": (WIDTH, 3 * WIDTH), f"h.{i}.attn.c_proj": (WIDTH, WIDTH)}
        layers |= {f"h.{i}.mlp.c_fc": (WIDTH, 4 * WIDTH), f"h.{i}.mlp.c_proj": (4 * WIDTH, WIDTH)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    generator = np.random.default_rng(0)
    weights = {
        name: generator.normal(bool(re.search("ln_..weight", name)), 0.1, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    safetensors.numpy.save_file(weights, tmp_path / "model.safetensors")
    config = {"model_type": "gpt2", "activation_function": "gelu_new", "layer_norm_epsilon": 1e-5}
    (tmp_path / "config.json").write_text(json.dumps(config | {"n_layer": LAYERS, "n_head": HEADS}))
    vocabulary = {spelling: token for token, spelling in enumerate(SPELLINGS)}
    added = [{"id": vocabulary["<|endoftext|>"], "content": "<|endoftext|>"}]
    tokenizer = {"added_tokens": added, "model": {"vocab": vocabulary, "merges": MERGES}}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    return tmp_path


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def reference_logits(folder, tokens):
    """After each of the tokens, in f64 and with no cache."""
    weights = safetensors.numpy.load_file(folder / "model.safetensors")

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def linear(x, name):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    count = len(tokens)
    x = weights["wte.weight"][tokens].astype(np.float64) + weights["wpe.weight"][:count]
    for i in range(LAYERS):
        parts = linear(norm(x, f"h.{i}.ln_1"), f"h.{i}.attn.c_attn")
        q, k, v = parts.reshape(count, 3, HEADS, -1).transpose(1, 2, 0, 3)
        scores = np.where(np.tri(count), q @ k.mT / np.sqrt(WIDTH / HEADS), -np.inf)
        x = x + linear((softmax(scores) @ v).swapaxes(0, 1).reshape(count, WIDTH), f"h.{i}.attn.c_proj")
        y = linear(norm(x, f"h.{i}.ln_2"), f"h.{i}.mlp.c_fc")
        x = x + linear(y * (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3))) / 2, f"h.{i}.mlp.c_proj")
    return norm(x, "ln_f") @ weights["wte.weight"].T


def test_gpt2_has_numpys_logits_over_its_whole_context_and_few_new_programs_as_it_grows(model):
    prompt = "0123456789"
    # Otherwise the count depends on what a cache holds, and on how far the background builds get.
    counted = {"CLTENSOR_COMPILE": "always", "CLTENSOR_CACHE_DIR": ""}
    _, early = gpt2(model, prompt, "-n", 6, "--logits", model / "logits.npy", **counted)
    output, whole = gpt2(model, prompt, "-n", 5000, "--logits", model / "logits.npy", "--ids", **counted)
    tokens, logits = [int(word) for word in output.split()], np.load(model / "logits.npy")
    assert len(tokens) == CONTEXT + 1
    assert "the context of 1024 tokens is full" in whole
    np.testing.assert_allclose(logits, reference_logits(model, tokens[:-1])[9:], atol=1e-3)
    assert tokens[10:] == logits.argmax(1).tolist()

    programs = [sum(map(int, re.findall(r"(\d+) new programs", report))) for report in (early, whole)]
    assert programs[1] - programs[0] <= np.log2(CONTEXT / 16)


def test_gpt2_draws_the_same_tokens_with_and_without_replay(model):
    options = model, "0123456789", "-n", 6, "-k", 4
    assert ids_of(*options) == ids_of(*options, "--eager")


def test_gpt2_in_f16_is_close_to_numpy_in_a_gpus_kernels(model):
    tokens = ids_of(model, "?", "-n", 3, "--f16", "--logits", model / "logits.npy", CLTENSOR_SCHEDULE="gpu")
    expected = reference_logits(model, tokens[:-1])
    assert 1e-4 < np.linalg.norm(np.load(model / "logits.npy") - expected) / np.linalg.norm(expected) < 1e-2


def test_top_k_draws_from_the_softmax_of_the_likeliest_and_follows_its_seed(model):
    options = model, "0123456789", "-n", 1, "-k", 4, "-t", 0.5
    rows = np.reshape(ids_of(*options, "--samples", 400), (400, 11))
    logits = reference_logits(model, rows[0, :10])[-1]
    best = np.argsort(-logits)[:4]
    shares = (rows[:, 10:] == best).mean(0)
    assert shares.sum() == pytest.approx(1)
    np.testing.assert_allclose(shares, softmax(logits[best] / 0.5), atol=0.07)
    assert ids_of(*options, "--samples", 20) == rows[:20].ravel().tolist()
    assert ids_of(*options, "--samples", 20, "--seed", 1) != rows[:20].ravel().tolist()


def test_the_end_token_starts_an_empty_prompt_and_ends_the_text(model):
    first = int(reference_logits(model, [BYTES.index(byte) for byte in b"0123456789"])[-1].argmax())
    change_config(model, eos_token_id=first)
    assert ids_of(model, "0123456789")[10:] == [first]
    assert ids_of(model, "", "-n", 0) == [first]


def test_the_tokenizer_splits_words_merges_by_rank_and_spells_every_byte_back(model):
    tokens = ids_of(model, "the the's   aaaaa<|endoftext|>é", "-n", 0)
    assert " ".join(SPELLINGS[token] for token in tokens) == "t he Ġthe 's ĠĠ Ġ aa aa a <|endoftext|> Ã©"
    text = "".join(map(chr, range(1, 300))) + "東京🍣"
    assert gpt2(model, text, "-n", 0)[0] == f"{text}\n".encode()


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_gpt2_names_a_file_that_is_cut_short_or_missing(model, name):
    path = model / name
    path.write_bytes(path.read_bytes()[:-9])
    assert name in gpt2(model, "x", status=1)[1]
    path.unlink()
    assert f"{name}: No such file" in gpt2(model, "x", status=1)[1]


def test_gpt2_explains_a_prompt_an_option_or_a_model_that_it_cannot_take(model):
    assert "1025 tokens, but the model's context holds 1024" in gpt2(model, "x" * 1025, status=1)[1]
    assert "at byte 3: UTF-8 error" in gpt2(model, b"caf\xe9 au lait", status=1)[1]
    assert "the prompt is empty" in gpt2(model, "", status=1)[1]
    assert "--top-k takes a whole number from 1" in gpt2(model, "x", "-k", 0, status=2)[1]
    assert "usage" in gpt2(model, status=2)[1]
    for changes, message in [
        ({"n_layer": 3}, 'no tensor "h.2.'),
        ({"n_layer": LAYERS, "n_head": 7}, "7 heads do not divide"),
        ({"n_head": 0}, "positive integers n_head"),
        ({"n_head": HEADS, "activation_function": "relu"}, "GPT-2 in activation_function"),
    ]:
        change_config(model, **changes)
        assert message in gpt2(model, "x", status=1)[1]


@pytest.mark.skipif(os.environ.get("TEST_DOWNLOADS") != "1", reason="needs TEST_DOWNLOADS=1")
def test_distilgpt2_gives_the_tokens_and_logits_of_transformers(tmp_path):
    from huggingface_hub import snapshot_download

    files = ["config.json", "model.safetensors", "tokenizer.json"]
    folder = snapshot_download("distilbert/distilgpt2", allow_patterns=files)
    prompt = "In Zürich, they'll say 東京 is  42 hours from"
    tokens = ids_of(folder, prompt, "-n", 16, "--logits", tmp_path / "logits.npy")

    # From transformers 5.17 with PyTorch 2.13, in f32 on a CPU.
    assert tokens[:8] == [818, 1168, 9116, 7527, 11, 484, 1183, 910]
    assert tokens[8:-16] == [10545, 251, 109, 12859, 105, 318, 220, 5433, 2250, 422]
    assert tokens[-16:] == [262, 923, 286, 262, 614, 13, 198, 198, 198, 198, 464, 717, 1110, 286, 262, 614]
    expected = [[-64.18137, -56.06054, -61.41866, -64.24353], [-74.56711, -68.08552, -72.44793, -73.61591]]
    logits = np.load(tmp_path / "logits.npy")[[0, 15]][:, [0, 262, 13, 50256]]
    np.testing.assert_allclose(logits, expected, atol=1e-3)


def test_mandelbrot_saves_a_blue_spiral_beside_an_orange_shore(tmp_path):
    run("mandelbrot", tmp_path / "picture.ppm", 120)
    header, pixels = (tmp_path / "picture.ppm").read_bytes().split(b"\n", 1)
    assert header == b"P6 120 40 255"
    red, _, blue = np.frombuffer(pixels, np.uint8).reshape(40, 120, 3).transpose(2, 0, 1).astype(int)
    assert (blue[30:, :20] > 2 * red[30:, :20]).all()
    assert (red[20:, 112:] > 2 * blue[20:, 112:]).all()
    assert red[18:26, 78:86].mean() > 100
    assert "No such file" in run("mandelbrot", tmp_path / "absent" / "picture.ppm", 120, status=1)[1]


def turbulence_in_numpy(height, steps):
    """The mean square of the vorticity, from the example's noise at the start, and after the steps."""
    shape = height, 2 * height
    noise = np.asarray(cltensor.random.default_rng(7).standard_normal(shape), np.float64)
    kx, ky = np.arange(height + 1) / 2, np.fft.fftfreq(height, 1 / height)[:, None]
    k2 = kx**2 + ky**2
    nearness, stream = k2 / (height / 3) ** 2, 1 / np.where(k2, k2, 1)

    def fields(w):
        return [np.fft.irfft2(1j * k * w) for k in (ky * stream, -kx * stream, kx, ky)]

    w = np.fft.rfft2(noise) * (k2 / 81) ** 2 * np.exp(-1.5 * k2 / 81) * (nearness < 1)
    first = w = w / np.sqrt(sum(np.mean(each**2) for each in fields(w)[:2]))
    for _ in range(steps):
        ahead = w
        for stage in 4, 3, 2, 1:
            u, v, w_x, w_y = fields(ahead)
            ahead = w - np.fft.rfft2(u * w_x + v * w_y) * (nearness < 1) * np.pi / 2 / height / stage
        w = ahead * np.exp(-0.5 * nearness**4)
    return [np.mean(np.fft.irfft2(each) ** 2) for each in (first, w)]


def test_turbulence_follows_numpy_and_moves_no_data_in_its_loop(tmp_path):
    output = run("turbulence", tmp_path / "picture.ppm", 128, 1)[0].decode()
    assert "41 steps, with 0 transfers" in output
    enstrophies = [float(each) for each in re.findall(r"enstrophy (\S+)", output)]
    assert enstrophies == pytest.approx(turbulence_in_numpy(64, 41), abs=0.01)
    assert (tmp_path / "picture.ppm").read_bytes().startswith(b"P6 128 64 255\n")


def test_the_gaussian_process_finds_the_curve_under_the_noise():
    scale, error = map(float, re.findall(r"[\d.]+", run("gaussian_process")[0].decode()))
    assert 0.4 < scale < 1.1 and error < 0.03


def test_a_network_learns_the_digits(tmp_path):
    digits = pytest.importorskip("sklearn.datasets").load_digits()
    np.savez(tmp_path / "digits.npz", **digits)
    printed = run("digits", tmp_path / "digits.npz")[0].decode()
    scores = [float(each) for each in re.findall(r"([\d.]+)% of unseen digits", printed)]
    assert len(scores) == 10
    assert scores[-1] > 92
    assert "missing.npz" in run("digits", tmp_path / "missing.npz", status=1)[1]
