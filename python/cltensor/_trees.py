"""Trees: nested tuples, lists and dicts. All else is a leaf, but for None, which is an empty tree."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from typing import Any


def leaves(tree: Any) -> list[Any]:
    """In the order of the containers."""
    return leaves_like(tree, tree)


def leaves_like(pattern: Any, tree: Any) -> list[Any]:
    """What `tree` has in the places of the pattern's leaves. None in place of a container gives all None."""
    if pattern is None:
        return []
    if not isinstance(pattern, tuple | list | dict):
        return [tree]
    keys = list(pattern) if isinstance(pattern, dict) else range(len(pattern))
    if tree is None:
        return [None] * len(leaves(pattern))
    if isinstance(pattern, dict):
        fits = isinstance(tree, dict) and tree.keys() == pattern.keys()
    else:
        fits = isinstance(tree, tuple | list) and len(tree) == len(pattern)
    if not fits:
        raise TypeError(f"expected {_describe(pattern)}, not {_describe(tree)}")
    return [leaf for key in keys for leaf in leaves_like(pattern[key], tree[key])]


def _describe(tree: Any) -> str:
    if isinstance(tree, dict):
        return f"a dict with the keys {list(tree)}"
    return f"a sequence of {len(tree)}" if isinstance(tree, tuple | list) else f"one {type(tree).__name__}"


def rebuild(pattern: Any, items: Iterable[Any]) -> Any:
    """A tree like the pattern, with these leaves."""
    return _fill(pattern, iter(items))


def _fill(pattern: Any, items: Iterator[Any]) -> Any:
    if isinstance(pattern, dict):
        filled = copy.copy(pattern)
        for key, value in pattern.items():
            filled[key] = _fill(value, items)
        return filled
    if isinstance(pattern, tuple | list):
        parts = [_fill(part, items) for part in pattern]
        return pattern._make(parts) if hasattr(pattern, "_make") else type(pattern)(parts)
    return None if pattern is None else next(items)


def outline(tree: Any) -> Any:
    """The tree with each leaf's class in its place: a pattern that keeps no array alive."""
    return rebuild(tree, map(type, leaves(tree)))
