"""When arrays are computed, and where their elements are."""

from __future__ import annotations

from collections.abc import Iterable

from ._arguments import existing
from ._array import Array
from ._calls import command, query
from ._device import Device
from ._printing import written_by

eval_many = command("clt_eval_many")
_precompile = command("clt_precompile")
_explain = query("clt_explain")
_sync = command("clt_sync")
_to_host = command("clt_to_host")
prefetch_on = command("clt_prefetch")
_residency = query("clt_residency")


def _by_device(arrays: tuple[Array, ...]) -> Iterable[list[Array]]:
    groups: dict[Device, list[Array]] = {}
    for x in arrays:
        groups.setdefault(existing(x)._device, []).append(x)
    return groups.values()


def eval(*arrays: Array) -> None:
    """Starts computing the arrays, and does not wait. Those of one size share kernels."""
    for group in _by_device(arrays):
        eval_many(len(group), group)


def precompile(*arrays: Array) -> None:
    """Builds the programs that `eval` would need for the arrays now, and computes nothing."""
    for group in _by_device(arrays):
        _precompile(len(group), group)


def explain(x: Array, /) -> str:
    """The kernels that computing x would need, with what each stores and why. Runs none."""
    return written_by(_explain, x)


def sync(*arrays: Array) -> None:
    """Hands shared memory back: it then holds every write so far, and no pending operation depends on it."""
    for x in arrays:
        _sync(existing(x))


def to_host(x: Array, /) -> None:
    """Computes x, waits, and keeps a copy on the host, so that reading it or its views moves no more data."""
    _to_host(existing(x))


def prefetch(x: Array, /) -> None:
    """Starts computing or uploading x, so that it is on the device."""
    prefetch_on(existing(x))


def residency(x: Array, /) -> frozenset[str]:
    """Which of "host" and "device" hold the current elements: neither while x is pending."""
    flags = _residency(existing(x))
    return frozenset(side for bit, side in ((1, "host"), (2, "device")) if flags & bit)
