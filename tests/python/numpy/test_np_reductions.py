"""Reductions, scans, sorts and products against NumPy."""

import numpy
import pytest
from against_numpy import (
    ALL,
    SOME,
    SOME_REALS,
    arrays,
    assert_matches,
    axes_of,
    axis_of,
    broadcastable,
    cases,
    check,
    shapes,
)
from hypothesis import strategies as st

import cltensor.numpy as np


def some_of(data, **options):
    return data.draw(st.fixed_dictionaries({}, optional=options))


@pytest.mark.parametrize(
    "name", ["sum", "prod", "max", "min", "ptp", "any", "all", "count_nonzero", "mean", "var", "std"]
)
@cases(10)
def test_reductions(name, data):
    a = data.draw(arrays(ALL, low=-2, high=2) if name != "prod" else arrays(SOME, low=-2, high=2))
    options = {"axis": axes_of(a.ndim), "keepdims": st.booleans()}
    if name not in ("ptp", "count_nonzero"):
        options["where"] = arrays(["bool"], broadcastable(a.shape))
    if name in ("sum", "prod", "mean", "var", "std") and a.dtype.kind != "c":
        options["dtype"] = st.just("float64")
    if name in ("var", "std"):
        options["ddof"] = st.integers(0, 2)
    check(name, a, ulps=64, scale=8, **some_of(data, **options))


@pytest.mark.parametrize("name", ["argmax", "argmin", "max", "min"])
@cases(8)
def test_extrema_find_the_first_nan(name, data):
    a = data.draw(arrays(SOME, special=True))
    options = some_of(data, axis=axis_of(a.ndim), keepdims=st.booleans())
    check(lambda xp, a: getattr(a, name)(**options), a)


@pytest.mark.parametrize("name", ["sum", "mean", "std", "max", "argmax", "any", "cumsum"])
def test_a_reduction_writes_out(name):
    def program(xp):
        a = xp.arange(12, dtype="int8").reshape(3, 4) * 10
        out = xp.zeros(a.shape if name == "cumsum" else 4, int if name == "argmax" else float)
        return getattr(a, name)(0, out=out) is out, out

    check(program, ulps=4)


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cumulative_sum", "cumulative_prod"])
@cases(6)
def test_scans(name, data):
    a = data.draw(arrays(SOME, low=-2, high=2))
    options = {"axis": axis_of(a.ndim)} | ({"include_initial": st.booleans()} if "_" in name else {})
    check(name, a, ulps=64, scale=8, **some_of(data, **options))


@cases(12)
def test_sorts(data):
    a = data.draw(arrays(SOME, special=True))
    axis = data.draw(st.none() | axis_of(a.ndim))
    check(lambda xp, a: (xp.sort(a, axis).real, xp.sort(a, axis).imag), a)
    check("argsort", a, axis, kind="stable")
    check(lambda xp, a: a.sort(), a)


def descending_order(a, axis):
    """Stable, with NaN last. NumPy has it only from 2.5 on."""
    if numpy.lib.NumpyVersion(numpy.__version__) >= "2.5.0":
        return numpy.argsort(a, axis, stable=True, descending=True)
    return numpy.argsort(-a if a.dtype.kind in "fc" else ~a, axis, stable=True)


@cases(12)
def test_descending_sorts_and_top_k(data):
    a = data.draw(arrays(SOME, shapes(1, 3), special=True))
    axis = data.draw(axis_of(a.ndim))
    k, mode = data.draw(st.integers(0, a.shape[axis])), data.draw(st.sampled_from(["largest", "smallest"]))
    ours, theirs = a.made_in(np), a.made_in(numpy)
    order = descending_order(theirs, axis)
    first = (order if mode == "largest" else theirs.argsort(axis, stable=True)).take(range(k), axis)
    assert_matches(ours.argsort(axis, descending=True), order)
    assert_matches(
        np.top_k(ours, k, axis=axis, mode=mode), (numpy.take_along_axis(theirs, first, axis), first)
    )
    ours.sort(axis, descending=True)
    assert_matches(ours, numpy.take_along_axis(theirs, order, axis))


def test_descending_orders_keep_nan_last_and_ties_in_order():
    a = np.array([1, np.nan, 3, 1, np.nan])
    assert np.argsort(a, descending=True).tolist() == [2, 0, 3, 1, 4]
    assert np.partition(a, 0, descending=True)[0] == 3
    assert np.argpartition(a, 0, descending=True)[0] == 2
    assert [each.tolist() for each in np.top_k(a[None], 2, axis=None)] == [[3, 1], [2, 0]]
    for refused in (
        lambda: np.sort(a, kind="stable", descending=True),
        lambda: np.top_k(a, 6),
        lambda: np.top_k(a, -1),
        lambda: np.top_k(a, 1, mode="middle"),
    ):
        with pytest.raises(ValueError, match=r"kind|k is|mode"):
            refused()


@cases(8)
def test_minmax_is_min_and_max(data):
    a = data.draw(arrays(SOME_REALS, shapes(min_side=1), special=True))
    options = some_of(data, axis=axes_of(a.ndim), keepdims=st.booleans())
    theirs = a.made_in(numpy)
    assert_matches(np.minmax(a.made_in(np), **options), (theirs.min(**options), theirs.max(**options)))


def test_minmax_takes_pairs_for_out_and_initial():
    a, out = np.array([[2, 9], [4, 1]]), (np.zeros(2, int), np.zeros(2, int))
    low, high = np.minmax(a, 0, out, initial=(3, 5), where=a < 9)
    assert low is out[0]
    assert high is out[1]
    assert (low.tolist(), high.tolist()) == ([2, 1], [5, 5])
    with pytest.raises(TypeError, match="tuple"):
        np.minmax(a, 0, out[0])


@cases(6)
def test_lexsort_and_sort_complex(data):
    shape = data.draw(shapes(1, 2))
    keys = data.draw(st.lists(arrays(SOME, shape, low=0, high=2), min_size=1, max_size=3))
    check("lexsort", keys, data.draw(axis_of(len(shape))))
    check("sort_complex", keys[0])


@cases(6)
def test_partitions_have_the_kth_element_in_place_and_the_smaller_before_it(data):
    a, kth = data.draw(arrays(SOME_REALS, shapes(1, 2, 1))), data.draw(st.integers(0, 5))

    def sides(xp, a):
        results = xp.partition(a, kth), xp.take_along_axis(a, xp.argpartition(a, kth), -1)
        return [(xp.sort(each[..., :kth]), each[..., kth], xp.sort(each[..., kth:])) for each in results]

    check(sides, a)


@cases(8)
def test_searchsorted(data):
    a = data.draw(arrays(SOME_REALS, shapes(1, 1)))
    values, side = data.draw(arrays(SOME_REALS) | st.just(0.5)), data.draw(st.sampled_from(["left", "right"]))
    check(
        lambda xp, a, v: (xp.sort(a).searchsorted(v, side), xp.searchsorted(a, v, side, a.argsort())),
        a,
        values,
    )


@pytest.mark.parametrize("name", ["dot", "matmul", "inner", "outer", "vdot", "vecdot", "matvec", "vecmat"])
@cases(10)
def test_products(name, data):
    if not hasattr(numpy, name):
        pytest.skip(f"this NumPy has no {name}")
    lengths = st.lists(st.sampled_from([3] * 6 + [0, 1]), max_size=3).map(tuple)
    check(name, data.draw(arrays(SOME, lengths)), data.draw(arrays(SOME, lengths)), ulps=16, scale=200)


@cases(8)
def test_tensordot(data):
    a, b = data.draw(arrays(SOME, (2, 3, 4))), data.draw(arrays(SOME, (3, 4, 2)))
    axes = data.draw(st.sampled_from([0, 1, 2, (1, 0), ([0, -1], [2, 1])]))
    check("tensordot", a, b, axes, ulps=16, scale=200)


@pytest.mark.parametrize(
    "subscripts", ["ij,jk", "ij,kj->ki", "ii", "ii->i", "...j,j...->...", "ij,jk,kl->", "ij->k"]
)
@cases(3)
def test_einsum(subscripts, data):
    operands = [data.draw(arrays(SOME[1:], (3, 3), low=-2, high=2)) for _ in subscripts.split(",")]
    check("einsum", subscripts, *operands, ulps=16, scale=200)


def test_products_take_out_and_lists_of_labels():
    def program(xp):
        a, out = xp.arange(9.0).reshape(3, 3), xp.empty((3, 3))
        results = [
            xp.einsum(a, [30, 1], a, [1, 2]),
            xp.einsum(a, [0, ...], [..., 0]),
            xp.vecdot(a, a.T, axis=0),
        ]
        for function in (xp.dot, xp.matmul):
            results.append(function(a, a.T, out).copy())
        results.append(xp.einsum("ij,jk", a, a.astype("int8"), out=out, optimize=True))
        a @= a
        return results, a

    check(program)
    check(lambda xp: xp.ones((3, 3)).__imatmul__(xp.ones(3)))
