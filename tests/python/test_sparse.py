"""cltensor.sparse against SciPy. The kernels' edges are in tests/sparse.c."""

import pickle
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from numpy.testing import assert_allclose, assert_array_equal

import cltensor as xp
import cltensor.numpy as cnp
from cltensor.sparse import csc_array, csr_array, issparse, load_npz
from cltensor.sparse.linalg import cg

CLASSES = pytest.mark.parametrize("cls", [csr_array, csc_array])


def whole_numbers(shape, dtype=np.float32, seed=0):
    """Small enough that sums are exact in any order."""
    random = np.random.default_rng(seed)
    x = random.integers(-3, 4, shape)
    return (x + 1j * random.integers(-3, 4, shape) if np.dtype(dtype).kind == "c" else x).astype(dtype)


def sample(shape=(12, 18), dtype=np.float32, seed=1):
    kept = np.random.default_rng(seed).random(shape) < 0.3
    kept[2:4] = False
    return scipy.sparse.csr_array(whole_numbers(shape, dtype, seed) * kept)


def assert_same(ours, theirs):
    assert_array_equal(np.asarray(ours), theirs, strict=True)


def assert_same_matrix(ours, theirs):
    theirs = theirs.asformat(ours.format)
    assert (ours.shape, ours.nnz) == (theirs.shape, theirs.nnz)
    assert_same(ours.data, theirs.data)
    assert_array_equal(np.asarray(ours.indices), theirs.indices)
    assert_array_equal(np.asarray(ours.indptr), theirs.indptr)


# ---- Making matrices


@CLASSES
@pytest.mark.parametrize("shape", [None, (4, 4)])
def test_coordinates_are_sorted_and_their_duplicates_add(cls, shape):
    source = np.float32([1, 2, 4, 8, -4, 1e-30]), ([2, 0, 1, 0, 1, 2], [1, 1, 0, 1, 0, 0])
    assert_same_matrix(cls(source, shape), getattr(scipy.sparse, cls.__name__)(source, shape))


@CLASSES
def test_the_other_forms_give_scipys_matrices(cls):
    theirs, dense = getattr(scipy.sparse, cls.__name__), sample().toarray()
    parts = np.float32([1, 2, 3, 0]), [2, 0, 2, 1], [0, 3, 3, 4]
    for source in dense, dense[:0], dense[:, :0], 0 * dense, parts:
        assert_same_matrix(cls(source), theirs(source))
        assert_same(cls(source).toarray(), theirs(source).toarray())
    assert_same_matrix(cls((3, 5), dtype="int8"), theirs((3, 5), dtype="int8"))
    assert_same_matrix(cls([[0, 1], [2, 0]], dtype=np.float32), theirs([[0, 1], [2, 0]], dtype=np.float32))
    assert_same_matrix(cls(([], ([], [])), shape=(2, 3)), theirs((2, 3), dtype=np.float32))
    assert_same_matrix(cls(csr_array(dense), dtype=xp.int32), theirs(dense, dtype=np.int32))


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
def test_any_of_scipys_matrices_is_taken_and_given_back(form):
    for theirs in sample().asformat(form), scipy.sparse.csr_matrix(sample()).asformat(form):
        ours = csr_array(theirs)
        assert issparse(ours)
        assert not issparse(theirs)
        assert_same(ours.to_scipy().toarray(), theirs.toarray())
        assert_same_matrix(pickle.loads(pickle.dumps(ours.T)), theirs.tocsr().T)


@pytest.mark.parametrize(
    ("source", "shape", "error", "words"),
    [
        (([1, 2], [0, 3], [0, 1, 1, 2]), (3, 3), IndexError, "row 2 has an entry in column 3"),
        (([1, 2], [0, 1], [0, 2, 1, 2]), None, ValueError, "ends row 1 at 1, before its start"),
        (([1], [0.5], [0, 1]), (1, 1), TypeError, "indices must hold integers"),
        (([1], ([-1], [0])), (2, 2), IndexError, "row -1 and column 0"),
        (([], ([], [])), None, ValueError, "cannot be inferred"),
        ([1, 2], None, ValueError, "2 axes, not 1"),
        (scipy.sparse.coo_array(np.ones(3)), None, ValueError, "2 axes, not 1"),
        ([[1]], (2, 2), ValueError, "`shape` is"),
        ((2, 2**31), None, NotImplementedError, "limit"),
        ((1.5, 2.5), None, TypeError, "is made from"),
    ],
)
def test_a_bad_source_is_refused_with_its_cause(source, shape, error, words):
    with pytest.raises(error, match=words):
        csr_array(source, shape)


def test_a_matrix_goes_to_another_device_only_when_asked():
    other = xp.open_device()
    a = csr_array(csr_array(sample()), device=other)
    assert (a @ whole_numbers(18)).device is other
    assert_same_matrix(a, sample())
    with pytest.raises(ValueError, match="another context"):
        a @ xp.ones(18)


# ---- Files


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia"])
def test_scipys_files_load(form, tmp_path):
    theirs = sample().tobsr((2, 3)) if form == "bsr" else sample().asformat(form)
    for compressed, saved in (True, theirs), (False, type(theirs)((3, 0), dtype=np.float32)):
        scipy.sparse.save_npz(tmp_path / "a.npz", saved, compressed=compressed)
        assert_same_matrix(load_npz(tmp_path / "a.npz"), saved.tocsr().sorted_indices())


def test_diagonals_in_a_file_may_reach_outside_the_matrix(tmp_path):
    theirs = scipy.sparse.dia_matrix((1 + np.arange(18, dtype=np.float32).reshape(3, 6), [-2, 0, 9]), (5, 4))
    scipy.sparse.save_npz(tmp_path / "a.npz", theirs)
    assert_same(load_npz(tmp_path / "a.npz").toarray(), theirs.toarray())


def test_a_format_in_unicode_and_stacked_coordinates_load_as_in_scipy(tmp_path):
    np.savez(tmp_path / "a.npz", format="coo", shape=(2, 3), data=[5, 6], coords=[[1, 0], [2, 1]])
    assert_same_matrix(load_npz(tmp_path / "a.npz"), scipy.sparse.load_npz(tmp_path / "a.npz"))


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"format": None}, OSError, "is not from scipy.sparse.save_npz"),
        ({"format": b"lil"}, OSError, "its format is none of"),
        ({"format": "a long name"}, OSError, "its format is none of"),
        ({"indptr": None}, OSError, 'there is no tensor "indptr"'),
        ({"indices": [0, 7]}, OSError, "row 1 has an entry in column 7"),
        ({"shape": (2,)}, NotImplementedError, "holds an array of rank 1"),
        ({"shape": (2, -2)}, OSError, "the shape .* has a negative size"),
        ({"format": b"bsr"}, OSError, "data of shape .* is no list of blocks"),
        ({"format": b"dia", "offsets": [0]}, OSError, "data of shape .* does not have a row for each"),
    ],
)
def test_a_bad_file_is_refused_with_its_path_and_the_cause(changes, error, words, tmp_path):
    arrays = {"format": b"csr", "shape": (2, 2), "data": [1, 2], "indices": [0, 1], "indptr": [0, 1, 2]}
    np.savez(tmp_path / "a.npz", **{name: x for name, x in (arrays | changes).items() if x is not None})
    with pytest.raises(error, match=f"^clt_csr_load: {tmp_path}/a.npz: {words}"):
        load_npz(tmp_path / "a.npz")


# ---- Operations


@CLASSES
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float32", "float64", "complex64"])
def test_operations_give_scipys_results_and_types(cls, dtype):
    theirs = sample(dtype=dtype)
    ours = cls(theirs)
    for shape in (18,), (18, 1), (18, 5), (18, 0):
        x = whole_numbers(shape, dtype)
        assert_same(ours @ xp.asarray(x), theirs @ x)
        assert_same(xp.asarray(x).T @ ours.T, x.T @ theirs.T)
    for k in 0, 9, -3, 18, -12:
        assert_same(ours.diagonal(k), theirs.diagonal(k))
    for axis in None, 0, 1, -1, -2:
        assert_same(ours.sum(axis), theirs.toarray().sum(axis))
    assert_same_matrix(ours.T.tocsr(), theirs.T)
    assert_same(ours.toarray(), theirs.toarray())


@CLASSES
def test_scaling_and_sums_of_matrices(cls):
    theirs, other = sample(), sample(seed=2)
    ours = cls(theirs)
    for shape in (), (1, 1), (18,), (1, 18), (12, 1), (12, 18):
        x = whole_numbers(shape)
        assert_same((ours * xp.asarray(x)).toarray(), theirs.toarray() * x)
        assert_same((x * ours).toarray(), theirs.toarray() * x)
        assert_same((ours / 2**x).toarray(), theirs.toarray() / 2**x)
    combined = abs(-ours) / 4 - 2 * csr_array(other)
    assert_same(combined.toarray(), abs(theirs.toarray()) / 4 - 2 * other.toarray())
    assert_same((ours * 1j).conj().toarray(), (theirs.toarray() * 1j).conj())
    for refused in lambda: ours @ ours.T, lambda: ours * ours, lambda: ours @ theirs.T:
        with pytest.raises(NotImplementedError, match="sparse matri"):
            refused()
    with pytest.raises(TypeError, match="toarray"):
        ours + xp.ones((12, 18))
    with pytest.raises(ValueError, match=r"shapes \(12, 18\) and \(12,\)"):
        ours @ xp.ones(12)
    with pytest.raises(ValueError, match=r"shapes \(18,\) and \(12, 18\)"):
        xp.ones(18) @ ours


def test_operands_are_promoted_before_they_are_negated_or_rounded():
    unsigned = scipy.sparse.csr_array(np.uint8([[3, 0]]))
    assert_same((csr_array([[1, 0]], dtype="int32") - unsigned).toarray(), np.int32([[-2, 0]]))
    identity = csr_array(np.eye(1))
    assert (
        (identity @ [0.1]).item() == np.sum(identity * [0.1]).item() == cg(identity, [0.1])[0].item() == 0.1
    )


def test_a_result_is_in_the_namespace_of_the_operand_or_else_of_the_matrix():
    theirs, x = sample(dtype=np.int64), whole_numbers(18)
    plain, numpys = csr_array(theirs), csr_array(cnp.asarray(theirs.toarray()))
    assert (plain.dtype, numpys.dtype) == (xp.int64, np.int64)
    for result in plain @ x, numpys @ xp.asarray(x), x @ plain.T, plain.dot(x.tolist()):
        assert (type(result), result.dtype) == (xp.Array, xp.float32)
    for result in numpys @ x, plain @ cnp.asarray(x), cnp.asarray(x) @ plain.T, x @ numpys.T:
        assert type(result) is cnp.ndarray
        assert_same(result, theirs @ x)
    assert_same((numpys / 3).data, (theirs.data / 3))
    assert_same((numpys * 0.1).data, (theirs * 0.1).data)
    assert isinstance(numpys.sum(), cnp.scalar)


def test_writes_to_the_values_show_on_both_sides_and_not_in_copies():
    theirs, x = sample(), whole_numbers(12)
    ours = csr_array(theirs)
    view, copy, earlier = ours.T, ours.copy(), x @ ours
    for a in ours, theirs:
        a.data[1] = 50
    assert_same(view @ x, x @ theirs)
    xp.to_host(ours.data)
    for a in ours, theirs:
        a.data[2] = 60
    assert_same(view @ x, x @ theirs)
    for a in ours, theirs:
        a.data += 1
        a *= 2
    ours.indices[0] = 1000
    assert_same(view @ x, x @ theirs)
    assert_same(earlier, x @ sample())
    assert_same_matrix(copy, sample())
    integers = ours.astype(int)
    with pytest.raises(TypeError, match="astype"):
        integers /= 2


def test_a_replay_sees_new_operands_and_values():
    theirs, x = sample(), xp.zeros(18)
    ours = csr_array(theirs)
    graph = xp.capture(lambda: ours.T @ (ours @ x + 1))
    x[...] = whole_numbers(18)
    ours.data *= 2
    assert_same(graph.replay(), 2 * theirs.T @ (2 * theirs @ whole_numbers(18) + 1))


def test_threads_may_race_for_the_transpose():
    ours, x, results = csr_array(sample()), whole_numbers(12), []
    threads = [threading.Thread(target=lambda: results.append(np.asarray(x @ ours))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert_same(results, np.tile(x @ sample(), (4, 1)))


# ---- Conjugate gradients


def system(dtype=np.float64):
    """Hermitian and definite, with a diagonal that is worth dividing by."""
    half = sample((40, 40), dtype)
    a = scipy.sparse.csr_array(half.conj().T @ half + scipy.sparse.diags_array(np.geomspace(1, 1e4, 40)))
    return a.astype(dtype), whole_numbers(40, dtype)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_each_iterate_is_scipys(dtype):
    a, b = system(dtype)
    jacobi, guess = scipy.sparse.diags_array(1 / a.diagonal()), np.linspace(0, 1e-3, 40)
    for ours, theirs in ("jacobi", jacobi), (None, None), (jacobi, jacobi), (jacobi.toarray(), jacobi):
        x, info = cg(a, b, guess, maxiter=5, M=ours)
        expected, their_info = scipy.sparse.linalg.cg(a, b, guess, maxiter=5, M=theirs)
        assert_allclose(np.asarray(x), expected, rtol=1e-9)
        assert info == their_info == 5


def test_it_stops_at_the_iteration_where_scipy_does():
    a, b = system()
    steps = []
    jacobi = scipy.sparse.diags_array(1 / a.diagonal())
    scipy.sparse.linalg.cg(a, b, rtol=0, atol=1e-6, M=jacobi, callback=steps.append)
    x, report = cg(csr_array(a).T, cnp.asarray(b[:, None]), rtol=0, atol=1e-6, full_output=True)
    assert (type(x), report.converged, report.iterations) == (cnp.ndarray, True, len(steps))
    assert_allclose(report.residual, np.linalg.norm(b - a @ np.asarray(x)), rtol=1e-4)


@pytest.mark.parametrize("namespace", [xp, cnp])
def test_a_function_or_a_dense_matrix_serves_as_the_operator(namespace):
    a, b = system()
    dense, grid = namespace.asarray(a.toarray()), namespace.asarray(b.reshape(5, 8))

    def apply(x):
        assert type(x) is type(grid)
        return (dense @ x.reshape(40)).reshape(5, 8)

    expected = np.linalg.solve(a.toarray(), b)
    for x, info in (
        cg(apply, grid, rtol=1e-12, diagonal=a.diagonal().reshape(5, 8)),
        cg(dense, b, rtol=1e-12),
    ):
        assert (type(x), info) == (type(grid), 0)
        assert_allclose(np.asarray(x).ravel(), expected, atol=1e-10)


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_in_a_function_ends_the_solver(error):
    def fail(x):
        raise error("from the operator")

    with pytest.raises(error, match="from the operator"):
        cg(fail, [1.0, 2.0])
    with pytest.raises(error, match="from the operator"):
        cg(lambda x: x, [1.0, 2.0], M=fail)


@pytest.mark.parametrize("operator", ["a", "lambda x: a @ x"])
def test_ctrl_c_ends_a_long_solve(operator, run_python):
    done = run_python(f"""
        import signal, cltensor as xp
        from cltensor.sparse import csr_array, linalg
        a = csr_array([[2.0, 1.0], [1.0, 3.0]])
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for turn in range(5):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.05)
                linalg.cg({operator}, [1.0, 2.0], maxiter=10**9, check_every=10**9)
            except KeyboardInterrupt:
                print("stopped")
    """)
    assert done.stdout == "stopped\n" * 5, done.stderr


def test_bad_systems_are_refused_or_reported():
    assert cg(csr_array((2, 2)), [1.0, 2.0])[1] == -1
    with pytest.raises(ValueError, match=r"returned shape \(1,\) for shape \(2,\)"):
        cg(lambda x: x[:1], [1.0, 2.0])
    with pytest.raises(TypeError, match="A returned None"):
        cg(lambda x: None, [1.0, 2.0])
    with pytest.raises(ValueError, match="maxiter must be at least 1"):
        cg(lambda x: x, [1.0], maxiter=0)
    with pytest.raises(ValueError, match="M is a matrix"):
        cg(lambda x: x, [1.0], M="ilu")


# ---- The example


def test_pagerank_gives_the_solution_of_scipys_direct_solver(tmp_path):
    random, pages = np.random.default_rng(0), 1500
    sources = (pages * random.random(6000) ** 3).astype(int)
    targets = np.where(np.arange(6000) % 2, 7, random.integers(0, pages, 6000))
    links = scipy.sparse.coo_array((np.ones(6000, np.int32), (sources, targets)), (pages, pages))
    scipy.sparse.save_npz(tmp_path / "links.npz", links)
    example = Path(__file__).parents[2] / "examples/pagerank.py"
    command = [sys.executable, example, tmp_path / "links.npz", "--save", tmp_path / "ranks.npy"]
    assert subprocess.check_output(command, text=True).splitlines()[1].startswith("page 7 ")

    # What is lost to jumps comes back to all pages alike, so it changes only the scale.
    follow = (links / np.maximum(links.sum(axis=1), 1)[:, None]).T
    ranks = scipy.sparse.linalg.spsolve(
        (scipy.sparse.eye_array(pages) - 0.85 * follow).tocsc(), np.ones(pages)
    )
    assert_allclose(np.load(tmp_path / "ranks.npy"), ranks / ranks.sum(), rtol=1e-4)
