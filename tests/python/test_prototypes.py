"""What the package says in Python of the C library, held against the headers."""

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
