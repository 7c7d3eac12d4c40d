"""Hypothesis strategies for arrays, and the comparison of a call in cltensor.numpy with the same in NumPy."""

import os
import warnings
from dataclasses import dataclass

import numpy
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

import cltensor.numpy as np

BOOL = ("bool",)
SIGNED = ("int8", "int16", "int32", "int64")
INTEGERS = (*SIGNED, "uint8", "uint16", "uint32", "uint64")
FLOATS = ("float16", "float32", "float64")
COMPLEX = ("complex64", "complex128")
REALS = BOOL + INTEGERS + FLOATS
ALL = REALS + COMPLEX
# One or two of each kind, for functions whose work does not depend on the type.
SOME = ("bool", "uint8", "int64", "float32", "float64", "complex128")
SOME_REALS = SOME[:-1]


def cases(count=20):
    """Runs a test with `count` seeded draws of its argument `data`. TEST_SCALE and TEST_SEED give others."""
    options = settings(
        max_examples=count * int(os.environ.get("TEST_SCALE", "1")),
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate, Phase.shrink] if os.environ.get("TEST_SHRINK") else [Phase.generate],
        report_multiple_bugs=False,
    )
    return lambda test: seed(int(os.environ.get("TEST_SEED", "0")))(options(given(data=st.data())(test)))


@dataclass
class Sample:
    """An array argument. Each library gets its own copy of `storage`, and takes the same view of it."""

    storage: numpy.ndarray
    steps: tuple = ()
    transposed: bool = False

    def made_in(self, library):
        a = library.array(self.storage)[(*(slice(None, None, step) for step in self.steps), ...)]
        return a.T if self.transposed else a

    def __getattr__(self, name):
        if name not in ("shape", "ndim", "size", "dtype"):
            raise AttributeError(name)
        return getattr(self.made_in(numpy), name)


def shapes(min_dims=0, max_dims=3, min_side=0, max_side=5):
    # Most lengths are above 1, where mistakes show.
    sides = st.sampled_from([n for n in range(max_side, min_side - 1, -1) for _ in range(1 if n < 2 else 3)])
    return st.lists(sides, min_size=min_dims, max_size=max_dims).map(tuple)


def _elements(rng, dtype, shape, low, high, special):
    if dtype.kind == "c":
        result = numpy.empty(shape, dtype)
        result.real, result.imag = (
            _elements(rng, result.real.dtype, shape, low, high, special) for _ in "ri"
        )
        return result
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind == "f":
        # Quarters give ties and exact sums, and the others use every bit.
        values = rng.uniform(low, high, shape)
        values = numpy.where(
            rng.random(shape) < 0.5, numpy.clip(numpy.round(values * 4) / 4, low, high), values
        )
        extremes = [numpy.nan, numpy.inf, -numpy.inf, 0.0, -0.0]
    else:
        values = rng.integers(max(low, 0) if dtype.kind == "u" else low, high, shape, endpoint=True)
        extremes = [numpy.iinfo(dtype).min, numpy.iinfo(dtype).max, 0]
    values = numpy.asarray(values).astype(dtype)
    if special:
        values = numpy.where(rng.random(shape) < 0.2, rng.choice(numpy.array(extremes, dtype), shape), values)
    return values


@st.composite
def arrays(draw, dtypes=SOME, shape=None, *, low=-8, high=8, special=False, views=True):
    """A Sample. `shape` is a tuple or a strategy. `special` adds NaN, infinities or extreme integers."""
    dtype = numpy.dtype(draw(st.sampled_from(dtypes)) if isinstance(dtypes, tuple | list) else dtypes)
    shape = shape if isinstance(shape, tuple) else draw(shapes() if shape is None else shape)
    is_view = views and draw(st.booleans())
    transposed = is_view and draw(st.booleans())
    steps = tuple(draw(st.sampled_from([1, -1, 2])) if is_view else 1 for _ in shape)
    stored = [n * abs(step) for n, step in zip(shape[::-1] if transposed else shape, steps, strict=True)]
    rng = numpy.random.default_rng(draw(st.integers(0, 2**16)))
    return Sample(numpy.asarray(_elements(rng, dtype, tuple(stored), low, high, special)), steps, transposed)


def broadcastable(shape):
    """Shapes that broadcast to `shape`."""
    lengths = st.tuples(*[st.sampled_from([n, n, 1]) for n in shape])
    return st.tuples(lengths, st.integers(0, len(shape))).map(lambda pair: pair[0][pair[1] :])


def axis_of(ndim):
    return st.integers(-ndim, ndim - 1) if ndim else st.none()


def axes_of(ndim):
    """None, one axis or several."""
    several = st.lists(st.integers(0, ndim - 1), unique=True).map(tuple) if ndim else st.just(())
    return st.one_of(st.none(), axis_of(ndim), several)


def assert_matches(actual, expected, ulps=0, scale=0.0):
    """The same structure, types, shapes and values, with our arrays and scalars for NumPy's.

    Floats may differ by `ulps` times their type's epsilon, relative to their size plus `scale`.
    """
    if isinstance(expected, tuple | list):
        assert isinstance(actual, tuple if isinstance(expected, tuple) else list)
        for ours, theirs in zip(actual, expected, strict=True):
            assert_matches(ours, theirs, ulps, scale)
    elif isinstance(expected, numpy.ndarray | numpy.generic):
        assert isinstance(actual, np.ndarray if isinstance(expected, numpy.ndarray) else numpy.generic)
        actual, expected = numpy.asarray(actual), numpy.asarray(expected)
        if ulps and expected.dtype.kind in "fc":
            tolerance = ulps * float(numpy.finfo(expected.dtype).eps)
            numpy.testing.assert_allclose(actual, expected, tolerance, tolerance * scale, strict=True)
        else:
            numpy.testing.assert_array_equal(actual, expected, strict=True)
    else:
        assert type(actual) is type(expected)
        assert actual == expected or (actual != actual and expected != expected)


def _made_in(library, value, made):
    if isinstance(value, Sample):
        made.append(value.made_in(library))
        return made[-1]
    if type(value) in (list, tuple):
        return type(value)(_made_in(library, item, made) for item in value)
    return value


def _run(library, function, arguments, options):
    made = []
    arguments = _made_in(library, arguments, made)
    options = {name: _made_in(library, value, made) for name, value in options.items()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", np.HostFallbackWarning)
        if callable(function):
            return function(library, *arguments, **options), made
        for name in function.split("."):
            library = getattr(library, name)
        return library(*arguments, **options), made


def check(function, /, *arguments, ulps=0, scale=0.0, **options):
    """Compares a call's result, and what it leaves in its arrays. If NumPy refuses the call, so must we.

    `function` is a name such as "add.reduce", or a function whose first argument is the library.
    """
    try:
        expected = _run(numpy, function, arguments, options)
    except (TypeError, ValueError, IndexError, OverflowError, ZeroDivisionError) as error:
        kinds = tuple(kind for kind in type(error).__mro__[:-3] if kind.__module__ == "builtins")
        try:
            result, _ = _run(np, function, arguments, options)
            repr(result)  # A bad index shows when the result is read.
        except kinds:
            return
        raise AssertionError(f"NumPy raises {error!r}, but we gave {result!r}") from None
    assert_matches(_run(np, function, arguments, options), expected, ulps, scale)
