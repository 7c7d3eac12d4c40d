"""Loading and saving: .npy, .npz, safetensors and sharded safetensors."""

from __future__ import annotations

import contextlib
import ctypes
import difflib
import functools
import itertools
import math
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from ctypes import c_char_p
from typing import Any, NamedTuple, TypeAlias, final

from ._arguments import text
from ._array import Array
from ._calls import choice, command, operation, query
from ._core import Handle
from ._creation import asarray
from ._device import DeviceLike, as_device
from ._dtypes import DType

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]

# In the order of clt_file_format.
_FORMATS = (None, "npy", "npz", "npz_compressed", "safetensors", "sharded")

# How the library spells U+0000 in a value of the metadata.
_HIDDEN_NUL = b"\xc0\x80"

# A container's share of the memory, under cgroups 2 and 1.
_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def _texts(texts: Iterable[bytes] | None) -> Any:
    """A NULL-terminated list of strings."""
    if texts is None:
        return None
    converted = list(map(text, texts))
    return (c_char_p * (len(converted) + 1))(*converted)


_save = command("clt_save")
_save_many = command("clt_save_many", format=choice("format", *_FORMATS), names=_texts, metadata=_texts)
_save_sharded = command("clt_save_sharded", names=_texts, metadata=_texts)
_open = query("clt_file_open", released_by="clt_file_close")
_load = operation("clt_file_load")
_read = operation("clt_file_read")
_format_of = query("clt_file_format_of")
_count = query("clt_file_count")
_name = query("clt_file_name")
_dtype = query("clt_file_dtype")
_dtype_name = query("clt_file_dtype_name")
_shape = query("clt_file_shape")
_metadata = query("clt_file_metadata")


def _decode(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def _encode(text: object, what: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"{what} must be text, not {type(text).__name__}")
    return text.encode()


def _pairs(metadata: Mapping[str, str]) -> Iterator[bytes]:
    if not hasattr(metadata, "items"):
        raise TypeError(f"metadata must be a mapping of text to text, not {type(metadata).__name__}")
    for key, value in metadata.items():
        yield _encode(key, f"the metadata key {key!r}")
        yield _encode(value, f"the value of the metadata {key!r}").replace(b"\0", _HIDDEN_NUL)


@functools.cache
def _host_memory() -> int:
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _MEMORY_LIMITS:
        with contextlib.suppress(OSError, ValueError), open(path) as limit:
            sizes.append(int(limit.read()))
    return min(sizes)


class MissingEntryError(KeyError):
    """Looks for the nearest name only when it is shown, so that `File.get` stays quick."""

    names: Iterable[str] = ()

    def __str__(self) -> str:
        typed = str(self.args[0]).lower()
        names = {name.lower(): name for name in self.names}
        # A prefix such as "model." or "transformer." is often left out.
        near = [name for name in names if name.endswith((f".{typed}", f"/{typed}")) or name == typed]
        near = difflib.get_close_matches(typed, near or names, 1, 0 if near else 0.6)
        return super().__str__() + (f"; did you mean {names[near[0]]!r}?" if near else "")


class Entry(NamedTuple):
    dtype: DType | str  # the file's own name for a type that cltensor lacks
    shape: tuple[int, ...]


@final
class File(Mapping[str, Array]):
    """The arrays of an open file, by name. Each look-up loads one; `entries` describes them unloaded.

    A look-up raises OSError if the file has been rewritten since it was opened. `load` describes `mmap`.
    """

    def __init__(self, path: Path, device: DeviceLike = None, *, mmap: bool | None = None) -> None:
        os.stat(path)  # for FileNotFoundError and its kin
        self._device = as_device(device)
        self._lock = threading.RLock()
        handle = _open(path, device=self._device)
        self._handle: Handle | None = handle
        self.format = str(_FORMATS[_format_of(handle)])
        self.entries = {_decode(_name(handle, at)): self._entry(at) for at in range(_count(handle))}
        listed: Any = ctypes.cast(_metadata(handle), ctypes.POINTER(c_char_p))
        pairs = itertools.takewhile(lambda each: each is not None, listed)
        texts = [_decode(each.replace(_HIDDEN_NUL, b"\0")) for each in pairs]
        self.metadata = dict(zip(texts[::2], texts[1::2], strict=True))
        self._maps = self._bytes() > _host_memory() // 4 if mmap is None else mmap

    def _bytes(self) -> int:
        entries = self.entries.values()
        return sum(math.prod(shape) * dtype.itemsize for dtype, shape in entries if isinstance(dtype, DType))

    def _entry(self, at: int) -> Entry:
        dtype = _dtype(self._handle, at) or _decode(_dtype_name(self._handle, at))
        return Entry(dtype, _shape(self._handle, at))

    def __getitem__(self, name: str) -> Array:
        if name not in self.entries:
            error = MissingEntryError(name)
            error.names = self.entries
            raise error
        with self._lock:
            if self._handle is None:
                raise ValueError("the file is closed")
            take = _load if self._maps else _read
            return take(self._handle, name.encode(errors="surrogateescape"), device=self._device)

    def __contains__(self, name: object) -> bool:
        return name in self.entries

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __repr__(self) -> str:
        return f"<cltensor.File of {len(self)} arrays, {self.format}>"

    def close(self) -> None:
        """Arrays that were loaded stay valid."""
        with self._lock:
            self._handle = None

    def __enter__(self) -> File:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def load(file: Path, /, *, device: DeviceLike = None, mmap: bool | None = None) -> Any:
    """The array of an .npy file, or a File for .npz, safetensors or an index of shards, by its content.

    With `mmap`, the large arrays of an .npy or safetensors file of 64 MiB or more are mapped, not copied.
    While those live, to rewrite the file in place, as numpy.save does, can kill the process. By default they
    are mapped only if all the file's arrays pass a quarter of the host's memory.
    """
    opened = File(file, device, mmap=mmap)
    if opened.format != "npy":
        return opened
    with opened:
        return opened[""]


def save(
    file: Path,
    arrays: Array | Mapping[str, Array],
    /,
    *,
    format: str | None = None,
    metadata: Mapping[str, str] | None = None,
    shard_bytes: int | None = None,
) -> None:
    """Writes one array as .npy, or a mapping as "npz", "npz_compressed" or "safetensors", atomically.

    Without `format` the extension decides. Only safetensors has `metadata`. With `shard_bytes`, `file` is the
    index, STEM.safetensors.index.json, and shards of at most that size are written beside it.
    """
    if isinstance(arrays, str | os.PathLike):
        raise TypeError("save takes the file first, and then the arrays")
    file = os.fsdecode(file)
    if not isinstance(arrays, Mapping):
        if file.lower().endswith((".npz", ".safetensors")):
            raise ValueError(f"{file}: that format names its arrays; give a mapping of names to arrays")
        if format not in (None, "npy") or metadata is not None or shard_bytes is not None:
            raise ValueError("one array is saved as .npy, with no options; give a mapping of names to arrays")
        _save(file, asarray(arrays))
        return
    names, values = [_encode(name, f"the name {name!r}") for name in arrays], list(arrays.values())
    for name, value in zip(arrays, values, strict=True):
        if isinstance(value, Mapping):
            raise TypeError(
                f"{name!r} is a mapping, and a file's names do not nest: use '{name}.NAME' for each"
            )
    pairs = None if metadata is None else list(_pairs(metadata))
    if shard_bytes is None:
        if format in ("npy", "sharded"):
            raise ValueError('"npy" holds one array, not a mapping, and "sharded" needs shard_bytes')
        _save_many(file, format, len(names), names, values, pairs)
    elif format in (None, "safetensors", "sharded"):
        _save_sharded(file, shard_bytes, len(names), names, values, pairs)
    else:
        raise ValueError(f"shards are safetensors files, not {format!r}")
