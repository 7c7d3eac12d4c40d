"""cltensor.numpy.linalg gives NumPy's types, shapes, values and errors."""

import math

import numpy
import pytest
from against_numpy import assert_matches

import cltensor
import cltensor.numpy as np

pytestmark = pytest.mark.filterwarnings("error::cltensor.numpy.HostFallbackWarning")

RANDOM = numpy.random.default_rng(0)
SQUARE, TALL = RANDOM.standard_normal((2, 4, 4)), RANDOM.standard_normal((6, 3))
DEFINITE = SQUARE @ SQUARE.mT + numpy.eye(4)
WHOLE = numpy.array([[2, 1], [1, 3]])
SINGULAR, BROKEN = numpy.array([[1.0, 2], [2, 4]]), numpy.array([[1, 0], [math.nan, 1]])
DEFICIENT = numpy.float32([[1, 2], [1, 2], [3, 6]])
ORDERS = [None, "fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf]


def on_device(value):
    if isinstance(value, list):
        return [on_device(each) for each in value]
    return np.asarray(value) if isinstance(value, numpy.ndarray) else value


def call(name, *arguments, **options):
    return pytest.param(name, arguments, options, id=name)


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        call("solve", SQUARE, SQUARE[0, 0]),
        call("solve", WHOLE, numpy.float32([[1], [2]])),
        call("inv", WHOLE),
        call("inv", BROKEN[::-1, ::-1] + math.nan),
        call("cholesky", DEFINITE, upper=True),
        call("qr", TALL),
        call("qr", TALL, "complete"),
        call("qr", TALL, "r"),
        call("det", WHOLE),
        call("det", SINGULAR),
        call("slogdet", SQUARE),
        call("slogdet", -2 * numpy.eye(3)),
        call("eigvalsh", SQUARE, "u"),
        call("eigh", numpy.diag([1.0, 2])),
        call("eig", numpy.diag([3.0, 2])),
        call("eigvals", numpy.float32([[0, -1], [1, 0]])),
        call("svd", numpy.diag([3.0, 2])),
        call("svd", SQUARE, compute_uv=False, hermitian=True),
        call("svdvals", TALL),
        call("pinv", DEFICIENT[:2]),
        call("pinv", DEFICIENT, rtol=None),
        call("pinv", SQUARE, numpy.array([0.1, 0.6]), True),
        call("lstsq", TALL, TALL[:, 0] ** 2),
        call("lstsq", TALL, TALL[:, :2] ** 2, -1),
        call("lstsq", DEFICIENT, numpy.float32([1, 2, 3])),
        call("lstsq", TALL.T, TALL[0]),
        call("matrix_rank", DEFICIENT),
        call("matrix_rank", SQUARE, numpy.array([1, 0.1])),
        call("matrix_rank", SQUARE, rtol=0.5, hermitian=True),
        call("matrix_rank", TALL[0]),
        call("matrix_power", WHOLE, 5),
        call("matrix_power", WHOLE, -2),
        call("tensorsolve", DEFINITE[0].reshape(2, 4, 2), SQUARE[0, 0], axes=(0, 2)),
        call("tensorinv", DEFINITE[0].reshape(4, 2, 2), 1),
        call("multi_dot", [TALL[:, 0], TALL, TALL.T, TALL, TALL[0]]),
        call("multi_dot", [TALL, TALL.T, TALL]),
        *[call("cond", SQUARE, order) for order in ORDERS],
        call("cond", SINGULAR, 1),
        *[call("norm", SQUARE, order, (2, 0), True) for order in ORDERS],
        *[call("norm", WHOLE, order, 1) for order in (None, 0, 1, 3, -math.inf)],
        call("norm", SQUARE),
        call("norm", TALL[0] * 1j, 1),
        call("matrix_norm", WHOLE, ord=1),
        call("vector_norm", SQUARE, axis=(0, 2), ord=3),
        call("outer", TALL[0], WHOLE[0]),
        call("cross", TALL, TALL[0]),
        call("diagonal", SQUARE, offset=1),
        call("trace", SQUARE, offset=-1),
        call("matmul", SQUARE, SQUARE),
        call("tensordot", SQUARE, SQUARE[0], axes=1),
        call("vecdot", TALL, TALL, axis=0),
        call("matrix_transpose", SQUARE),
    ],
)
def test_a_function_gives_numpys_results(name, arguments, options):
    function = getattr(numpy.linalg, name)
    expected = function(*arguments, **options)
    given = [on_device(each) for each in arguments]
    for found in getattr(np.linalg, name)(*given, **options), function(*given, **options):
        assert type(found) is type(expected) or not isinstance(expected, tuple)
        if name == "lstsq":
            assert type(found[2]) is type(expected[2]) and found[2] == expected[2]
            assert_matches([*found[:2], found[3]], [*expected[:2], expected[3]], 100, 1)
        else:
            assert_matches(found, expected, 100, 1)


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        call("solve", SINGULAR, SINGULAR[0]),
        call("solve", SINGULAR, TALL),
        call("inv", numpy.ones((70, 70))),
        call("inv", TALL),
        call("inv", WHOLE.astype(numpy.float16)),
        call("det", TALL[0]),
        call("cholesky", -DEFINITE),
        call("svd", BROKEN),
        call("pinv", BROKEN),
        call("eig", BROKEN),
        call("eigh", WHOLE, "x"),
        call("lstsq", TALL, TALL[0]),
        call("matrix_power", SINGULAR, -1),
        call("matrix_power", SINGULAR, 0.5),
        call("matrix_power", TALL, 2),
        call("cond", numpy.zeros((0, 0))),
        call("norm", SQUARE, 2),
        call("norm", TALL, 3),
        call("norm", TALL[0], "fro"),
        call("outer", TALL, TALL),
        call("multi_dot", [TALL]),
    ],
)
def test_a_function_raises_numpys_error_at_the_call(name, arguments, options):
    with pytest.raises((TypeError, ValueError)) as expected:
        getattr(numpy.linalg, name)(*arguments, **options)
    with pytest.raises(expected.type):
        getattr(np.linalg, name)(*map(on_device, arguments), **options)


def test_the_error_names_the_matrix():
    with pytest.raises(
        np.linalg.LinAlgError, match="Singular matrix: matrix 1 of the batch of 2 is singular"
    ):
        np.linalg.inv(np.array([WHOLE, SINGULAR]))


def test_a_capture_does_not_wait_and_its_replay_fails_at_a_read():
    a = np.array(WHOLE, float)
    graph = cltensor.capture(np.linalg.inv, a)
    a *= 2
    assert_matches(graph.replay(), numpy.linalg.inv(2 * WHOLE), 4)
    a[...] = SINGULAR
    with pytest.raises(cltensor.linalg.LinAlgError, match="is singular"):
        graph.replay().tolist()


def test_without_lapack_eig_runs_in_numpy(run_python):
    script = "import cltensor.numpy as np; print(np.linalg.eigvals(np.diag([3.0, 2])).real)"
    done = run_python(script, CLTENSOR_LAPACK="none")
    assert done.stdout == "[3. 2.]\n"
    assert "linalg.eigvals runs in NumPy, on the host: needs LAPACK: install" in done.stderr
