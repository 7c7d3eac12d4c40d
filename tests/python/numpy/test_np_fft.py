"""cltensor.numpy.fft against numpy.fft."""

import numpy
import pytest
from against_numpy import ALL, arrays, assert_matches, axes_of, cases, check, shapes
from hypothesis import strategies as st

import cltensor.numpy as np

NORMS = st.sampled_from([None, "backward", "ortho", "forward", "none"])

# NumPy rounds its factor to float16 for that type, so the comparison leaves it out.
TYPES = tuple(name for name in ALL if name != "float16")

# The elements are below 12 in size, and so are a hundred of them together on average.
CLOSE = {"ulps": 16, "scale": 120}


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
@cases(25)
def test_along_one_axis(name, data):
    a = data.draw(arrays(TYPES, shapes(1, min_side=1)))
    n, axis = data.draw(st.none() | st.integers(-1, 9)), data.draw(st.integers(-a.ndim, a.ndim))
    check(f"fft.{name}", a, n, axis, data.draw(NORMS), **CLOSE)


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn", "fft2", "ifft2", "rfft2", "irfft2"])
@cases(25)
def test_along_several_axes(name, data):
    a = data.draw(arrays(TYPES, shapes(1, min_side=1)))
    count = data.draw(st.integers(1, 3))
    choices = {
        "s": st.none() | st.tuples(*[st.integers(-1, 6)] * count),
        "axes": st.none() | st.tuples(*[st.integers(-a.ndim, a.ndim - 1)] * count),
        "norm": NORMS,
    }
    check(f"fft.{name}", a, **data.draw(st.fixed_dictionaries({}, optional=choices)), **CLOSE)


@cases()
def test_frequencies_and_shifts(data):
    n, d = data.draw(st.integers(-1, 9)), data.draw(st.sampled_from([1, 0.1, -3.0, 0, 2j]))
    check("fft.fftfreq", n, d, ulps=1)
    check("fft.rfftfreq", abs(n), d, ulps=1)
    a = data.draw(arrays(shape=shapes(1)))
    check("fft.fftshift", a, data.draw(axes_of(a.ndim).filter(lambda axes: axes != ())))
    check("fft.ifftshift", a, (0, 0))


def test_float16_has_numpys_types():
    for name in "rfft", "irfft":
        check(f"fft.{name}", numpy.array([4, 2, 0], numpy.float16), 4)


def test_numpys_own_functions_stay_on_the_device_and_write_out():
    assert set(np.fft.__all__) == set(numpy.fft.__all__)
    a, out = np.arange(4.0), np.zeros(8, complex)
    view = out[::2]
    assert numpy.fft.fft(a, out=view) is view
    assert out.tolist() == [6, 0, -2 + 2j, 0, -2, 0, -2 - 2j, 0]
    assert_matches(numpy.fft.irfft2(np.fft.rfft2(a.reshape(2, 2))), numpy.arange(4.0).reshape(2, 2))


def test_sizes_without_axes_are_deprecated_as_in_numpy():
    with pytest.warns(DeprecationWarning, match="needs `axes`") as caught:
        assert np.fft.fftn(np.ones((2, 2)), (3,)).shape == (2, 3)
    assert caught[0].filename == __file__
