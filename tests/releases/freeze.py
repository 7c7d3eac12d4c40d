"""Records what a release promises: python freeze.py HEADERS FOLDER

The cltensor that this imports must be that release. It writes the headers without their comments, the Python
interface, and a sample of each thing that users store. test_releases.py holds later versions to them.
"""

import ast
import inspect
import json
import pickle
import re
import sys
from pathlib import Path
from types import FunctionType, ModuleType, WrapperDescriptorType

import numpy as np
import scipy.sparse

import cltensor
import cltensor.numpy

DTYPES = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
DTYPES += ["float16", "bfloat16", "float32", "float64", "complex64", "complex128"]
METADATA = {"format": "pt", "größe": 'a "quoted"\nline'}
SEED = 2**63 + 5
FACTORS = ["eigh", "lu", "qr", "slogdet", "svd"]

# Objects whose classes have no public name, or whose attributes only an instance has.
INSTANCES = [
    "cltensor.__array_namespace_info__()",
    "cltensor.finfo('float32')",
    "cltensor.iinfo('int8')",
]
ROOTS = ["cltensor", "cltensor.numpy", *INSTANCES]

# The parameters of each draw of cltensor.numpy. It draws more than LARGEST_ON_HOST elements on the device.
LARGEST_ON_HOST = 16384
DRAWS = dict.fromkeys(["random", "standard_normal", "standard_exponential", "standard_cauchy"], ())
DRAWS |= dict.fromkeys(["chisquare", "exponential", "pareto", "poisson", "power", "rayleigh"], (3,))
DRAWS |= dict.fromkeys(["standard_gamma", "standard_t", "weibull", "zipf"], (3,))
DRAWS |= dict.fromkeys(["beta", "f", "gamma", "gumbel", "laplace", "logistic", "lognormal", "normal"], (2, 3))
DRAWS |= dict.fromkeys(["noncentral_chisquare", "uniform", "vonmises", "wald"], (2, 3))
DRAWS |= {"binomial": (40, 0.3), "negative_binomial": (4, 0.3), "geometric": (0.3,), "logseries": (0.9,)}
DRAWS |= {"noncentral_f": (2, 3, 4), "triangular": (1, 2, 4), "integers": (5, 1000), "choice": (1000,)}


def values_of(dtype):
    """A matrix that the type holds exactly."""
    values = np.array([[0, 1, 2], [3, 64, 127]])
    if dtype.startswith(("int", "float", "bfloat", "complex")):
        values = values - 3
    if dtype.startswith("complex"):
        values = values * (1 + 0.5j)
    return values.astype("float32" if dtype == "bfloat16" else dtype)


def samples(without=None):
    """Each sample's name, with its type and its values."""
    named = {dtype: (dtype, values_of(dtype)) for dtype in DTYPES if dtype != without}
    return named | {
        "scalar": ("float32", np.array(-2.5, "float32")),
        "empty": ("int32", np.zeros((0, 3), "int32")),
        "layer.0/größe": ("float32", np.array([np.inf, np.nan, -0.0, 1e-30], "float32")),
    }


def arrays(without=None):
    return {name: cltensor.asarray(values, dtype=dtype) for name, (dtype, values) in samples(without).items()}


def numpy_draw(name):
    """Its first elements."""
    return getattr(cltensor.numpy.random.default_rng(SEED), name)(*DRAWS[name], size=LARGEST_ON_HOST + 1)[
        :4
    ].tolist()


def store(folder):
    folder.mkdir()
    cltensor.save(folder / "matrix.npy", arrays()["float32"])
    cltensor.save(folder / "transposed.npy", arrays()["float32"].T)
    cltensor.save(folder / "plain.npz", arrays("bfloat16"))
    cltensor.save(folder / "compressed.npz", arrays("bfloat16"), format="npz_compressed")
    cltensor.save(folder / "whole.safetensors", arrays("complex128"), metadata=METADATA)
    cltensor.save(
        folder / "shards.safetensors.index.json", arrays("complex128"), metadata=METADATA, shard_bytes=200
    )
    scipy.sparse.save_npz(folder / "scipy.npz", scipy.sparse.csr_array(values_of("float32")))
    (folder / "draws.json").write_text(json.dumps({name: numpy_draw(name) for name in DRAWS}) + "\n")

    weights = arrays()["float32"]
    optimizer = cltensor.optim.AdamW([weights], lr=0, betas=(0.5, 0.75))
    optimizer.step([2 * weights])
    cltensor.save(folder / "adamw.safetensors", optimizer.state_dict())

    generator = cltensor.random.default_rng(SEED)
    generator.bits()
    objects = {
        "arrays": arrays(),
        "dtypes": [getattr(cltensor, dtype) for dtype in DTYPES],
        "device": cltensor.devices()[0],
        "generator": generator,
        "function": cltensor.define_function("T twice(T x)", "2 * x"),
        "kernel": cltensor.define_kernel("kernel void seven(global int *x) { *x = 7; }", "seven"),
        "results": [
            cltensor.top_k(cltensor.asarray([5, 9]), 1),
            cltensor.unique_all(cltensor.asarray([9])),
            cltensor.unique_counts(cltensor.asarray([9])),
            cltensor.unique_inverse(cltensor.asarray([9])),
        ],
        "limits": [cltensor.finfo("float16"), cltensor.iinfo("int8")],
        "replayable": cltensor.random.default_rng(SEED, replayable=True),
        "sparse": [cltensor.sparse.csr_array(weights), cltensor.sparse.csc_array(weights)],
        "factors": [getattr(cltensor.linalg, name)(cltensor.ones((1, 1))) for name in FACTORS],
        "numpy arrays": [matrix := cltensor.numpy.asarray(values_of("float32")), matrix.T, matrix[1, 1]],
        "numpy generators": [cltensor.numpy.random.default_rng(SEED), cltensor.numpy.random.RandomState(5)],
        "ufunc": cltensor.numpy.add,
    }
    # Each object apart, so that a device without fp64 can load the others.
    (folder / "objects.pickle").write_bytes(
        pickle.dumps({key: pickle.dumps(it, 4) for key, it in objects.items()}, 4)
    )


def plain_default(value):
    """A default that is no literal stands as its text."""
    if value is inspect.Parameter.empty or re.fullmatch(r"cltensor\.\w+", repr(value)):
        return value
    try:
        return ast.literal_eval(repr(value))
    except (SyntaxError, ValueError):
        return re.sub(r" at 0x\w+", "", repr(value))


def parameters_of(function):
    """A signature without its annotations."""
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature(
        [it.replace(annotation=it.empty, default=plain_default(it.default)) for it in parameters]
    )


def is_borrowed(value):
    """Whether NumPy's version decides what it is."""
    value = inspect.unwrap(value)
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or ""
    return not home.startswith("cltensor")


def members_of(value):
    if isinstance(value, ModuleType) and value.__name__.startswith("cltensor.numpy"):
        names = {*getattr(value, "__all__", []), *(vars(value) if value is cltensor.numpy else [])}
        return sorted(name for name in names if name[0] != "_" and not is_borrowed(getattr(value, name)))
    if isinstance(value, ModuleType):
        return sorted(value.__all__)
    cls = value if isinstance(value, type) else type(value)
    special = {
        name
        for base in cls.__mro__
        if base.__module__.startswith(("cltensor", "collections"))
        for name, member in vars(base).items()
        if re.fullmatch(r"__\w+__", name) and isinstance(member, FunctionType | WrapperDescriptorType)
    }
    # How instances are made, freed and pickled is the package's own affair.
    special -= {"__init__", "__del__", "__reduce__", "__getstate__", "__setstate__", "__replace__"}
    special -= {"__setattr__", "__delattr__"}
    own = {name for base in cls.__mro__ if not base.__module__.startswith("numpy") for name in vars(base)}
    borrowed = {name for base in cls.__mro__ for name in vars(base)} - own
    return sorted(special | {name for name in dir(value) if not name.startswith("_")} - borrowed)


def interface(name, value):
    """Lines of `name`, `name (parameters)` and `name = constant`, for a module and all that it offers."""
    if isinstance(value, type):
        made = inspect.isfunction(value.__init__) and value.__new__ is object.__new__
        yield f"{name} {parameters_of(value)}" if made else name
        for member in [] if issubclass(value, Exception) else members_of(value):
            yield from interface(f"{name}.{member}", getattr(value, member))
    elif isinstance(value, ModuleType) or name in INSTANCES:
        for member in members_of(value):
            yield from interface(f"{name}.{member}", getattr(value, member))
    elif callable(value):
        yield f"{name} {parameters_of(value)}"
    elif value is None or isinstance(value, int | float):
        yield f"{name} = {value!r}"
    else:
        yield name


def bare(path):
    text = re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)
    return "".join(line.rstrip() + "\n" for line in text.splitlines() if line.strip())


def copy_headers(source, folder):
    """<cltensor.h> takes in the headers that it includes."""
    included = re.compile(r"#include <(cltensor/\w+\.h)>\n")

    def needs(name):
        return [part for each in included.findall(bare(source / name)) for part in (*needs(each), each)]

    parts = dict.fromkeys(needs("cltensor.h"))
    texts = {"cltensor.h": "".join(included.sub("", bare(source / part)) for part in parts)}
    others = {str(path.relative_to(source)) for path in source.glob("cltensor/*.h")} - set(parts)
    (folder / "cltensor").mkdir(parents=True)
    for name, text in (texts | {name: bare(source / name) for name in others}).items():
        (folder / name).write_text(f"/* As released in {cltensor.__version__}. Never edit it. */\n{text}")


def main(headers, folder):
    copy_headers(headers, folder / "include")
    lines = [line for name in ROOTS for line in interface(name, eval(name))]
    (folder / "python.txt").write_text("".join(line + "\n" for line in lines))
    store(folder / "stored")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
