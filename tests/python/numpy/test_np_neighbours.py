"""Our arrays among NumPy's, cltensor's and other libraries', and what runs on the host."""

import io
import pickle
import warnings

import numpy
import pytest
from against_numpy import assert_matches, check

import cltensor
import cltensor.numpy as np
from cltensor.numpy import _fallback


@pytest.fixture(autouse=True)
def fallbacks_are_errors():
    _fallback.warned.clear()
    warnings.simplefilter("error", np.HostFallbackWarning)


@pytest.fixture
def allow_fallbacks():
    warnings.simplefilter("ignore", np.HostFallbackWarning)


def test_numpys_own_functions_stay_on_the_device():
    def program(a):
        host = numpy.arange(3.0)
        scaled = numpy.exp(a) * host + host / (a + 1) - numpy.float64(2) * a
        numpy.add.at(scaled, [0, 0], numpy.ones_like(a[0]))
        return numpy.where(host < a, numpy.sum(scaled, 0), numpy.maximum.reduce(a)), numpy.dot(a, host)

    a = np.arange(6.0).reshape(2, 3)
    before = cltensor.counters()["downloads"]
    results = program(a)
    assert cltensor.counters()["downloads"] == before
    assert_matches(results, program(numpy.asarray(a)), ulps=8)


def test_another_librarys_override_gets_its_turn():
    class Other:
        def __array_ufunc__(self, *arguments, **options):
            return "ufunc"

        def __array_function__(self, *arguments):
            return "function"

    class Refusing:
        __array_ufunc__ = None

        def __radd__(self, other):
            return "operator"

    a = np.ones(2)
    assert (numpy.add(a, Other()), numpy.dot(a, Other()), a + Refusing()) == ("ufunc", "function", "operator")


def test_a_name_warns_once_at_the_callers_line_and_gives_device_arrays():
    a = np.array([[2.0, 1], [1, 3]])
    with pytest.warns(np.HostFallbackWarning) as caught:
        results = [np.linalg.qr(a, "raw"), numpy.linalg.qr(a, "raw"), np.roots(p=a[0])]
    assert [str(each.message).split()[0] for each in caught] == ["linalg.qr", "roots"]
    assert {each.filename for each in caught} == {__file__}
    host = numpy.asarray(a)
    assert_matches(results, [numpy.linalg.qr(host, "raw")] * 2 + [numpy.roots(host[0])])


def test_as_an_error_the_warning_comes_every_time():
    for _ in range(2):
        with pytest.raises(np.HostFallbackWarning):
            np.roots(np.ones(2))


def test_what_numpy_writes_on_the_host_reaches_the_device():
    a, out = numpy.arange(4, dtype=numpy.longdouble), np.zeros(8, complex)
    view = out[::2]
    with pytest.warns(np.HostFallbackWarning):
        assert np.fft.fft(a, None, -1, None, view) is view
    assert out.tolist() == [6, 0, -2 + 2j, 0, -2, 0, -2 - 2j, 0]


@pytest.mark.usefixtures("allow_fallbacks")
def test_types_that_the_device_lacks_give_numpys_arrays():
    words = np.array(["b", "a", "c"])
    assert type(words) is numpy.ndarray
    assert words[np.argsort(words)].tolist() == np.sort(words).tolist() == ["a", "b", "c"]
    assert np.where(np.arange(2) > 0, "yes", "no").tolist() == ["no", "yes"]
    assert np.arange(2).astype(str).tolist() == ["0", "1"]
    assert np.zeros(2, [("x", int)]).dtype.names == ("x",)
    assert np.arange("2020-01", "2020-03", dtype="M8[M]").size == 2


@pytest.mark.usefixtures("allow_fallbacks")
def test_masked_arrays_keep_their_masks():
    masked = numpy.ma.array([1.0, 2, 4], mask=[False, True, False])
    assert np.sum(masked) == 5
    assert (np.ones(3) + masked).tolist() == (masked + np.ones(3)).tolist() == [2, None, 5]


@pytest.mark.usefixtures("allow_fallbacks")
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_star_beside_a_matrix_is_the_matrix_product():
    matrix, a = numpy.matrix([[1, 2], [3, 4]]), np.array([[0, 1], [2, 0]])
    assert (matrix * a).tolist() == [[4, 1], [8, 3]]
    assert (a * matrix).tolist() == [[3, 4], [2, 4]]
    assert (a[1, 0] * matrix).tolist() == (matrix * a[1, 0]).tolist() == [[2, 4], [6, 8]]
    assert (a - matrix).tolist() == (-(matrix - a)).tolist() == [[-1, -1], [-1, -4]]


@pytest.mark.usefixtures("allow_fallbacks")
def test_operators_take_scipys_sparse_arrays():
    sparse, a = (
        pytest.importorskip("scipy.sparse").csr_array([[2.0, 0], [0, 4]]),
        np.array([[1.0, 2], [3, 4]]),
    )
    assert (sparse + a).tolist() == (a + sparse).tolist() == [[3, 2], [3, 8]]
    assert (a - sparse).tolist() == (-(sparse - a)).tolist() == [[-1, 2], [3, 0]]
    assert (sparse == a).tolist() == [[False, False], [False, True]]
    assert (a @ sparse).tolist() == [[2, 8], [6, 16]]


def test_what_is_written_through_nditer_reaches_the_array():
    def program(xp):
        a, total, seen = xp.arange(6.0).reshape(2, 3), xp.zeros(()), []
        for count, x in enumerate(xp.nditer(a.T[::-1], op_flags=["readwrite"])):
            x[...] = 2 * x + count
        seen.append(a.copy())
        with xp.nditer(a, ["buffered"], ["readwrite"], ["float32"], casting="same_kind") as each:
            for x in each:
                x += 1
        for x, y in xp.nditer([a, total], ["reduce_ok"], [["readonly"], ["readwrite"]]):
            y += x
        for x in xp.nditer(a[1], op_flags=["writeonly"]):
            x[...] = -1
            break
        seen.append(a.copy())
        each = xp.nditer(a, ["multi_index"], ["readwrite"])
        each.multi_index = (0, 1)
        while not each.finished:
            if each.multi_index[0]:
                a[each.multi_index] = 7
            else:
                each[0] = 8
            each.iternext()
        return a, total, seen

    check(program)
    check(lambda xp: xp.nditer(xp.broadcast_to(xp.ones(2), (2, 2)), op_flags=["readwrite"]))


def test_every_public_name_of_numpy_exists():
    names = {}
    exec("from cltensor.numpy import *", names)
    assert {name for name in numpy.__all__ if not name.startswith("_")} <= set(names)
    with pytest.raises(AttributeError):
        np.no_such_name  # noqa: B018


def test_arrays_share_storage_with_cltensors_in_both_directions():
    x = cltensor.arange(4)
    a = np.asarray(x)
    a[0] = 7
    cltensor.asarray(a[1:])[0] = 8
    assert type(a) is np.ndarray
    assert a.tolist() == x.tolist() == [7, 8, 2, 3]
    assert type(cltensor.exp(a)) is cltensor.Array
    assert (a / x).dtype == numpy.float64
    total = a.sum()
    cltensor.asarray(total)[...] = 0
    assert total == 20


def test_evaluation_takes_our_arrays_and_scalars():
    a = np.linspace(0, 1, 100_000)
    cltensor.prefetch(a)
    b = np.exp(a) - 1
    total = b.sum()
    assert "exp" in cltensor.explain(total)
    cltensor.eval(b, total)
    cltensor.wait()
    assert "device" in cltensor.residency(b) & cltensor.residency(total)


def test_a_captured_function_replays_on_new_elements():
    def step(a):
        return a / a.sum() * a[0], a[a.argmax()]

    a = np.array([1.0, 3.0])
    graph = cltensor.capture(step, a)
    a[...] = [6, 2]
    assert_matches(graph.replay(), step(numpy.array([6.0, 2.0])))


def test_a_result_is_on_the_device_of_its_operands():
    device = cltensor.open_device()
    a = np.ones((2, 2), device=device)
    results = [a + [1, 2], np.where([True, False], a, 0), a[[0]], np.zeros_like(a), np.dot([1, 2], a)]  # noqa: RUF005
    results += [np.array([a[0], [3, 4]]), np.clip(a, [0, 0], 2), np.linspace(a[0], 2), np.full(2, a[0, 0])]
    results += [np.clip([1, 5], 2, [3, 3], out=a[0])]
    assert [each.device for each in results] == [device] * len(results)
    assert np.asarray(a, device=cltensor.default_device()).device is cltensor.default_device()


def test_files_and_text(tmp_path):
    def program(xp):
        a, text = xp.arange(6.0).reshape(2, 3).T, io.StringIO()
        xp.save(tmp_path / "a.npy", a)
        numpy.savez(tmp_path / "both.npz", a=a, total=a.sum())
        xp.savetxt(text, a)
        with xp.load(tmp_path / "both.npz") as both:
            stored = both["a"].tolist(), both["total"].tolist()
        return (
            xp.load(tmp_path / "a.npy"),
            stored,
            xp.loadtxt(text.getvalue().splitlines()),
            xp.array2string(a),
        )

    check(program)


def test_a_pickle_names_only_public_functions():
    assert b"cltensor.numpy._" not in pickle.dumps([np.ones(2), np.ones(2)[0]])


def test_numpy_testing_takes_our_arrays():
    np.testing.assert_allclose(np.ones(3) / 3, [1 / 3] * 3)
    np.testing.assert_array_equal(np.arange(3), np.arange(3.0))
    with pytest.raises(AssertionError):
        np.testing.assert_allclose(np.ones(3).sum(), 4)


@pytest.mark.usefixtures("allow_fallbacks")
def test_matplotlib_draws_the_same_picture():
    figure_module = pytest.importorskip("matplotlib.figure")

    def picture(xp):
        x = xp.linspace(0, 3, 13)
        figure = figure_module.Figure((4, 3))
        lines, points, image, bars = figure.subplots(2, 2).flat
        lines.plot(x, x * x)
        lines.fill_between(x, x, -x, where=x > 1)
        lines.axhline(x.mean())
        lines.set_xlim(x.min(), x.max())
        points.scatter(x, -x, s=x * 9, c=x)
        points.errorbar(x, x, x / 4)
        image.imshow(xp.outer(x, x))
        image.contour(*xp.meshgrid(x, x), xp.outer(x, x))
        bars.hist(x, 4)
        bars.bar(xp.arange(3), x[:3])
        figure.savefig(pixels := io.BytesIO(), format="raw")
        return pixels.getvalue()

    assert picture(np) == picture(numpy)


def test_pandas_takes_our_arrays_and_keeps_its_own():
    pandas = pytest.importorskip("pandas")

    def tables(xp):
        a = xp.arange(6.0).reshape(3, 2)
        frame = pandas.DataFrame(a, columns=["x", "y"], index=xp.arange(3))
        frame["z"] = a[:, 0] * a[:, 1]
        frame["w"] = frame["x"] * a[:, 1] + a[:, 0] * frame["y"] - a.sum()
        frame["root"] = xp.sqrt(frame["x"])
        frame["mean"] = xp.mean(frame["y"])
        return [
            frame[frame["x"] > a[0, 1]],
            pandas.DataFrame({"a": a[0], "b": pandas.Series(a[1])}),
            frame.iloc[xp.arange(2)],
        ]

    for ours, theirs in zip(tables(np), tables(numpy), strict=True):
        pandas.testing.assert_frame_equal(ours, theirs)
    assert_matches(np.asarray(pandas.Series([1, 2])), numpy.array([1, 2]))


def test_a_fallback_ends_though_an_argument_hides_a_device_array():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", np.HostFallbackWarning)
        roots = np.roots(np.poly1d(np.array([1.0, -3.0, 2.0])))
    numpy.testing.assert_allclose(numpy.sort(roots), [1, 2])
