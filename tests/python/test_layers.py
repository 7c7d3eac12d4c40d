"""The vision layers' arguments. The C tests compare their results with plain loops."""

import numpy as np
import pytest

import cltensor as xp
from cltensor import nn


def row(*values):
    return xp.asarray([[values]], dtype=xp.float32)


def values(x):
    return np.asarray(x).ravel().tolist()


@pytest.mark.parametrize(
    ("padding", "expected"),
    [
        (0, [6, 9]),
        ("valid", [6, 9]),
        ("same", [3, 6, 9, 7]),
        ([1], [3, 6, 9, 7]),
        ((0, 1), [6, 9, 7]),
        ([(2, 0)], [1, 3, 6, 9]),
    ],
)
def test_the_forms_of_padding_on_one_axis(padding, expected):
    assert values(nn.conv(row(1, 2, 3, 4), row(1, 1, 1), padding=padding)) == expected


def test_two_numbers_pad_two_axes_and_same_pads_more_at_the_end():
    x, w = xp.ones((1, 1, 4, 4)), xp.ones((1, 1, 3, 3))
    assert nn.conv(x, w, padding=(0, 1)).shape == (1, 1, 2, 4)
    assert nn.conv(x, w, padding=[(0, 1), 2], stride=(1, 2)).shape == (1, 1, 3, 3)
    assert values(nn.conv(row(1, 2, 3), row(1, 10), padding="same")) == [21, 32, 3]


@pytest.mark.parametrize("channels_last", [False, True])
def test_a_convolution_with_every_option_and_its_transpose(channels_last):
    generator = np.random.default_rng(0)
    x, w, bias, probe = (
        generator.integers(-3, 4, shape).astype(np.float32)
        for shape in ((2, 4, 8, 7), (6, 2, 3, 2), (6,), (2, 6, 4, 6))
    )
    options = {
        "stride": (2, 1),
        "padding": 1,
        "dilation": (1, 3),
        "groups": 2,
        "channels_last": channels_last,
    }
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 4), (2, 3))[:, :, ::2, :, :, ::3]
    expected = np.einsum(
        "ngcyxij,gocij->ngoyx", windows.reshape(2, 2, 2, 4, 6, 3, 2), w.reshape(2, 3, 2, 3, 2)
    )
    expected = expected.reshape(probe.shape)

    def laid_out(array):
        return np.moveaxis(array, 1, -1) if channels_last else array

    result = nn.conv(laid_out(x), w, bias, **options)
    np.testing.assert_array_equal(result, laid_out(expected + bias[:, None, None]))
    back = nn.conv_transpose(laid_out(probe), w, output_padding=(1, 0), **options)
    assert np.sum(np.asarray(back) * laid_out(x)) == np.sum(expected * probe)


def test_the_options_of_pools():
    x = row(1, 2, 3, 6)
    assert values(nn.max_pool(x, 2)) == [2, 6]
    assert values(nn.max_pool(x, 2, stride=1, dilation=2)) == [3, 6]
    assert values(nn.max_pool(x, 3, ceil_mode=True)) == [3, 6]
    assert values(nn.avg_pool(x, 2, padding=1)) == [0.5, 2.5, 3]
    assert values(nn.avg_pool(x.mT, 2, padding=1, count_include_pad=False, channels_last=True)) == [1, 2.5, 6]
    assert values(nn.adaptive_avg_pool(xp.reshape(x, (1, 1, 2, 2)), (None, 1))) == [1.5, 4.5]


def test_the_options_of_resize():
    x = row(0, 4)
    assert values(nn.resize(x, 4)) == [0, 0, 4, 4]
    assert values(nn.resize(x.mT, scale_factor=2, mode="linear", channels_last=True)) == [0, 1, 3, 4]
    assert values(nn.resize(x[None], scale_factor=(1, 1.5), mode="bilinear", align_corners=True)) == [0, 2, 4]
    assert values(nn.resize(row(0, 0, 0, 8), 1, mode="linear", antialias=True)) == pytest.approx([5 / 3])


def test_a_replayed_batch_norm_goes_on_updating_its_running_statistics():
    x, mean, variance = xp.asarray([[1.0], [5.0]]), xp.zeros(1), xp.zeros(1)
    graph = xp.capture(lambda: nn.batch_norm(x, mean, variance, training=True, momentum=0.5, eps=0))
    assert values(graph.replay()) == pytest.approx([-1, 1])
    before = values(mean)[0], values(variance)[0]
    graph.replay()
    assert (values(mean)[0], values(variance)[0]) == ((before[0] + 3) / 2, (before[1] + 8) / 2)


def test_normalizations_take_a_weight_and_then_a_bias():
    x, weight, bias = row(1, 5), xp.asarray([2.0]), xp.asarray([10.0])
    assert values(nn.batch_norm(x, xp.ones(1), xp.full(1, 3.0), weight, bias, eps=1)) == pytest.approx(
        [10, 14]
    )
    assert values(nn.group_norm(x, 1, weight, bias, eps=0)) == pytest.approx([8, 12])


def test_weights_that_are_stored_transposed_get_their_gradient_and_are_not_moved():
    x, w = xp.asarray([[[1.0, 2], [3, 4], [5, 6]]]), xp.moveaxis(xp.ones((1, 2, 2)), -1, 1)

    def loss(own):
        assert own.strides == w.strides
        return xp.sum(nn.conv(x, own, channels_last=True))

    assert xp.grad(loss)(w).tolist() == [[[1 + 3, 3 + 5], [2 + 4, 4 + 6]]]


def test_sliding_windows_take_a_step():
    assert xp.sliding_window_view(xp.arange(6), 3, step=2).tolist() == [[0, 1, 2], [2, 3, 4]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: nn.conv(x, x, groups=0), ValueError, "groups is 0"),
        (lambda x: nn.conv(x, x, stride=0), ValueError, "`stride` is 0"),
        (lambda x: nn.conv(x, x, stride=1.5), TypeError, "integer"),
        (lambda x: nn.conv(x, x, dilation=2**64 + 1), OverflowError, "64-bit"),
        (lambda x: nn.conv(x, x, padding="full"), ValueError, "not 'full'"),
        (lambda x: nn.conv(x, x, padding="same", stride=2), ValueError, "stride of 1"),
        (lambda x: nn.max_pool(x, 2, padding=[(1, 1, 1)]), ValueError, "a number or a pair"),
        (lambda x: nn.resize(x, 2, mode="area"), ValueError, "mode is one of"),
        (lambda x: nn.resize(x, scale_factor=(1, 2)), ValueError, "2 entries"),
        (lambda x: nn.batch_norm(x, None, None), ValueError, "unless it is training"),
        (lambda x: nn.batch_norm(x, np.zeros(1), None, training=True), TypeError, "needs a cltensor array"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(row(1, 2, 3))
