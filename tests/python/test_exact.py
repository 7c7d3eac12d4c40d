"""Python's numbers keep their values in calls that compare or subtract. Its arithmetic is the oracle."""

import bisect
import math
import operator
import statistics
from fractions import Fraction

import numpy as np
import pytest
from oracle import assert_close, assert_same

import cltensor as xp

EPOCH = 1_700_000_000
TIMES = [EPOCH + second for second in range(60)]
COMPARISONS = [operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt]


@pytest.fixture(params=["as it is", "without fp64"], autouse=True)
def device(request, monkeypatch):
    """Without fp64, making an array of a type that needs it fails the test."""
    if request.param == "as it is":
        return
    wide, from_bytes = (xp.float64, xp.complex128), xp._host.from_bytes

    def narrow_from_bytes(data, dtype, *rest):
        assert dtype not in wide
        return from_bytes(data, dtype, *rest)

    monkeypatch.setattr(xp.Device, "supports", lambda self, dtype: dtype not in wide)
    monkeypatch.setattr(xp._host, "from_bytes", narrow_from_bytes)


def test_timestamps_compare_with_scalars():
    t = xp.asarray(TIMES)
    assert [int(xp.sum(each)) for each in (t == 1.7e9, t < 1.7e9 + 30.5, t <= 1.7e9 + 2)] == [1, 31, 3]
    assert (1.7e9 + 59 in t, 1.7e9 + 60 in t, 1.7e9 + 0.5 in t) == (True, False, False)
    assert not xp.equal(1.7e9, 1.7e9 + 0.5)


@pytest.mark.parametrize("scalar", [256, -1, 2**63, 2**64, -(2**63) - 1, 10**400])
def test_an_integer_beyond_the_type_still_compares(scalar):
    values = [0, 7, 255]
    x = xp.asarray(values, xp.uint8)
    for compare in COMPARISONS:
        assert compare(x, scalar).tolist() == [compare(value, scalar) for value in values]
        assert compare(scalar, x).tolist() == [compare(scalar, value) for value in values]
    assert scalar not in x


LISTS = [
    [1.7e9 - 1, 1.7e9, 1.7e9 + 30, 1.7e9 + 30, 1.7e9 + 59],
    [-math.inf, 0.1, 1.7e9 + 0.25, 1.7e9 + 0.5, 1.7e9 + 7, 1.7e9 + 58.5, 1e300],
    [-(2**70), -1, EPOCH + 3, 2**60 + 1, 2**63],
    [0.5, EPOCH + 1, 2**60 + 1],
]


@pytest.mark.parametrize("numbers", LISTS)
def test_a_list_compares_by_its_exact_values(numbers):
    values = [-(2**63), *TIMES, 2**60, 2**60 + 1, 2**63 - 1]
    column, numbers = xp.asarray(values)[:, None], [*numbers, math.nan]
    for compare in COMPARISONS:
        assert compare(column, numbers).tolist() == [[compare(a, b) for b in numbers] for a in values]


@pytest.mark.parametrize("numbers", LISTS)
def test_a_list_is_searched_and_searched_for_by_its_exact_values(numbers):
    for t in xp.asarray(TIMES), TIMES:
        for side, find in ("left", bisect.bisect_left), ("right", bisect.bisect_right):
            assert xp.searchsorted(t, numbers, side).tolist() == [find(TIMES, each) for each in numbers]
            assert xp.searchsorted(numbers, t, side).tolist() == [find(numbers, each) for each in TIMES]
        assert xp.isin(t, numbers).tolist() == [each in numbers for each in TIMES]
        assert xp.isin(numbers, t).tolist() == [each in TIMES for each in numbers]


def test_a_histogram_has_its_exact_edges_and_returns_them_as_an_array():
    t = xp.asarray(TIMES)
    counts, edges = xp.histogram(t, [1.7e9, 1.7e9 + 30, 1.7e9 + 60])
    assert (counts.tolist(), edges.dtype) == ([30, 30], xp.float32)
    assert xp.histogram(t, [1.7e9 + 0.5, 1.7e9 + 9.5, 1.7e9 + 9.75, 1.7e9 + 20])[0].tolist() == [9, 0, 11]
    assert xp.histogram([1.7e9 + 0.5, 1.7e9 + 2, 1.7e9 + 2.5], t[:3])[0].tolist() == [1, 1]
    with pytest.raises(ValueError, match="must ascend"):
        xp.histogram(t, [1.7e9, 1.7e9 + 0.5, 1.7e9 + 0.25])


def test_interpolation_has_its_exact_knots_and_gives_float32():
    t, points = xp.asarray(TIMES), [0.1, 1.7e9 + 0.25, 1.7e9 + 30.5, 1.7e9 + 99, math.nan]
    for knots in [1.7e9, 1.7e9 + 20, 1.7e9 + 50], [1.7e9 + 0.5, 1.7e9 + 20.25, 1.7e9 + 50.5]:
        assert_close(xp.interp(t, knots, [0, 8, 1]), np.float32(np.interp(TIMES, knots, [0, 8, 1])))
        assert_close(xp.interp(points, knots, [0, 8, 1]), np.float32(np.interp(points, knots, [0, 8, 1])))
    assert_close(xp.interp(points, t, xp.arange(60)), np.float32([0, 0.25, 30.5, 59, math.nan]))
    assert_close(xp.interp(1.7e9 + 1.5, TIMES, list(range(60))), np.float32(1.5))
    assert xp.interp(t[:2], [-math.inf, 1.7e9 + 5.5], [3, 4]).tolist() == [4, 4]
    with pytest.raises(ValueError, match="coordinates"):
        xp.interp(t, [0.1, 0.2], [1, 2, 3])


def test_closeness_to_a_list_is_measured_exactly():
    t, numbers = xp.asarray(TIMES[:4]), [1.7e9 + 0.25, 1.7e9 + 0.25, math.inf, math.nan]
    assert xp.isclose(t, numbers, rtol=0, atol=0.5).tolist() == [True, False, False, False]
    assert xp.isclose(numbers, numbers, rtol=0, atol=0, equal_nan=True).tolist() == [True] * 4
    assert xp.allclose(t, [each + 0.25 for each in TIMES[:4]], rtol=0, atol=0.25)
    assert xp.array_equal(t, [float(each) for each in TIMES[:4]])
    assert not xp.array_equal(t, [1.7e9] * 4)


def test_a_list_of_floats_is_centred_before_it_is_rounded():
    rows = [[each + 0.5 for each in TIMES], [each % 7 / 1e3 for each in TIMES]]
    deviations = np.float32([statistics.pstdev(map(Fraction, row)) for row in rows])
    for actual in xp.std(rows, axis=-1), xp.nanstd([[*row, math.nan] for row in rows], axis=1):
        assert_close(actual / deviations, np.ones(2, np.float32))
    assert_close(xp.corrcoef(rows), np.float32(np.corrcoef(rows)))


def test_a_float_in_a_list_equals_the_element_that_was_made_from_it():
    for dtype in filter(xp.default_device().supports, (xp.float32, xp.float64, xp.complex128)):
        x = xp.asarray([0.1, 0.2], dtype)
        assert_same(x == [0.1, 0.3], np.array([True, False]))
        assert_same(xp.isin(x, [0.2, 0.1 + 1j]), np.array([False, True]))
    assert (xp.asarray([2.0**24]) == [2**24 + 1]).tolist() == [False]
