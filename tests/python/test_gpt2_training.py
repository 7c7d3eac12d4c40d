"""examples/gpt2/train on a small random model. examples/gpt2/check_training.py compares it with PyTorch."""

import re

import numpy as np
import pytest
import safetensors.numpy
from test_examples import BYTES, ids_of, model, reference_logits, run  # noqa: F401

# No two neighbours merge, so each character is a token. There are two batches.
TEXT = "0123456789" * 5
SHAPE = "--batch", 2, "--length", 12, "--lr", 1e-3


def train(folder, *options, **more):
    output, report = run("gpt2/train", folder, *options, **more)
    return [float(loss) for loss in re.findall(r"loss (\S+)", output.decode())], report


def reference_loss(folder, batch):
    tokens = [BYTES.index(byte) for byte in TEXT.encode()][24 * batch :]
    logits = np.concatenate([reference_logits(folder, tokens[start : start + 12]) for start in (0, 12)])
    return np.mean(np.log(np.exp(logits).sum(1)) - logits[range(24), tokens[1:25]])


@pytest.fixture
def text(model):  # noqa: F811
    (model / "text").write_text(TEXT)
    return model / "text"


def test_training_lowers_numpys_loss_and_resumes_exactly(text):
    source, whole, halves = text.parent, text.parent / "whole", text.parent / "halves"
    losses, report = train(source, text, *SHAPE, "--steps", 6, "--save", whole)
    assert "tokens a second" in report
    assert losses[0] == pytest.approx(reference_loss(source, 0), rel=1e-5)
    assert losses[5] < 0.8 * losses[1]

    first = train(source, text, *SHAPE, "--steps", 3, "--save", halves, "--save-every", 2)[0]
    assert losses[3] == pytest.approx(reference_loss(halves, 1), rel=1e-4)
    assert first + train(halves, text, *SHAPE, "--steps", 6, "--save", halves, "--resume")[0] == losses
    for name in "model.safetensors", "optimizer.safetensors":
        assert (whole / name).read_bytes() == (halves / name).read_bytes()
    assert len(ids_of(whole, "012", "-n", 0)) == 3
    assert train(source, text, *SHAPE, "--steps", 3, "--eager")[0] == pytest.approx(first, rel=1e-4)


def test_bf16_with_dropout_keeps_and_saves_the_weights_in_f32(text):
    source, saved = text.parent, text.parent / "saved"
    options = "--steps", 3, "--bf16", "--dropout", 0.02, "--lr", 0, "--save", saved
    losses = train(source, text, *SHAPE, *options)[0]
    assert losses[0] == pytest.approx(reference_loss(source, 0), rel=0.05)
    assert losses[2] != losses[0]
    before, after = (safetensors.numpy.load_file(each / "model.safetensors") for each in (source, saved))
    np.testing.assert_equal(after, before)


def test_train_explains_what_it_cannot_take(text):
    source = text.parent
    for options, message in [
        ([source / "absent"], "absent: No such file"),
        ([text], "50 tokens, too few for a batch of 4 by 64"),
        ([text, "--length", 1025], "context holds 1024"),
        ([text, *SHAPE, "--resume"], "optimizer.safetensors: No such file"),
        ([text, *SHAPE, "--save", source / "a" / "b"], "b: No such file"),
        ([text, *SHAPE, "--dropout", 2], "the probability 2"),
    ]:
        assert message in train(source, *options, status=1)[1]
    assert "--lr takes a number" in train(source, text, "--lr", "x", status=2)[1]
    assert "usage" in train(source, status=2)[1]
