"""Cases for gradients, and their checks against central differences in double precision.

A case is an expression. `f` is the function under test, and the names in `operands` are what it is
differentiated by. They are real, and then complex if the function takes that; in capitals they stay real.
"""

import dataclasses
import math
import zlib

import numpy
import pytest

import cltensor as ct
import cltensor.numpy as np
from cltensor._core import Tensor

STEP = 1e-6
TOLERANCE = 2e-6  # of the sum of the terms' sizes
ROUNDING = 64 * numpy.finfo(float).eps / STEP  # of the results' sizes


def operands(n):
    """The shape of each, and what is added to numbers between 0.2 and 0.9 in size. `n` is a matrix's side."""
    heavy = 2 * math.sqrt(n)
    shapes = {
        "c": (), "d": (), "u": (4,), "v": (4,), "w": (3,), "s": (12,), "x": (3, 4), "y": (3, 4), "z": (3, 4),
        "t": (2, 3, 4), "rhs": (2, n, 2), "column": (n,), "signal": (2, 4, 7), "image": (2, 4, 5, 6),
        "taps": (4, 2, 3), "filters": (4, 4, 3, 3), "volume": (1, 2, 3, 4, 3), "cubes": (2, 2, 2, 2, 2),
        "query": (1, 4, 3, 4), "key": (1, 2, 5, 4), "value": (1, 2, 5, 4),
    }  # fmt: skip
    # Their rows are in the wrong order for LU, which must pivot.
    matrices = {"a": (2, n, n), "m": (n, n), "tall": (2, n + 2, n), "wide": (2, n, n + 2)}
    return (
        {name: (shape, 0) for name, shape in shapes.items()}
        | {"p": ((3, 4), 1), "q": ((3, 4), 1)}
        | {
            name: (shape, heavy * numpy.roll(numpy.eye(*shape[-2:]), 1, axis=0))
            for name, shape in matrices.items()
        }
    )


def adjoint(a):
    return a.__array_namespace__().conj(a).mT


def phased(vectors, by=None):
    """Columns without the phase that a matrix leaves open."""
    return vectors * adjoint((vectors if by is None else by)[..., :1, :]).mT


def vocabulary(xp, device):
    """What an expression may use beside its operands."""

    def array(values):
        return xp.asarray(numpy.array(values), device=device)

    mask = array([[1, 0, 1, 1], [0, 1, 1, 0], [1, 1, 0, 1]]) > 0
    return {
        "xp": xp, "ct": ct, "np": np, "numpy": numpy, "array": array, "adjoint": adjoint, "phased": phased,
        "i": array([2, 0, 2]), "j": array([[1, 3], [0, 0], [2, 1]]), "mask": mask,
        "gaps": xp.where(mask, array(0.0), array(math.nan)),
        "definite": lambda a: a @ adjoint(a), "hermitian": lambda a: a + adjoint(a),
        "eigenpairs": lambda found: (found[0], phased(found[1])),
        "triplets": lambda found: (phased(found[0]), found[1], phased(adjoint(found[2]), found[0])),
    }  # fmt: skip


def leaves(result):
    if isinstance(result, tuple | list):
        return [leaf for each in result for leaf in leaves(each)]
    if ct.sparse.issparse(result):
        return [result.toarray()]
    return [] if result is None else [result]


def is_float(leaf):
    if isinstance(leaf, Tensor):
        return leaf._array.dtype.kind in "fc"
    return numpy.asarray(leaf).dtype.kind in "fc"


def on_host(arrays):
    return [numpy.array(ct.stop_gradient(each) if isinstance(each, Tensor) else each) for each in arrays]


def draw(random, shape, is_complex):
    parts = random.uniform(0.2, 0.9, (2, *shape)) * random.choice([-1, 1], (2, *shape))
    return numpy.asarray(parts[0] + 1j * parts[1] if is_complex else parts[0])


def terms(weights, arrays):
    parts = [numpy.real(numpy.conj(a) * b).ravel() for a, b in zip(weights, arrays, strict=True)]
    return numpy.concatenate([[0], *parts])


class Trial:
    """An expression at one random point."""

    def __init__(self, case, is_complex=False, device=None, side=3):
        self.xp, self.device = case.table.xp, device
        self.random = numpy.random.default_rng(zlib.crc32(str(case).encode()))
        self.code = compile(case.expression, str(case), "eval")
        self.names = vocabulary(self.xp, device) | case.table.helpers | {"f": case.function}
        known = operands(side)
        words = dict.fromkeys(word for word in case.words() if word.lower() in known)
        self.point = {
            word: draw(self.random, known[word.lower()][0], is_complex and word.islower())
            + known[word.lower()][1]
            for word in words
        }

    def upload(self, arrays):
        return [self.xp.asarray(numpy.array(each), device=self.device) for each in arrays]

    def arguments(self):
        return self.upload(self.point.values())

    def results(self, *arguments):
        return leaves(eval(self.code, self.names | dict(zip(self.point, arguments, strict=True))))

    def floats(self, *arguments):
        return [leaf for leaf in self.results(*arguments) if is_float(leaf)]

    def like(self, arrays):
        return [draw(self.random, each.shape, each.dtype.kind == "c") for each in arrays]

    def compare(self, function):
        """Holds the gradient for random seeds against the difference along a random direction.

        Returns the function that gives this gradient, and the size of what was compared.
        """
        results, pull_back = self.xp.vjp(function, *self.arguments())
        results = on_host(results)
        seeds, direction = self.like(results), self.like(self.point.values())

        def moved(step):
            point = [x + step * d for x, d in zip(self.point.values(), direction, strict=True)]
            return on_host(function(*self.upload(point)))

        slopes = [(a - b) / (2 * STEP) for a, b in zip(moved(STEP), moved(-STEP), strict=True)]
        expected, found = terms(seeds, slopes), terms(direction, on_host(pull_back(self.upload(seeds))))
        size, noise = abs(expected).sum(), ROUNDING * (1 + abs(terms(seeds, results)).sum())
        assert found.sum() == pytest.approx(expected.sum(), rel=0, abs=TOLERANCE * size + noise)

        def gradient(*arguments):
            return list(self.xp.vjp(function, *arguments)[1](self.upload(seeds)))

        return gradient, size / noise


def check_two_orders(trial):
    gradient, size = trial.compare(trial.floats)
    assert size > 1000, "the case is constant, so it would pass with no rule"
    trial.compare(gradient)


def check_slopes(case):
    """The first derivative, which is not 0, and the second."""
    check_two_orders(Trial(case))
    if takes(trial := Trial(case, is_complex=True)):
        check_two_orders(trial)


def takes(trial):
    """Whether the function takes the trial's complex operands."""
    if not any(each.dtype.kind == "c" for each in trial.point.values()):
        return False
    try:
        trial.results(*trial.arguments())
    except (TypeError, numpy.exceptions.ComplexWarning):
        return False
    return True


def check_flat(case):
    """Its floats stand still almost everywhere, and their gradient is 0."""
    trial = Trial(case)
    assert trial.floats(*trial.arguments())
    assert trial.compare(trial.floats)[1] == 0


def watched_results(case):
    trial, found = Trial(case), []
    trial.xp.vjp(lambda *arguments: found.extend(trial.results(*arguments)), *trial.arguments())
    return found


def check_no_floats(case):
    """It takes watched arrays, and gives integers, bools or descriptions."""
    assert not any(map(is_float, watched_results(case)))


def check_reads(case):
    """It hands elements to the program, for which they are constants."""
    assert not any(isinstance(leaf, Tensor) for leaf in watched_results(case))


def check_refuses(case):
    """At the call or when the gradient gets there, but not by giving zeros."""
    trial = Trial(case)
    trial.results(*trial.arguments())
    with pytest.raises((NotImplementedError, TypeError, BufferError), match=r"no gradient|lose the gradient"):
        trial.compare(trial.floats)


@dataclasses.dataclass
class Case:
    table: "Table"
    name: str
    expression: str
    check: object

    def __str__(self):
        return f"{self.table.title}.{self.name}: {self.expression}"

    @property
    def function(self):
        found = getattr(self.table.owner, self.name)
        return found if callable(found) else lambda x: getattr(x, self.name)

    def words(self):
        codes, words = [compile(self.expression, "", "eval")], []
        for code in codes:
            words += code.co_names
            codes += [each for each in code.co_consts if hasattr(each, "co_names")]
        return words


class Table:
    """Says of each public name of a module or a class how it is checked, or why it cannot be.

    Each method takes names, between spaces, and the expressions that serve for all of them.
    """

    def __init__(self, title, owner, xp, public=None, **helpers):
        self.title, self.owner, self.xp, self.helpers = title, owner, xp, helpers
        self.public = set(owner.__all__ if public is None else public)
        self.cases, self.reasons = [], {}

    def add(self, check, names, expressions):
        # An older NumPy lacks some names.
        present = [name for name in names.split() if self.xp is ct or hasattr(self.owner, name)]
        self.cases += [Case(self, name, each, check) for name in present for each in expressions]

    def slopes(self, names, *expressions):
        self.add(check_slopes, names, expressions)

    def flat(self, names, *expressions):
        self.add(check_flat, names, expressions)

    def no_floats(self, names, *expressions):
        self.add(check_no_floats, names, expressions)

    def reads(self, names, *expressions):
        self.add(check_reads, names, expressions)

    def refuses(self, names, *expressions):
        self.add(check_refuses, names, expressions)

    def exempt(self, reason, names):
        self.reasons |= dict.fromkeys(names.split(), reason)

    def accounted_for(self):
        return {case.name for case in self.cases} | self.reasons.keys()


def members(cls):
    """The public names of a class, with the special methods that it adds to `object`."""
    return [
        name
        for name in dir(cls)
        if name[0] != "_" or (name[:2] == "__" and name not in dir(object) and callable(getattr(cls, name)))
    ]
