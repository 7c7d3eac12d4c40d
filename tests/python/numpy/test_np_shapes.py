"""Creation, grids, shapes and layouts against NumPy."""

import numpy
import pytest
from against_numpy import ALL, SOME, SOME_REALS, arrays, axes_of, axis_of, broadcastable, cases, check, shapes
from hypothesis import strategies as st

ORDERS = st.sampled_from("CFAK")


def with_layout(a):
    return a, a.flags.c_contiguous, a.flags.f_contiguous


def after_a_write(result):
    """The write shows in the argument exactly if the result is a view of it."""
    if result.ndim and result.flags.writeable:
        result[...] = 1
    return result, bool(result.ndim) and result.flags.writeable


@pytest.mark.parametrize(
    "value",
    [
        1,
        0.1,
        2**63,
        [],
        [[]],
        [1, 2.5],
        [True, 2],
        [[1j], [2]],
        range(3),
        (numpy.float32(1), 2),
        [[1], [2, 3]],
    ],
    ids=repr,
)
@pytest.mark.parametrize("dtype", [None, float, "int8", numpy.complex64])
def test_arrays_from_python_objects(value, dtype):
    check("array", value, dtype)
    check("array", value, dtype, ndmin=3)


def test_arrays_from_lists_of_arrays_and_scalars():
    def program(xp):
        a = xp.arange(3, dtype="float32")
        return (
            xp.array([a, [1, 2, 3]]),
            xp.array([[a[0], 0.1], (a.sum(), 2)]),
            xp.asarray([a, a], int),
            xp.array(a[1]),
        )

    check(program)
    check(lambda xp: xp.array([xp.ones(2), xp.ones(3)]))


@cases(30)
def test_copies_and_their_layouts(data):
    a, order = data.draw(arrays(SOME_REALS, shapes(min_side=2), low=0)), data.draw(ORDERS)
    dtype, copy = data.draw(st.sampled_from([None, *ALL])), data.draw(st.sampled_from([True, None, False]))
    # When NumPy converts the type, it takes "A" for "K", against its own manual.
    check(lambda xp, a: with_layout(xp.array(a, None if order == "A" else dtype, order=order, copy=copy)), a)
    check(lambda xp, a: after_a_write(xp.asarray(a, dtype, order.replace("A", "K"))), a)
    check(lambda xp, a: with_layout(a.astype(dtype, order)), a)
    check(lambda xp, a: [with_layout(each) for each in (a.copy(), a.copy(order), xp.copy(a))], a)
    check(lambda xp, a: [with_layout(each(a)) for each in (xp.ascontiguousarray, xp.asfortranarray)], a)
    check(lambda xp, a: with_layout(xp.full_like(a, 2.5, dtype, order)), a)
    check(lambda xp, a: with_layout(xp.ones_like(a, dtype, order, shape=(2, 3))), a)


@cases(12)
def test_filled_arrays(data):
    shape, dtype = data.draw(shapes() | st.integers(-1, 3)), data.draw(st.sampled_from([None, *ALL]))
    order = data.draw(st.sampled_from("CF"))
    for name in ("zeros", "ones"):
        check(lambda xp, name=name: with_layout(getattr(xp, name)(shape, dtype, order)))
    check(lambda xp: (xp.empty(shape, dtype).shape, xp.ndarray(shape, dtype).dtype))
    check("full", shape, data.draw(st.sampled_from([2, 0.1, True, numpy.float32(3), [1]])), dtype)
    check(lambda xp: with_layout(xp.eye(3, 4, -1, dtype, order)))
    check("identity", 3, dtype)


@cases(25)
def test_arange_has_numpys_last_bits(data):
    numbers = st.sampled_from([0, 1, 7, -3, 0.1, 2.5, -0.3, numpy.float32(0.7), numpy.int8(4)])
    bounds = data.draw(st.lists(numbers, min_size=1, max_size=3).filter(lambda each: each[2:] != [0]))
    check("arange", *bounds, dtype=data.draw(st.sampled_from([None, None, "int32", "float32", "float16"])))


@cases(20)
def test_linspace_has_numpys_last_bits(data):
    ends = st.sampled_from([0, 1, -0.3, 7.1, numpy.float32(2.2)]) | arrays(
        SOME_REALS[1:], broadcastable((2,))
    )
    options = {"endpoint": st.booleans(), "dtype": st.sampled_from([int, "float32"]), "axis": st.just(-1)}
    start, stop, count = data.draw(ends), data.draw(ends), data.draw(st.sampled_from([7, 0, 1, 2, 50]))
    check("linspace", start, stop, count, **data.draw(st.fixed_dictionaries({}, optional=options)))


@pytest.mark.parametrize(
    "program",
    [
        lambda xp: xp.linspace(0, 1j, 5, retstep=True),
        lambda xp: (xp.logspace(0, 3, 7), xp.logspace(0, [1, 2], 3, False, [2.0, 3.0], axis=1)),
        lambda xp: (xp.geomspace(1, 1000, 4), xp.geomspace(-1, [-8, -2], 4, axis=1), xp.geomspace(1j, 8, 4)),
        lambda xp: xp.geomspace(0, 1),
        lambda xp: (xp.mgrid[:3, 1:7:2], xp.mgrid[-1:1:5j], xp.mgrid[2:5], xp.mgrid[0:1:0.25, 0:1:3j]),
        lambda xp: (xp.ogrid[:3, 1:2:4j], xp.ogrid[:3], xp.mgrid[:2,]),
        lambda xp: xp.meshgrid(xp.arange(3), [0.5, 1], xp.ones(4, bool)),
        lambda xp: xp.meshgrid(xp.arange(3), [0.5, 1], indexing="ij", sparse=True),
        lambda xp: after_a_write(xp.meshgrid(xp.arange(3), xp.arange(2))[0]),
        lambda xp: (xp.ix_([0, 2], [True, False, True], []), xp.eye(3)[xp.ix_([0, 2], [2, 1])]),
        lambda xp: (xp.indices((2, 3)), xp.indices((2, 3), "float32", True), xp.indices(())),
        lambda xp: xp.fromfunction(lambda i, j, k: i * j % k, (3, 4), k=5),
    ],
)
def test_ranges_and_grids(program):
    check(program, ulps=16, scale=1)


@cases(30)
def test_reshape_and_ravel_are_views_where_numpys_are(data):
    a, order = data.draw(arrays(["float64"])), data.draw(ORDERS)
    shape = data.draw(st.sampled_from([-1, (1, -1), a.shape[::-1], (*a.shape, 1), (2, -1)]))
    check(lambda xp, a: after_a_write(a.reshape(shape, order=order)), a)
    check(lambda xp, a: a.reshape(shape, order=order).copy(), a)
    check(
        lambda xp, a: (a.ravel(order).copy(), after_a_write(a.flatten(order)), after_a_write(xp.ravel(a))), a
    )


@pytest.mark.parametrize("name", ["flip", "squeeze", "expand_dims", "transpose"])
@cases(10)
def test_views_of_axes(name, data):
    a = data.draw(arrays(["float64"]))
    axes = data.draw(axes_of(a.ndim))
    check(lambda xp, a: getattr(xp, name)(a, axes).copy(), a)
    check(lambda xp, a: after_a_write(getattr(xp, name)(a, axes)), a)


@cases(10)
def test_other_views(data):
    a = data.draw(arrays(["float64"]))
    first, second = data.draw(st.integers(-3, 3)), data.draw(st.integers(-2, 2))
    for name in ("swapaxes", "moveaxis", "rollaxis"):
        check(name, a, first, second)
    for name in [
        "fliplr",
        "flipud",
        "atleast_1d",
        "atleast_2d",
        "atleast_3d",
        "matrix_transpose",
        "shape",
        "ndim",
        "size",
    ]:
        check(name, a)
    check("rot90", a, first)
    check("broadcast_arrays", a, data.draw(arrays(SOME, broadcastable(a.shape))), 2)
    check(lambda xp, a: after_a_write(xp.broadcast_to(a, (2, *a.shape))), a)
    check("lib.stride_tricks.sliding_window_view", a, 2, data.draw(axis_of(a.ndim)))


def test_strided_views():
    tricks = "lib.stride_tricks"
    check(f"{tricks}.as_strided", numpy.arange(9.0), (3, 4), (16, 8))
    check(f"{tricks}.sliding_window_view", numpy.arange(20).reshape(4, 5), (2, 3, 2), (0, 1, 1))


@cases(12)
def test_clip_and_round(data):
    a = data.draw(arrays(SOME[1:], low=-100, high=100))
    bounds = st.sampled_from([None, 3, 0.5, 300, -1]) | arrays(SOME_REALS, broadcastable(a.shape))
    check("clip", a, data.draw(bounds), data.draw(bounds))
    check("round", a, data.draw(st.integers(-1, 2)))


@cases(60)
def test_ravel_reads_a_broadcast_array_in_numpys_order(data):
    shape = data.draw(shapes(2, 4, 1, 3))
    a = data.draw(arrays(("int64",), broadcastable(shape)))
    axes = data.draw(st.permutations(range(len(shape))))
    check(lambda xp, a: xp.broadcast_to(a, shape).transpose(axes).ravel("K"), a)


@pytest.mark.parametrize("k", [-(2**63), -5, 4, 2**63, 2**70])
@pytest.mark.parametrize("order", "CF")
def test_eye_takes_any_diagonal(k, order):
    check("eye", 5, 4, k, order=order)


def test_einsum_gives_a_view_that_keeps_the_base_and_its_protection():
    def program(xp):
        a = xp.ones((3, 3))
        xp.einsum("ii->i", a)[...] = 2
        a.flags.writeable = False
        return a, xp.einsum("ij->ji", a).base is a, xp.einsum("ij->ji", a).flags.writeable

    check(program)
