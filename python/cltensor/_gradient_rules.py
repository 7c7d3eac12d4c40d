"""Functions whose gradients are not those that a tape would find: callers' rules, and checkpoints."""

from __future__ import annotations

import functools
import numbers
import threading
from collections.abc import Callable, Sequence
from typing import Any

from ._array import Array
from ._calls import several
from ._core import Tensor, lend_function
from ._creation import asarray
from ._device import Device
from ._gradients import Function, copy_as_stored, in_class, is_watched
from ._rewinding import Journal
from ._trees import leaves, leaves_like, rebuild

_custom_vjp = several("clt_custom_vjp")
_checkpoint = several("clt_checkpoint")

# The library needs room for a checkpoint's results before anyone knows their number.
_MOST_RESULTS = 1024


def _arrays(tree: Any) -> list[Tensor]:
    return [leaf for leaf in leaves(tree) if isinstance(leaf, Tensor)]


class _Form:
    """A tree without its arrays, which can be filled with others."""

    def __init__(self, tree: Any) -> None:
        self._leaves = [(type(x), None) if isinstance(x, Tensor) else (None, x) for x in leaves(tree)]
        self.pattern = rebuild(tree, [0] * len(self._leaves))

    def fill(self, arrays: Sequence[Array | None]) -> Any:
        given = iter(arrays)
        return rebuild(self.pattern, [in_class(cls, next(given)) if cls else x for cls, x in self._leaves])

    def pick(self, tree: Any) -> list[Any]:
        """What a tree of this form has in the places of the arrays."""
        return [x for x, (cls, _) in zip(leaves_like(self.pattern, tree), self._leaves, strict=True) if cls]


class custom_vjp:
    """A decorator for a function whose rule the caller gives, with `defvjp`.

    The arguments `nondiff_argnums` get no gradient. Any other array that needs one must be a positional
    argument: it is an error if the result depends on one that is a keyword, or that the function closes over.
    """

    def __init__(self, function: Function, nondiff_argnums: Sequence[int] = ()) -> None:
        functools.update_wrapper(self, function)
        self._function, self._constant = function, tuple(nondiff_argnums)
        self._rule: tuple[Function, Function] | None = None
        self._thread = threading.local()

    def defvjp(self, forward: Function, backward: Function) -> None:
        """`forward(*arguments)` returns the result, and a tree of what to save. It may call the function.

        `backward(*constants, saved, seed)` returns a tuple with a gradient, or None, for each other argument.
        """
        self._rule = forward, backward

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if getattr(self._thread, "is_in_forward", False) or not any(map(is_watched, leaves(arguments))):
            return self._function(*arguments, **options)
        if self._rule is None:
            raise TypeError(f"{getattr(self._function, '__name__', 'the function')} has no rule: call defvjp")
        forward, backward = self._rule
        constants = [arguments[place] for place in self._constant]
        places = {place % len(arguments) for place in self._constant}
        variables = tuple(each for place, each in enumerate(arguments) if place not in places)
        # The gradients are those of what the arguments hold now, and the function may write them.
        inputs = [copy_as_stored(x._array) if is_watched(x) else x for x in _arrays((variables, constants))]
        self._thread.is_in_forward = True
        try:
            pair = forward(*arguments, **options)
        finally:
            self._thread.is_in_forward = False
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise TypeError("a rule's forward function returns a pair: its result, and what to save")
        value, saved = pair
        kept, values = _arrays(saved), _arrays(value)
        of_inputs, of_saved, of_value = _Form(variables), _Form(saved), _Form(value)
        device, kept_count = _arrays(arguments)[0]._device, len(kept)

        def pull_back(arrays: list[Array | None]) -> list[Any]:
            found = backward(
                *constants, of_saved.fill(arrays[:kept_count]), of_value.fill(arrays[kept_count:])
            )
            if not (isinstance(found, tuple | list) and len(found) == len(variables)):
                raise TypeError(
                    f"a rule's backward function returns a tuple of {len(variables)}, "
                    "with a gradient or None for each argument"
                )
            return [x if x is None else asarray(x, device=device) for x in of_inputs.pick(found)]

        lists = len(inputs), inputs, len(kept), kept, len(values), values, len(values)
        return of_value.fill(_call_lending(_custom_vjp, lists, pull_back, device))


def _call_lending(
    call: Callable[..., tuple[Array, ...]], arguments: Sequence[Any], function: Function, device: Device
) -> tuple[Array, ...]:
    return call(*arguments, *lend_function(function, device), device=device)


def checkpoint(function: Function) -> Function:
    """The same function, of which a gradient saves only the arguments, and which it calls a second time.

    So the function must give the same results again. This package's random generators are rewound for that,
    and so are the variables of enclosing functions, but not globals, attributes or NumPy's own generators. It
    may write to its arguments, and read other arrays: the backward pass fails if one has been written since.
    Gradients pass only through its arguments and what it returns, which is a tree with at most 1,024 arrays.
    """

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        inputs, of_inputs = _arrays((arguments, options)), _Form((arguments, options))
        forms: list[_Form] = []
        journal = Journal(function)

        def run(arrays: list[Array | None]) -> list[Any]:
            positional, named = of_inputs.fill(arrays)
            with journal.rewound() if forms else journal.recording():
                value = function(*positional, **named)
            for leaf in leaves(value):
                if not isinstance(leaf, Tensor | numbers.Number | str):
                    raise TypeError(
                        "a checkpoint's function returns arrays, numbers and strings, in tuples, lists and "
                        f"dicts; arrays inside a {type(leaf).__name__} would lose their gradients"
                    )
            forms[:] = [_Form(value)]
            return _arrays(value)

        device = inputs[0]._device if inputs else asarray(0)._device
        results = _call_lending(_checkpoint, (len(inputs), inputs, _MOST_RESULTS, _MOST_RESULTS), run, device)
        return forms[0].fill(results)

    return call
