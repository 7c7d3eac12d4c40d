"""The extension's fast paths, held against the general methods in Python that they stand in front of."""

import gc
import itertools
import sys
import tracemalloc

import numpy
import pytest

import cltensor as xp
import cltensor.numpy as np

DTYPES = ["float16", *xp.__array_namespace_info__().dtypes()]
NUMBERS = [True, 3, -3, 300, 2**63, 2**70, 2.5, 1j]
NUMBERS += [numpy.True_, numpy.int8(3), numpy.uint64(2**63), numpy.float32(2.5), numpy.complex64(1j)]
ARITHMETIC = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "matmul",
    "and",
    "or",
    "xor",
    "lshift",
    "rshift",
]
COMPARISONS = ["lt", "le", "eq", "ne", "gt", "ge"]

# Like NumPy, the general path warns of some casts.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

each_namespace = pytest.mark.parametrize("namespace", [xp, np], ids=["Array", "ndarray"])


def outcome(function, *arguments):
    """All that can be known of a result without computing it."""
    try:
        result = function(*arguments)
    except (IndexError, NotImplementedError, OverflowError, TypeError, ValueError) as error:
        return type(error), str(error)
    if result is NotImplemented or result is None:
        return result
    return type(result), result.dtype, result.shape, result.strides


def assert_paths_agree(x, method, *arguments):
    fast, general = getattr(type(x), f"__{method}__"), getattr(type(x), f"_general__{method}__")
    assert outcome(fast, x, *arguments) == outcome(general, x, *arguments), (method, x.dtype, arguments)


@each_namespace
@pytest.mark.parametrize("shape", [(2, 2), ()])
def test_operators_give_the_same_types_and_errors(namespace, shape):
    arrays = [namespace.ones(shape, dtype)[()] for dtype in DTYPES]
    for x in arrays:
        for method in ("neg", "pos", "abs", "invert"):
            assert_paths_agree(x, method)
        for method, other in itertools.product(ARITHMETIC + COMPARISONS, arrays + NUMBERS):
            assert_paths_agree(x, method, other)
        for method, number in itertools.product(ARITHMETIC, NUMBERS):
            assert_paths_agree(x, f"r{method}", number)


@each_namespace
def test_in_place_operators_give_the_same_types_and_errors(namespace):
    others = [namespace.ones(shape, dtype) for dtype in DTYPES for shape in [(2, 2), (3, 2, 2)]]
    for dtype, method, other in itertools.product(DTYPES, ARITHMETIC, others + NUMBERS):
        assert_paths_agree(namespace.ones((2, 2), dtype), f"i{method}", other)


def test_an_in_place_product_of_the_same_size_must_have_the_same_shape():
    x = xp.ones((1, 2, 4))
    with pytest.raises(ValueError, match=r"\(2, 2, 2\)"):
        x @= xp.ones((2, 4, 2))


def test_ufuncs_give_the_same_types_and_errors():
    arrays = [np.ones(2, dtype) for dtype in DTYPES]
    ufuncs = {each for each in vars(np).values() if isinstance(each, np.ufunc) and each._fast_path}
    assert {np.exp, np.arctan2, np.maximum, np.matmul} <= ufuncs
    for ufunc in ufuncs:
        for operands in itertools.product(arrays, *[arrays + NUMBERS] * (ufunc.nin - 1)):
            # Any keyword leads to the general path.
            general = outcome(lambda *each, ufunc=ufunc: ufunc(*each, subok=True), *operands)
            assert outcome(ufunc, *operands) == general, (ufunc, operands)


BOUNDS = [None, 0, 2, -2, 9, -9, 2**63, -(2**63), 2**70, -(2**70)]


@each_namespace
def test_slices_are_those_of_a_list(namespace):
    elements = list(range(5))
    x = namespace.asarray(elements)
    for start, stop, step in itertools.product(BOUNDS, BOUNDS, [each for each in BOUNDS if each != 0]):
        assert x[start:stop:step].tolist() == elements[start:stop:step], (start, stop, step)


@each_namespace
def test_subscripts_give_the_same_views_and_errors(namespace):
    x, indices = namespace.asarray(numpy.ones((3, 4), "f")), namespace.asarray([1, 0])
    items = [1, -5, 2**70, numpy.int8(1), True, 1.0, slice(1, None), None, ...]
    items += [indices, indices[0], x, "a"]
    others = [slice(0.5), slice(0, 1, 0), (), (0, 0, 0), (0, 0, ...), (None,) * 70]
    for key in [*items, *others, *itertools.product(items, repeat=2)]:
        assert_paths_agree(x, "getitem", key)


@each_namespace
def test_assignments_give_the_same_errors(namespace):
    values = [*NUMBERS, float("nan"), *(namespace.ones(3, dtype) for dtype in DTYPES), namespace.ones(2)]
    for dtype, value in itertools.product(DTYPES, values):
        assert_paths_agree(namespace.ones(3, dtype), "setitem", ..., value)
    with pytest.raises((TypeError, ValueError)):
        del namespace.ones(3)[0]


@each_namespace
@pytest.mark.parametrize("dtype", DTYPES)
def test_an_element_becomes_the_number_that_numpy_gives(namespace, dtype):
    kind = numpy.dtype(dtype).kind
    limits = numpy.iinfo(dtype) if kind in "iu" else numpy.finfo(dtype) if kind != "b" else None
    host = numpy.array([0, 1] if kind == "b" else [0, 1, limits.min, limits.max], dtype)
    host = host * host.dtype.type(1j) + host if kind == "c" else host
    for ours, theirs in zip(namespace.asarray(host), host, strict=True):
        for convert in (lambda each: each.item(), bool, *([] if kind == "c" else [int, float])):
            assert (type(convert(ours)), convert(ours)) == (type(convert(theirs)), convert(theirs))


def test_views_of_a_read_only_array_are_read_only():
    a = np.zeros((2, 2), "f")
    a.flags.writeable = False
    view = a[0][1:]
    assert view.base is a
    with pytest.raises(ValueError, match="read-only"):
        view += 1
    with pytest.raises(ValueError, match="read-only"):
        view[0] = 1


STATEMENTS = """
z = x + y; z = 2.5 * x; z = -x; z = x < 1; z = x @ y; z = x ** 2
z = x[1, 1:]; z = x[..., None]; z = x[indices]
z += y; z *= 2; x[0] = y[1]; x[1, 1] = x[1, 0] + 1
x.shape, x.ndim, x.size, x.dtype, len(x), bool(y[0, 0]), float(y[0, 0]), int(indices[0]), range(indices[0])
"""


def names_in(namespace):
    x, y = (namespace.asarray(numpy.ones((2, 2), "f")) for _ in "xy")
    return {"x": x, "y": y, "indices": namespace.asarray([1, 0])}


@each_namespace
def test_common_statements_call_no_python(namespace):
    code, names, called = compile(STATEMENTS, "statements", "exec"), names_in(namespace), []
    exec(code, names)  # This learns the plans.
    gc.collect()
    sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code.co_name))
    try:
        exec(code, names)
    finally:
        sys.setprofile(None)
    assert called == ["<module>"]


@each_namespace
def test_calls_that_succeed_or_fail_leak_no_objects(namespace):
    names = names_in(namespace) | {"xp": xp, "outcome": outcome}
    general = """
xp.concat([x, [[1.0, 2]]]); xp.unstack(x); xp.sum(x, axis=[0], dtype="float32")
xp.einsum("ij->i", x); x[[0]]
outcome(x.__getitem__, 9); outcome(xp.add, indices, 2**70)
outcome(xp.where, 1, 2, None); outcome(xp.zeros, -1)
"""
    code = compile(STATEMENTS + general, "statements", "exec")

    def held_after(turns):
        for _ in range(turns):
            exec(code, names)
        gc.collect()
        counts = [sys.getrefcount(each) for each in (names["x"], names["x"].device, type(names["x"]))]
        return tracemalloc.get_traced_memory()[0], counts

    tracemalloc.start()
    try:
        (memory, counts), (later_memory, later_counts) = held_after(100), held_after(500)
    finally:
        tracemalloc.stop()
    assert later_counts == counts
    assert later_memory - memory < 500 * 16  # less than the smallest object in each turn


def test_the_functions_of_cltensor_take_the_arrays_and_scalars_of_its_numpy():
    a = np.asarray([1.0, 2.0], "f")
    element, shared = a[0], xp.asarray(a)
    xp.eval(a, element)
    graph = xp.capture(lambda: a * 2)
    shared[0] = 5
    xp.asarray(element)[...] = 7
    assert (graph.replay().tolist(), float(element)) == ([10, 4], 1)
    assert type(xp.add(a, element)) is xp.Array
    assert xp.less(a, [3, 3]).tolist() == [False, True]
    assert "kernel" in xp.explain(np.exp(np.arange(2.0**20, dtype="f")))
    assert xp.read_async(a).result().tolist() == [5, 2]
