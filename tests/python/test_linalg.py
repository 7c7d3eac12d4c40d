"""cltensor.linalg's shapes, types and views, and the functions that are made of its factorizations."""

import math
import pickle

import numpy as np
import pytest
import scipy.linalg
from oracle import assert_close, assert_same

import cltensor as ct
from cltensor import linalg

RANDOM = np.random.default_rng(0)
ORDERS = ["fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf]
UNARY = [
    "cholesky",
    "det",
    "eigh",
    "eigvalsh",
    "inv",
    "pinv",
    "qr",
    "slogdet",
    "svd",
    "svdvals",
    "matrix_rank",
]


def normal(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def definite(*shape):
    x = normal(*shape, shape[-1])
    return x @ x.mT + shape[-1] * np.eye(shape[-1], dtype=np.float32)


def listed(results):
    return list(results) if isinstance(results, tuple) else [results]


@pytest.mark.parametrize("name", [*UNARY, "eig", "eigvals", "lu", "expm", "cond"])
@pytest.mark.parametrize("n", [4, 70])
def test_any_view_gives_what_its_copy_gives_and_stays_as_it_was(name, n):
    host = definite(3, 2, n) / n
    spread = ct.asarray(np.repeat(host, 2, -1)[::-1, :, ::-1].transpose(3, 0, 2, 1))
    view = ct.permute_dims(spread, (1, 3, 2, 0))[::-1, :, ::-1, 1::2]
    function = getattr(linalg, name)
    for found, expected in zip(listed(function(view)), listed(function(ct.asarray(host))), strict=True):
        assert found.shape[:2] == (3, 2) and found.strides == ct.copy(found).strides
        assert_close(found, np.asarray(expected), 1e-6 if name == "cond" else 0)
    assert_same(view, host)


@pytest.mark.parametrize("name", UNARY)
@pytest.mark.parametrize("shape", [(0, 0), (2, 0, 0), (0, 3, 3), (0, 70, 70), (3, 0), (2, 0, 3)])
def test_empty_matrices_and_stacks_give_numpys_results(name, shape):
    x = np.zeros(shape, np.float32)
    if shape[-1] != shape[-2] and name not in ("pinv", "qr", "svd", "svdvals", "matrix_rank"):
        with pytest.raises(ValueError, match="needs square matrices"):
            getattr(linalg, name)(ct.asarray(x))
        return
    expected = np.zeros(shape[:-2], np.int64) if name == "matrix_rank" else getattr(np.linalg, name)(x)
    for found, each in zip(listed(getattr(linalg, name)(ct.asarray(x))), listed(expected), strict=True):
        assert_same(found, each)


def test_empty_systems():
    assert linalg.solve(ct.eye(3), ct.zeros((2, 3, 0))).shape == (2, 3, 0)
    assert [each.shape for each in linalg.lu(ct.zeros((3, 0)))] == [(3, 3), (3, 0), (0, 0)]
    assert linalg.eig(ct.zeros((2, 0, 0))).eigenvalues.dtype == ct.complex64
    assert_same(linalg.lstsq(ct.zeros((0, 2)), ct.zeros(0)).solution, np.zeros(2, np.float32))
    assert linalg.lstsq(ct.zeros((2, 0)), ct.ones(2)).residuals.item() == 2
    assert linalg.expm(ct.zeros((0, 0))).shape == (0, 0)
    assert linalg.matrix_norm(ct.zeros((2, 0, 3)), ord=2).tolist() == [0, 0]


@pytest.mark.parametrize("n", [3, 20, 70])
@pytest.mark.parametrize(
    ("left", "right"), [((), ()), ((2,), ()), ((), (4, 2)), ((3, 1), (2, 1)), ((1,), (2, 5))]
)
def test_stacks_broadcast_and_a_vector_is_one_column(n, left, right):
    a, b = definite(*left, n), normal(*right[:-1], n, *right[-1:])
    assert_close(linalg.solve(ct.asarray(a), ct.asarray(b)), np.linalg.solve(a, b))
    assert_close(linalg.lstsq(ct.asarray(a), ct.asarray(b)).solution, np.linalg.solve(a, b))


def test_integers_become_floats_and_operands_are_promoted():
    x = ct.asarray([[2, 0], [0, 4]])
    assert_same(linalg.inv(x), np.diag([0.5, 0.25]).astype(np.float32))
    assert_same(linalg.solve(x, ct.asarray([2j, 2])), np.array([1j, 0.5], np.complex64))


def test_a_failure_comes_at_a_read_as_an_error_that_pickles():
    inverse = linalg.inv(ct.asarray([[[1.0, 0], [0, 1]], [[1, 2], [2, 4]]]))
    with pytest.raises(linalg.LinAlgError, match="matrix 1 of the batch of 2 is singular") as caught:
        inverse.tolist()
    assert type(pickle.loads(pickle.dumps(caught.value))) is linalg.LinAlgError


@pytest.mark.parametrize("order", ORDERS)
def test_norms_and_condition_numbers(order):
    x = normal(2, 5, 3)
    found = linalg.matrix_norm(ct.asarray(x), ord=order, keepdims=True)
    assert_close(found, np.linalg.matrix_norm(x, ord=order, keepdims=True))
    x = np.array([definite(3), np.diag([1, 1, 0]), np.zeros((3, 3)), definite(3) * 1e30], np.float32)
    expected = (
        np.linalg.cond(x[:3].astype(float), order)
        if order != "nuc"
        else [np.linalg.cond(x[0], order), math.inf, math.inf]
    )
    assert_close(
        linalg.cond(ct.asarray(x), order), np.float32([*expected, np.linalg.cond(x[3] / 1e30, order)])
    )


def test_a_tolerance_for_each_matrix():
    x, rtol = ct.asarray([np.diag([1, 0.1, 0.01])] * 3, dtype=ct.float32), ct.asarray([0.5, 0.05, 0])
    assert linalg.matrix_rank(x, rtol=rtol).tolist() == [1, 2, 3]
    assert_close(linalg.trace(linalg.pinv(x, rtol=rtol)), np.float32([1, 11, 111]))


@pytest.mark.parametrize("n", [-3, -1, 0, 1, 2, 13])
def test_powers(n):
    x = np.array([[[1, 1], [1, 0]], [[1, 2], [0, 1]]])
    found = linalg.matrix_power(ct.asarray(x), n)
    assert_close(found, np.linalg.matrix_power(x, n).astype(np.float32 if n < 0 else np.int64))


def test_the_largest_powers_take_few_products():
    turn = ct.asarray([[0, -1], [1, 0]])
    assert linalg.matrix_power(turn, 2**63 - 1).tolist() == [[0, 1], [-1, 0]]
    assert linalg.matrix_power(turn, -(2**63)).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_the_exponential_of_each_matrix_is_scaled_for_itself(dtype):
    turn = np.array([[0, 1], [-1, 0]])
    small = [
        np.zeros((2, 2)),
        1e-5 * turn,
        30 * turn,
        [[-49, 24], [-64, 31]],
        [[1, 1e8], [0, -1]],
        -60 * np.eye(2),
    ]
    for x in np.array(small, dtype), (normal(2, 70, 70) * np.array([0.01, 1])[:, None, None]).astype(dtype):
        expected = scipy.linalg.expm(x.astype(np.promote_types(dtype, float)))
        error = abs(np.asarray(linalg.expm(ct.asarray(x))) - expected).max((1, 2))
        assert (error < 2000 * np.finfo(dtype).eps * abs(expected).max((1, 2))).all()


def test_the_exponential_of_what_is_not_finite_ends():
    found = linalg.expm(ct.asarray([[[math.nan]], [[math.inf]], [[-1e38]], [[0]]]))
    assert_same(found, np.float32([[[math.nan]], [[math.nan]], [[0]], [[1]]]))


def test_products_and_diagonals():
    a, b = RANDOM.integers(-9, 9, (4, 3, 2)), RANDOM.integers(-9, 9, (3, 1))
    x, y = ct.asarray(a), ct.asarray(b)
    assert_same(linalg.cross(x, y, axis=-2), np.cross(a, b, axis=-2))
    assert_same(linalg.outer(x[0, 0], y[:, 0]), np.outer(a[0, 0], b))
    assert_same(linalg.diagonal(x, offset=-1), np.linalg.diagonal(a, offset=-1))
    assert_same(linalg.trace(x, offset=1, dtype=ct.int8), np.linalg.trace(a, offset=1, dtype=np.int8))
    with pytest.raises(ValueError, match="must have length 3"):
        linalg.cross(x, y)
