"""The methods of ufuncs."""

from __future__ import annotations

from typing import Any

from ._dtypes import NoDeviceForm


def reduce(*arguments: Any, **options: Any) -> Any:
    raise NoDeviceForm("it has no device form")


accumulate = reduceat = outer = at = reduce
