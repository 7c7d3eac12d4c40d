"""cltensor.fft against NumPy's transforms, and against convolutions and frames that are written out."""

import itertools

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import cltensor as xp

NORMS = "backward", "ortho", "forward"


def noise(*shape, dtype=np.float32):
    random = np.random.default_rng(shape)
    values = random.standard_normal(shape)
    return (values + 1j * random.standard_normal(shape) if np.dtype(dtype).kind == "c" else values).astype(
        dtype
    )


def assert_near(ours, expected, dtype=None):
    """In the norm of all elements, to a few roundings of the result's type."""
    ours = np.asarray(ours)
    assert ours.shape == expected.shape
    assert dtype is None or ours.dtype == dtype
    assert np.linalg.norm(ours - expected) <= 8 * np.finfo(ours.dtype).eps * np.linalg.norm(expected)


def exact(x):
    return x.astype(np.result_type(x, np.longdouble))


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_a_transform_along_one_axis_is_numpys(name, precision):
    x = noise(6, 9, 4, dtype=precision if name in ("rfft", "ihfft") else np.result_type(precision, 1j))
    theirs = getattr(np.fft, name)
    for axis, n, norm in itertools.product((0, 1, -1), (None, 5, 12), NORMS):
        ours = getattr(xp.fft, name)(xp.asarray(x), n=n, axis=axis, norm=norm)
        assert_near(ours, theirs(exact(x), n, axis, norm), theirs(x).dtype)


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
def test_a_transform_along_several_axes_of_a_view_is_numpys(name):
    x = noise(4, 3, 10, 5, dtype=np.float32 if name == "rfftn" else np.complex64)
    view, array = x[::-1, :, 1::2].transpose(2, 0, 3, 1), xp.asarray(x)[::-1, :, 1::2]
    choices = [(None, None), (None, (2, 0)), ((7, 2), (0, -1)), ((-1, 6, 3), (3, 1, 2))]
    for (s, axes), norm in itertools.product(choices, NORMS):
        ours = getattr(xp.fft, name)(xp.permute_dims(array, (2, 0, 3, 1)), s=s, axes=axes, norm=norm)
        assert_near(ours, getattr(np.fft, name)(exact(view), s, axes, norm))


@pytest.mark.parametrize("shape", [(1 << 18,), (100_003,), (300, 512), (40, 36, 101)], ids=str)
def test_every_element_of_a_large_transform_is_numpys(shape):
    x = noise(*shape)
    spectrum = np.fft.rfftn(exact(x))
    assert_near(xp.fft.rfftn(xp.asarray(x)), spectrum)
    assert_near(xp.fft.irfftn(xp.asarray(spectrum.astype(np.complex64)), s=shape), x)


def test_numbers_and_lists_are_taken_as_arrays():
    assert xp.fft.irfft([6, 0, 0], n=4).tolist() == [1.5] * 4
    assert xp.fft.fftshift(xp.fft.fftfreq(4, d=0.25)).tolist() == [-2, -1, 0, 1]
    assert xp.fft.rfftfreq(4, dtype=xp.float16).dtype == xp.float16
    with pytest.raises(ValueError, match="norm is one of 'backward', 'ortho', 'forward', not 'none'"):
        xp.fft.fft([1], norm="none")


def convolved(a, b, mode, axes):
    """The sum of shifted copies of a."""
    sizes = [
        n + m - 1 if i in axes else max(n, m) for i, (n, m) in enumerate(zip(a.shape, b.shape, strict=True))
    ]
    full = np.zeros(sizes, np.result_type(a, b, np.float64))
    for shift in np.ndindex(*[b.shape[i] for i in axes]):
        place, tap = [slice(None)] * a.ndim, [slice(None)] * a.ndim
        for i, by in zip(axes, shift, strict=True):
            place[i], tap[i] = slice(by, by + a.shape[i]), slice(by, by + 1)
        full[tuple(place)] += exact(a) * b[tuple(tap)]
    for i in axes:
        kept = {"full": sizes[i], "same": a.shape[i], "valid": abs(a.shape[i] - b.shape[i]) + 1}[mode]
        full = full.take(range((sizes[i] - kept) // 2, (sizes[i] + kept) // 2), i)
    return full


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(
    ("first", "second", "axes"),
    [
        ((100,), (9,), (0,)),
        ((4,), (30,), (0,)),
        ((1,), (4,), (0,)),
        ((17, 20), (4, 5), (0, 1)),
        ((6, 1), (2, 3), (0, 1)),
        ((3, 1, 33), (1, 2, 8), (2,)),
    ],
    ids=str,
)
def test_fftconvolve_is_a_sum_of_shifted_copies(first, second, axes, mode):
    for dtype in np.float32, np.complex64:
        a, b = noise(*first), noise(*second, dtype=dtype)
        ours = xp.fft.fftconvolve(xp.asarray(a), xp.asarray(b), mode, None if len(axes) == a.ndim else axes)
        assert_near(ours, convolved(a, b, mode, axes), dtype)


def framed(x, n, hop, window, pad_mode):
    if pad_mode:
        x = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(n // 2, n // 2)], pad_mode)
    window = np.pad(window, ((n - len(window)) // 2, (n - len(window) + 1) // 2))
    return sliding_window_view(exact(x), n, -1)[..., ::hop, :] * window


@pytest.mark.parametrize(("n", "hop", "width"), [(16, 4, 16), (15, 7, 10), (8, 11, 8)])
@pytest.mark.parametrize("pad_mode", [None, "reflect", "constant"])
def test_stft_is_the_transform_of_each_windowed_frame(n, hop, width, pad_mode):
    x, window = noise(2, 75), np.hamming(width).astype(np.float32)
    options = {"window": xp.asarray(window), "center": bool(pad_mode), "pad_mode": pad_mode}
    frames = framed(x, n, hop, window, pad_mode)
    assert_near(xp.fft.stft(xp.asarray(x), n, hop, **options), np.fft.rfft(frames).mT, np.complex64)
    both_sides = xp.fft.stft(xp.asarray(x), n, hop, onesided=False, normalized=True, **options)
    assert_near(both_sides, np.fft.fft(frames, norm="ortho").mT, np.complex64)


@pytest.mark.parametrize(("n", "hop", "width"), [(16, None, 16), (15, 4, 10), (8, 8, 8)])
@pytest.mark.parametrize("normalized", [False, True])
def test_istft_gives_the_signal_back(n, hop, width, normalized):
    x = noise(3, 73)
    options = {"window": xp.asarray(np.hamming(width).astype(np.float32) + 0.5), "normalized": normalized}
    spectra = xp.fft.stft(xp.asarray(x), n, hop, **options)
    assert_near(xp.fft.istft(spectra, n, hop, length=73, **options), x, np.float32)
    assert_near(xp.fft.istft(spectra, n, hop, **options), x[:, : 72 + n % 2])


def test_istft_averages_frames_that_disagree_and_gives_zeros_where_no_window_reaches():
    spectra = xp.fft.rfft(xp.asarray([[9.0, 1, 1, 1], [9, 3, 3, 3]])).mT
    signal = xp.fft.istft(spectra, 4, 1, window=xp.asarray([0.0, 1, 1, 1]), center=False, length=7)
    assert signal.tolist() == [0, 1, 2, 2, 3, 0, 0]
