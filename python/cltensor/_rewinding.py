"""Lets a checkpoint's second run draw the random numbers of its first, and see the same variables."""

from __future__ import annotations

import contextlib
import copy
import threading
from collections.abc import Iterator
from types import CellType, FunctionType
from typing import Any


class _Open(threading.local):
    journals: tuple[Journal, ...] = ()


_open = _Open()


def note_state(generator: object, attribute: str) -> None:
    """Call it before a draw changes that attribute, which is all of the generator's state."""
    for journal in _open.journals:
        if id(generator) not in journal.states:
            journal.states[id(generator)] = generator, attribute, copy.deepcopy(getattr(generator, attribute))


_UNBOUND = object()


def _content(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return _UNBOUND


def _bind(cell: CellType, content: object) -> None:
    if content is _UNBOUND:
        del cell.cell_contents
    else:
        cell.cell_contents = content


class Journal:
    """The variables that a function closes over and the generators that it uses, as they were before."""

    def __init__(self, function: object) -> None:
        self.states: dict[int, tuple[object, str, Any]] = {}
        self._variables: dict[int, tuple[CellType, object]] = {}
        self._note_variables(function)

    def _note_variables(self, function: object) -> None:
        """Also those of the functions that it closes over."""
        for cell in (function.__closure__ or ()) if isinstance(function, FunctionType) else ():
            if id(cell) not in self._variables and (content := _content(cell)) is not _UNBOUND:
                self._variables[id(cell)] = cell, content
                self._note_variables(content)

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
            for cell, content in self._variables.values():
                stack.callback(_bind, cell, _content(cell))
                _bind(cell, content)
            yield
