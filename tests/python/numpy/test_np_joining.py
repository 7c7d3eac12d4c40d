"""Joining, splitting, editing and padding arrays, and their diagonals and indices."""

import numpy
import pytest
from against_numpy import (
    SOME,
    arrays,
    axis_of,
    broadcastable,
    cases,
    check,
    shapes,
)
from hypothesis import strategies as st

import cltensor
import cltensor.numpy as np

SMALL = st.integers(-6, 6)


def any_axis(ndim):
    """Mostly one that exists."""
    return st.one_of(axis_of(ndim), axis_of(ndim), st.integers(-4, 4), st.none())


@cases(40)
def test_concatenate_promotes_casts_and_refuses_as_numpy_does(data):
    shape = data.draw(shapes())
    axis = data.draw(any_axis(len(shape)))
    lengths = data.draw(st.lists(st.integers(0, 3), min_size=1, max_size=3))
    varied = [tuple(n if axis in (at, at - len(shape)) else m for at, m in enumerate(shape)) for n in lengths]
    pieces = [data.draw(arrays(SOME, each)) for each in varied]
    options = data.draw(
        st.sampled_from([{}, {}, {"dtype": "float32"}, {"dtype": "complex128", "casting": "no"}])
    )
    check("concatenate", pieces, axis, **options)
    check("append", pieces[0], pieces[-1], axis)


def test_concatenate_takes_lists_rows_numbers_and_out():
    check("concat", ([1, 2], [3.5]))
    check(lambda xp: xp.concatenate(xp.eye(2)))
    check(lambda xp: xp.concatenate([xp.ones(2, "float32"), 2.5], None))
    check(lambda xp: xp.concatenate([xp.ones(2), [2]], out=xp.zeros(3, "float32")))
    check(lambda xp: xp.concatenate([xp.ones(2)], out=xp.zeros(2, int)))
    check(lambda xp: xp.concatenate(xp.ones(2) for _ in range(2)))
    check("concatenate", [])
    check(lambda xp: xp.stack([xp.arange(3).sum(), 2.5]))


@pytest.mark.parametrize("name", ["stack", "vstack", "hstack", "dstack", "column_stack"])
@cases(12)
def test_stacking(name, data):
    shape = data.draw(shapes())
    pieces = data.draw(
        st.lists(arrays(SOME, st.sampled_from([shape] * 5 + [shape[1:]])), min_size=1, max_size=3)
    )
    check(name, pieces, *([data.draw(st.integers(-3, 3))] if name == "stack" else []))


@cases(10)
def test_block(data):
    a, b, c, d = (data.draw(arrays(SOME, shape)) for shape in [(2, 3), (2, 1), (4,), (2, 1, 4)])
    for nest in [[a, b], [c]], [c, 1, 2.5], [[[c]], [[c]]], [d, d], a, [[a], c], [(a, b)], [[a], []], [a, c]:
        check("block", nest)


@pytest.mark.parametrize("name", ["split", "array_split", "hsplit", "vsplit", "dsplit"])
@cases(12)
def test_splitting(name, data):
    a = data.draw(arrays(SOME, shapes(1, max_side=6)))
    cuts = data.draw(st.one_of(st.integers(-1, 4), st.lists(SMALL, max_size=3)))
    check(name, a, cuts, *([data.draw(axis_of(a.ndim))] if "split" in (name, name[6:]) else []))
    check("unstack", a, axis=data.draw(axis_of(a.ndim)))


def test_the_pieces_of_a_split_are_views():
    check(lambda xp: (a := xp.zeros(4), xp.split(a, 2)[1].fill(1))[0])


@pytest.mark.parametrize(
    "key",
    [
        "1:4, 0, 2.5",
        "0:1:5j",
        "v, 1.5, v",
        "v, 2",
        "'0,2', v, v",
        "'1,2,0', v, v",
        "'-1', m, m",
        "m, v",
        "v, 'r'",
        "3",
        ":3",
    ],
)
def test_r_and_c(key):
    for name in "r_", "c_":
        check(
            lambda xp, name: eval(f"xp.{name}[{key}]", {"xp": xp, "v": xp.ones(3, "f"), "m": xp.eye(3)}), name
        )


@cases(30)
def test_tile_repeat_roll_and_resize(data):
    a = data.draw(arrays())
    lengths = st.one_of(st.integers(-1, 3), st.lists(st.integers(0, 3), max_size=4).map(tuple))
    check("tile", a, data.draw(lengths))
    check("resize", a, data.draw(lengths))
    axis = data.draw(axis_of(a.ndim) | st.none())
    counts = arrays(
        ("int64", "uint8", "bool", "float64"), (a.size if axis is None else a.shape[axis],), low=0, high=3
    )
    # NumPy's versions differ on whether an empty axis may be repeated a negative number of times.
    check("repeat", a, data.draw(st.integers(-1 if a.size else 0, 3) | counts | st.just([2])), axis)
    check(
        "roll", a, data.draw(SMALL | st.tuples(SMALL, SMALL)), data.draw(any_axis(a.ndim) | st.just((0, 0)))
    )


def places(length):
    slices = st.builds(slice, SMALL | st.none(), SMALL | st.none(), st.sampled_from([None, 1, 2, -1]))
    return st.one_of(
        SMALL, slices, st.lists(st.integers(-length, length), max_size=3), arrays("bool", (length,))
    )


@cases(50)
def test_delete(data):
    a = data.draw(arrays(SOME, shapes(1)))
    axis = data.draw(axis_of(a.ndim) | st.none())
    check("delete", a, data.draw(places(a.size if axis is None else a.shape[axis])), axis)


@cases(50)
def test_insert(data):
    a = data.draw(arrays(SOME, shapes(1)))
    axis = data.draw(axis_of(a.ndim) | st.none())
    values = data.draw(
        st.just(7) | arrays("uint8", broadcastable([n or 1 for n in a.shape])) | st.just([1, 2])
    )
    check("insert", a, data.draw(places(a.size if axis is None else a.shape[axis])), values, axis)


@cases(15)
def test_trim_zeros(data):
    a = data.draw(arrays(("bool", "int64"), shapes(1, 1, max_side=6), low=0, high=1))
    check("trim_zeros", a, data.draw(st.sampled_from(["fb", "f", "B"])))


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("constant", {}),
        ("constant", {"constant_values": 2.5}),
        ("constant", {"constant_values": (1, 2)}),
        ("edge", {}),
        ("wrap", {}),
        ("reflect", {}),
        ("symmetric", {}),
        ("reflect", {"reflect_type": "odd"}),
        ("symmetric", {"reflect_type": "odd"}),
        ("linear_ramp", {"end_values": (4, 0)}),
        ("maximum", {"stat_length": 2}),
        ("minimum", {"stat_length": (1, 9)}),
        ("mean", {}),
        ("median", {"stat_length": 3}),
        ("edge", {"stat_length": 3}),
        ("spiral", {}),
    ],
)
@cases(8)
def test_pad(mode, options, data):
    a = data.draw(arrays(SOME if mode in ("constant", "wrap") else ("int64", "float64"), shapes(1, 2)))
    pair = st.tuples(st.integers(0, 7), st.integers(0, 7))
    widths = data.draw(st.one_of(st.integers(-1, 3), pair, st.tuples(*[pair] * a.ndim)))
    check("pad", a, widths, mode, ulps=16, scale=100, **options)


@cases(25)
def test_diagonals_and_triangles(data):
    a, k = data.draw(arrays()), data.draw(st.integers(-3, 3))
    for name in "diag", "diagflat", "tril", "triu":
        check(name, a, k)
    axes = data.draw(st.tuples(st.integers(-2, 2), st.integers(-2, 2)))
    check("diagonal", a, k, *axes)
    check("trace", a, k, *axes, ulps=4, scale=8)
    check("tri", data.draw(st.integers(0, 4)), data.draw(st.none() | st.integers(0, 4)), k, a.dtype)


@cases(25)
def test_fill_diagonal(data):
    a = data.draw(arrays(SOME, st.sampled_from([(3, 3), (7, 2), (2, 4), (2, 2, 2), (2, 3, 2), (3,), (0, 2)])))
    check(
        "fill_diagonal",
        a,
        data.draw(st.sampled_from([1, [1, 0], [[3], [4], [5]], []])),
        data.draw(st.booleans()),
    )


@cases(10)
def test_the_indices_of_diagonals_and_triangles(data):
    n, m, k = data.draw(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(-2, 2)))
    check("diag_indices", n, m)
    check("diag_indices_from", data.draw(arrays("bool", (n, m))))
    check(lambda xp: xp.mask_indices(n, xp.triu, k))
    for name in "tril_indices", "triu_indices":
        check(name, n, k, m)
        check(f"{name}_from", data.draw(arrays("bool", (n, m))), k)


@cases(25)
def test_flat_positions_and_subscripts(data):
    shape, order = data.draw(shapes(1, min_side=1)), data.draw(st.sampled_from("CF"))
    types = ("int64", "uint8", "float64")
    check("unravel_index", data.draw(arrays(types, low=0, high=5)), shape, order)
    subscripts = tuple(
        data.draw(arrays(types[:2], (3,), low=data.draw(st.integers(-1, 0)), high=n)) for n in shape
    )
    check(
        "ravel_multi_index", subscripts, shape, data.draw(st.sampled_from(["raise", "wrap", "clip"])), order
    )


@cases(25)
def test_packing_bits(data):
    a = data.draw(
        arrays(("bool", "int64", "uint8", "float32"), shapes(max_dims=2, max_side=11), low=0, high=2)
    )
    axis, order = data.draw(axis_of(a.ndim) | st.none()), data.draw(st.sampled_from(["big", "little"]))
    check("packbits", a, axis, order)
    octets = data.draw(arrays(("uint8", "uint8", "int8"), shapes(a.ndim, a.ndim, 1), low=0, high=127))
    check("unpackbits", octets, axis, data.draw(st.none() | st.integers(-20, 50)), order)


def test_joins_pads_and_rolls_fuse_with_the_work_around_them():
    a = np.array(numpy.arange(12.0).reshape(3, 4))
    before = cltensor.counters()["launches"]
    total = np.vstack([np.roll(a, 1, 1), np.pad(a[:, 1:] * 2, ((0, 0), (1, 0)))]).sum()
    assert total == 66 + 2 * 54
    assert cltensor.counters()["launches"] - before <= 2


@cases(15)
def test_require_copies_only_when_it_must(data):
    def required(xp, a, *given):
        result = xp.require(a, *given)
        return result, result is a

    flags = data.draw(st.sampled_from([None, "C", ["FORTRAN"], "OW", "CF", ["A", "E"]]))
    check(
        required,
        data.draw(arrays(SOME, shapes(1, min_side=2))),
        data.draw(st.sampled_from([None, float])),
        flags,
    )
