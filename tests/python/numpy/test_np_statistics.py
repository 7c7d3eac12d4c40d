"""Sets, histograms, quantiles, averages, and the reductions that leave NaN out."""

import numpy
import pytest
from against_numpy import SOME, SOME_REALS, arrays, axes_of, axis_of, broadcastable, cases, check, shapes
from hypothesis import strategies as st

import cltensor
import cltensor.numpy as np

NUMBERS = ("uint8", "int64", "float32", "float64")
METHODS = (
    *("linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf", "averaged_inverted_cdf"),
    *(
        "closest_observation",
        "interpolated_inverted_cdf",
        "hazen",
        "weibull",
        "median_unbiased",
        "normal_unbiased",
    ),
)


@st.composite
def with_nans(draw, dtypes, shape):
    """No infinities, between which interpolation gives NaN or not by the order of its terms."""
    a = draw(arrays(dtypes, shape))
    if a.dtype.kind in "fc" and draw(st.booleans()):
        a.storage[numpy.random.default_rng(a.size).random(a.storage.shape) < 0.3] = numpy.nan
    return a


@cases(40)
def test_unique(data):
    a = data.draw(arrays(SOME_REALS, low=0, high=1, special=True) | arrays("complex128", low=0, high=1))
    flags = data.draw(st.tuples(st.booleans(), st.booleans(), st.booleans()))
    check(lambda xp, a, **options: xp.unique(a, True, *flags[1:], **options), a, equal_nan=flags[0])
    check("unique", a)
    for name in "unique_all", "unique_counts":
        check(name, a)
    check(lambda xp, a: xp.sort(xp.unique_values(a)), a)
    check(lambda xp, a: (found := xp.unique_inverse(a)).values[found.inverse_indices], a)
    b = data.draw(arrays(("bool", "int64", "float64"), shapes(1, min_side=1), low=0, high=1))
    check("unique", b, *flags, data.draw(axis_of(b.ndim)))


@cases(25)
def test_arrays_as_sets(data):
    a, b = (data.draw(arrays(SOME, shapes(max_dims=2), low=0, high=3)) for _ in "ab")
    for name in "union1d", "setdiff1d", "setxor1d", "intersect1d":
        check(name, a, b)
    check("intersect1d", a, b, return_indices=True)
    check("isin", a, b, invert=data.draw(st.booleans()))


@cases(25)
def test_bincount_and_digitize(data):
    low = data.draw(st.sampled_from([0, 0, -1]))
    a = data.draw(arrays(SOME_REALS, shapes(1, 1, max_side=9), low=low))
    check(
        "bincount",
        a,
        data.draw(st.none() | arrays(SOME_REALS if low else SOME, a.shape)),  # one fault at a time
        data.draw(st.integers(0, 12)),
        ulps=4,
        scale=8,
    )
    edges = data.draw(st.sampled_from([[0, 1, 1, 4.5], [3, 2, -1], [1], [], [1, 3, 2]]))
    check("digitize", data.draw(arrays(SOME, special=True)), edges, data.draw(st.booleans()))


@cases(40)
def test_histogram(data):
    a = data.draw(arrays(NUMBERS, shapes(max_side=7)))
    bins = data.draw(st.integers(0, 6) | st.sampled_from([[-2, 0, 0, 3], [0.5, 8], [2, 1]]))
    span = data.draw(st.sampled_from([None, None, (-1, 4), (0.5, 0.5), (2, 1)]))
    weights = data.draw(st.none() | arrays(("int64", "float64", "complex128"), a.shape))
    density = weights is None and data.draw(st.booleans())
    check("histogram", a, bins, span, density, weights, ulps=8, scale=50)


@pytest.mark.parametrize(
    "rule", ["auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges", "guess"]
)
@cases(3)
def test_the_rules_for_a_number_of_bins(rule, data):
    a = data.draw(arrays(("int64", "float64"), (50,), low=-20, high=30))
    span = data.draw(st.sampled_from([None, (-5, 20)]))
    if rule != "auto" or numpy.lib.NumpyVersion(numpy.__version__) >= "2.3.0":
        check("histogram_bin_edges", a, rule, span)
    else:
        pytest.skip("NumPy 2.3 changed this rule")


@cases(20)
def test_histograms_of_several_coordinates(data):
    points = data.draw(arrays(NUMBERS, st.sampled_from([(20, 2), (0, 2), (1, 2)])))
    bins = data.draw(st.sampled_from([3, (2, 4), ([0, 1, 5], 2), (2, 2, 2)]))
    span = data.draw(st.sampled_from([None, [(0, 4), None], [(-1, 1), (0, 8)]]))
    weights = data.draw(st.none() | arrays("float64", points.shape[:1], low=1))
    options = {"density": data.draw(st.booleans()), "weights": weights, "ulps": 16}
    check("histogramdd", points, bins, span, **options)
    check(lambda xp, p, **options: xp.histogram2d(*p.T, bins, span, **options), points, **options)


@pytest.mark.parametrize("name", ["median", "nanmedian"])
@cases(25)
def test_median(name, data):
    a = data.draw(with_nans((*SOME_REALS, "float16"), shapes(min_side=1)))
    check(name, a, data.draw(axes_of(a.ndim)), keepdims=data.draw(st.booleans()))


@pytest.mark.parametrize("name", ["quantile", "percentile", "nanquantile", "nanpercentile"])
@cases(40)
def test_quantiles(name, data):
    a = data.draw(with_nans(NUMBERS, shapes(1, min_side=1)))
    q = data.draw(st.sampled_from([0, 1, 0.5, 0.3, 1.0, [0.25, 0.5, 0.9], [0.0, 1.0], 1.5]))
    q = (numpy.array(q) * 100).tolist() if "percent" in name else q
    axis, method = (
        data.draw(axes_of(a.ndim).filter(lambda axis: axis != ())),
        data.draw(st.sampled_from(METHODS)),
    )
    # With NaN among float32, NumPy's type depends on which slices have nothing else.
    rounded = "float32" if a.dtype == "float32" else None

    def quantile(xp, a, **options):
        result = getattr(xp, name)(a, q, axis, method=method, **options)
        return result.astype(rounded or result.dtype)

    check(quantile, a, keepdims=data.draw(st.booleans()), ulps=8, scale=8)


def test_the_type_of_a_quantile():
    for dtype in "float32", "int8":
        for q, method in (0.5, "linear"), ([0.5], "linear"), (1, "linear"), ([0.5], "lower"):
            check(
                lambda xp, *given: xp.quantile(xp.arange(4, dtype=given[0]), given[1], method=given[2]),
                dtype,
                q,
                method,
            )


@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
@cases(12)
def test_weighted_quantiles(name, data):
    a = data.draw(with_nans(("int64", "float64"), shapes(1, 2, 2)))
    weights = data.draw(arrays("int64", a.shape, low=data.draw(st.integers(0, 1)), high=3))
    check(name, a, [0, 0.3, 0.5, 1], data.draw(axis_of(a.ndim)), method="inverted_cdf", weights=weights)


@pytest.mark.parametrize("name", ["nansum", "nanprod", "nanmax", "nanmin", "nanmean", "nanvar", "nanstd"])
@cases(15)
def test_reductions_without_nan(name, data):
    a = data.draw(with_nans(SOME, shapes(max_side=4)))
    options = {"keepdims": data.draw(st.booleans())}
    if data.draw(st.booleans()):
        options["where"] = data.draw(arrays("bool", broadcastable(a.shape)))
        options |= {"initial": 1} if name in ("nanmax", "nanmin") else {}
    if name in ("nanvar", "nanstd"):
        options["ddof"] = data.draw(st.integers(0, 1))
    check(name, a, data.draw(axes_of(a.ndim)), ulps=32, scale=8, **options)


@cases(20)
def test_scans_and_positions_without_nan(data):
    a = data.draw(with_nans(SOME_REALS, shapes(1, max_side=4)))
    axis = data.draw(axis_of(a.ndim) | st.none())
    for name in "nancumsum", "nancumprod", "nanargmax", "nanargmin":
        check(name, a, axis, ulps=32, scale=8)


@cases(20)
def test_nan_to_num(data):
    options = data.draw(st.sampled_from([{}, {"copy": False}, {"nan": 1.5, "posinf": 2, "neginf": -3}]))
    check("nan_to_num", data.draw(arrays(SOME, special=True)), **options)


@cases(30)
def test_average(data):
    a = data.draw(arrays(SOME, shapes(min_side=1)))
    axis = data.draw(axes_of(a.ndim))
    along = a.shape if axis is None else tuple(a.shape[each] for each in numpy.atleast_1d(axis))
    weights = data.draw(st.none() | arrays(SOME_REALS, st.sampled_from([a.shape, along, (2,)]), low=0))
    check(
        "average",
        a,
        axis,
        weights,
        data.draw(st.booleans()),
        keepdims=data.draw(st.booleans()),
        ulps=32,
        scale=8,
    )


@cases(25)
def test_cov_and_corrcoef(data):
    m = data.draw(arrays((*NUMBERS, "complex128"), shapes(1, 2, 3), low=0, high=100))
    y, rowvar = data.draw(st.none() | arrays(NUMBERS, m.shape, high=100)), data.draw(st.booleans())
    check("corrcoef", m, y, rowvar, ulps=64, scale=1)
    count = m.shape[-1 if rowvar else 0]
    weights = [data.draw(st.none() | arrays(dtype, (count,), low=1)) for dtype in ("int64", "float64")]
    check(
        "cov",
        m,
        y,
        rowvar,
        data.draw(st.booleans()),
        data.draw(st.sampled_from([None, 0, 1])),
        *weights,
        ulps=64,
        scale=1e3,
    )


def test_quantiles_and_means_without_nan_do_not_wait():
    a = np.array([[1, numpy.nan, 3, 5], [2, 4, 6, 8]])
    before = cltensor.counters()["downloads"]
    results = [
        np.nanmedian(a, 1),
        np.nanpercentile(a, 50, 1),
        np.nanmean(a, 1),
        np.nanstd(a, 1),
        np.median(a),
    ]
    assert cltensor.counters()["downloads"] == before
    assert [each.tolist() for each in results[:3]] == [[3, 5]] * 3


@pytest.mark.parametrize("edges", [[numpy.nan, 8, 5, 1], [1, 5, 8, numpy.nan], [numpy.nan] * 3, [2, 2], []])
@pytest.mark.parametrize("right", [False, True])
def test_digitize_finds_the_direction_of_odd_edges(edges, right):
    check(lambda xp: xp.digitize(xp.array([0, 2, 5, numpy.nan, 9]), xp.array(edges), right))


def test_lexsort_takes_keys_that_are_numbers():
    check(lambda xp: xp.lexsort(xp.array([3.0, 1.0])))
