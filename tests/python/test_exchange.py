"""Elements in and out: sequences, buffers, NumPy, DLPack, pickles, text and files."""

import array
import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
import safetensors.numpy
from oracle import assert_same

import cltensor as xp

NAMES = ["float16", *xp.__array_namespace_info__().dtypes()]


def counting(dtype="int32", shape=(2, 3, 4)):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


@pytest.mark.parametrize("name", NAMES)
def test_every_type_makes_each_round_trip(name):
    values = counting(name) * (1 - 2j if "complex" in name else True)
    x = xp.asarray(values)
    assert x.dtype is getattr(xp, name)
    assert x.tolist() == values.tolist()
    assert type(x[1, 2, 3].item()) is type(values[1, 2, 3].item())
    assert_same(x, values)
    assert_same(xp.asarray(values.tolist(), dtype=values.dtype), values)
    assert_same(pickle.loads(pickle.dumps(x)), values)
    assert_same(xp.from_dlpack(values), values)
    np.testing.assert_array_equal(np.from_dlpack(x), values, strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (1, 1)])
def test_rank_0_and_empty_arrays_make_each_round_trip(shape):
    values = np.ones(shape, np.float32)
    for x in xp.asarray(values), xp.from_dlpack(values), xp.asarray(values, copy=False):
        assert x.tolist() == values.tolist()
        assert_same(pickle.loads(pickle.dumps(x)), values)
        assert np.from_dlpack(x).shape == shape


def test_bfloat16_reaches_python_as_float32():
    x = xp.asarray([1.0, 1.00390625, 3.14], dtype=xp.bfloat16)
    assert x.tolist() == [1, 1, 3.140625]
    assert np.asarray(x).dtype == np.float32
    assert pickle.loads(pickle.dumps(x)).dtype is xp.bfloat16


@pytest.mark.parametrize(
    ("given", "dtype", "values"),
    [
        (True, xp.bool, True),
        ([True, 2], xp.int64, [1, 2]),
        (((1, 2.5), [3, 4]), xp.float32, [[1, 2.5], [3, 4]]),
        ([1, 1j], xp.complex64, [1, 1j]),
        ([[], []], xp.float32, [[], []]),
        (range(3), xp.int64, [0, 1, 2]),
        (b"ab", xp.uint8, [97, 98]),
        (array.array("h", [-1, 2]), xp.int16, [-1, 2]),
        (np.int8(3), xp.int8, 3),
        ([np.int8(3), np.uint8(200)], xp.int16, [3, 200]),
        ([[np.float16(1.5)], [np.True_]], xp.float16, [[1.5], [1]]),
        ([np.uint64(2**64 - 1), 1], xp.uint64, [2**64 - 1, 1]),
        ([2**63, 1], xp.uint64, [2**63, 1]),
        (counting(shape=(2, 3)).T[::-1], xp.int32, [[2, 5], [1, 4], [0, 3]]),
        ([np.ones(2, np.int16), np.zeros(2, np.int16)], xp.int16, [[1, 1], [0, 0]]),
    ],
)
def test_asarray_infers_type_and_shape(given, dtype, values):
    x = xp.asarray(given)
    assert (x.dtype, x.tolist()) == (dtype, values)


@pytest.mark.parametrize(
    "given",
    [
        [np.float64(1e300)],
        [[np.float64(1e-300), 0.1], [np.float32(2), 2**40 + 1]],
        (np.complex128(1e300j), 0.1),
        [np.ones(2), [0.1, 1e300]],
    ],
)
def test_numpys_wide_scalars_keep_their_type_in_a_list(given):
    xp.zeros(1, xp.float64)
    assert_same(xp.asarray(given), np.asarray(given))


@pytest.mark.parametrize("name", NAMES)
def test_big_endian_arrays_are_converted(name):
    values = (counting(name) * (1 - 2j if "complex" in name else True)).T[::-1]
    swapped = values.astype(values.dtype.newbyteorder(">"))
    for x in xp.asarray(swapped), xp.asarray(swapped, swapped.dtype), xp.from_dlpack(swapped, copy=True):
        assert_same(x, values)
    if values.itemsize > 1:
        with pytest.raises(ValueError, match="big-endian"):
            xp.asarray(swapped, copy=False)


def test_asarray_refuses_what_is_no_array():
    endless = []
    endless.append(endless)
    for ragged in [[1], [2, 3]], [1, [2]], endless:
        with pytest.raises(ValueError, match=r"lengths|shape|nested"):
            xp.asarray(ragged)
    for foreign in "12", [1, None], {1: 2}, np.array(["a"]), np.array([None]):
        with pytest.raises(TypeError, match=r"cannot make|format"):
            xp.asarray(foreign)
    with pytest.raises(ValueError, match="copy"):
        xp.asarray([1], copy=False)


def test_asarray_and_numpy_take_snapshots():
    values = counting()
    x = xp.asarray(values)
    later, snapshot = x + 1, np.asarray(x)
    values[...] = -1
    x[...] = -2
    assert_same(later, counting() + 1)
    np.testing.assert_array_equal(snapshot, counting())


SHARING = [xp.from_dlpack, lambda values: xp.asarray(values, copy=False)]


@pytest.mark.parametrize("share", SHARING)
def test_shared_memory_carries_writes_both_ways(share):
    values = counting()
    view = values.T[::-1, 1:]
    x = share(view)
    x += 100
    before = x * 1
    xp.sync(x)
    expected = counting()
    expected[:, 1:] += 100
    np.testing.assert_array_equal(values, expected)
    view[...] = 7
    assert_same(x * 1, np.full(view.shape, 7, np.int32))
    assert_same(before, expected.T[::-1, 1:])


@pytest.mark.parametrize("share", SHARING)
def test_shared_memory_lives_as_long_as_its_last_reader(share):
    values = counting()
    alive = weakref.ref(values)
    pending = share(values) * 1
    del values
    gc.collect()
    assert alive() is not None
    assert_same(pending, counting())
    del pending
    xp.wait()
    assert alive() is None


@pytest.mark.parametrize("share", SHARING)
def test_read_only_memory_stays_read_only(share):
    values = counting()
    values.flags.writeable = False
    x = share(values)
    with pytest.raises(ValueError, match=r"read"):
        x[0] = 1
    assert not np.from_dlpack(x).flags.writeable
    assert np.from_dlpack(x, copy=True).flags.writeable


def test_a_broadcast_view_is_exported_read_only():
    exported = np.from_dlpack(xp.broadcast_to(xp.asarray([1, 2]), (3, 2)))
    assert (exported.tolist(), exported.flags.writeable) == ([[1, 2]] * 3, False)


def test_from_dlpack_with_copy_takes_a_snapshot():
    values = counting()
    x = xp.from_dlpack(values, copy=True)
    values[...] = 0
    assert_same(x, counting())


def test_an_export_shares_memory_and_outlives_the_array():
    x = xp.asarray(counting()) * 1
    exported, copied = np.from_dlpack(x[:, ::-1]), np.from_dlpack(x, copy=True)
    exported[0, 0, 0] = -1
    assert int(x[0, 2, 0]) == -1
    x[1] = 5
    xp.sync(x)
    del x
    gc.collect()
    assert (exported[1] == 5).all()
    np.testing.assert_array_equal(copied, counting())


class Unversioned:
    """A producer from before DLPack 1.0."""

    def __init__(self, x):
        self.x = x

    def __dlpack__(self, stream=None):
        return self.x.__dlpack__()


def test_dlpack_before_version_1_works_both_ways():
    assert_same(xp.from_dlpack(Unversioned(counting())), counting())
    np.testing.assert_array_equal(np.from_dlpack(Unversioned(xp.asarray(counting()))), counting())


@pytest.mark.parametrize("producer", [lambda values: values, Unversioned])
@pytest.mark.parametrize("view", [np.s_[...], np.s_[::-1, 1:, ::-2], np.s_[1, 2, 3, ...]])
def test_misaligned_memory_is_copied_unless_that_is_forbidden(producer, view):
    values = np.zeros(97, np.uint8)[1:].view(np.int32).reshape(2, 3, 4)
    values[...] = counting()
    copies = [xp.from_dlpack(producer(values[view]), copy=copy) for copy in (True, None)]
    with pytest.raises(ValueError, match="not aligned"):
        xp.from_dlpack(producer(values[view]), copy=False)
    alive = weakref.ref(values.base)
    values[...] = 0
    del values
    gc.collect()
    assert alive() is None
    for x in copies:
        assert_same(x, counting()[view])


def test_a_field_of_packed_records_is_copied():
    records = np.array([(1, 10), (2, 20)], "u1, i4")
    assert xp.from_dlpack(records["f1"], copy=True).tolist() == [10, 20]


def test_a_capsule_that_nobody_takes_is_freed_but_not_before_it_is_dropped():
    values = counting()
    alive = weakref.ref(values)
    capsule = xp.from_dlpack(values).__dlpack__()
    del values
    gc.collect()
    assert alive() is not None
    del capsule
    gc.collect()
    assert alive() is None


def test_exceptions_pass_through_dlpack():
    with pytest.raises((BufferError, RuntimeError), match="dtype"):
        np.from_dlpack(xp.zeros(2, dtype=xp.bfloat16))
    with pytest.raises(IndexError):
        np.from_dlpack(xp.zeros(2))[5]
    with pytest.raises(BufferError, match="host memory"):
        xp.zeros(2).__dlpack__(dl_device=(2, 0))


def test_copies_do_not_share_writes():
    x = xp.asarray([1, 2])
    copies = [copy.copy(x), copy.deepcopy(x), x.copy(), xp.asarray(x, copy=True), x.astype(x.dtype)]
    assert xp.asarray(x) is x.astype(x.dtype, copy=False) is x
    x[0] = 9
    assert [each.tolist() for each in copies] == [[1, 2]] * 5


@pytest.mark.parametrize(
    "values",
    [
        counting(),
        counting("float32") / 7,
        counting("bool"),
        counting(shape=(50, 60)),
        counting(shape=(2,) * 9),
    ],
)
def test_arrays_print_like_numpy(values):
    assert str(xp.asarray(values)) == str(values)


def test_repr_names_the_type_and_format_takes_a_number():
    assert repr(xp.asarray([[1.5, 2], [3, 4]])) == repr(np.float32([[1.5, 2], [3, 4]])).replace(
        "array", "Array"
    )
    assert f"{xp.asarray(0.125):.2e} {xp.asarray([1])}" == "1.25e-01 [1]"


def test_npy_files_go_both_ways(tmp_path):
    xp.save(tmp_path / "ours.npy", xp.asarray(counting()).T)
    np.testing.assert_array_equal(np.load(tmp_path / "ours.npy"), counting().T, strict=True)
    np.save(tmp_path / "theirs.npy", counting().T)
    assert_same(xp.load(tmp_path / "theirs.npy"), counting().T)


ARRAYS = {"weights": counting("float32"), "größe": counting("uint8", (5,))}


@pytest.mark.parametrize("format", [None, "npz_compressed"])
def test_npz_files_go_both_ways(tmp_path, format):
    xp.save(tmp_path / "ours.npz", ARRAYS, format=format)
    with np.load(tmp_path / "ours.npz") as theirs:
        np.testing.assert_equal(dict(theirs), ARRAYS)
    np.savez(tmp_path / "theirs.npz", **ARRAYS)
    with xp.load(tmp_path / "theirs.npz") as file:
        assert file.entries == {"weights": (xp.float32, (2, 3, 4)), "größe": (xp.uint8, (5,))}
        assert file.get("absent") is None
        loaded = file["größe"]
    assert_same(loaded, ARRAYS["größe"])
    with pytest.raises(ValueError, match="closed"):
        file["weights"]


def test_safetensors_files_go_both_ways(tmp_path):
    path = tmp_path / "model.safetensors"
    xp.save(path, {name: xp.asarray(values) for name, values in ARRAYS.items()}, metadata={"a": ""})
    np.testing.assert_equal(safetensors.numpy.load_file(path), ARRAYS)
    assert xp.load(path).metadata == {"a": ""}
    safetensors.numpy.save_file(ARRAYS, path, metadata={"step": "7"})
    file = xp.load(path)
    assert (file.format, file.metadata, set(file)) == ("safetensors", {"step": "7"}, set(ARRAYS))
    assert_same(file["weights"], ARRAYS["weights"])


def test_shards_load_as_one_mapping(tmp_path):
    index = tmp_path / "model.safetensors.index.json"
    xp.save(index, ARRAYS, shard_bytes=64)
    assert len(list(tmp_path.glob("*.safetensors"))) == 2
    np.testing.assert_equal({name: np.asarray(x) for name, x in xp.load(index).items()}, ARRAYS)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "broken.npy").write_bytes(b"\x93NUMPY\x01\x00\xff")
    with pytest.raises(OSError, match=r"broken\.npy"):
        xp.load(tmp_path / "broken.npy")
