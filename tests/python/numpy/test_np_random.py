"""cltensor.numpy.random: NumPy's own numbers for small arrays, and the same distributions for large ones."""

import copy
import pickle

import numpy
import pytest
from against_numpy import SOME, arrays, axis_of, cases, check, shapes
from hypothesis import strategies as st

import cltensor
import cltensor.numpy as np

pytestmark = pytest.mark.filterwarnings("error::cltensor.numpy.HostFallbackWarning")

LARGE = 50_000

# With parameters on both sides of each sampler's branches.
DISTRIBUTIONS = {
    "beta": [(2, 5), (0.3, 0.5)],
    "binomial": [(20, 0.2), (1000, 0.9), (10**9, 0.4), (5, 1), (0, 0.5)],
    "chisquare": [(3,)],
    "exponential": [(2,)],
    "f": [(3, 7)],
    "gamma": [(0.05, 2), (1, 1), (40, 3), (0, 1)],
    "geometric": [(0.2,), (1,)],
    "gumbel": [(1, 2)],
    "laplace": [(1, 2)],
    "logistic": [(1, 2)],
    "lognormal": [(1, 0.5)],
    "logseries": [(0.9,), (0,)],
    "negative_binomial": [(3.5, 0.3)],
    "noncentral_chisquare": [(0.5, 3)],
    "noncentral_f": [(3, 8, 2)],
    "normal": [(1, 2)],
    "pareto": [(3,)],
    "poisson": [(0,), (3.5,), (10,), (1e6,)],
    "power": [(3,)],
    "random": [()],
    "rayleigh": [(2,)],
    "standard_cauchy": [()],
    "standard_exponential": [()],
    "standard_gamma": [(2.5,)],
    "standard_normal": [()],
    "standard_t": [(4,)],
    "triangular": [(-1, 0, 3), (0, 0, 1)],
    "uniform": [(-1, 3)],
    "vonmises": [(3, 2), (0, 0), (1, 1e9)],
    "wald": [(2, 0.5)],
    "weibull": [(1.5,), (0,)],
    "zipf": [(2,), (1.1,)],
}


def assert_alike(ours, theirs):
    """Kolmogorov and Smirnov's test for two samples, at a level of one in a million."""
    assert isinstance(ours, np.ndarray)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    samples = [numpy.sort(numpy.asarray(each), None) for each in (ours, theirs)]
    below = [numpy.searchsorted(each, numpy.concatenate(samples), "right") for each in samples]
    assert abs(below[0] - below[1]).max() < 2.7 * (2 * ours.size) ** 0.5


def both(name, *arguments, **options):
    return [getattr(xp.random.default_rng(1), name)(*arguments, **options) for xp in (np, numpy)]


@pytest.mark.parametrize("make", ["default_rng", "RandomState"])
def test_small_arrays_have_the_numbers_that_numpy_gives_for_the_seed(make):
    def program(xp):
        rng = getattr(xp.random, make)(7)
        results = [
            getattr(rng, name)(*sets[0], size) for name, sets in DISTRIBUTIONS.items() for size in (None, 3)
        ]
        results += [rng.normal(xp.arange(3), [[1], [2]]), rng.hypergeometric(5, 4, 3, 2), rng.bytes(3)]
        results += [rng.dirichlet(xp.ones(3), 2), rng.multinomial(9, [0.2, 0.8]), rng.random((128, 128))]
        return [
            *results,
            rng.multivariate_normal(xp.zeros(2), xp.eye(2), 3),
            rng.permutation(5),
            rng.choice(5),
        ]

    check(program)


def test_the_functions_of_the_module_share_the_global_state_of_numpy():
    def program(xp):
        xp.random.seed(0)
        state = xp.random.get_state()
        results = [
            xp.random.rand(2, 2),
            xp.random.randn(),
            numpy.random.rand(),
            xp.random.randint(3, 9, 4, "int8"),
        ]
        xp.random.set_state(state)
        items = [1, 2, 3]
        xp.random.shuffle(items)
        return [*results, items, xp.random.sample(2), str(xp.random.choice(["a", "b"])), xp.random.randint(5)]

    check(program)
    assert all(hasattr(np.random, name) for name in numpy.random.__all__)


@cases(15)
def test_small_shuffles_and_choices_are_those_of_numpy(data):
    a = data.draw(arrays(SOME, shapes(1)))
    axis, size = data.draw(axis_of(a.ndim)), data.draw(st.sampled_from([None, 2, (2, 1)]))
    replace = data.draw(st.booleans())
    p = data.draw(st.sampled_from([None, [1 / (a.shape[axis] or 1)] * a.shape[axis]]))
    check(lambda xp, a: xp.random.default_rng(1).shuffle(a, axis), a)
    check(lambda xp, a: xp.random.default_rng(1).permutation(a, axis), a)
    check(lambda xp, a: xp.random.default_rng(1).permuted(a, axis=axis), a)
    check(lambda xp, a: xp.random.default_rng(1).choice(a, size, replace, p, axis), a)
    check(lambda xp, a: xp.random.RandomState(1).shuffle(a), a)
    check(lambda xp, a: xp.random.RandomState(1).choice(a, size, replace, p), a)


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_large_arrays_have_the_distributions_of_numpy(name):
    for parameters in DISTRIBUTIONS[name]:
        before = cltensor.counters()
        ours, theirs = both(name, *parameters, LARGE)
        assert_alike(ours, theirs)
        assert cltensor.counters()["launches"] > before["launches"]
        assert cltensor.counters()["upload_bytes"] - before["upload_bytes"] < LARGE


def test_parameters_broadcast():
    means = [0.5, 30]
    ours, theirs = (
        np.random.default_rng(1).poisson(np.array(means), (LARGE, 2)),
        both("poisson", means, (LARGE, 2))[1],
    )
    for column in range(2):
        assert_alike(ours[:, column], theirs[:, column])
    assert_alike(*both("gamma", numpy.linspace(0.1, 3, LARGE)))


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ((10,), {}),
        ((-5, 5), {"dtype": "int8", "endpoint": True}),
        ((2,), {"dtype": bool}),
        ((0, 2**64), {"dtype": "uint64"}),
        (([-(2**63), 0], [2**62, 3]), {}),
        ((0, [3, 255]), {"dtype": "uint8", "endpoint": True}),
    ],
)
def test_large_arrays_of_integers(arguments, options):
    assert_alike(*both("integers", *arguments, size=(LARGE, 2), **options))


def test_single_precision_and_out():
    for name, parameters in ("random", ()), ("standard_normal", ()), ("standard_gamma", (0.7,)):
        out = np.empty(LARGE, np.float32)
        assert getattr(np.random.default_rng(1), name)(*parameters, dtype=np.float32, out=out) is out
        assert_alike(out, both(name, *parameters, LARGE, numpy.float32)[1])


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("dirichlet", ([0.2, 1, 5],)),
        ("multinomial", (40, [0.1, 0, 0.5, 0.4, 0])),
        ("multivariate_normal", ([1, -1], [[2, 1.5], [1.5, 3]])),
    ],
)
def test_large_arrays_of_vectors(name, parameters):
    ours, theirs = both(name, *parameters, LARGE)
    for column in range(theirs.shape[1]):
        assert_alike(ours[:, column], theirs[:, column])
    assert_alike((ours[:, 0] * ours[:, -2]), theirs[:, 0] * theirs[:, -2])
    assert_alike(ours.sum(1).round(9), theirs.sum(1).round(9))


@pytest.mark.parametrize("size", [3, LARGE])
@pytest.mark.parametrize(
    "call",
    [
        "normal(0, -1, size)",
        "normal(0, xp.linspace(-1, 1, size))",
        "normal([1, 2], 1, size)",
        "beta(0, 1, size)",
        "binomial(5, 1.5, size)",
        "poisson(xp.full(size, xp.nan))",
        "uniform(0, xp.inf, size)",
        "triangular(0, 2, 1, size)",
        "random(size, int)",
        "random(-size)",
        "integers(5, 5, size)",
        "integers(0, 300, size, 'uint8')",
        "integers(xp.arange(size), 2)",
        "choice(2, size, p=[0.5, 0.6])",
        "choice(2, size, p=[-0.5, 1.5])",
        "choice(2, size, p=[1])",
        "choice(2, size, False)",
        "choice(0, size)",
        "multinomial(-1, [1], size)",
        "dirichlet([-1, 1], size)",
    ],
)
def test_bad_parameters_are_refused_as_in_numpy(call, size):
    with pytest.raises((ValueError, TypeError, OverflowError)):
        eval(f"rng.{call}", {"rng": numpy.random.default_rng(0), "xp": numpy, "size": size})
    check(lambda xp: eval(f"rng.{call}", {"rng": xp.random.default_rng(0), "xp": xp, "size": size}))


def test_a_weighted_choice_never_picks_an_item_of_probability_0():
    p = numpy.random.default_rng(0).random(LARGE, numpy.float32) ** 8
    p[::2] = p[-100:] = 0
    p /= p.sum(dtype=float)
    for size, replace in (20 * LARGE, True), (LARGE // 3, False):
        ours, theirs = both("choice", LARGE, size, replace, p)
        assert p[numpy.asarray(ours)].all()
        assert_alike(np.array(p)[ours], p[theirs])
        assert replace or len(np.unique(ours)) == size


def test_large_shuffles_and_samples_keep_each_item_once():
    rng, rows = np.random.default_rng(1), np.arange(2 * LARGE).reshape(LARGE, 2)
    rng.shuffle(rows)
    assert (rows[:, 1] == rows[:, 0] + 1).all()
    assert np.array_equal(np.sort(rows, None), np.arange(2 * LARGE))
    assert_alike(rows[: LARGE // 2, 0], 2 * numpy.random.default_rng(1).permutation(LARGE)[: LARGE // 2])
    mixed = rng.permuted(rows, axis=1)
    assert np.array_equal(np.sort(mixed), rows)
    assert 0.48 < (mixed[:, 0] % 2).mean() < 0.52
    for population in 2 * LARGE, 5 * LARGE, 10**15:
        ours, theirs = both("choice", population, LARGE, False)
        assert len(np.unique(ours)) == LARGE
        assert_alike(ours, theirs)


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_the_seed_decides_large_arrays_too(make):
    rng = make(3)
    first = rng.random(LARGE)
    copies = [pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng)]
    second = rng.random(LARGE)
    assert np.array_equal(first, make(3).random(LARGE))
    assert all(np.array_equal(second, each.random(LARGE)) for each in copies)
    assert not (first == second).any()
    assert not (first == make(4).random(LARGE)).any()


def test_other_libraries_take_the_generators():
    assert isinstance(np.random.RandomState(0), numpy.random.RandomState)
    assert isinstance(np.random.default_rng(numpy.random.default_rng(0)).spawn(1)[0], np.random.Generator)
    check(lambda xp: xp.random.Generator(xp.random.MT19937(5)).random(3))


def test_a_capture_warns_that_it_repeats_its_numbers():
    with pytest.warns(RuntimeWarning, match="repeat"):
        cltensor.capture(lambda: np.random.rand(3))


@pytest.mark.parametrize(
    ("choice", "same"), [("numpy", "True True"), ("device", "False False"), (None, "True False")]
)
def test_the_environment_chooses_where_arrays_are_drawn(run_python, choice, same):
    script = """
        import numpy, cltensor.numpy as np
        for n in 5, 20000:
            print(np.array_equal(*[xp.random.RandomState(0).rand(n) for xp in (np, numpy)]), end=" ")
    """
    assert run_python(script, CLTENSOR_NUMPY_RANDOM=choice).stdout.strip() == same
