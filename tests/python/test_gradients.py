"""grad and its relatives, in both namespaces."""

import collections
import gc
import math
import operator
import subprocess
import sys
import types
import weakref
from pathlib import Path

import numpy
import pytest

import cltensor as ct
import cltensor.numpy as np

both = pytest.mark.parametrize("xp", [ct, np])


@both
def test_gradients_have_the_form_and_the_classes_of_the_arguments(xp):
    Pair = collections.namedtuple("Pair", "w b")
    tree = {
        "layer": Pair(xp.asarray([1.0, 2.0]), xp.sum(xp.ones(3))),
        "rest": [None, xp.ones(2, dtype=xp.float16)],
    }
    found = xp.grad(lambda p: xp.sum(p["layer"].w ** 2) * p["layer"].b)(tree)
    assert isinstance(found["layer"], Pair)
    assert [type(each) for each in found["layer"]] == [type(each) for each in tree["layer"]]
    assert (found["layer"].w.tolist(), float(found["layer"].b)) == ([6, 12], 5)
    assert found["rest"][0] is None
    assert (found["rest"][1].tolist(), found["rest"][1].dtype) == ([0, 0], xp.float16)


def test_numbers_take_the_namespaces_type():
    assert ct.grad(ct.sin)(1.0).dtype == ct.float32
    assert float(np.grad(np.sin)(1.0)) == pytest.approx(math.cos(1), rel=1e-15)
    assert np.grad(lambda x: (x * x).sum())(numpy.arange(3.0)).tolist() == [0, 2, 4]


@both
def test_a_result_that_no_gradient_reaches_warns(xp):
    original = xp.ones(2)
    for function in (lambda x: 2.0, lambda x: xp.sum(x).item(), lambda x: xp.sum(original)):
        with pytest.warns(RuntimeWarning, match="the gradient is 0") as seen:
            assert xp.grad(function)(original).tolist() == [0, 0]
        assert seen[0].filename == __file__


@both
def test_a_jacobian_has_the_results_axes_and_then_the_arguments(xp):
    t = numpy.arange(6.0).reshape(2, 3) / 4
    decay = xp.jacobian(lambda t, p: p[0] * xp.exp(-p[1] * t), 1)(xp.asarray(t), xp.asarray([2.0, 3.0]))
    assert type(decay) is type(xp.ones(2))
    expected = numpy.stack([numpy.exp(-3 * t), -2 * t * numpy.exp(-3 * t)], axis=-1)
    numpy.testing.assert_allclose(decay, expected, rtol=1e-6)
    rows = xp.jacobian(lambda x: xp.sum(x * x, axis=1))(xp.asarray(t))
    assert rows.tolist() == (2 * numpy.eye(2)[:, :, None] * t).tolist()
    assert xp.jacobian(lambda x: x[:0])(xp.ones(2)).shape == (0, 2)
    with pytest.raises(TypeError, match="one array as its argument, not a dict"):
        xp.jacobian(lambda p: p["x"])({"x": 1.0})
    with pytest.raises(TypeError, match="real floats as its result, not complex"):
        xp.jacobian(lambda x: x * 1j)(1.0)


@both
def test_a_hessian_holds_the_second_derivatives(xp):
    def f(p):
        return p[0] ** 3 * p[1] + 5 * p[1]

    p = xp.asarray([2.0, 3.0])
    assert xp.hessian(f)(p).tolist() == [[36, 12], [12, 0]]
    assert xp.hessian(lambda x: x**3 * xp.arange(3))(2.0).tolist() == [0, 12, 24]
    assert xp.grad(lambda p: xp.hessian(f)(p)[0, 0])(p).tolist() == [18, 12]
    assert type(xp.hessian(xp.sin)(1.0)) is type(xp.grad(xp.sin)(1.0))


@both
def test_argnums_options_and_has_aux(xp):
    def f(a, b, c, *, scale):
        return a * b * c * scale, {"b": b}

    (value, aux), (by_c, by_a) = xp.value_and_grad(f, (-1, 0), has_aux=True)(2.0, 3, 5.0, scale=2)
    assert (float(value), aux, float(by_c), float(by_a)) == (60, {"b": 3}, 12, 30)
    by_a, aux = xp.grad(f, has_aux=True)(2.0, 3, 5.0, scale=1)
    assert (float(by_a), aux) == (15, {"b": 3})


@both
def test_the_function_gets_copies(xp):
    x = xp.asarray([1.0, 2.0])

    def f(a, b):
        a *= b
        a[0] += x[1]
        return xp.sum(a * x)

    assert xp.grad(f)(x, x).tolist() == [1, 4]
    assert x.tolist() == [1, 2]


@both
def test_vjp_can_be_called_again_after_a_write(xp):
    x = xp.asarray([1.0, 2.0])
    (square, count), pull_back = xp.vjp(lambda a: (a * a, xp.argmax(a)), x)
    x[...] = 0
    assert (square.tolist(), int(count)) == ([1, 4], 1)
    assert pull_back((xp.asarray([1.0, 0.0]), None))[0].tolist() == [2, 0]
    assert pull_back((numpy.array([0, 3], "f4"), None))[0].tolist() == [0, 12]
    with pytest.raises(TypeError, match="expected a sequence of 2"):
        pull_back(square)


@both
def test_gradients_nest_without_confusion(xp):
    assert float(xp.grad(xp.grad(lambda x: x**3))(2.0)) == 12
    assert float(xp.grad(lambda x: x * xp.grad(lambda y: x + y)(x))(3.0)) == 1
    assert float(xp.grad(lambda x: x * xp.stop_gradient({"x": x})["x"])(3.0)) == 3


def test_the_parts_of_complex_numbers_may_be_written():
    def f(z):
        z.imag *= z.real
        return np.sum(z.imag + 2 * z.real)

    assert np.grad(f)(np.array([3 + 4j])).tolist() == [6 + 3j]
    assert np.grad(lambda x: abs(x.view(np.complex128)).sum())(
        np.array([3.0, 4.0])
    ).tolist() == pytest.approx([0.6, 0.8])
    with pytest.raises(NotImplementedError, match="a view of float64 as float32 has no gradient"):
        np.grad(lambda x: x.view(np.float32).sum())(np.ones(2))


def test_windows_that_overlap_much():
    windows = np.lib.stride_tricks.sliding_window_view
    expected = numpy.convolve(numpy.ones(61), numpy.arange(40.0))
    assert (
        np.grad(lambda x: np.sum(windows(x, 40) * np.arange(40.0)))(np.ones(100)).tolist()
        == expected.tolist()
    )


@both
def test_a_callers_rule_replaces_the_tapes(xp):
    @xp.custom_vjp
    def clipped(x):
        return x

    clipped.defvjp(lambda x: (clipped(x), None), lambda _, seed: (xp.clip(seed, -1, 1),))
    assert xp.grad(lambda x: xp.sum(clipped(x) ** 2))(xp.asarray([0.25, 3.0])).tolist() == [0.5, 1]

    scaled = xp.custom_vjp(lambda k, p: (k * p["x"], p["y"]), nondiff_argnums=[0])
    scaled.defvjp(
        lambda k, p: (scaled(k, p), ("label", p["y"])),
        lambda k, saved, seeds: ({"x": k * seeds[0] + seeds[1] + saved[1], "y": None},),
    )
    found = xp.grad(lambda p: scaled(10, p)[0])({"x": 1.0, "y": 2.0})
    assert (float(found["x"]), float(found["y"])) == (12, 0)


def with_rule(function, backward, **options):
    ruled = np.custom_vjp(function, **options)
    ruled.defvjp(lambda *arguments, **named: (ruled(*arguments, **named), None), backward)
    return ruled


def test_a_rule_that_would_miss_a_watched_array_fails():
    def tripled(_, seed):
        return (3 * seed,)

    for loss in (
        lambda x, w: with_rule(lambda x: x * w, tripled)(x),
        lambda x, w: with_rule(lambda x, by: x * by, tripled)(x, by=np.exp(w)),
        lambda x, w: np.checkpoint(with_rule(lambda x: x * w, tripled))(x),
        lambda x, w: np.grad(lambda x: with_rule(lambda x: x * w, tripled)(x) ** 2)(2.0),
    ):
        with pytest.raises(NotImplementedError, match="not among the inputs"):
            np.grad(loss, (0, 1))(2.0, 5.0)

    for loss in (
        lambda x, w: with_rule(lambda x: x * np.stop_gradient(w), tripled)(x),
        lambda x, w: with_rule(lambda x: x * (w > 0), tripled)(x),
        lambda x, w: with_rule(np.multiply, lambda _, __, seed: (3 * seed,), nondiff_argnums=[0])(w, x),
        lambda x, w: np.checkpoint(lambda: with_rule(lambda x: x, tripled)(x))(),
    ):
        assert [float(each) for each in np.grad(loss, (0, 1))(2.0, 5.0)] == [3, 0]


def test_a_function_with_a_rule_may_write_its_arguments():
    def double(x):
        x *= 2
        return x

    def square_and_clear(x):
        square = x * x
        x[0] = 0
        return square

    doubled = with_rule(double, lambda _, seed: (2 * seed,))
    assert np.grad(lambda x: doubled(x).sum())(np.ones(2)).tolist() == [2, 2]
    squared = with_rule(square_and_clear, lambda _, seed: (2 * seed,))
    assert np.grad(lambda x: squared(x).sum() + x.sum())(np.ones(2)).tolist() == [2, 3]


def test_a_rule_of_the_wrong_form_is_named():
    for backward in (lambda _, seed: seed, lambda _, seed: None):
        with pytest.raises(TypeError, match="backward function returns a tuple of 1"):
            np.grad(with_rule(np.exp, backward))(1.0)
    unpaired = np.custom_vjp(np.exp)
    unpaired.defvjp(np.exp, lambda _, seed: (seed,))
    with pytest.raises(TypeError, match="forward function returns a pair"):
        np.vjp(unpaired, np.ones(2))


def test_a_constant_argument_may_be_counted_from_the_end():
    scaled = with_rule(np.multiply, lambda by, _, seed: (by * seed,), nondiff_argnums=[-1])
    assert float(np.grad(scaled)(1.0, 3)) == 3


def test_a_callers_kernel_gets_its_rule_from_the_caller():
    twice = ct.define_function("float twice(float x)", "2 * x")
    with pytest.raises(NotImplementedError, match="clt_apply has no gradient"):
        ct.grad(twice)(1.0)
    ruled = ct.custom_vjp(twice)
    with pytest.raises(TypeError, match="call defvjp"):
        ct.grad(ruled)(1.0)
    ruled.defvjp(lambda x: (twice(x), ()), lambda _, seed: (twice(seed),))
    assert float(ct.grad(ruled)(1.0)) == 2
    with pytest.raises(NotImplementedError, match="clt_apply has no gradient"):
        ct.grad(ct.grad(lambda x: ruled(x) ** 2))(1.0)


def test_what_a_rule_raises_arrives_and_nothing_is_kept():
    class Token:
        pass

    def differentiate(token):
        def backward(_, seed):
            raise KeyError(type(token).__name__)

        f = ct.custom_vjp(ct.exp)
        f.defvjp(lambda x: (f(x), None), backward)
        with pytest.raises(KeyError, match="Token"):
            ct.grad(f)(1.0)
        return weakref.ref(token)

    left = differentiate(Token())
    gc.collect()
    assert left() is None
    assert float(ct.grad(ct.square)(3.0)) == 6


@both
def test_a_checkpoint_runs_twice_and_may_close_over_parameters(xp):
    calls = []

    def loss(u, c):
        @xp.checkpoint
        def advance(state, steps):
            calls.append(steps)
            for _ in range(steps):
                state[1:] += c * state[:-1]
            return {"last": state[-1], "steps": steps}

        return advance(u, 1)["last"] * advance(u, steps=1)["last"]

    # The two results are u1 + c u0 and u1 + 2 c u0.
    by_u, by_c = xp.grad(loss, (0, 1))(xp.asarray([1.0, 2.0]), xp.asarray(3.0))
    assert (by_u.tolist(), float(by_c), len(calls)) == ([54, 13], 18, 4)


@pytest.mark.parametrize(
    "make",
    [ct.random.default_rng, lambda seed: ct.random.default_rng(seed, replayable=True), np.random.default_rng],
)
@pytest.mark.parametrize("size", [5, 20000])
def test_a_checkpoint_draws_the_same_numbers_again(make, size):
    def outcome(wrap):
        rng = make(3)
        noisy = wrap(lambda x: x * np.asarray(rng.random(size)))
        gradient = np.grad(lambda x: np.sum(wrap(lambda y: noisy(noisy(y)))(x)))(np.ones(size))
        return gradient.tolist(), rng.random(2).tolist()

    assert outcome(np.checkpoint) == outcome(lambda f: f)


def test_a_checkpoint_sees_the_variables_of_its_first_run():
    def loss(weights):
        def scaled(h):
            return h * w * constant * number

        h = np.ones(())
        for number, w in enumerate(weights, 1):  # noqa: B007
            constant = np.array(4.0 + number)
            h = np.checkpoint(lambda h: scaled(h))(h)
        return h

    assert [float(each) for each in np.grad(loss)([2.0, 3.0])] == [3 * 60, 2 * 60]


def test_a_checkpoint_leaves_the_variables_as_they_are():
    factor = 2
    _, pull_back = np.vjp(np.checkpoint(lambda x: x * factor), 1.0)
    factor = 5
    assert (float(pull_back(1)[0]), factor) == (2, 5)


@pytest.mark.parametrize("wrap", [np.checkpoint, lambda f: np.checkpoint(np.checkpoint(f))])
@pytest.mark.parametrize("dtype", [float, int, bool])
def test_a_checkpoint_fails_if_a_constant_that_it_reads_is_written(wrap, dtype):
    def loss(x, is_written):
        factors = np.ones(2, dtype)
        y = wrap(lambda x: x * factors[1:])(x)
        if is_written:
            factors[1] = 0
        return y.sum()

    assert float(np.grad(loss)(3.0, False)) == 1
    with pytest.raises(ValueError, match=f"type {np.dtype(dtype)} and size 2, has been written since"):
        np.grad(loss)(3.0, True)


def test_a_checkpoint_that_reads_another_watched_array_the_second_time_fails():
    def loss(weights):
        h, layer = np.ones(()), types.SimpleNamespace()
        for layer.w in weights:
            h = np.checkpoint(lambda h: h * layer.w)(h)
        return h

    with pytest.raises(ValueError, match="in its first run, and not in its second"):
        np.grad(loss)([2.0, 3.0])


@pytest.mark.parametrize("write", [operator.setitem, np.add.at])
@pytest.mark.parametrize("index", [0, [0]])
@pytest.mark.parametrize("wrap", [np.checkpoint, lambda f: np.checkpoint(np.checkpoint(f))])
def test_a_checkpoint_writes_only_the_arrays_that_it_is_given(write, index, wrap):
    def loss(x, is_given):
        record = np.zeros(2)
        wrap(lambda x, out=record: write(out, index, x * x))(*((x, record) if is_given else (x,)))
        return record.sum()

    assert float(loss(np.array(3.0), False)) == 9
    assert float(np.grad(loss)(3.0, True)) == 6
    with pytest.raises(NotImplementedError, match="written floats that it has not made"):
        np.grad(loss)(3.0, False)


def test_a_checkpoint_writes_no_argument_that_another_shows():
    @np.checkpoint
    def raise_both(a, b):
        a += 1
        b += 1

    x = np.zeros(4)
    raise_both(x[::2], x[1::2])
    with pytest.raises(ValueError, match="input 1, which shares elements with input 2"):
        raise_both(x[:3], x[1:])
    assert x.tolist() == [1, 1, 1, 1]


def test_a_checkpoint_returns_no_object_that_could_hide_arrays():
    boxed = np.checkpoint(lambda x: types.SimpleNamespace(y=2 * x))
    with pytest.raises(TypeError, match="inside a SimpleNamespace"):
        np.grad(lambda x: boxed(x).y)(1.0)


def test_checkpoints_nest():
    inner = np.checkpoint(lambda x, c: np.sin(x * c))
    assert float(
        np.grad(lambda c: np.checkpoint(lambda x: inner(inner(x, c), c))(np.array(1.0)))(0.5)
    ) == pytest.approx(math.cos(0.5 * math.sin(0.5)) * (math.sin(0.5) + 0.5 * math.cos(0.5)))


@both
def test_elements_may_be_read_and_printed_on_the_way(xp, capsys):
    def f(x):
        while xp.sum(x).item() < 10:
            x = x * 2
        print(x, xp.sum(x), x.tolist(), f"{xp.sum(x):.1f}", float(xp.argmax(x)), int(x[0]))
        return xp.sum(x)

    assert xp.grad(f)(xp.asarray([1.0, 2.0])).tolist() == [4, 4]
    assert "12.0 1.0 4" in capsys.readouterr().out


@both
@pytest.mark.parametrize("convert", [float, complex, math.sqrt, numpy.float64])
def test_a_python_number_is_no_silent_constant(xp, convert):
    with pytest.raises(TypeError, match="would lose the gradient"):
        xp.grad(lambda x: x * abs(convert(x)))(1.0)
    assert float(xp.grad(lambda x: x * abs(convert(xp.stop_gradient(x))))(1.0)) == 1


@pytest.mark.filterwarnings("ignore::cltensor.numpy.HostFallbackWarning")
def test_a_way_through_the_host_fails_by_name():
    with pytest.raises(TypeError, match="would lose the gradient"):
        ct.grad(lambda x: ct.sum(ct.asarray(numpy.asarray(x))))(ct.ones(2))
    with pytest.raises(NotImplementedError, match="roots has no gradient"):
        np.grad(lambda x: abs(np.roots(x)).sum())(np.ones(3))


@both
def test_misuse_is_named_and_ends_the_tape(xp):
    with pytest.raises(TypeError, match="only floats have gradients"):
        xp.grad(xp.square)(3)
    with pytest.raises(TypeError, match=r"one real float, not float\d\d of shape \(2,\)"):
        xp.grad(xp.square)(xp.ones(2))
    with pytest.raises(TypeError, match="argnums=1"):
        xp.grad(xp.square, 1)(3.0)
    with pytest.raises(TypeError, match="returns a pair"):
        xp.grad(xp.square, has_aux=True)(3.0)
    with pytest.raises(TypeError, match="has_aux=True takes a pair"):
        xp.grad(lambda x: (x, 1))(3.0)
    with pytest.raises(TypeError, match="is that of a function"):
        xp.grad(xp.ones(()))
    with pytest.raises(TypeError, match="positional arguments, and the call has none"):
        xp.grad(lambda x: x)(x=3.0)
    escaped = []
    with pytest.raises(ZeroDivisionError):
        xp.grad(lambda x: escaped.append(x) or 1 / 0)(xp.ones(2))
    assert numpy.asarray(escaped[0]).tolist() == [1, 1]


def test_a_step_with_its_gradient_can_be_captured():
    w = np.array([8.0, 4.0])

    def step():
        w[...] -= np.grad(lambda p: np.sum(p * p) / 4)(w)

    graph = ct.capture(step)
    graph.replay()
    assert w.tolist() == [2, 1]


def test_the_example_recovers_the_wave_speeds():
    example = Path(__file__).parents[2] / "examples/wave_speed.py"
    lines = subprocess.check_output([sys.executable, example], text=True).splitlines()
    assert lines[-2].endswith("at speeds 0.4500 and 0.6000")
