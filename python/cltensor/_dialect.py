"""Puts the extension's fast paths in front of a namespace's array classes.

A class defines its special methods in Python, for every case. `register` then renames each one that the
extension also has, from `__add__` to `_general__add__`, so that the extension's shows through. That one calls
the general method for all that it does not take, and whenever the library refuses a call. So a general method
must not reach its base's through `super()`.

The fast paths take operands that are the namespace's own, Python's numbers or its `numbers`; subscripts that
are integers, slices, None, an ellipsis or its arrays; writes of a value whose kind is not above the target's;
in-place operators whose result has the target's shape and kind; and the conversions of real numbers of rank
0.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import WrapperDescriptorType
from typing import Any

from ._core import Container, Dialect, Tensor
from ._dtypes import DTYPES, DType


def _as_the_library(name: str, *kinds: object) -> tuple[Any, ...]:
    return name, *(None for _ in kinds)


def _step_back(cls: type[Tensor]) -> None:
    bases = (Tensor, Container) if issubclass(cls, Container) else (Tensor,)
    for base in bases:
        for name, member in vars(base).items():
            if isinstance(member, WrapperDescriptorType) and name in vars(cls):
                setattr(cls, f"_general{name}", vars(cls)[name])
                delattr(cls, name)


def register(
    array: type[Container],
    *,
    scalars: Sequence[type[Tensor]] = (),
    dtypes: Sequence[object] = DTYPES,
    numbers: Mapping[type, DType] = {},
    plan: Callable[..., tuple[Any, ...] | None] = _as_the_library,
) -> Dialect:
    """Registers a namespace. `scalars` and `dtypes` have an item for each of cltensor's types, in their
    order.

    With `scalars`, results of rank 0 are of those classes, and an element that subscripts select is a copy.
    `dtypes` is what the attribute `dtype` gives. `numbers` maps another library's scalar classes to their
    types.

    `plan(name, *kinds)` is asked once for each function of cltensor and kinds of operands. A kind is a DType,
    or one of bool, int, float and complex for a Python number. The answer is None for the general path. Or it
    is the name of the function to call and, for each operand, the DType to convert it to or None.
    """
    dialect = Dialect(array, tuple(scalars), tuple(dtypes), dict(numbers), plan)
    for cls in {base for each in (array, *scalars) for base in each.__mro__} - {Tensor, Container}:
        if issubclass(cls, Tensor):
            cls._dialect = dialect
            _step_back(cls)
    return dialect
