"""What the package says in Python of the C library, held against the headers."""

import re
import subprocess
from pathlib import Path

import pytest

import cltensor
from cltensor import _core, _device, _dtypes, _files, _library

ROOT = Path(__file__).parents[2]


def records(kind, *headers):
    output = subprocess.check_output([ROOT / "build-aux/read-headers", *headers], text=True)
    return [fields[1:] for line in output.splitlines() if (fields := line.split("\t"))[0] == kind]


def test_the_parser_takes_declarations_apart(tmp_path):
    header = tmp_path / "sample.h"
    header.write_text(
        "/* CLT_API int clt_not_this(void);\n * Nor this. */\n"
        "#ifdef __cplusplus\nCLT_API int clt_nor_that(void);\n#endif\n"
        "typedef enum clt_side {\n    CLT_NEITHER = -1, /* a remark */\n    CLT_LEFT = 0\n} clt_side;\n"
        "CLT_API const char *const *clt_names(void); /* a (short) remark */\n"
        "CLT_API void clt_long(clt_tensor *const *list,\n                      int64_t k2);\n"
    )
    assert records("function", header) == [
        ["clt_names", "const char *const *", "/* a (short) remark */"],
        ["clt_long", "void", "", "clt_tensor *const *", "list", "int64_t", "k2"],
    ]
    assert records("enumerator", header) == [["clt_side", "CLT_NEITHER", "-1"], ["clt_side", "CLT_LEFT", "0"]]
    assert records("comment", header) == [["1", "CLT_API int clt_not_this(void);"], ["2", "Nor this."]]


def test_the_extension_has_every_function_of_the_headers():
    headers = [path for path in ROOT.glob("include/cltensor/*.h") if path.name != "mpi.h"]
    names = [name for name, *_ in records("function", *headers)]
    assert len(names) > 300
    assert [_core.bind(name).__name__ for name in names] == names


def public_functions():
    return {name for name, *_ in records("function", *ROOT.glob("include/cltensor/*.h"))}


def text_of(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


# The functions that the package does not call, by what it has in their place.
NOT_BOUND = {
    "subscripts": "fill select masked_select",
    "a more general call": "allclose dropout eval linspace load prod reshape sliding_window_view sum write",
    "the calls that take a shape": "empty_like full_like ones_like zeros_like",
    "futures": "event_done event_wait",
    "reference counts": "clear_except",
    "the steps of it": "gradients",
    "DLPack": "map unmap",
    "the `_at` forms": "random_bits random_uniform random_normal random_integers random_permutation",
    "its own ways to look up and to print": "file_inspect file_find find_device print",
    "the queue, which PyOpenCL asks for these": "cl_context cl_device",
    "mpi4py": "mpi_open mpi_all_reduce mpi_sum_many mpi_broadcast mpi_all_gather mpi_check",
}


def test_every_function_has_a_binding_or_a_reason(run_python):
    script = """
        import gc, cltensor.numpy
        print(*(each.__name__ for each in gc.get_objects() if type(each) is type(len)))
    """
    # Some names are put together at the import, and some are bound only at their first use.
    source = text_of("python/cltensor/**/*.py", "python/extension/*.c")
    bound = run_python(script).stdout.split() + re.findall(r'(?:"|library\.)(clt_\w+)', source)
    assert public_functions() - set(bound) == {f"clt_{name}" for name in " ".join(NOT_BOUND.values()).split()}


def test_every_function_is_in_the_manual():
    assert public_functions() - set(re.findall(r"\bclt_\w+", text_of("docs/*.md"))) == set()


def test_a_binding_that_the_headers_contradict_fails_at_once():
    with pytest.raises(ImportError, match="no clt_sine"):
        _core.bind("clt_sine")
    with pytest.raises(ImportError, match="clt_sum has no parameter 'axis'"):
        _core.bind("clt_sum", axis=None)
    with pytest.raises(TypeError, match="clt_sin takes 1 arguments"):
        _core.bind("clt_sin")(1.0, 2.0)


def test_tables_follow_the_enums():
    formats = _library.members("clt_file_format", "CLT_FILE_")
    assert {name or "auto": at for at, name in enumerate(_files._FORMATS)} == formats
    assert {0, *_device.EXCEPTIONS} == set(_core.enumerators("clt_status").values())
    assert len(_core.enumerators("clt_dtype")) == 1 + len(_dtypes.DTYPES)


def test_the_package_has_the_version_of_the_library():
    assert f'version = "{cltensor.__version__}"' in (ROOT / "python/pyproject.toml").read_text()


def test_every_public_function_is_exported_and_documented():
    for module in cltensor, cltensor.fft, cltensor.nn, cltensor.opencl, cltensor.random:
        functions = {name: each for name, each in vars(module).items() if callable(each) and name[0] != "_"}
        assert all(functions[name].__doc__ for name in functions.keys() & module.__all__)
    # `cltensor.numpy` needs NumPy, so only its own import brings it.
    assert {name for name in vars(cltensor) if name[0] != "_"} - {"numpy"} <= set(cltensor.__all__)
