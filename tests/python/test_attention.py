"""`nn.attention` and the rotary embeddings, against NumPy. tests/attention.c covers the kernels."""

import numpy as np
import pytest

import cltensor as ct
from cltensor import nn


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def test_a_mask_for_each_batch_item_works_with_grouped_heads():
    q, k, v = normal(2, 6, 5, 64), normal(2, 2, 7, 64), normal(1, 2, 7, 64)
    mask = normal(2, 1, 5, 7) > -1
    mask[..., 0] = True
    lengths = [7, 4]
    result, logsumexp = nn.attention(
        *map(ct.asarray, (q, k, v)),
        mask=ct.asarray(mask),
        key_length=lengths,
        scale=0.25,
        return_logsumexp=True,
    )
    seen = mask & (np.arange(7) < np.reshape(lengths, (2, 1, 1, 1)))
    weights = seen * np.exp(0.25 * q.astype(np.float64) @ k.repeat(3, 1).mT)
    np.testing.assert_allclose(result, weights @ v.repeat(3, 1) / weights.sum(-1, keepdims=True), atol=1e-5)
    np.testing.assert_allclose(logsumexp, np.log(weights.sum(-1)), atol=1e-5)


def test_a_scale_of_zero_averages_what_the_options_leave():
    q, v = ct.asarray(normal(4, 64)), ct.broadcast_to(ct.arange(4.0)[:, None], (4, 64))
    for options, means in [
        ({}, [1.5] * 4),
        ({"causal": True}, [0, 0.5, 1, 1.5]),
        ({"window": 2}, [0, 0.5, 1.5, 2.5]),
        ({"window": 2**70, "key_length": 3}, [0, 0, 0.5, 1]),
    ]:
        np.testing.assert_allclose(nn.attention(q, q, v, scale=0, **options)[:, 0], means, rtol=1e-6)


def test_bad_options_raise():
    x = ct.zeros((2, 4))
    with pytest.raises(ValueError, match="window must be at least 1"):
        nn.attention(x, x, x, window=0)
    with pytest.raises(TypeError, match="key_length holds float32"):
        nn.attention(x, x, x, key_length=1.5)


@pytest.mark.parametrize("interleaved", [False, True])
def test_a_rotary_embedding_multiplies_pairs_as_complex_numbers(interleaved):
    x = normal(3, 5, 8)
    angles = nn.rotary_angles(ct.arange(2, 7), 8, base=100)
    result = np.asarray(
        nn.rotary_embedding(ct.asarray(x), ct.cos(angles), ct.sin(angles), interleaved=interleaved)
    )
    real, imaginary = np.s_[0::2, 1::2] if interleaved else np.s_[:4, 4:]
    turns = np.exp(1j * np.arange(2, 7)[:, None] / 100 ** (np.arange(4) / 4))
    expected = (x[..., real] + 1j * x[..., imaginary]) * turns
    np.testing.assert_allclose(result[..., real] + 1j * result[..., imaginary], expected, atol=1e-5)


def assert_slopes(function, arrays):
    """Holds each gradient against a central difference in f64, along a random direction."""
    rng = np.random.default_rng(0)
    arrays = [ct.asarray(x, dtype=ct.float64) for x in arrays]
    for i, gradient in enumerate(ct.grad(function, range(len(arrays)))(*arrays)):
        step = ct.asarray(1e-5 * rng.standard_normal(arrays[i].shape))
        ahead, behind = (function(*arrays[:i], arrays[i] + x, *arrays[i + 1 :]) for x in (step, -step))
        assert float(ct.sum(gradient * step)) == pytest.approx(float(ahead - behind) / 2, rel=1e-6)


def loss_of_attention(q, k, v, mask):
    """Grouped heads, a batch that k and v are broadcast along, and both results."""
    result, logsumexp = nn.attention(q, k, v, mask=mask, window=4, key_length=[7, 6], return_logsumexp=True)
    return ct.sum(result * result) + ct.sum(logsumexp * logsumexp)


OPERANDS = normal(2, 4, 5, 7), normal(2, 7, 7), normal(1, 2, 7, 19), normal(5, 7)


def test_gradients_agree_with_finite_differences():
    assert_slopes(lambda *x: loss_of_attention(*x, ct.asarray(OPERANDS[3])), OPERANDS[:3])
    assert_slopes(loss_of_attention, OPERANDS)


def test_gradients_have_gradients():
    def size_of_gradients(q, k, v):
        gradients = ct.grad(loss_of_attention, (0, 1, 2))(q, k, v, ct.asarray(OPERANDS[3]))
        return sum(ct.sum(x * x) for x in gradients)

    assert_slopes(size_of_gradients, OPERANDS[:3])


@pytest.mark.parametrize("interleaved", [False, True])
def test_a_rotary_embedding_has_gradients_by_its_features_and_positions(interleaved):
    def loss(x, positions):
        angles = nn.rotary_angles(positions, 6, base=10)
        turned = nn.rotary_embedding(x, ct.cos(angles), ct.sin(angles), interleaved=interleaved)
        return ct.sum(turned * ct.asarray(normal(3, 5, 8)) ** 2)

    assert_slopes(loss, [normal(3, 5, 8), normal(5)])
