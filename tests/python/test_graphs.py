"""Capture and replay."""

import pickle
import threading

import numpy as np
import pytest

import cltensor as ct


def test_a_replay_sees_new_arrays_scalars_and_offsets():
    data = np.arange(12, dtype=np.float32).reshape(6, 2)
    x, rate, start = ct.asarray(data), ct.asarray(1.0), ct.asarray(0)
    graph = ct.capture(lambda: x[ct.window(start, 2)] * rate)
    for step in range(1, 4):
        x[...], rate[...], start[...] = data + step, step / 2, step
        np.testing.assert_array_equal(graph.replay(), (data + step)[step : step + 2] * step / 2)
    start[...] = 5
    with pytest.raises(IndexError, match="index 5"):
        graph.replay().tolist()


def test_a_replay_repeats_writes_to_its_inputs():
    def double(x):
        x *= 2

    x = ct.asarray([1.0, 2.0])
    graph = ct.capture(double, x)
    assert graph.replay() is None
    assert x.tolist() == [4, 8]


def test_a_capture_that_raises_leaves_the_device_as_it_was():
    x = ct.asarray([1.0, 2.0])
    with pytest.raises(ValueError, match="during a capture"):
        ct.capture(lambda: x * float(x[0]))
    with pytest.raises(ValueError, match="capturing already"):
        ct.capture(lambda: ct.capture(lambda: x).outputs)
    with pytest.raises(TypeError, match="not int"):
        ct.capture(lambda: (x, 1))
    assert x.tolist() == [1, 2]


def test_other_threads_are_not_captured():
    x, seen = ct.asarray([1.0, 2.0]), []

    def work():
        thread = threading.Thread(target=lambda: seen.append((x * 2).tolist()))
        thread.start()
        thread.join()
        return x * 2, x

    graph = ct.capture(work)
    x[...] = 3
    assert [each.tolist() for each in graph.replay()] == [[6, 6], [3, 3]]
    assert seen == [[2, 4]]


def each_distribution(rng):
    return rng.random(5), rng.normal(size=5), rng.integers(1000, size=5), rng.bits(5), rng.permutation(9)


def lists(arrays):
    return [each.tolist() for each in arrays]


@pytest.mark.filterwarnings("error")
def test_each_replay_draws_what_another_call_would():
    rng, plain = ct.random.default_rng(5, replayable=True), ct.random.default_rng(5)
    pending, expected = rng.random(5), plain.random(5)
    graph = ct.capture(each_distribution, rng)
    assert lists(graph.outputs) == lists(each_distribution(plain))
    for _ in range(2):
        assert lists(graph.replay()) == lists(each_distribution(plain))
        assert rng.random(5).tolist() == plain.random(5).tolist()
    assert pending.tolist() == expected.tolist()
    assert rng.draws == plain.draws == 18
    rng.draws = plain.draws = 2
    assert lists(graph.replay()) == lists(each_distribution(plain))


@pytest.mark.filterwarnings("error")
def test_a_replayable_generator_stays_so_in_a_pickle():
    rng, plain = ct.random.default_rng(5, replayable=True), ct.random.default_rng(5)
    rng.draws, plain.draws = 7, 8
    graph = ct.capture(pickle.loads(pickle.dumps(rng)).random, 5)
    assert graph.replay().tolist() == plain.random(5).tolist()


@pytest.mark.parametrize("made_inside", [False, True])
def test_a_capture_warns_of_random_numbers_that_it_will_repeat(made_inside):
    plain = ct.random.default_rng(5)
    with pytest.warns(RuntimeWarning, match="replayable=True") as caught:
        graph = ct.capture(
            lambda: (ct.random.default_rng(5, replayable=True) if made_inside else plain).random(5)
        )
    assert caught[0].filename == __file__
    assert graph.replay().tolist() == ct.random.default_rng(5).random(5).tolist()
