"""examples/llama, run as a user runs it.

A small random model is compared with NumPy. With TEST_DOWNLOADS=1, SmolLM2-135M-Instruct (270 MB) is fetched
from the Hugging Face hub and compared with what transformers gives.
"""

import json
import os

import numpy as np
import pytest
import safetensors.numpy
from test_examples import LETTERS, change_config, run, softmax

LAYERS, HEADS, KEY_HEADS, SIZE, WIDTH, INNER, BASE = 2, 4, 2, 16, 64, 80, 500

# The byte 4, whose letter is "Ą", has no token.
MERGES = [["1", "2"], ["Ġ", "Ġ"]]
SPELLINGS = ["<|im_start|>", "<|im_end|>", *(x for x in LETTERS if x != "Ą"), *map("".join, MERGES)]

MATRICES = {
    "self_attn.q_proj": (HEADS * SIZE, WIDTH),
    "self_attn.k_proj": (KEY_HEADS * SIZE, WIDTH),
    "self_attn.v_proj": (KEY_HEADS * SIZE, WIDTH),
    "self_attn.o_proj": (WIDTH, HEADS * SIZE),
    "mlp.gate_proj": (INNER, WIDTH),
    "mlp.up_proj": (INNER, WIDTH),
    "mlp.down_proj": (WIDTH, INNER),
}


@pytest.fixture
def model(tmp_path):
    """A folder with a random model."""
    shapes = {"model.embed_tokens": (len(SPELLINGS), WIDTH), "lm_head": (len(SPELLINGS), WIDTH)}
    shapes["model.norm"] = (WIDTH,)
    for i in range(LAYERS):
        layers = MATRICES | {"input_layernorm": (WIDTH,), "post_attention_layernorm": (WIDTH,)}
        shapes |= {f"model.layers.{i}.{name}": shape for name, shape in layers.items()}
    generator = np.random.default_rng(0)
    weights = {
        f"{name}.weight": generator.normal(len(shape) == 1, 0.15, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    weights["lm_head.weight"][5] = 0
    safetensors.numpy.save_file(weights, tmp_path / "model.safetensors")
    config = {"model_type": "llama", "hidden_act": "silu", "rms_norm_eps": 1e-5, "rope_theta": BASE}
    config |= {"num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "num_key_value_heads": KEY_HEADS}
    config |= {"hidden_size": WIDTH, "max_position_embeddings": 300, "eos_token_id": 1}
    (tmp_path / "config.json").write_text(json.dumps(config))
    steps = [{"type": "Digits", "individual_digits": True}, {"type": "ByteLevel"}]
    tokenizer = {
        "added_tokens": [{"id": token, "content": SPELLINGS[token]} for token in (0, 1)],
        "pre_tokenizer": {"pretokenizers": steps},
        "model": {"vocab": {spelling: token for token, spelling in enumerate(SPELLINGS)}, "merges": MERGES},
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    return tmp_path


def chat(folder, *options, logits, lines):
    """The tokens of the whole chat, the logits of its last answer, and the report."""
    output, report = run("llama/llama", folder, "--ids", "--logits", logits, *options, given="\n".join(lines))
    return [int(word) for word in output.splitlines()[-1].split()], np.load(logits), report


def quantized(w):
    blocks = w.reshape(-1, w.shape[1] if w.shape[1] % 32 else 32)
    scales = np.maximum(np.abs(blocks).max(1, keepdims=True) / np.float32(127), np.float32(1e-30))
    return (np.round(blocks / scales) * scales).reshape(w.shape)


def reference_logits(folder, tokens, int8):
    """After each of the tokens, in f64 and with no cache."""
    stored = safetensors.numpy.load_file(folder / "model.safetensors")
    w = {name[: -len(".weight")]: quantized(x) if int8 and x.ndim == 2 else x for name, x in stored.items()}
    count = len(tokens)
    turns = np.exp(1j * np.arange(count)[:, None] / BASE ** np.linspace(0, 1, SIZE // 2, endpoint=False))

    def norm(x, name):
        return x / np.sqrt(np.mean(x * x, -1, keepdims=True) + 1e-5) * w[name]

    def heads(x, name):
        x = (x @ w[name].T).reshape(count, -1, SIZE).swapaxes(0, 1)
        return x.repeat(HEADS // len(x), 0)

    def turned(x):
        return (x[..., : SIZE // 2] + 1j * x[..., SIZE // 2 :]) * turns

    x = w["model.embed_tokens"][tokens].astype(np.float64)
    for layer in (f"model.layers.{i}." for i in range(LAYERS)):
        q, k, v = (
            heads(norm(x, f"{layer}input_layernorm"), f"{layer}self_attn.{each}_proj") for each in "qkv"
        )
        scores = np.where(np.tri(count), (turned(q) @ turned(k).conj().mT).real / np.sqrt(SIZE), -np.inf)
        x = x + (softmax(scores) @ v).swapaxes(0, 1).reshape(count, -1) @ w[f"{layer}self_attn.o_proj"].T
        gate, up = (
            norm(x, f"{layer}post_attention_layernorm") @ w[f"{layer}mlp.{each}_proj"].T
            for each in ("gate", "up")
        )
        x = x + (gate / (1 + np.exp(-gate)) * up) @ w[f"{layer}mlp.down_proj"].T
    return norm(x, "model.norm") @ w["lm_head"].T


@pytest.mark.parametrize(("options", "tolerance"), [(["--f32", "--int8"], 1e-5), ([], 3e-2)])
def test_the_second_answer_has_numpys_logits_and_reads_only_the_new_turn(model, options, tolerance):
    tokens, logits, report = chat(
        model, "-n", 20, *options, logits=model / "logits.npy", lines=["Hi", "More"]
    )
    expected = reference_logits(model, tokens[:-1], "--int8" in options)[-len(logits) :]
    assert len(logits) == 20
    assert np.linalg.norm(logits - expected) < tolerance * np.linalg.norm(expected)
    assert tokens[-20:] == logits.argmax(1).tolist()
    # The first answer's last token and its end, 12 for the message, and 11 to open the answer.
    assert "prompt: 26 tokens" in report


def test_turns_are_marked_digits_stand_alone_and_bytes_with_no_token_are_dropped(model):
    output, _ = run("llama/llama", model, "--ids", "-n", 0, "--system", "s", "a\x04  12")
    assert " ".join(SPELLINGS[int(word)] for word in output.split()) == (
        "<|im_start|> s y s t e m Ċ s <|im_end|> Ċ <|im_start|> u s e r Ċ a ĠĠ 1 2 <|im_end|> Ċ "
        "<|im_start|> a s s i s t a n t Ċ"
    )


def test_llama_explains_a_message_or_a_model_that_it_cannot_take(model):
    def complaint(*arguments):
        return run("llama/llama", model, *arguments, status=1)[1]

    assert "the model's context holds 50" in complaint("--context", 50, "x")
    assert "UTF-8 error" in complaint(b"caf\xe9 au lait")
    assert "usage" in run("llama/llama", status=2)[1]
    path = model / "tokenizer.json"
    path.write_text(path.read_text().replace("added_tokens", "other"))
    assert "has no <|im_start|>" in complaint("x")
    for changes, message in [
        ({"num_hidden_layers": 3}, 'no tensor "model.layers.2.'),
        ({"num_attention_heads": 0}, "positive integers num_attention_heads"),
        ({"rope_scaling": {"rope_type": "llama3"}}, "differs from Llama in rope_scaling"),
    ]:
        change_config(model, **changes)
        assert message in complaint("x")


@pytest.mark.skipif(os.environ.get("TEST_DOWNLOADS") != "1", reason="needs TEST_DOWNLOADS=1")
def test_smollm2_gives_the_answer_and_the_logits_of_transformers(tmp_path):
    from huggingface_hub import snapshot_download

    files = ["config.json", "model.safetensors", "tokenizer.json"]
    folder = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files)
    question = "What is the capital of France?"

    # From transformers 5.17 with PyTorch 2.13, in f32 on a CPU.
    _, logits, _ = chat(folder, "--f32", logits=tmp_path / "logits.npy", lines=[question])
    np.testing.assert_allclose(
        logits[0, [2, 504, 7042, 49151]], [11.25248, 31.33083, 20.82327, 5.11108], atol=1e-3
    )
    for options in [], ["--int8"]:
        assert run("llama/llama", folder, question, *options)[0].startswith(
            b"The capital of France is Paris."
        )
