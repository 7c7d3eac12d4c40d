"""Subscripts, and the functions that select and write elements, against NumPy."""

import numpy
import pytest
from against_numpy import SOME, SOME_REALS, arrays, axis_of, broadcastable, cases, check, shapes
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices

VALUES = [True, 3, -2.75, 300, 1j, numpy.float32(2.5), numpy.int64(7), float("nan")]


def keys(shape):
    """Subscripts of every kind, some of them out of range."""

    def for_axis(length):
        positions = st.integers(-length, length)
        return st.one_of(
            positions,
            positions.map(numpy.int32),
            st.slices(length),
            st.lists(positions, min_size=2, max_size=2),
            arrays(["int64", "uint8"], broadcastable((3, 2)), low=0, high=max(length - 1, 0)),
            arrays(["bool"], (length,)),
        )

    mixed = st.integers(0, len(shape)).flatmap(lambda count: st.tuples(*map(for_axis, shape[:count])))
    extras = st.sampled_from([(), (), (None,), (...,), (True,)])
    return (
        basic_indices(shape, allow_newaxis=True)
        | arrays(["bool"], shape[:2])
        | st.builds(tuple.__add__, mixed, extras)
    )


@cases(80)
def test_reading(data):
    a = data.draw(arrays(["float64", "int64"], shapes(0, 3, 1)))
    check(lambda xp, a, key: (a[key], getattr(a[key], "ndim", 0)), a, data.draw(keys(a.shape)))


@cases(80)
def test_writing(data):
    a = data.draw(arrays(SOME, shapes(0, 3, 1)))
    key = data.draw(keys(a.shape))
    value = data.draw(st.sampled_from(VALUES) | st.sampled_from(["itself", "in place"]))

    def write(xp, a, key):
        repr(a[key])  # If both the key and the value are bad, either error is right.
        if value == "in place":
            a[key] += a[key]
        else:
            a[key] = a[key] * 2 if value == "itself" else value

    check(write, a, key)


@cases(20)
def test_writes_show_through_the_same_views_as_in_numpy(data):
    a = data.draw(arrays(["float64"], shapes(1, 3, 1)))

    def write(xp, a, key):
        part = a[key]
        part += 1
        return part

    check(write, a, data.draw(keys(a.shape)))


def test_a_computed_integer_selects_a_view_or_an_element():
    def program(xp):
        a = xp.arange(12.0).reshape(3, 4)
        row = a[xp.argmax(a[:, 0])]
        row[1] = -1
        a[a[0].argmin()][2] = -2
        return a, a[row.argmin(), row.argmax()], a[row.argmin() :], [5, 6, 7][row.argmin()]

    check(program)


@pytest.mark.parametrize(
    "key",
    [
        1.0,
        "a",
        [0.5],
        (0, 0, 0),
        (..., ...),
        [True],
        5,
        [[0], [0, 1]],
        slice(0, 1, 0),
        slice(0.5),
        ([0, 1], [0, 1, 2]),
    ],
)
def test_bad_subscripts_raise_what_numpy_raises(key):
    check(lambda xp: xp.ones((2, 3))[key])
    check(lambda xp: xp.ones((2, 3)).__setitem__(key, 1))


@pytest.mark.parametrize("value", [[1, 2, 3], [1, 2], (1.5, 2.5, 3.5), range(3), numpy.ones((1, 3)), "7"])
def test_sequences_are_converted_and_broadcast(value):
    def program(xp):
        a = xp.zeros((2, 3), int)
        a[0] = value
        a[[1]] = value
        return a

    check(program)


@cases(15)
def test_where_select_and_nonzero(data):
    a = data.draw(arrays(SOME))
    x, y = (data.draw(arrays(SOME, broadcastable(a.shape)) | st.sampled_from([2, 0.1, True])) for _ in "xy")
    check("where", a, x, y)
    check(lambda xp, a, x, y: xp.select([a.real > 1, a != 0], [xp.array(x), xp.array(y)], 0.5), a, x, y)
    for name in ("where", "flatnonzero", "argwhere"):
        check(name, a)


@cases(15)
def test_take_and_put(data):
    a, places = data.draw(arrays(SOME)), data.draw(arrays(["int64"], shapes(0, 2), low=-3, high=3))
    mode = data.draw(st.sampled_from(["raise", "wrap", "clip"]))
    if a.size:
        check("take", a, places, data.draw(st.none() | axis_of(a.ndim)), mode=mode)
        check("put", a, places, data.draw(arrays([a.dtype], shapes(0, 1))), mode)
    check(lambda xp, places: xp.choose(places, [places * 2, 0.5, 7], mode=mode), places)


@cases(10)
def test_along_axis(data):
    a = data.draw(arrays(SOME, shapes(1, 3, 1)))
    axis = data.draw(st.none() | axis_of(a.ndim))
    shape = (2,) if axis is None else tuple(1 if at == axis % a.ndim else n for at, n in enumerate(a.shape))
    places = data.draw(arrays(["int64"], shape, low=-1, high=0))
    check("take_along_axis", a, places, axis)
    check(lambda xp, a, places: xp.put_along_axis(a := a.copy(), places, 1, axis) or a, a, places)


@cases(12)
def test_masked_reads_and_writes(data):
    a = data.draw(arrays(SOME_REALS))
    mask, values = data.draw(arrays(["bool"], a.shape)), data.draw(arrays([a.dtype], shapes(0, 1)))
    check("extract", mask, a)
    check("compress", [True, False, True][: data.draw(st.integers(0, 3))], a, data.draw(axis_of(a.ndim)))
    check("putmask", a, mask, values)
    check("place", a, mask, values)
    source = data.draw(arrays(SOME_REALS, broadcastable(a.shape)) | st.sampled_from([1, 0.5]))
    check("copyto", a, source, where=mask)


@cases(10)
def test_flat(data):
    a = data.draw(arrays(SOME, shapes(1, 3, 1)))
    key = data.draw(st.sampled_from([0, -1, slice(None, None, 2), [0, 0], ...]))

    def program(xp, a):
        before = a.flat[key]
        a.flat[key] = [1, 0] if xp.ndim(before) else 1
        return before, list(a.flat)[:3], len(a.flat), a.item(a.size - 1), a.item(*[0] * a.ndim)

    check(program, a)
