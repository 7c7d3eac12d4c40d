"""Every elementwise ufunc against NumPy's, over types, shapes, views and keywords."""

import itertools
import operator

import numpy
import pytest
from against_numpy import (
    ALL,
    FLOATS,
    INTEGERS,
    SOME,
    SOME_REALS,
    arrays,
    axes_of,
    axis_of,
    broadcastable,
    cases,
    check,
    shapes,
)
from hypothesis import assume
from hypothesis import strategies as st

import cltensor.numpy as np

UFUNCS = {each.__name__: each for each in vars(numpy).values() if isinstance(each, numpy.ufunc)}
ELEMENTWISE = sorted(name for name, each in UFUNCS.items() if each.signature is None and name != "isnat")
NUMBERS = [True, 2, 0.5, 1.5j, numpy.float32(2), numpy.int8(3), numpy.float64(0.1)]
OPERATORS = "add sub mul truediv floordiv mod pow and or xor lshift rshift"


@pytest.mark.parametrize("name", ELEMENTWISE)
@cases(4)
def test_a_ufunc_has_numpys_types_and_values(name, data):
    # Outside these ranges NumPy's integer results depend on the processor, or are errors that we cannot see.
    low = 1 if name in ("power", "reciprocal") else -4
    first = data.draw(arrays(ALL, low=low, high=4))
    second = data.draw(arrays(ALL, broadcastable(first.shape), low=low, high=4) | st.sampled_from(NUMBERS))
    operands = data.draw(st.permutations([first, second])) if UFUNCS[name].nin == 2 else [first]
    check(name, *operands, ulps=32, scale=1)


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_a_ufunc_has_numpys_result_type_for_all_types(name):
    """No kernel runs, since only the types are asked for."""
    operands = [*ALL, *NUMBERS] if UFUNCS[name].nin == 2 and name not in ("gcd", "lcm") else ALL[:3]
    for kinds in itertools.product(ALL, *[operands] * (UFUNCS[name].nin - 1)):

        def result_types(xp, kinds=kinds):
            results = getattr(xp, name)(*[xp.ones(1, each) if each in ALL else each for each in kinds])
            return [each.dtype for each in results] if isinstance(results, tuple) else results.dtype

        check(result_types)


COMPOSED = "fmax fmin maximum minimum heaviside modf frexp spacing cbrt exp2 logaddexp2 less greater_equal"


@pytest.mark.parametrize("name", COMPOSED.split())
@cases(4)
def test_composed_ufuncs_treat_special_values_as_numpy_does(name, data):
    dtype = data.draw(st.sampled_from(FLOATS if name == "exp2" else (*FLOATS, "complex128")))
    check(name, *[data.draw(arrays([dtype], (40,), special=True)) for _ in range(UFUNCS[name].nin)], ulps=8)


@pytest.mark.parametrize("name", ["gcd", "lcm", "bitwise_count", "absolute", "less", "equal"])
@cases(4)
def test_extreme_integers(name, data):
    check(name, *[data.draw(arrays(INTEGERS, (40,), special=True)) for _ in range(UFUNCS[name].nin)])


@pytest.mark.parametrize("dtype", FLOATS)
def test_frexp_and_ldexp_are_exact_from_subnormals_to_overflow(dtype):
    limits = numpy.finfo(dtype)
    x = numpy.array([limits.smallest_subnormal, limits.tiny / 3, -limits.tiny, 0.7, -3, limits.max], dtype)
    shifts = numpy.array([-(2**31), -2100, -1074, -270, -149, -24, -1, 0, 1, 15, 128, 1023, 2090, 2**31 - 1])
    check(lambda xp: (xp.frexp(xp.array(x)), xp.ldexp(xp.array(x)[:, None], xp.array(shifts, "int32"))))


@pytest.mark.parametrize("number", [-1, 300, 2**63, 2**70, -(2**70)])
def test_a_python_integer_beyond_the_type_compares_exactly_but_does_not_add(number):
    for name in ("less", "equal", "add", "divide"):
        check(lambda xp, name=name: getattr(xp, name)(xp.array([0, 44, 255], "uint8"), number))


@pytest.mark.parametrize("name", [*OPERATORS.split(), "lt", "ge", "eq", "ne"])
@cases(6)
def test_operators_in_both_directions_and_in_place(name, data):
    first = data.draw(arrays(SOME, low=1, high=4))
    second = data.draw(arrays(SOME, broadcastable(first.shape), low=1, high=4) | st.sampled_from(NUMBERS))
    assume(name != "pow" or first.dtype != bool)  # NumPy squares bools as int8, but only for `** 2`.
    for form in (f"__{name}__", f"__i{name}__"):
        if function := getattr(operator, form, None):
            check(lambda xp, a, b, function=function: function(a, b), first, second, ulps=32, scale=1)
    check(lambda xp, a, b: getattr(operator, f"__{name}__")(b, a), first, second, ulps=32, scale=1)


@cases(40)
def test_out_where_dtype_and_casting(data):
    out = data.draw(arrays(SOME_REALS))
    operands = [data.draw(arrays(SOME_REALS, broadcastable(out.shape), low=0)) for _ in "ab"]
    options = {
        "where": arrays(["bool"], broadcastable(out.shape)),
        "dtype": st.sampled_from(SOME_REALS),
        "casting": st.sampled_from(["no", "safe", "same_kind", "unsafe"]),
    }
    name = data.draw(st.sampled_from(["add", "multiply", "maximum"]))
    check(name, *operands, out=out, **data.draw(st.fixed_dictionaries({}, optional=options)))


def test_out_alone_may_overlap_an_operand_or_differ_from_the_result():
    def program(xp):
        a, wider, other = xp.arange(6.0), xp.zeros((2, 6)), xp.zeros(6, "float32")
        assert xp.add(a[:-1], a[1:], out=a[1:]).base is a
        assert xp.negative(a[::-1], out=a) is a
        return a, xp.multiply(a, 2, out=wider), xp.divide(a, 3, out=other), xp.add(1.0, 2, out=xp.zeros(()))

    check(program)
    check(lambda xp: xp.add(xp.ones(2), 1, out=xp.broadcast_to(xp.ones(2), (2,))))
    check(lambda xp: xp.add(xp.ones(2), xp.ones(3), out=xp.ones(2)))
    check(lambda xp: xp.add(xp.ones(2), 1, out=xp.ones(2, int)))


def test_clip_takes_out_as_a_ufunc_does():
    check(lambda xp: xp.clip(xp.arange(5.0), 1, 3, out=(xp.zeros(5),)))
    check(lambda xp: xp.clip(a := xp.arange(5.0), 1, a[::-1], a))


@pytest.mark.skipif(numpy.lib.NumpyVersion(numpy.__version__) < "2.4.0", reason="NumPy lacks the rule")
@pytest.mark.filterwarnings("ignore::cltensor.numpy.HostFallbackWarning")
def test_a_cast_to_the_same_values_refuses_only_a_change():
    assert np.arange(3.0).astype("int8", casting="same_value").tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="same_value"):
        np.array([0.5]).astype("int8", casting="same_value")


def test_out_may_be_positional_an_operand_a_tuple_or_on_the_host():
    def program(xp):
        a, host = xp.arange(6.0), numpy.zeros(6)
        assert xp.multiply(a, a, a) is a
        xp.add(a[:-1], a[1:], out=(a[1:],))
        whole, part = xp.divmod(a, 4, out=(None, xp.empty(6)))
        host += a
        return a, whole, part, host.tolist()

    check(program)


@pytest.mark.parametrize("order", "CFA")
def test_order_sets_the_layout(order):
    check(lambda xp: xp.add(xp.ones((2, 3, 4), order="F"), 1, order=order).strides)


def test_numbers_alone_stay_on_the_host_with_all_their_digits():
    assert type(np.sqrt(2)) is numpy.float64
    assert type(np.prod((2, 3))) is numpy.int64
    check(lambda xp: xp.arange(5.0) / xp.sqrt(2))


REDUCIBLE = (
    "add multiply maximum fmin logical_or logical_xor bitwise_and bitwise_xor hypot logaddexp subtract"
)


@pytest.mark.parametrize("name", REDUCIBLE.split())
@cases(6)
def test_reduce(name, data):
    a = data.draw(arrays(SOME, low=-2, high=2))
    options = {
        "axis": axes_of(a.ndim),
        "keepdims": st.booleans(),
        "initial": st.just(1),
        "where": arrays(["bool"], broadcastable(a.shape)),
    }
    check(f"{name}.reduce", a, ulps=64, scale=8, **data.draw(st.fixed_dictionaries({}, optional=options)))


@pytest.mark.parametrize("name", ["add", "multiply", "maximum", "bitwise_xor", "logical_and", "subtract"])
@cases(5)
def test_accumulate_reduceat_and_outer(name, data):
    a = data.draw(arrays(SOME, shapes(1, 2, 1, 9), low=-2, high=2))
    axis = data.draw(axis_of(a.ndim))
    starts = data.draw(st.lists(st.integers(0, a.shape[axis] - 1), min_size=1, max_size=4))
    check(f"{name}.accumulate", a, axis, ulps=32, scale=8)
    check(f"{name}.reduceat", a, starts, axis, ulps=32, scale=8)
    check(f"{name}.outer", a, data.draw(arrays(SOME, shapes(0, 2))), ulps=4, scale=8)


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "maximum", "floor_divide", "negative"])
@cases(5)
def test_at_applies_every_mention(name, data):
    a = data.draw(arrays(["int64", "float64"], shapes(1, 2, 1)))
    rows = data.draw(arrays(["int64"], (7,), low=-a.shape[0], high=a.shape[0] - 1))
    values = data.draw(arrays(["int64"], broadcastable((7, *a.shape[1:])), low=1, high=3))
    check(f"{name}.at", a, rows, *[values][: UFUNCS[name].nin - 1], ulps=8, scale=8)


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.add(xp.ones(2)),
        lambda xp: xp.add(xp.ones(2), xp.ones(3)),
        lambda xp: xp.add(xp.ones((2, 2)), 1, out=xp.ones(2)),
        lambda xp: xp.add(xp.ones(2), 1, out=xp.ones(2)[0]),
        lambda xp: xp.add(xp.ones(2), 1, xp.ones(2), where=xp.ones(2)),
        lambda xp: xp.add(xp.ones(2), 1, order="Z"),
        lambda xp: xp.arange(3) ** -1,
        lambda xp: xp.arange(3) ** xp.int64(-1),
        lambda xp: xp.power(xp.arange(3), xp.int8(-1), out=xp.arange(3)),
        lambda xp: xp.sin.reduce(xp.ones(2)),
        lambda xp: xp.add.accumulate(xp.ones(())),
        lambda xp: xp.add.reduceat(xp.ones(3), [0, 3]),
        lambda xp: xp.add.at(xp.ones(3), [3], 1),
    ],
)
def test_bad_calls_raise_what_numpy_raises(call):
    with pytest.raises((TypeError, ValueError, IndexError)):
        call(numpy)
    check(call)
