"""Calculus, signals, polynomials, products of vectors, predicates and callbacks."""

import numpy
import pytest
from against_numpy import SOME, arrays, axis_of, broadcastable, cases, check, shapes
from hypothesis import strategies as st

import cltensor.numpy as np

NUMBERS = ("int64", "float32", "float64", "complex128")


def vectors(dtypes=NUMBERS, shortest=1, longest=6, **options):
    return arrays(dtypes, shapes(1, 1, shortest, longest), **options)


def ascending(length):
    steps = st.lists(st.sampled_from([0.25, 1, 1.5]), min_size=length, max_size=length)
    return steps.map(lambda each: numpy.cumsum(each).tolist())


@cases(25)
def test_differences(data):
    a = data.draw(arrays())
    ends = data.draw(
        st.dictionaries(st.sampled_from(["prepend", "append"]), st.just(1) | arrays(SOME, a.shape))
    )
    check("diff", a, data.draw(st.integers(-1, 3)), data.draw(axis_of(a.ndim)) or 0, **ends)
    check("ediff1d", a, data.draw(st.none() | arrays()), data.draw(st.none() | st.just([1, 2])))


@cases(30)
def test_gradient(data):
    a = data.draw(arrays((*NUMBERS, "uint8"), shapes(1, 2, 2)))
    axis = data.draw(axis_of(a.ndim) | st.none())
    lengths = a.shape if axis is None else (a.shape[axis],)
    spacings = data.draw(
        st.sampled_from([(), (0.5,), (1, 2, 3)]) | st.tuples(*[ascending(n) | st.just(2) for n in lengths])
    )
    check("gradient", a, *spacings, axis=axis, edge_order=data.draw(st.integers(1, 2)), ulps=16, scale=64)


@cases(20)
def test_trapezoid(data):
    y = data.draw(arrays(SOME, shapes(1)))
    axis = data.draw(axis_of(y.ndim))
    x = data.draw(st.none() | arrays(NUMBERS[:3], st.sampled_from([y.shape, (y.shape[axis],)])))
    check("trapezoid", y, x, 0.5, axis, ulps=16, scale=64)


@cases(25)
def test_interp(data):
    fp = data.draw(vectors(shortest=0))
    options = data.draw(st.sampled_from([{}, {"left": -1}, {"left": 0.5, "right": 9}, {"period": -3.125}]))
    x = data.draw(arrays(SOME, special="period" not in options) | st.just(1.5))
    check("interp", x, data.draw(ascending(fp.size)), fp, ulps=16, scale=64, **options)


@cases(20)
def test_unwrap(data):
    a = data.draw(arrays(NUMBERS[:3], shapes(1, 2)))
    options = data.draw(st.sampled_from([{}, {"period": 4}, {"period": 5}, {"discont": 5}, {"period": 2.5}]))
    check("unwrap", a, axis=data.draw(axis_of(a.ndim)), ulps=16, scale=64, **options)


@pytest.mark.parametrize("name", ["convolve", "correlate"])
@cases(30)
def test_sliding_sums(name, data):
    a, v = (data.draw(vectors((*SOME, "float16"), 0)) for _ in "av")
    check(name, a, v, data.draw(st.sampled_from(["valid", "same", "full", "fill"])), ulps=8, scale=64)


def test_an_infinite_tap_spoils_only_the_sums_that_it_is_in():
    check("convolve", [1.0, 2, 3, 4], [1, numpy.inf, 1])


@pytest.mark.parametrize("length", [-1, 0, 1, 2, 9])
def test_windows(length):
    for name in "bartlett", "blackman", "hamming", "hanning":
        check(name, length, ulps=4, scale=1)
    check("kaiser", length, 8.6, ulps=32)


@cases(10)
def test_sinc_and_i0(data):
    a = data.draw(arrays((*NUMBERS, "uint8"), shapes(max_dims=1, max_side=20), low=-60, high=60))
    check("i0", a, ulps=16)
    check("sinc", data.draw(arrays(NUMBERS, low=-2, high=2)), ulps=16, scale=1)


@cases(20)
def test_arithmetic_on_polynomials(data):
    p, q = data.draw(vectors()), data.draw(vectors(longest=3, low=1))
    for name in "polyadd", "polysub", "polymul", "polydiv":
        check(name, p, q, ulps=64, scale=1e3)
    check("polyval", p, data.draw(arrays(NUMBERS, low=-1, high=1) | st.just(2)), ulps=16, scale=64)
    order = data.draw(st.integers(-1, 2))
    check("polyder", p, order)
    check("polyint", p, order, data.draw(st.sampled_from([None, 3, [1, 2]])), ulps=4)
    check("poly", p, ulps=64, scale=1e4)
    check("vander", p, data.draw(st.none() | st.integers(0, 4)), data.draw(st.booleans()), ulps=16)


@cases(15)
def test_polyfit(data):
    x = numpy.linspace(-1, 2, 9).tolist()
    y = data.draw(arrays(("int64", "float64", "complex128"), st.sampled_from([(9,), (9, 2), (8,)])))
    options = data.draw(st.sampled_from([{}, {"full": True}, {"cov": True}, {"cov": "unscaled"}]))
    weights = data.draw(st.none() | arrays("float64", (9,), low=1))
    check("polyfit", x, y, data.draw(st.integers(0, 3)), w=weights, ulps=1e3, scale=10, **options)


def test_polyfit_warns_of_too_few_points():
    with pytest.warns(numpy.exceptions.RankWarning):
        p = np.polyfit([0, 1], [1, 3], 3)
    assert np.allclose(np.polyval(p, [0, 1]), [1, 3])


def test_poly1d_takes_and_gives_device_arrays():
    def program(xp):
        x = xp.arange(5.0)
        p = xp.poly1d(xp.polyfit(x, x**2 - 1, 2))
        return p(x), p.deriv()(x), xp.polyval(xp.polyadd(p, p * p), x)

    check(program, ulps=1e3, scale=100)


@cases(20)
def test_kron_and_cross(data):
    check("kron", *[data.draw(arrays(SOME, shapes(max_side=3))) for _ in "ab"], ulps=4, scale=64)
    # We still take vectors of length 2, but from 2.5 on NumPy gives nothing to compare them with.
    planar = [(2,), (3, 2)] if numpy.lib.NumpyVersion(numpy.__version__) < "2.5.0" else []
    shape = st.sampled_from([(3,), (3,), (4, 3), (3, 3), *planar])
    axis = data.draw(st.sampled_from([{}, {}, {"axis": 0}, {"axisc": 0}]))
    check("cross", *[data.draw(arrays(NUMBERS, shape)) for _ in "ab"], ulps=4, scale=64, **axis)


@cases(25)
def test_closeness_and_equality(data):
    a = data.draw(arrays(SOME, low=0, high=1, special=True))
    b = data.draw(st.just(a) | arrays(SOME, broadcastable(a.shape), low=0, high=1, special=True) | st.just(1))
    equal_nan = data.draw(st.booleans())
    for name in "isclose", "allclose":
        check(name, a, b, 0.1, data.draw(st.sampled_from([0, 0.3])), equal_nan)
    check("array_equal", a, b, equal_nan)
    check("array_equiv", a, b)


@cases(15)
def test_questions_about_elements(data):
    a = data.draw(arrays(SOME, special=True))
    for name in "isposinf", "isneginf", "iscomplex", "isreal", "iscomplexobj", "isrealobj", "fix":
        check(name, a)
    check("real_if_close", a)
    check("angle", a, data.draw(st.booleans()), ulps=8)
    check("real_if_close", [1 + 1e-15j, 2])


@cases(10)
def test_callbacks(data):
    a = data.draw(arrays(("int64", "float64"), shapes(1, max_side=3)))
    axis = data.draw(axis_of(a.ndim))
    check(lambda xp, a: xp.apply_along_axis(xp.max, axis, a), a)
    check(lambda xp, a: xp.apply_along_axis(lambda v, k: xp.outer(v, v) + k, axis, a, 2), a)
    check(lambda xp, a: xp.apply_over_axes(xp.max, a, [0, axis]), a)
    check(lambda xp, a: xp.piecewise(a, [a < -1, a > 2], [lambda x: -x, 1, lambda x: x * 0.5]), a)
    check(lambda xp, a: xp.piecewise(a, [a < 0], [1, 2, 3]), a)


def test_vectorize_says_that_it_runs_on_the_host():
    with pytest.warns(np.HostFallbackWarning, match="vectorize"):
        result = np.vectorize(lambda x: x if x > 1 else -x)(np.arange(3))
    assert isinstance(result, np.ndarray)
    assert result.tolist() == [0, -1, 2]
