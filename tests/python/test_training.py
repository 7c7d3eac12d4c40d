"""Cross-entropy, dropout and the optimizers from Python. The C suites have the cases of each."""

import numpy as np
import pytest

import cltensor as ct
import cltensor.numpy as cnp
from cltensor import nn, optim

LOGITS = np.float32([[1, 2, 4], [0, -3, 0.5], [2, 2, 2], [9, 0, 1]])
LABELS = [2, 0, 1, 1]


@pytest.mark.parametrize("xp", [ct, cnp])
def test_cross_entropy_takes_every_option(xp):
    weights, logarithms = np.float32([1, 2, 3]), LOGITS - np.log(np.exp(LOGITS).sum(1, keepdims=True))
    losses = -((0.75 * np.eye(3)[LABELS] + 0.25 / 3) * weights * logarithms).sum(1) * [1, 0, 1, 1]
    arrays = xp.asarray(LOGITS), xp.asarray(LABELS), xp.asarray(weights)
    for reduction, expected in {"none": losses, "sum": losses.sum(), "mean": losses.sum() / 7}.items():
        result = nn.cross_entropy(*arrays, ignore_index=0, reduction=reduction, label_smoothing=0.25)
        np.testing.assert_allclose(np.asarray(result), expected, rtol=1e-5)
    result = nn.cross_entropy(arrays[0][None], [LABELS], channels_last=True)
    assert float(result) == pytest.approx(-logarithms[range(4), LABELS].mean())
    with pytest.raises(ValueError, match="reduction is one of"):
        nn.cross_entropy(*arrays, reduction="max")


def test_dropout_takes_one_draw_and_none_outside_training():
    x, generator = ct.ones(1000), ct.random.default_rng(3)
    assert nn.dropout(x, 0.5, False, generator=generator) is x
    dropped = nn.dropout(x, generator=generator)
    assert dropped.tolist() == ct.where(ct.random.default_rng(3).random(1000) < 0.5, 0.0, 2.0).tolist()
    assert generator.draws == 1
    with pytest.raises(TypeError, match="default_rng"):
        nn.dropout(x, generator=np.random.default_rng())


@pytest.mark.parametrize("xp", [ct, cnp])
def test_a_step_updates_a_tree_in_place(xp):
    def array(*values):
        return xp.asarray(np.float32(values))

    params = {"w": array(1, 2), "rest": [array(4), None]}
    optimizer = optim.SGD(params, 0.5, weight_decay={"rest": [0, None], "w": 1})
    optimizer.step({"rest": [array(2), None], "w": array(1, 1)})
    assert (params["w"].tolist(), params["rest"][0].tolist()) == ([0, 0.5], [3])
    optimizer.lr = ct.asarray(1.0)
    optimizer.step(params)
    assert (params["w"].tolist(), params["rest"][0].tolist()) == ([0, -0.5], [0])
    with pytest.raises(TypeError, match="expected a dict"):
        optimizer.step([array(1, 1), array(2)])


def test_adamw_has_pytorchs_defaults_and_a_state_that_a_file_restores(tmp_path):
    x = ct.asarray([1.0, -2.0, 3.0])
    first = optim.AdamW(x)
    first.step(ct.asarray([0.5, 0.25, -4.0]))
    ct.save(tmp_path / "state.safetensors", first.state_dict())
    second = optim.AdamW(x)
    second.load_state_dict(ct.load(tmp_path / "state.safetensors"))
    second.step(ct.asarray([-1.0, 0.25, 1.0]))
    # From PyTorch 2.13.
    np.testing.assert_allclose(x.tolist(), [0.99934608, -2.0019598, 3.00140929], rtol=1e-6)
    assert list(second.state_dict()) == ["step", "0.exp_avg", "0.exp_avg_sq"]
    with pytest.raises(ValueError, match="only one of the two states has"):
        optim.SGD(x).load_state_dict(first.state_dict())


def test_zero_is_no_request_for_a_default():
    x = ct.asarray([1.0])
    optimizer = optim.AdamW(x, 0.25, (0, 0), eps=0, weight_decay=0)
    for gradient in 1e-12, -8.0, -3.0:
        optimizer.step(ct.asarray([gradient]))
    assert float(x[0]) == pytest.approx(1.25)


def test_clipping_writes_to_the_gradients():
    grads = {"a": cnp.array([3, 0], "f4"), "b": (ct.asarray([-4.0]),)}
    assert float(optim.get_total_norm(grads, 1)) == 7
    assert float(optim.clip_grad_norm_(grads, 1)) == pytest.approx(5)
    assert [*grads["a"].tolist(), *grads["b"][0].tolist()] == pytest.approx([0.6, 0, -0.8])


def test_a_captured_step_with_dropout_trains_on_after_a_bad_label():
    w, labels = ct.zeros((3, 3)), ct.asarray(LABELS)
    x, generator = ct.asarray(LOGITS), ct.random.default_rng(0, replayable=True)
    optimizer = optim.AdamW(w, 0.05)

    def step():
        def loss(w):
            return nn.cross_entropy(nn.dropout(x, 0.1, generator=generator) @ w, labels)

        value, grad = ct.value_and_grad(loss)(w)
        optimizer.step(grad)
        return value

    graph = ct.capture(step)
    before, labels[0] = w.tolist(), 3
    with pytest.raises(IndexError, match="index 3"):
        float(graph.replay())
    assert w.tolist() == before
    labels[0] = 2
    losses = [float(graph.replay()) for _ in range(30)]
    assert np.median(losses[-10:]) < 0.6 * np.log(3)
    assert (int(optimizer.state_dict()["step"]), generator.draws) == (31, 32)


def test_a_step_on_parameters_that_a_tape_follows_fails_by_name():
    x = ct.asarray([1.0])

    def loss(x):
        optim.SGD(x).step(ct.ones(1))
        return x.sum()

    with pytest.raises(NotImplementedError, match="optimizer_step"):
        ct.grad(loss)(x)


def test_on_a_gpu_the_products_read_a_gradient_with_aligned_rows(run_python):
    script = """
        import cltensor as ct
        x, w = (ct.ones((rows, 64), dtype=ct.bfloat16) for rows in (64, 1001))
        ct.eval(ct.grad(lambda x: ct.nn.cross_entropy(ct.nn.linear(x, w), [0] * 64))(x))
    """
    log = run_python(script, CLTENSOR_SCHEDULE="gpu", CLTENSOR_LOG="1").stderr
    assert "(64, 1008) bfloat16" in log


def test_an_optimizer_takes_iterators_and_a_dicts_values():
    params = {"w": ct.ones(2), "b": ct.ones(1)}
    optim.SGD(params.values(), lr=0.25).step(2 * x for x in params.values())
    assert [x.tolist() for x in params.values()] == [[0.5, 0.5], [0.5]]


def test_pytorchs_habits_get_a_hint():
    for module, name, instead in [
        (nn, "conv2d", "conv"),
        (optim, "Adam", "AdamW"),
        (ct.random, "seed", "default_rng"),
    ]:
        with pytest.raises(
            AttributeError, match=f"'{module.__name__}' has no attribute '{name}'; use {instead}"
        ):
            getattr(module, name)
    for normalize in (nn.layer_norm, nn.rms_norm):
        with pytest.warns(RuntimeWarning, match=r"\(3,\) is taken as the weight"):
            normalize(ct.ones((2, 3)), (3,))


def test_a_mistake_in_saving_parameters_is_named(tmp_path):
    params = {"w": ct.ones(2)}
    with pytest.raises(TypeError, match="the file first"):
        ct.save(params, tmp_path / "model.npz")
    with pytest.raises(TypeError, match="'layer' is a mapping"):
        ct.save(tmp_path / "model.npz", {"layer": params})
