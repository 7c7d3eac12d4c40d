"""The members of arrays, and scalars that are immutable yet lazy."""

import copy
import inspect
import math
import numbers
import operator
import pickle

import numpy
import pytest
from against_numpy import ALL, SOME, arrays, cases, check, shapes
from hypothesis import strategies as st

import cltensor
import cltensor.numpy as np


def test_arrays_have_numpys_members_but_those_of_host_memory():
    missing = {name for name in dir(numpy.ndarray) if not name.startswith("_")} - set(dir(np.ndarray))
    assert missing - {"itemset", "newbyteorder", "ptp", "tostring"} == {
        "ctypes",
        "data",
        "getfield",
        "setfield",
    }


def keywords_of(function):
    """None if any will do, or if there is no signature."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    if any(each.kind == each.VAR_KEYWORD for each in parameters):
        return None
    return {each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)}


@pytest.mark.parametrize(
    "path", ["", "ndarray", "linalg", "fft", "random", "random.Generator", "lib.stride_tricks"]
)
def test_functions_take_every_keyword_of_the_installed_numpy(path):
    owners = [operator.attrgetter(path)(each) if path else each for each in (np, numpy)]
    names = [name for name in dir(owners[1]) if name[0] != "_" and hasattr(owners[0], name)]
    pairs = {name: [keywords_of(getattr(owner, name)) for owner in owners] for name in names}
    missing = {
        name: theirs - ours - {"self"}
        for name, (ours, theirs) in pairs.items()
        if ours is not None and theirs
    }
    assert {name: keywords for name, keywords in missing.items() if keywords} == {}


@cases(10)
def test_attributes_text_and_bytes(data):
    def members(xp, a):
        numbers = (
            a.shape,
            a.ndim,
            a.size,
            a.itemsize,
            a.nbytes,
            a.dtype,
            a.tolist(),
            a.tobytes(),
            a.tobytes("F"),
        )
        return numbers, repr(a), str(a), f"{a}", a.T, a.conj(), a.byteswap().tobytes(), 1 in a, a == None  # noqa: E711

    check(members, data.draw(arrays(ALL)))


@pytest.mark.parametrize("convert", [bool, int, float, complex, len, list, hash, range, "{:.2f}".format])
@pytest.mark.parametrize("dtype", ["bool", "int64", "float32"])
def test_conversions_to_python(convert, dtype):
    for key in (1, (1, ...), slice(0, 2), slice(0, 0)):
        check(lambda xp, key=key: convert(xp.array([0, 2.5, 1], dtype)[key]))


def test_setting_the_shape_changes_only_that_object():
    def program(xp):
        a = xp.arange(6)
        b = a[:]
        a.shape = 2, -1
        a[1, 0] = 9
        with pytest.raises(AttributeError):
            a.T.shape = 6
        with pytest.raises(ValueError):
            a.shape = 5
        return a, b

    check(program)


def test_methods_that_write():
    def program(xp):
        a, b = xp.arange(6.0), xp.ones((2, 2), order="F")
        a.resize((2, 4), refcheck=False)
        b.resize(3, 2, refcheck=False)
        a[0].fill(7)
        a.put([1, 7], [-1, -2])
        a[1].sort()
        a.T.flat = xp.cumsum(a)
        return a, b

    check(program)


@cases(6)
def test_real_imag_and_view_are_writable_views(data):
    def program(xp, a):
        a.real += 1
        a.imag[...] = 3
        whole = a.copy()
        whole.view(a.real.dtype)[..., 0] = 5
        return whole, whole.view("uint8"), xp.real(a), xp.imag(a.real), a.view().base is not None

    check(program, data.draw(arrays(["complex64", "complex128"], shapes(1, 2, 1))))


def test_views_know_their_base_and_inherit_read_only():
    def program(xp):
        a = xp.arange(6.0).copy()
        views = [a[1:], a.reshape(2, 3).T, a[::2][1:], a[[0]], a + 1, a.reshape(2, 3).T.reshape(6)[:0].copy()]
        facts = [
            (each.base is a, xp.shares_memory(each, a), xp.may_share_memory(each, a[:1])) for each in views
        ]
        a.setflags(write=False)
        for write in (
            lambda: a.fill(0),
            lambda: a[1:].__iadd__(1),
            lambda: xp.exp(a, a.T),
            lambda: a.put(0, 1),
        ):
            with pytest.raises(ValueError, match="read-only"):
                write()
        return facts, a.copy().flags["W"], xp.shares_memory(a[::2], a[1::2]), a

    check(program)


def test_a_scalar_never_changes():
    def program(xp):
        r = xp.arange(4.0)
        s, total = r[2], r.sum()
        alias = s
        s += 1
        r[2], r[0] = r[0], r[2]
        r *= 10
        for array in (xp.asarray(total), total.reshape(1), total[...], xp.atleast_1d(total), total.ravel()):
            array[...] = -1
        with pytest.raises(TypeError):
            total[...] = 0
        return r, s, alias, total

    check(program)


def test_scalar_arithmetic_waits_for_nothing():
    a = np.linspace(1, 2, 5000)
    before = cltensor.counters()
    s = a[3] * a.sum() / np.sqrt(a.max()) + a[a.argmin()]
    b = (a - s) * (s > 2)
    assert type(s) is np.scalar
    assert [cltensor.counters()[name] for name in ("launches", "downloads")] == [
        before["launches"],
        before["downloads"],
    ]
    assert float(b[0]) == pytest.approx(1 - (1.0006001200240049 * 7500 / math.sqrt(2) + 1))


@cases(8)
def test_a_scalar_acts_as_numpys_does(data):
    kinds = (
        int,
        float,
        complex,
        numbers.Integral,
        numbers.Real,
        numpy.floating,
        numpy.generic,
        numpy.ndarray,
    )

    def members(xp, a):
        s = a[0]
        facts = (
            [isinstance(s, kind) for kind in kinds],
            xp.isscalar(s),
            isinstance(s, xp.ndarray),
            numpy.iterable(s),
        )
        copies = (
            pickle.loads(pickle.dumps(s)),
            copy.deepcopy(s),
            s.astype("float32"),
            s.real,
            s.imag,
            s.T,
            s[None],
        )
        return facts, copies, repr(s), str(s), f"{s}", {s: 1}[s.item()], s.shape, s.sum(), s + [1, 2]  # noqa: RUF005

    check(members, data.draw(arrays(SOME, (2,))))


def test_scalars_in_python_idioms():
    def program(xp):
        a = xp.array([2.5, 0.25, 3.0])
        n = a.argmax()
        builtins = round(a[0]), round(a[1], 1), sum(a), max(a), sorted(a), divmod(a[2], 2), math.floor(a[0])
        return (
            builtins,
            [0] * n,
            n * "ab",
            xp.zeros(n),
            xp.arange(n),
            a[2].is_integer(),
        )

    check(program)


@cases(5)
def test_pickles_and_copies_keep_type_and_values(data):
    def program(xp, a):
        copies = (
            pickle.loads(pickle.dumps(a, data_protocol)),
            pickle.loads(a.dumps()),
            copy.copy(a),
            copy.deepcopy(a),
        )
        a[...] = 0
        return copies

    data_protocol = data.draw(st.integers(2, 5))
    check(program, data.draw(arrays(ALL)))


def test_functions_pickle_by_name():
    assert pickle.loads(pickle.dumps([np.add, np.sum, np.ndarray])) == [np.add, np.sum, np.ndarray]
