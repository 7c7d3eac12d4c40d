"""Your own OpenCL C: elementwise functions that fuse, and whole kernels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, final

from ._arguments import (
    constant,
    device_among,
    existing,
)
from ._array import Array, Operand
from ._calls import command, operation, query
from ._core import Container, Handle, Tensor
from ._device import DeviceLike
from ._opaque import Opaque, make

_in, _out, _inout = (query(f"clt_arg_{name}") for name in ("in", "out", "inout"))
_int = query("clt_arg_int")
_uint = query("clt_arg_uint")
_float = query("clt_arg_float")
_bytes = query("clt_arg_bytes")
_local = query("clt_arg_local")


@dataclass(frozen=True, slots=True)
class _Written:
    array: Array
    also_read: bool


@dataclass(frozen=True, slots=True)
class _Local:
    size: int


def arg_out(x: Array, /) -> object:
    """Marks a kernel's argument as an array that it writes all of, and does not read."""
    return _Written(existing(x), also_read=False)


def arg_inout(x: Array, /) -> object:
    """Marks a kernel's argument as an array that it may read and write."""
    return _Written(existing(x), also_read=True)


def arg_local(nbytes: int, /) -> object:
    """Memory of each work-group, for a kernel's local pointer."""
    return _Local(nbytes)


def _plain(value: Any) -> object:
    """NumPy's scalars as numbers, and anything else with a buffer as bytes, which the launch then holds."""
    if isinstance(value, Container):
        return value._array
    if isinstance(value, Tensor):
        value = constant(value)._item()
    if isinstance(value, _Written | _Local):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    try:
        return memoryview(value).tobytes()
    except TypeError:
        raise TypeError(
            f"a kernel takes arrays, real numbers and bytes, not {type(value).__name__}"
        ) from None


def _argument(value: Any) -> Any:
    """The bytes of a clt_argument."""
    if isinstance(value, Array):
        return _in(value)
    if isinstance(value, _Written):
        return (_inout if value.also_read else _out)(value.array)
    if isinstance(value, _Local):
        return _local(value.size)
    if isinstance(value, int):
        return _int(value) if value < 0 else _uint(value)
    return _float(value) if isinstance(value, float) else _bytes(value, len(value))


_define_function = query("clt_define_function", released_by="clt_function_release")
_define_kernel = query("clt_define_kernel", released_by="clt_kernel_release")
_apply = operation("clt_apply")
_launch = command("clt_launch")


@final
class Function(Opaque):
    """What `define_function` returns. Call it with arrays and numbers, which broadcast."""

    __slots__ = ("_handle", "_texts")

    _makers = "cltensor.define_function"

    def __init__(self, handle: Handle, texts: tuple[str, str]) -> None:
        self._handle = handle
        self._texts = texts

    def __call__(self, *operands: Operand) -> Array:
        return _apply(self._handle, len(operands), list(operands))

    def __repr__(self) -> str:
        return f"<cltensor.Function {self._texts[0]}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return define_function, self._texts


@final
class Kernel(Opaque):
    """What `define_kernel` returns."""

    __slots__ = ("_handle", "_texts")

    _makers = "cltensor.define_kernel"

    def __init__(self, handle: Handle, texts: tuple[str, str]) -> None:
        self._handle = handle
        self._texts = texts

    def __call__(
        self,
        *arguments: object,
        global_size: int | Sequence[int],
        local_size: int | Sequence[int] | None = None,
    ) -> None:
        """Starts the kernel on the device of its arrays, and does not wait.

        An argument is an array that it only reads, a number, the bytes of a vector or a struct, or comes from
        `arg_out`, `arg_inout` or `arg_local`. Its writes act as `x[...] = value` does.
        """
        values = [_plain(argument) for argument in arguments]
        device = device_among(value.array if isinstance(value, _Written) else value for value in values)
        groups = () if local_size is None else local_size
        _launch(
            self._handle, global_size, groups, len(values), b"".join(map(_argument, values)), device=device
        )

    def __repr__(self) -> str:
        return f"<cltensor.Kernel {self._texts[1]}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return define_kernel, self._texts


# Saved pickles name this function and its module.
def define_function(signature: str, code: str, /, *, device: DeviceLike = None) -> Function:
    """An elementwise function that fuses as a built-in one does.

    `signature` is like "T hypot3(T x, T y, T z)", with OpenCL's scalar types, or T for the type that those
    operands promote to. `code` is OpenCL C for one element: an expression, or statements in braces. It is
    compiled on `device` now, or with T at the first call for each type, and serves all devices. Raises
    CompileError.
    """
    return make(Function, _define_function(signature, code, device=device), (signature, code))


# Saved pickles name this function and its module.
def define_kernel(source: str, name: str, /, *, device: DeviceLike = None) -> Kernel:
    """The kernel `name` of an OpenCL C source. It is compiled on `device` now, and serves all devices.

    Raises CompileError.
    """
    return make(Kernel, _define_kernel(source, name, device=device), (source, name))
