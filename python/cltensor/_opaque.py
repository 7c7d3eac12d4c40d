"""Classes whose instances hold a handle of the C library, and so only the package may make."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Instance = TypeVar("Instance")


class Opaque:
    """Calling such a class is an error that names `_makers`."""

    __slots__ = ()

    _makers: ClassVar[str]

    def __new__(cls, *arguments: object, **options: object) -> Any:
        raise TypeError(f"to get a cltensor.{cls.__name__}, use {cls._makers}")


def make(
    cls: Callable[Arguments, Instance], *arguments: Arguments.args, **options: Arguments.kwargs
) -> Instance:
    """What calling an Opaque class would have given."""
    instance: Any = object.__new__(cast("type", cls))
    instance.__init__(*arguments, **options)
    return cast("Instance", instance)
