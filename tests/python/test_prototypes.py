"""ctypes trusts its declarations blindly, so they are held against the C headers."""

import ctypes
import re
from pathlib import Path

import pytest

import cltensor
from cltensor import _calls, _device, _library

ROOT = Path(__file__).parents[2]
HEADERS = re.sub(
    r"/\*.*?\*/", "", "".join(map(Path.read_text, ROOT.glob("include/cltensor/*.h"))), flags=re.S
)
PROTOTYPES = {
    name: [result] + [re.sub(r"\w+$", "", each) for each in parameters.split(",") if each != "void"]
    for result, name, parameters in re.findall(r"^CLT_API ([^;(]*?)(clt_\w+)\(([^;]*)\);", HEADERS, re.M)
}
ENUMS = dict(re.findall(r"typedef enum (\w+) \{(.*?)\}", HEADERS, re.S))

SCALARS = {
    "void": None,
    "bool": ctypes.c_bool,
    "int": ctypes.c_int,
    "unsigned": ctypes.c_uint,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
    "size_t": ctypes.c_size_t,
    "double": ctypes.c_double,
    "clt_dims": _library.Dims,
    "clt_argument": cltensor._custom._Argument,
    "clt_float_info": cltensor._dtypes._FloatInfo,
    "clt_integer_info": cltensor._dtypes._IntegerInfo,
} | dict.fromkeys(ENUMS, ctypes.c_int)
OPENCL_HANDLES = {"cl_command_queue", "cl_event", "cl_mem"}


def agrees(c_type, declared):
    if "*" in c_type or c_type.strip() in OPENCL_HANDLES:
        return issubclass(declared, ctypes.c_void_p | ctypes.c_char_p | ctypes._Pointer)
    return SCALARS[c_type.strip()] is (ctypes.c_int if declared is _calls.STATUS else declared)


@pytest.mark.parametrize("name", _library.declared)
def test_a_declaration_matches_its_header(name):
    function = _library.declared[name]
    for c_type, declared in zip(PROTOTYPES[name], [function.restype, *function.argtypes], strict=True):
        assert agrees(c_type, declared), c_type


def members(enum, prefix):
    """The names in lower case, in the order of their values, which count from 0."""
    found = re.findall(rf"{prefix}(\w+) = (\d+)", ENUMS[enum])
    assert [int(value) for _, value in found] == list(range(len(found)))
    return tuple(name.lower() for name, _ in found)


def test_tables_follow_the_enums():
    assert members("clt_counter_id", "CLT_") == _device._COUNTERS
    assert members("clt_device_text_id", "CLT_DEVICE_") == _device._TEXTS
    assert members("clt_device_number_id", "CLT_DEVICE_") == _device._NUMBERS
    assert members("clt_file_format", "CLT_FILE_")[1:] == cltensor._files._FORMATS[1:]
    assert len(members("clt_status", "CLT_")) == 1 + len(_device.EXCEPTIONS)
    assert len(members("clt_dtype", "CLT_")) == len(cltensor._dtypes.DTYPES)


def test_the_package_has_the_version_of_the_library():
    assert f'version = "{cltensor.__version__}"' in (ROOT / "python/pyproject.toml").read_text()


def test_every_public_function_is_exported_and_documented():
    for module in cltensor, cltensor.nn, cltensor.opencl, cltensor.random:
        functions = {name: each for name, each in vars(module).items() if callable(each) and name[0] != "_"}
        assert all(functions[name].__doc__ for name in functions.keys() & module.__all__)
    assert {name for name in vars(cltensor) if name[0] != "_"} <= set(cltensor.__all__)
