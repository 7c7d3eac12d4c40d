"""Holds today's library and package to what each release's folder records. See freeze.py."""

import functools
import inspect
import pickle
import re
import subprocess
from inspect import Parameter
from pathlib import Path

import freeze
import numpy as np
import pytest

import cltensor

HERE = Path(__file__).parent
HEADERS = HERE.parents[1] / "include"
RELEASES = sorted(
    (path.parent for path in HERE.glob("*/python.txt")), key=lambda path: [*map(int, path.name.split("."))]
)
EXIT_SKIPPED = 77

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def name_of(path):
    return str(path.relative_to(HERE))


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    if done.returncode == EXIT_SKIPPED:
        pytest.skip(done.stdout.strip())
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout


# ---- C


@functools.cache
def flags_of(option, *packages):
    return output_of("pkg-config", option, *packages).split()


def compiler_for(headers, mpi=False):
    command = [
        "mpicc" if mpi else "cc",
        "-std=c11",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-Wno-deprecated-declarations",
    ]
    return [
        *command,
        f"-I{headers}",
        "-D_GNU_SOURCE",
        "-DCL_TARGET_OPENCL_VERSION=120",
        *flags_of("--cflags", "OpenCL", "libxxhash"),
    ]


def library_for(build, mpi):
    path = build / ".libs" / ("libcltensor-mpi.so.0" if mpi else "libcltensor.so.0")
    if mpi and not path.exists():
        pytest.skip("the build has no MPI")
    return path


def headers_of(release, mpi):
    paths = sorted(release.glob("include/**/*.h"))
    return [path for path in paths if (path.name == "mpi.h") == mpi]


def functions_of(release, mpi):
    text = "".join(path.read_text() for path in headers_of(release, mpi))
    return set(re.findall(r"^CLT_API [^(]*\b(clt_\w+)\(", text, re.M))


@pytest.mark.parametrize("program", sorted(HERE.glob("*/*.c")), ids=name_of)
def test_a_program_runs_alike_as_it_was_built_and_rebuilt_with_todays_headers(program, build, tmp_path):
    mpi = "<cltensor/mpi.h>" in program.read_text()
    libraries = {library_for(build, False), library_for(build, mpi)}
    links = [*libraries, f"-Wl,-rpath,{build}/.libs", *flags_of("--libs", "OpenCL", "libxxhash"), "-lm"]
    launcher = [build / "tests/mpi/launch"] if mpi else []
    printed = []
    for name, headers in ("released", program.parent / "include"), ("today", HEADERS):
        folder = tmp_path / name
        folder.mkdir()
        output_of(*compiler_for(headers, mpi), program, "-o", folder / "program", *links)
        printed.append(output_of(*launcher, "./program", cwd=folder))
    assert printed[0] == printed[1]


@each_release
def test_the_programs_call_every_function(release):
    sources = [HERE / "expect.h", *HERE.glob("*/*.c")]
    text = "".join(path.read_text() for path in sources)
    called = {*re.findall(r"\bclt_\w+", text), *("clt_" + name for name in re.findall(r"LIBM\((\w+)", text))}
    assert (functions_of(release, False) | functions_of(release, True)) - called == set()


@each_release
@pytest.mark.parametrize("mpi", [False, True], ids=["core", "mpi"])
def test_the_loader_finds_each_symbol_in_the_version_that_added_it(release, mpi, build):
    library = library_for(build, mpi)
    assert re.search(rf"SONAME\s+{re.escape(library.name)}\n", output_of("objdump", "-p", library))
    earlier = [functions_of(each, mpi) for each in RELEASES[: RELEASES.index(release)]]
    version = f"CLTENSOR{'_MPI' if mpi else ''}_{release.name}"
    wanted = {f"{name}@{version}" for name in functions_of(release, mpi).difference(*earlier)}
    exported = output_of("nm", "--dynamic", "--defined-only", library).replace("@@", "@").split()
    assert wanted - set(exported) == set()


@each_release
@pytest.mark.parametrize("mpi", [False, True], ids=["core", "mpi"])
def test_todays_headers_have_each_prototype_type_enum_value_and_macro(release, mpi, build, tmp_path):
    library_for(build, mpi)
    paths = headers_of(release, mpi)
    text = "".join(path.read_text() for path in paths)
    lines = [f"#include <{path.relative_to(release / 'include')}>" for path in paths]
    # Each must be declared already, and a second declaration must agree with the first.
    lines += [f"__typeof__({name}) *uses_{name};" for name in functions_of(release, mpi)]
    lines += [
        f"{name} *uses_{name};" for name in re.findall(r"^(?:}|typedef struct \w+) (clt_\w+);", text, re.M)
    ]
    lines += re.findall(r"^(?:CLT_API |typedef [^;{]*_callback\()[^;]*;", text, re.M)
    lines += [
        f'_Static_assert({name} == {value}, "{name}");'
        for name, value in re.findall(r"(CLT_\w+) = (-?\d+)", text)
    ]
    lines += [f"#ifndef {name}\n#error {name}\n#endif" for name in re.findall(r"#define (CLT_\w+)", text)]
    (tmp_path / "uses.c").write_text("\n".join(lines) + "\n")
    output_of(*compiler_for(HEADERS, mpi), "-fsyntax-only", "uses.c", cwd=tmp_path)


# ---- Python's names

POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
NAMED = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def keeps_every_call(old, new):
    """Whether each call that suits the old signature gives its arguments the same meaning in the new."""
    positional = [it for it in new.parameters.values() if it.kind in POSITIONAL]
    old_positional = [it for it in old.parameters.values() if it.kind in POSITIONAL]
    matched = set()
    for index, before in enumerate(old.parameters.values()):
        if before.kind in VARIADIC:
            now = next((it for it in new.parameters.values() if it.kind == before.kind), None)
        elif before.kind in POSITIONAL:
            now = positional[index] if index < len(positional) else None
        else:
            now = new.parameters.get(before.name)
        if now is None or (before.kind == Parameter.VAR_POSITIONAL and len(positional) > len(old_positional)):
            return False
        # A method gets `self` from the dot, so no call names it.
        if (
            before.kind in NAMED
            and before.name != "self"
            and (now.name != before.name or now.kind not in NAMED)
        ):
            return False
        if before.default is not Parameter.empty and repr(now.default) != repr(before.default):
            return False
        matched.add(now.name)
    added = [it for it in new.parameters.values() if it.name not in matched]
    return all(it.default is not Parameter.empty or it.kind in VARIADIC for it in added)


def signature_of(parameters):
    return inspect.signature(eval(f"lambda {parameters[1:-1]}: None", {"cltensor": cltensor}))


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("(x, /, a=1)", "(y, a=1, b=2, *, c=3, **rest)", True),
        ("(x, *, a)", "(x=0, a=1)", True),
        ("(x, a=1)", "(x, b=1)", False),
        ("(x, a=1)", "(x, a=2)", False),
        ("(x, a=1)", "(x, a)", False),
        ("(x, a=1)", "(x, *, a=1)", False),
        ("(x, a=1)", "(x, a=1, /)", False),
        ("(x, a=1)", "(x, b=2, a=1)", False),
        ("(x)", "(x, *, a)", False),
        ("(*rest)", "(a=1, *rest)", False),
        ("(x, **rest)", "(x)", False),
    ],
)
def test_a_signature_may_only_widen(old, new, kept):
    assert keeps_every_call(signature_of(old), signature_of(new)) == kept


@each_release
def test_python_has_each_name_with_its_parameters_or_its_value(release):
    lines = (line for name in freeze.ROOTS for line in freeze.interface(name, eval(name)))
    today = dict(line.partition(" ")[::2] for line in lines)
    broken = []
    for line in (release / "python.txt").read_text().splitlines():
        name, _, then = line.partition(" ")
        now = today.get(name)
        if then.startswith("(") and now and now.startswith("("):
            kept = keeps_every_call(signature_of(then), signature_of(now))
        else:
            kept = now == then
        if not kept:
            broken.append(f"{line} is now {'gone' if now is None else now}")
    assert not broken, "\n".join(broken)


# ---- What users stored


def assert_is_sample(x, dtype, values):
    assert (x.dtype.name, x.shape) == (dtype, values.shape)
    elements = np.array(x.tolist(), values.dtype) if dtype == "bfloat16" else np.asarray(x)
    assert elements.tobytes() == values.tobytes()


def assert_are_samples(arrays, without=None):
    samples = freeze.samples(without)
    assert set(arrays) == set(samples)
    for name, (dtype, values) in samples.items():
        if cltensor.default_device().supports(dtype):
            assert_is_sample(arrays[name], dtype, values)
    if not cltensor.default_device().supports("float64"):
        pytest.skip("the device has no fp64, so only the other types were checked")


@each_release
def test_npy_files_open(release):
    values = freeze.values_of("float32")
    assert_is_sample(cltensor.load(release / "stored/matrix.npy"), "float32", values)
    assert_is_sample(cltensor.load(release / "stored/transposed.npy"), "float32", values.T)


@each_release
@pytest.mark.parametrize(
    ("name", "format", "without", "metadata"),
    [
        ("plain.npz", "npz", "bfloat16", {}),
        ("compressed.npz", "npz_compressed", "bfloat16", {}),
        ("whole.safetensors", "safetensors", "complex128", freeze.METADATA),
        ("shards.safetensors.index.json", "sharded", "complex128", freeze.METADATA),
    ],
    ids=["npz", "compressed", "safetensors", "shards"],
)
def test_files_of_many_arrays_open(release, name, format, without, metadata):
    with cltensor.load(release / "stored" / name) as file:
        assert (file.format, file.metadata) == (format, metadata)
        assert (file.entries["int8"].dtype, file.entries["int8"].shape) == (cltensor.int8, (2, 3))
        assert_are_samples(file, without)


def unpickled(release, key):
    return pickle.loads(pickle.loads((release / "stored/objects.pickle").read_bytes())[key])


@each_release
def test_pickled_arrays_load(release):
    if not cltensor.default_device().supports("float64"):
        pytest.skip("the device has no fp64")
    assert_are_samples(unpickled(release, "arrays"))


@each_release
def test_other_pickled_objects_load_and_work(release):
    assert unpickled(release, "dtypes") == [getattr(cltensor, name) for name in freeze.DTYPES]
    assert unpickled(release, "device") is cltensor.devices()[0]
    assert unpickled(release, "limits") == [cltensor.finfo("float16"), cltensor.iinfo("int8")]
    assert [
        {name: x.tolist() for name, x in result._asdict().items()} for result in unpickled(release, "results")
    ] == [
        {"values": [9], "indices": [1]},
        {"values": [9], "indices": [0], "inverse_indices": [0], "counts": [1]},
        {"values": [9], "counts": [1]},
        {"values": [9], "inverse_indices": [0]},
    ]

    x = cltensor.asarray([0], dtype="int32")
    unpickled(release, "kernel")(cltensor.arg_out(x), global_size=1)
    assert unpickled(release, "function")(x).tolist() == [14]

    fresh = cltensor.random.default_rng(freeze.SEED)
    fresh.bits()
    assert unpickled(release, "generator").bits(4).tolist() == fresh.bits(4).tolist()
