"""Gradients of linear algebra and sparse matrices where differences cannot tell: at singular matrices and
repeated values, and in what they cost."""

import numpy
import pytest

import cltensor as ct
from cltensor import linalg, sparse


def gradient(function, x, dtype="float64"):
    return numpy.asarray(ct.grad(function)(ct.asarray(numpy.array(x, dtype))))


def cofactors(a):
    minors = [[numpy.delete(numpy.delete(a, i, 0), j, 1) for j in range(len(a))] for i in range(len(a))]
    return numpy.linalg.det(numpy.array(minors)) * (-1.0) ** numpy.add(*numpy.indices(a.shape))


@pytest.mark.parametrize(
    "a",
    [
        [[1, 2], [2, 4]],
        [[0, 1, 2], [0, 3, 5], [0, 7, 1]],
        [[1, 2, 3], [2, 4, 6], [3, 6, 9]],
        numpy.zeros((3, 3)),
        numpy.eye(7, k=1),
        numpy.eye(19, k=-1),
        numpy.diag([1e-200, 1e-200, 1e200]),
        [[0]],
    ],
    ids=["rank 1", "a first pivot of 0", "rank n - 2", "zeros", "no pivot", "on LAPACK", "underflow", "one"],
)
def test_a_singular_determinant_has_its_cofactors(a):
    a = numpy.array(a, float)
    numpy.testing.assert_allclose(gradient(linalg.det, a), cofactors(a), rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("largest", [lambda a: linalg.svdvals(a)[0], lambda a: linalg.matrix_norm(a, ord=2)])
def test_the_largest_singular_value_ignores_the_zeros(largest):
    assert gradient(largest, numpy.diag([3, 0, 0])) == pytest.approx(numpy.diag([1, 0, 0]))


def test_a_leading_vector_ignores_ties_among_the_others():
    def rank_one(a):
        u, values, vh = linalg.svd(a)
        return ct.sum(values[0] * u[:, :1] * vh[:1])

    expected = [[1, 1, 1], [1, 0, 0], [1, 0, 0], [1, 0, 0]]
    assert gradient(rank_one, numpy.eye(4, 3) * [3, 0, 0]) == pytest.approx(numpy.array(expected))

    def tilt(a):
        vector = linalg.eigh(a).eigenvectors[:, -1]
        return vector[0] * vector[2]

    assert gradient(tilt, numpy.diag([1, 1, 3])) == pytest.approx(
        numpy.array([[0, 0, 1], [0, 0, 0], [1, 0, 0]]) / 4
    )


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.parametrize("repeated", [0, 0.01, 1])
@pytest.mark.parametrize("n", [5, 40])
@pytest.mark.parametrize("function", ["eigh", "svd"])
def test_a_projector_ignores_how_rounding_splits_a_repeated_value(function, n, repeated, dtype):
    rng = numpy.random.default_rng(0)
    basis, weights = (
        (real + 1j * imaginary if dtype == "complex128" else real).astype(dtype)
        for real, imaginary in rng.standard_normal((2, 2, n, n))
    )
    basis, weights = numpy.linalg.qr(basis).Q, weights + weights.conj().T
    group, other = basis[:, 1:], basis[:, :1]
    a = (basis * [3, *[repeated] * (n - 1)]) @ basis.conj().T

    def weighted_projector(a):
        vectors = linalg.eigh(a).eigenvectors[:, :-1] if function == "eigh" else linalg.svd(a).U[:, 1:]
        return ct.real(ct.sum(ct.conj(vectors) * (ct.asarray(weights) @ vectors)))

    # First-order perturbation of the one vector outside the group. Only the Hermitian part has this form.
    half = group @ group.conj().T @ weights @ other @ other.conj().T / (repeated - 3)
    found = gradient(weighted_projector, a, dtype)
    numpy.testing.assert_allclose(
        (found + found.conj().T) / 2, half + half.conj().T, rtol=0, atol=200 * numpy.finfo(dtype).eps
    )


def test_the_small_values_of_a_graded_matrix_are_no_tie():
    def tilt(a):
        vector = linalg.eigh(a).eigenvectors[:, 1]
        return vector[0] * vector[1]

    assert gradient(tilt, numpy.diag([1, 2, 1e20])) == pytest.approx(
        numpy.array([[0, 1, 0], [1, 0, 0], [0, 0, 0]]) / 2
    )


def test_the_nearest_rotation_has_a_gradient_where_all_values_are_one():
    def sine(a):
        u, _, vh = linalg.svd(a)
        return (u @ vh)[1, 0]

    assert gradient(sine, numpy.eye(2)) == pytest.approx(numpy.array([[0, -0.5], [0.5, 0]]))


@pytest.mark.parametrize("upper", [False, True])
def test_a_hermitian_input_gets_a_hermitian_gradient(upper):
    a = numpy.array([[4, 1 - 2j], [1 + 2j, 3]])

    def log_determinant(a):
        return 2 * ct.sum(ct.log(ct.real(linalg.diagonal(linalg.cholesky(a, upper=upper)))))

    def by_values(a):
        return ct.sum(ct.log(linalg.eigvalsh(a, "U" if upper else "L")))

    for function in log_determinant, by_values:
        assert gradient(function, a, complex) == pytest.approx(numpy.linalg.inv(a))


@pytest.mark.parametrize(
    "function", [lambda a: linalg.qr(a).Q, lambda a: linalg.lu(a).U, lambda a: linalg.slogdet(a)[1]]
)
def test_a_gradient_that_needs_full_rank_says_so(function):
    with pytest.raises(linalg.LinAlgError, match="singular"):
        gradient(lambda a: ct.sum(function(a)), [[1, 0], [2, 0]])


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0), (3, 0), (0, 3)])
def test_empty_matrices_have_empty_gradients(shape):
    functions = [
        linalg.lu,
        linalg.qr,
        linalg.svd,
        linalg.pinv,
        lambda a: linalg.lstsq(a, ct.ones(shape[-2]))[0],
    ]
    if shape[-1] == shape[-2]:
        functions += [
            linalg.inv,
            linalg.det,
            linalg.slogdet,
            linalg.cholesky,
            linalg.eigh,
            linalg.eig,
            linalg.expm,
        ]
    for function in functions:
        result, pull_back = ct.vjp(function, ct.zeros(shape, dtype=ct.float64))
        assert pull_back(result)[0].shape == shape


@pytest.mark.parametrize(
    ("function", "kernel"),
    [
        (lambda a: linalg.solve(a, a[0]), "lu"),
        (linalg.inv, "lu"),
        (linalg.det, "lu"),
        (linalg.cholesky, "cholesky"),
    ],
)
def test_the_backward_pass_does_not_factor_again(function, kernel, without_lapack):
    device, forward, backward = without_lapack, [], []
    ct.log_to(forward.append, device=device)
    value, pull_back = ct.vjp(function, ct.asarray(numpy.eye(66) + 0.01, device=device))
    ct.eval(value)
    ct.log_to(backward.append, device=device)
    ct.eval(*pull_back(value))
    ct.log_to(len, device=device)
    assert f"linalg/{kernel}.cl" in str(forward)
    assert backward and f"linalg/{kernel}.cl" not in str(backward)


def test_a_sparse_gradient_stores_only_the_entries():
    rows, width, per_row = 1000, 64, 16
    before = ct.counters()["written_bytes"]
    columns = (numpy.arange(rows)[:, None] + 7 * numpy.arange(per_row)).ravel() % rows
    x = numpy.random.default_rng(0).integers(-3, 4, (rows, width)).astype(float)
    dense = ct.asarray(x)

    def total(values):
        return ct.sum((sparse.csr_array((values, columns, numpy.arange(rows + 1) * per_row)) @ dense) * dense)

    found = gradient(total, numpy.ones(rows * per_row))
    numpy.testing.assert_array_equal(found, (x.repeat(per_row, 0) * x[columns]).sum(1))
    assert ct.counters()["written_bytes"] - before < 8 * rows * per_row * width / 4


def test_the_adjoint_solve_does_not_depend_on_the_forward_iteration():
    """One step solves for an eigenvector, and a seed far below `atol` still counts."""
    a = sparse.csr_array(numpy.array([[2.0, 1], [1, 2]]))
    found = gradient(lambda b: 1e-20 * sparse.linalg.cg(a, b, rtol=0, atol=1e-12, maxiter=1)[0][0], [1, 1])
    assert found * 1e20 == pytest.approx([2 / 3, -1 / 3])
