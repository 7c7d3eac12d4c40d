"""The extension, whose sources are in python/extension."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, final

from ._array import Array
from ._device import Device
from ._dtypes import DType

_Wrapped = TypeVar("_Wrapped", bound=Tensor)

# By clt_dtype. Each DType adds itself.
dtypes: list[DType]

def load(handle: int, path: str, /) -> None:
    """Looks up every function of the headers in a library that dlopen has opened."""

def enumerators(enum: str, /) -> dict[str, int]:
    """The values of one of the headers' enums, by name."""

def bind(name: str, /, **options: Any) -> Callable[..., Any]:
    """A C function as a Python one. _calls.py has the rules."""

def wrap(cls: type[_Wrapped], x: Tensor, /) -> _Wrapped:
    """A new object of a registered class, on the same tensor."""

def address_of(x: Tensor, /) -> int:
    """Its clt_tensor, for a struct. The caller keeps x alive meanwhile."""

def operator_callback() -> int:
    """The address of a clt_operator_callback whose `user` is the id of a tuple of three: a function from an
    Array to an Array, their Device, and a list that receives what the function raises."""

def lend_function(function: Callable[[list[Any]], list[Any]], device: Device, /) -> tuple[int, int, int]:
    """A clt_tensors_callback, a clt_release_callback and their `user`, which holds the function until it is
    released. The function takes and gives lists, of arrays or None. What it raises, the call raises."""

def dlpack_capsule(managed: int, deleter: int, versioned: bool, /) -> object:
    """A capsule that calls the deleter if no consumer takes it."""

@final
class Handle:
    """A pointer that is released when this is dropped."""

    @property
    def address(self) -> int: ...

class Lender:
    """Lends scopes to calls. They branch from `_root`, which the subclass's `_open` sets if it is unset."""

    _root: Handle | None
    @property
    def _current(self) -> dict[int, Handle]:
        """By thread, the scope in which those of its calls are nested instead."""

    @property
    def _idle_scopes(self) -> int: ...

@final
class Dialect:
    """What `_dialect.register` makes."""

    def __new__(
        cls,
        array: type[Container],
        scalars: tuple[type[Tensor], ...],
        dtypes: tuple[object, ...],
        numbers: dict[type, DType],
        plan: Callable[..., tuple[Any, ...] | None],
        /,
    ) -> Dialect: ...
    def elementwise(self, name: str, /) -> Callable[..., Any]:
        """The fast path of a function of one or two operands. It may give NotImplemented."""

class Tensor:
    """Holds a clt_tensor. It also has the operators and conversions, whose types its subclasses give."""

    _dialect: ClassVar[Dialect]
    _base: Any  # in a dialect with scalars: the array that subscripts made this a view of, or None
    _writeable: bool  # if not, writes take the general path. Such views inherit it

    @property
    def shape(self) -> tuple[int, ...]: ...
    @shape.setter
    def shape(self, shape: Any) -> None:
        """Calls the subclass's `_set_shape`, if it has one."""

    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def dtype(self) -> Any: ...
    @property
    def device(self) -> Device: ...
    @property
    def _device(self) -> Device: ...
    @property
    def _array(self) -> Array:
        """The same tensor as a cltensor.Array."""

    def _item(self) -> Any:
        """The one element, as a Python number."""

    def _rebind(self, other: Tensor, /) -> None:
        """Makes this object hold the other's tensor."""

class Container(Tensor):
    """A tensor with a length, subscripts and in-place operators."""
