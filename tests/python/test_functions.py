"""Each function hands its arguments to the right place. The C suites test the operations themselves."""

import copy
import operator
import pickle

import numpy as np
import pytest
from oracle import assert_close, assert_same, reference

import cltensor as xp

VALUES = {
    "a": np.array([[3, -1, 4, 1], [5, 9, -2, 6], [5, 3, 5, 0]], np.int32),
    "v": np.array([2, 0, 2, 3], np.int32),
    "f": np.array([[0.5, -1.25, 2, 4], [1, 0, -3, 0.75]], np.float32),
}


def on_both_sides(source):
    """The variables after running the source on cltensor, and on NumPy."""
    ours = {"xp": xp} | {name: xp.asarray(values) for name, values in VALUES.items()}
    theirs = {"xp": reference} | copy.deepcopy(VALUES)
    exec(source, ours)
    exec(source, theirs)
    return ours, theirs


EXPRESSIONS = """
    a[1]; a[-1, ::-2]; a[..., None, 1:]; a[2**70:]; a[:-2**70:-1]; a[()]; a[True]; a[v[0], v[1]]
    a[[2, 0]]; a[[]]; a[:, v]; a[a > 3]; a[[True, False, True], 1:]; a[[[0], [2]], v]
    a.T; a.mT; a.reshape(2, -1); a.reshape([6, 2]); xp.ravel(a); xp.swapaxes(a[None], 0, 2)
    xp.moveaxis(a[None], 0, -1); xp.rot90(a, 3, (1, 0)); xp.flip(a, 1); xp.expand_dims(a, (0, 2))
    xp.squeeze(a[:1]); xp.broadcast_to(v, [2, 4]); xp.broadcast_arrays(a, v); xp.unstack(a, axis=1)
    xp.split(a, 2, axis=1); xp.split(v, [1, 3, 9]); xp.diagonal(a, 1); xp.sliding_window_view(a, (2, 3))
    xp.diag(v, -1); xp.tril(a, k=1); xp.triu(a, k=1); xp.meshgrid(v, v[:2])
    xp.meshgrid(v, v[:2], indexing="ij")
    xp.eye(2, 3, k=1, dtype=int); xp.tri(2, 3, k=1, dtype=int); xp.arange(7, 0, -2); xp.full_like(a, 7)
    xp.arange(0, 1, 0.25, dtype=xp.float32); xp.linspace(0, 1, 4, endpoint=False, dtype=xp.float32)
    xp.zeros([2, 1], dtype=int); xp.ones_like(a, dtype=bool); xp.full(2, 2**63, dtype=xp.uint64)
    xp.concat([a, a], axis=None); xp.stack((v, v), axis=1); xp.roll(a, (1, -1), axis=(0, 1))
    xp.tile(v, (2, 2)); xp.zeros((2, 1), xp.uint8); xp.asarray([1, 2], xp.int8); xp.full_like(v, 7, xp.int8)
    xp.repeat(a, 2, axis=0); xp.repeat(a, v, axis=1); xp.diff(v, n=2, prepend=v[:1])
    xp.pad(a, 1); xp.pad(a, (1, 2), "edge"); xp.pad(a, [(0, 1), (2, 0)], constant_values=7)
    xp.take(a, v); xp.take_along_axis(a, v[None], axis=1); xp.clip(a, max=4); xp.where(a > 2, 0, a)
    a.sum(); a.max(1, keepdims=True); xp.argmin(a, axis=0); xp.prod(v, dtype=xp.int8); f.mean(1)
    xp.count_nonzero(a, axis=0); xp.cumulative_sum(a, axis=1, dtype=xp.int8, include_initial=True)
    xp.sort(a, axis=0); xp.argsort(v, axis=0); xp.searchsorted(v[1:], v, side="right")
    xp.isin(a, v, invert=True)
    xp.nonzero(a); xp.flatnonzero(v); xp.unique_all(a); xp.unique_counts(a); xp.unique_inverse(a)
    xp.bincount(v, minlength=6); a @ v; xp.vecdot(a, v); xp.tensordot(a, a); xp.tensordot(a, a, axes=(0, 0))
    xp.einsum("ij,kj->ki", a, a[:2]); f * 10**30; a + [1, 2, 3, 4] == 4
"""


@pytest.mark.parametrize(
    "expression", [each.strip() for each in EXPRESSIONS.strip().replace("\n", ";").split(";")]
)
def test_an_expression_gives_what_numpy_gives(expression):
    ours, theirs = (side["result"] for side in on_both_sides(f"result = {expression}"))
    pairs = zip(ours, theirs, strict=True) if isinstance(theirs, list | tuple) else [(ours, theirs)]
    for actual, expected in pairs:
        assert_same(actual, expected)


@pytest.mark.parametrize(
    "statement",
    [
        "a[1] = v",
        "a[::2, 1] = [7, 8]",
        "a[a < 2] = 0",
        "a[[0, 2], [1, 1]] = v[:2]",
        "a[1:] += a[:-1]",
        "row = a[0]; row *= 2",
        "a[:, :3] @= a[:, 1:]",
        "xp.add_at(a, (0, v), 10)",
        "xp.put_along_axis(a, v[:3, None], 0, axis=1)",
    ],
)
def test_a_write_does_what_numpy_does(statement):
    ours, theirs = on_both_sides(statement)
    assert_same(ours["a"], theirs["a"])


def test_operators_work_plain_reflected_and_in_place():
    names = ["add", "sub", "mul", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]

    def results(x):
        found = [-x, +x, ~x, abs(x - 2)]
        found += [getattr(operator, name)(x, 2) * x for name in ("lt", "le", "eq", "ne", "ge", "gt")]
        for name in names:
            target = x.copy()
            assert getattr(operator, f"__i{name}__")(target, 2) is target
            found += [target, getattr(operator, f"__{name}__")(7, x)]
        return found

    values = np.array([1, 2, 3, 4], np.int32)
    ours = results(xp.asarray(values))
    xp.eval(*ours)
    for actual, expected in zip(ours, results(values), strict=True):
        assert_same(actual, expected)


def test_in_place_operators_keep_the_kind_and_the_shape():
    x = xp.asarray([1, 2])
    with pytest.raises(TypeError, match="float32"):
        x /= 2
    with pytest.raises(ValueError, match="shape"):
        x += xp.ones((3, 2), dtype=xp.int64)
    with pytest.raises(ValueError, match=r"shape \(1, 2\)"):
        x += xp.ones((1, 2), dtype=xp.int64)
    assert x.tolist() == [1, 2]
    matrix = xp.ones((2, 2))
    with pytest.raises(ValueError, match=r"shape \(2,\)"):
        matrix @= xp.ones(2)


def test_a_list_goes_straight_to_the_type_that_is_asked_for():
    dtype = xp.float64 if xp.default_device().supports(xp.float64) else xp.float32
    assert_same(xp.full(2, [0.1, 0.2], dtype=dtype), np.array([0.1, 0.2], dtype.name))


def test_a_count_of_parts_may_be_an_array_of_rank_0():
    assert [part.shape for part in xp.split(xp.zeros(6), np.array(3))] == [(2,)] * 3


def test_numpy_operands_join_in_from_either_side():
    f = VALUES["f"]
    assert_same(f - xp.asarray(f[0]), f - f[0])
    assert_same(np.float32(2) * xp.asarray(f), 2 * f)
    assert xp.asarray(f)[np.int64(1), np.array([3])].tolist() == [0.75]
    assert xp.zeros(np.array([2, 3])).shape == xp.zeros(xp.asarray([2, 3])).shape == (2, 3)


OPERATORS = ["add", "sub", "mul", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift", "matmul"]


@pytest.mark.parametrize("name", [*OPERATORS, "truediv"])
def test_an_operator_in_place_writes_the_numpy_array_and_a_plain_one_gives_ours(name):
    values = np.array([[1, 2], [3, 4]], np.float32 if name == "truediv" else np.int32)
    target, x, plain = values + 4, xp.asarray(values), getattr(operator, f"__{name}__")
    expected = plain(target, values)
    assert_same(plain(target, x), expected)
    assert getattr(operator, f"__i{name}__")(target, x) is target
    np.testing.assert_array_equal(target, expected)


def test_a_numpy_view_is_written_in_place():
    a = np.zeros((2, 2))
    row = a[1]
    row += xp.asarray([1, 2])
    assert a.tolist() == [[0, 0], [1, 2]]


def test_numpys_comparisons_and_scalars_defer():
    x = xp.asarray([0.1, 2])
    assert_same(np.float32([1, 1]) < x, np.array([False, True]))
    assert_same(np.float64(0.1) == x, np.array([True, False]))
    assert_same(np.float64(2) * x, np.float32([0.2, 4]))
    assert_same(sum([np.float32([1, 1]), x]), np.float32([1.1, 3]))


def test_numpys_functions_give_numpys_arrays():
    a, f = np.arange(4.0), VALUES["f"]
    x = xp.asarray(f)
    for call in (
        lambda x: np.add(a, x),
        lambda x: np.less(a, x),
        lambda x: np.multiply(x, x),
        lambda x: np.exp(x),
        lambda x: np.add.reduce(x, axis=1),
        lambda x: np.add(a, x, out=np.zeros((2, 4)), where=x > 1),
        lambda x: np.concatenate([x, x]),
    ):
        for actual in [call(x) for _ in range(2)]:
            assert type(actual) is np.ndarray
            np.testing.assert_array_equal(actual, call(f), strict=True)
    for write in lambda: np.add(f, f, out=x), lambda: np.add.at(x, 0, 1):
        with pytest.raises(TypeError):
            write()


def test_arrays_act_as_python_containers_and_numbers():
    x = xp.asarray(VALUES["v"])
    assert (len(x), [int(each) for each in x], 3 in x, 1 in x) == (4, [2, 0, 2, 3], True, False)
    assert ("abcd"[x[3]], float(x[0]), complex(x[0]), bool(x[1])) == ("d", 2.0, 2 + 0j, False)
    assert (x == "auto", x != None) == (False, True)  # noqa: E711
    assert (x[::-2].strides, x.nbytes) == ((-8,), 16)
    for call in iter, len, operator.index, hash:
        with pytest.raises(TypeError):
            call(xp.asarray(1.0))


def test_type_functions_follow_the_standard():
    assert xp.result_type(xp.int8, xp.asarray([1], dtype=xp.uint8), 5) is xp.int16
    assert xp.result_type(xp.int64, xp.uint64, xp.float16) is xp.float16
    assert xp.result_type(xp.float32, 1j) is xp.complex64
    assert (xp.can_cast(xp.uint8, xp.int16), xp.can_cast(xp.int8, xp.uint64)) == (True, False)
    assert (xp.finfo(xp.complex64).eps, xp.iinfo(xp.uint64).max) == (2**-23, 2**64 - 1)
    assert xp.isdtype(xp.bfloat16, ("bool", "real floating"))
    assert xp.broadcast_shapes((2, 1), 3) == (2, 3)
    with pytest.raises(TypeError, match="no common type"):
        xp.result_type(xp.int64, xp.uint64)


def test_functions_beyond_numpy():
    a, v = xp.asarray(VALUES["a"]), xp.asarray(VALUES["v"])
    smallest = xp.top_k(a, 2, largest=False)
    assert (smallest.values[0].tolist(), smallest.indices[0].tolist()) == ([-1, 1], [1, 3])
    assert xp.as_strided(v, (2, 2), (4, 8)).tolist() == [[2, 2], [0, 3]]
    totals = xp.zeros(4, dtype=xp.int32)
    xp.scatter_add(totals, v, a[0])
    assert totals.tolist() == [-1, 0, 7, 1]


def test_activations_and_normalizations_take_their_parameters():
    f, weight = VALUES["f"], VALUES["f"][0]
    x, exponentials = xp.asarray(f), np.exp(f)
    cases = [
        (xp.nn.relu(x), np.maximum(f, 0)),
        (xp.nn.leaky_relu(x, 0.5), np.maximum(f, f / 2)),
        (xp.nn.elu(x, 2), np.where(f > 0, f, 2 * exponentials - 2)),
        (xp.nn.silu(x), f / (1 + np.exp(-f))),
        (xp.nn.softmax(x, 0), exponentials / exponentials.sum(0)),
        (xp.nn.log_softmax(x), f - np.log(exponentials.sum(1, keepdims=True))),
        (
            xp.nn.layer_norm(x, weight, 1, axis=0, eps=0.5),
            (f - f.mean(0)) / np.sqrt(f.var(0) + 0.5) * weight + 1,
        ),
        (xp.nn.rms_norm(x, eps=1), f / np.sqrt((f * f).mean(1, keepdims=True) + 1)),
        (xp.std(x, axis=1, correction=1), f.std(1, ddof=1)),
    ]
    xp.eval(*[actual for actual, _ in cases])
    for actual, expected in cases:
        assert_close(actual, expected)


@pytest.mark.parametrize(
    "expression",
    [
        "xp.nanmean(xp.where(f > 0, f, xp.nan), axis=1, keepdims=True)",
        "xp.nanvar(xp.where(f > 0, f, xp.nan), axis=1, correction=1)",
        "xp.average(f, axis=0, weights=f[:, 0])",
        "xp.average(f[:, :2], axis=(0,), weights=f[:, 0])",
        "xp.average(f.reshape(2, 2, 2), axis=(1, 0), weights=f[:, 2:])",
        "xp.quantile(f, 0.25, axis=1)",
        "xp.cov(f)",
        "xp.interp(f, f[0, 1:], f[1, 1:])",
        "xp.histogram(a, v[1:])[0]",
        "xp.isclose(f, 1.5, rtol=0.5, atol=0)",
    ],
)
def test_a_statistic_is_close_to_numpys(expression):
    ours, theirs = (side["result"] for side in on_both_sides(f"result = {expression}"))
    np.testing.assert_allclose(np.asarray(ours), theirs, 1e-5)


def test_a_generator_starts_with_the_known_answer_of_philox():
    assert xp.random.default_rng(0).bits(4).tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


def test_a_generator_moves_on_with_each_draw_and_resumes_from_a_pickle():
    generator = xp.random.default_rng(7)
    first = generator.random(8).tolist()
    restored = pickle.loads(pickle.dumps(generator))
    assert first != generator.random(8).tolist() == restored.random(8).tolist()
    assert first == xp.random.default_rng(7).random(8).tolist() != xp.random.default_rng().random(8).tolist()


def test_distributions_take_their_parameters():
    generator = xp.random.default_rng(1)
    normal = np.asarray(generator.normal(5, 2, 10_000))
    assert (normal.mean(), normal.std()) == pytest.approx((5, 2), abs=0.1)
    uniform = np.asarray(generator.uniform(-3, -1, (100, 100)))
    assert -3 <= uniform.min() < -2.99
    assert -1.01 < uniform.max() < -1
    assert set(generator.integers(3, size=100).tolist()) == {0, 1, 2}
    shuffled = generator.permutation(xp.arange(50)).tolist()
    assert shuffled != sorted(shuffled) == list(range(50))


def test_integers_span_any_range_of_their_type():
    bits = xp.random.default_rng(3).bits(4, dtype=xp.uint64).tolist()
    for low, high, dtype in [
        (0, 2**63, xp.int64),
        (-(2**63), 2**63, xp.int64),
        (0, 2**64, xp.uint64),
        (2**63 + 5, 2**64, xp.uint64),
    ]:
        expected = [low + (each * (high - low) >> 64) for each in bits]
        assert xp.random.default_rng(3).integers(low, high, 4, dtype).tolist() == expected
        assert xp.random.default_rng(3).integers(low, high - 1, 4, dtype, endpoint=True).tolist() == expected
    with pytest.raises(ValueError, match="does not fit int64"):
        xp.random.default_rng(3).integers(2**63 + 1)
    with pytest.raises(OverflowError, match="fits no integer type"):
        xp.random.default_rng(3).integers(2**64 + 1, dtype=xp.uint64)


def test_habits_from_numpy_work_or_are_told_what_to_use():
    x = xp.asarray([1.26, 2.0])
    assert (round(x[0], 1), round(x[0])) == (1.3, 1)
    for join in (xp.stack, xp.concat):
        with pytest.raises(TypeError, match="as one list"):
            join(x, x)
    for name, instead in xp._hints._INSTEAD.items():
        assert instead.split(",")[0] in xp.__all__
        with pytest.raises(AttributeError, match=f"'{name}'; use {instead}"):
            getattr(xp, name)
