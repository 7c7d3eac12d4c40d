"""The classes of sparse matrices. Both hold a CSR matrix of the library: a csc_array, its transpose."""

from __future__ import annotations

import importlib
import operator
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, final

import cltensor

from .._arguments import device_among, integers
from .._array import Array, Shape
from .._calls import OPTIONAL, operation, query
from .._core import Handle, Tensor
from .._device import Device, DeviceLike, as_device
from .._dtypes import DType, DTypeLike, as_dtype
from ._constructors import check_shape, construct, is_sparse, maker
from ._namespaces import deliver, dense, is_in_numpy, numpy_dtype, promoted_by_numpy

if TYPE_CHECKING:
    from .._files import Path

_load, _with_data, _transpose, _multiply = (
    maker(f"clt_csr_{name}") for name in ("load", "with_data", "transpose", "multiply")
)
_dtype_of, _shape_of, _nnz_of = (query(f"clt_csr_{name}_of") for name in ("dtype", "shape", "nnz"))
_data, _indices, _rows, _indptr, _to_dense, _diagonal = (
    operation(f"clt_csr_{name}") for name in ("data", "indices", "rows", "indptr", "to_dense", "diagonal")
)
_sum = operation("clt_csr_sum", axis=OPTIONAL)
_on_the_right = operation("clt_csr_matmul")
_on_the_left = operation("clt_matmul_csr")

Matrix = TypeVar("Matrix", bound="Compressed")


def _holding(cls: type[Matrix], handle: Handle, device: Device, in_numpy: bool) -> Matrix:
    matrix = object.__new__(cls)
    matrix._handle, matrix._device, matrix._in_numpy = handle, device, in_numpy
    return matrix


class Compressed:
    """What csr_array and csc_array have in common."""

    __slots__ = ("__weakref__", "_device", "_handle", "_in_numpy")

    format: ClassVar[str]
    ndim = 2

    # These make the operators of dense arrays defer to the reflected ones below.
    __array_priority__ = 2000
    __array_ufunc__ = None

    _handle: Handle
    _device: Device
    _in_numpy: bool

    def __init__(
        self,
        arg1: Any,
        shape: Shape | None = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
        *,
        device: DeviceLike = None,
    ) -> None:
        shape = None if shape is None else integers(shape)
        if isinstance(arg1, Compressed):
            check_shape(shape, arg1.shape)
            same = arg1._as(type(self))
            if device is None or as_device(device) is same.device:
                same = same._with_values(cltensor.asarray(same._values, dtype))
                self._handle, self._device, self._in_numpy = same._handle, same._device, same._in_numpy
                return
            arg1, shape = (same.data, same.indices, same.indptr), same.shape
        arrays = arg1 if isinstance(arg1, tuple) and arg1 else (arg1,)
        self._device = device_among(arrays) if device is None else as_device(device)
        self._in_numpy = is_in_numpy(arrays[0])
        self._handle = construct(arg1, shape, dtype, self._device, self._by_columns)

    # ---- What it is

    @property
    def _by_columns(self) -> bool:
        return self.format == "csc"

    @property
    def shape(self) -> tuple[int, int]:
        first, second = _shape_of(self._handle)
        return (second, first) if self._by_columns else (first, second)

    @property
    def nnz(self) -> int:
        """The number of entries, of which some may be zero."""
        return int(_nnz_of(self._handle))

    size = nnz

    @property
    def dtype(self) -> Any:
        dtype = _dtype_of(self._handle)
        return numpy_dtype(dtype) if self._in_numpy else dtype

    @property
    def device(self) -> Device:
        return self._device

    @property
    def _values(self) -> Array:
        return _data(self._handle, device=self._device)

    @property
    def data(self) -> Any:
        """The entries' values. Writing or setting them changes the matrix, but not its type."""
        return deliver(self._values, self._in_numpy)

    @data.setter
    def data(self, values: Any) -> None:
        own, values = self._values, self._dense(values, self._in_numpy)
        if values.dtype.kind in "fc" and own.dtype.kind not in "fc":
            raise TypeError(f"a matrix of {own.dtype} cannot hold {values.dtype}; use astype first")
        own[...] = values

    @property
    def indices(self) -> Any:
        """A copy, since the pattern never changes."""
        return deliver(_indices(self._handle, device=self._device), self._in_numpy)

    @property
    def indptr(self) -> Any:
        """A copy, since the pattern never changes."""
        return deliver(_indptr(self._handle, device=self._device), self._in_numpy)

    @property
    def coords(self) -> tuple[Any, Any]:
        """The row and the column of each entry."""
        lines = deliver(_rows(self._handle, device=self._device), self._in_numpy)
        return (self.indices, lines) if self._by_columns else (lines, self.indices)

    def __repr__(self) -> str:
        return (
            f"<cltensor.sparse.{self.format}_array of {self.dtype}, shape {self.shape}, {self.nnz} entries>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ((self.data, self.indices, self.indptr), self.shape)

    # ---- Conversions

    def _dense(self, x: Any, in_numpy: bool) -> Array:
        return dense(x, self._device, in_numpy, _dtype_of(self._handle))

    def _with_values(self: Matrix, values: Array) -> Matrix:
        handle = _with_data(self._handle, values, device=self._device)
        return _holding(type(self), handle, self._device, self._in_numpy)

    def _in_type(self: Matrix, dtype: DType) -> Matrix:
        return self if dtype is _dtype_of(self._handle) else self._with_values(self._values.astype(dtype))

    def _as(self, cls: type[Matrix]) -> Matrix:
        if isinstance(self, cls):
            return self
        return _holding(cls, _transpose(self._handle, device=self._device), self._device, self._in_numpy)

    def tocsr(self, copy: bool = False) -> csr_array:
        return (self.copy() if copy else self)._as(csr_array)

    def tocsc(self, copy: bool = False) -> csc_array:
        return (self.copy() if copy else self)._as(csc_array)

    def toarray(self) -> Any:
        x = _to_dense(self._handle, device=self._device)
        return deliver(x.T if self._by_columns else x, self._in_numpy)

    todense = toarray

    def to_scipy(self) -> Any:
        """A copy on the host, as SciPy's class of the same name."""
        numpy, scipy = map(importlib.import_module, ("numpy", "scipy.sparse"))
        parts = tuple(numpy.array(part) for part in (self.data, self.indices, self.indptr))
        return getattr(scipy, f"{self.format}_array")(parts, shape=self.shape)

    def copy(self: Matrix) -> Matrix:
        return self._with_values(self._values)

    def astype(self: Matrix, dtype: DTypeLike, *, copy: bool = True) -> Matrix:
        converted = self._in_type(as_dtype(dtype))
        return self.copy() if copy and converted is self else converted

    def conj(self: Matrix) -> Matrix:
        values = self._values
        return self._with_values(cltensor.conj(values) if values.dtype.kind == "c" else values)

    @property
    def T(self) -> Any:
        """The transpose in the other format, which costs nothing and shares the values."""
        return _holding(
            csr_array if self._by_columns else csc_array, self._handle, self._device, self._in_numpy
        )

    def transpose(self) -> Any:
        return self.T

    # ---- Dense results

    def diagonal(self, k: int = 0) -> Any:
        k = operator.index(k)
        return deliver(
            _diagonal(self._handle, -k if self._by_columns else k, device=self._device), self._in_numpy
        )

    def sum(self, axis: int | None = None, dtype: DTypeLike | None = None, out: None = None) -> Any:
        """The sums over an axis, or that of all entries."""
        if out is not None:
            raise TypeError("sum takes no `out`")
        if axis is not None and self._by_columns and -2 <= operator.index(axis) < 2:
            axis = ~axis
        terms = self if dtype is None else self._in_type(as_dtype(dtype))
        sums = _sum(terms._handle, axis, device=self._device)
        return deliver(cltensor.asarray(sums, dtype), self._in_numpy)

    def _product(self, other: Any, on_the_left: bool) -> Any:
        if is_sparse(other):
            raise NotImplementedError("there is no product of two sparse matrices; apply them to x in turn")
        in_numpy = is_in_numpy(other, self._in_numpy)
        x, a = self._dense(other, in_numpy), self._handle
        if in_numpy and x.dtype is not _dtype_of(a):
            x = x.astype(promoted_by_numpy(_dtype_of(a), x), copy=False)
        if self._by_columns:
            # The library would name the transposes' shapes.
            left, right = (x.shape, self.shape) if on_the_left else (self.shape, x.shape)
            if x.ndim in (1, 2) and left[-1] != right[0]:
                raise ValueError(f"shapes {left} and {right} differ in their inner length")
            x, on_the_left = x.T, not on_the_left
        device = self._device
        y = _on_the_left(x, a, device=device) if on_the_left else _on_the_right(a, x, device=device)
        return deliver(y.T if self._by_columns else y, in_numpy)

    def __matmul__(self, other: Any, /) -> Any:
        return self._product(other, on_the_left=False)

    def __rmatmul__(self, other: Any, /) -> Any:
        return self._product(other, on_the_left=True)

    dot = __matmul__

    # ---- Sparse results

    def _factor(self, other: Any) -> Array | complex:
        """A dense operand, in the type of the result if NumPy's rules decide that."""
        if is_sparse(other):
            raise NotImplementedError("a sparse matrix can be scaled only by a number or a dense array")
        in_numpy = is_in_numpy(other, self._in_numpy)
        factor = other if type(other) in (bool, int, float, complex) else self._dense(other, in_numpy)
        if not in_numpy:
            return factor
        dtype = promoted_by_numpy(_dtype_of(self._handle), factor)
        return cltensor.asarray(factor, dtype, device=self._device)

    def multiply(self: Matrix, other: Any) -> Matrix:
        """Each entry times the element of `other` in its place. `other` broadcasts to the matrix's shape."""
        factor = self._factor(other)
        if self._by_columns and isinstance(factor, Array):
            factor = factor[:, None] if factor.ndim == 1 else factor.T
        handle = _multiply(self._handle, factor, device=self._device)
        return _holding(type(self), handle, self._device, self._in_numpy)

    def __mul__(self: Matrix, other: Any, /) -> Matrix:
        return self.multiply(other)

    __rmul__ = __mul__

    def __truediv__(self: Matrix, other: Any, /) -> Matrix:
        divisor = self._factor(other)
        if isinstance(divisor, Array) and divisor.ndim:
            return self.multiply(1 / deliver(divisor, is_in_numpy(other, self._in_numpy)))
        return self._with_values(cltensor.asarray(self.data / divisor))

    def __imul__(self: Matrix, other: Any, /) -> Matrix:
        self.data = self.multiply(other).data
        return self

    def __itruediv__(self: Matrix, other: Any, /) -> Matrix:
        self.data = (self / other).data
        return self

    def __neg__(self: Matrix) -> Matrix:
        return self._with_values(-self._values)

    def __abs__(self: Matrix) -> Matrix:
        return self._with_values(abs(self._values))

    def _combine(self, other: Any, sign: int) -> Any:
        """This makes a pattern, so it sorts and waits."""
        if not is_sparse(other):
            if isinstance(other, Tensor) or hasattr(other, "__array__"):
                raise TypeError("to add a dense array to a sparse matrix, use toarray() first")
            return NotImplemented
        if other.shape != self.shape:
            raise ValueError(f"sparse matrices of shapes {self.shape} and {other.shape} cannot be added")
        other = other if isinstance(other, Compressed) else csr_array(other, device=self._device)
        concat = self.data.__array_namespace__().concat
        pairs = zip((self.data, *self.coords), (other.data, *other.coords), strict=True)
        data, rows, columns = map(concat, pairs)
        if sign < 0:
            # Only now, since an unsigned type may have become a signed one.
            data = concat((data[: self.nnz], -data[self.nnz :]))
        return type(self)((data, (rows, columns)), self.shape)

    def __add__(self, other: Any, /) -> Any:
        return self._combine(other, 1)

    def __sub__(self, other: Any, /) -> Any:
        return self._combine(other, -1)


@final
class csr_array(Compressed):
    """A sparse matrix in compressed sparse row form.

        csr_array(dense)                        the nonzero elements of an array or of nested lists
        csr_array(sparse)                       one of ours, or any of SciPy's
        csr_array((rows, columns))              no entries
        csr_array((data, (row, column)))        data[k] at (row[k], column[k]), where duplicates add up
        csr_array((data, indices, indptr))      row i has the part indptr[i]:indptr[i + 1] of the other two

    Without `shape`, the last two are as small as can be. The matrix is always a copy, whatever `copy` says.
    Its pattern is checked once, which waits for the device.
    """

    __slots__ = ()

    format = "csr"


@final
class csc_array(Compressed):
    """The same by columns, as a csr_array's transpose is. Errors name the rows of that csr_array."""

    __slots__ = ()

    format = "csc"


def issparse(x: object) -> bool:
    """Whether x is a sparse matrix of this package."""
    return isinstance(x, Compressed)


def load_npz(file: Path, *, device: DeviceLike = None) -> csr_array:
    """The matrix in a file of `scipy.sparse.save_npz`, in whichever format that was saved."""
    device = as_device(device)
    return _holding(csr_array, _load(file, device=device), device, in_numpy=False)
