"""Lets a checkpoint's second run draw the random numbers of its first."""

from __future__ import annotations

import contextlib
import copy
import threading
from collections.abc import Iterator
from typing import Any


class _Open(threading.local):
    journals: tuple[Journal, ...] = ()


_open = _Open()


def note_state(generator: object, attribute: str) -> None:
    """Call it before a draw changes that attribute, which is all of the generator's state."""
    for journal in _open.journals:
        if id(generator) not in journal.states:
            journal.states[id(generator)] = generator, attribute, copy.deepcopy(getattr(generator, attribute))


class Journal:
    """The generators that a piece of code has drawn from, as they were before."""

    def __init__(self) -> None:
        self.states: dict[int, tuple[object, str, Any]] = {}

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        outer = _open.journals
        try:
            _open.journals = (*outer, self)
            yield
        finally:
            _open.journals = outer

    @contextlib.contextmanager
    def rewound(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for generator, attribute, state in self.states.values():
                stack.callback(setattr, generator, attribute, getattr(generator, attribute))
                setattr(generator, attribute, copy.deepcopy(state))
            yield
