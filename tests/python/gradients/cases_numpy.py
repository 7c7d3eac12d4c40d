"""The cases of `cltensor.numpy` and its modules."""

import cases_shared as shared
import numpy
from differences import Table, members

import cltensor.numpy as np

main = Table("numpy", np, np, dir(np))
shared.add_elementwise(main)
shared.add_functions(main)

# ---- Ufuncs

main.slopes("absolute arccos arcsin arcsinh arctan arctanh cbrt conjugate deg2rad degrees", "f(x)")
main.slopes("exp2 fabs frexp modf rad2deg radians", "f(3 * x)")
main.slopes("arccosh", "f(p + 1)")
main.slopes("arctan2 divmod fmax fmin logaddexp2 mod true_divide", "f(x, u)")
main.slopes("fmax fmin", "f(x + gaps, u), f(u, x + gaps)")
main.slopes("float_power power", "f(p, u)")
main.slopes("heaviside", "f(x * mask, u)")
main.slopes("ldexp", "f(w, i - 1)")
main.slopes("matvec", "f(t, u)")
main.slopes("vecmat", "f(w, t)")
main.slopes("add", "f(x, u, out=y, where=mask)")
main.flat("fix rint spacing", "f(3 * x)")
main.exempt("takes only integers", "bitwise_count bitwise_not gcd invert lcm left_shift right_shift")

ufunc = Table("ufunc", np.ufunc, np, members(np.ufunc))
FOLDED = "add divide fmax fmin hypot logaddexp logaddexp2 maximum minimum multiply subtract"
for name in FOLDED.split():
    ufunc.slopes("accumulate reduce", f"f(np.{name}, x, axis=1)")
    ufunc.slopes("reduceat", f"f(np.{name}, s, [0, 5, 3, 9])")
    ufunc.slopes("at", f"f(np.{name}, x, i, y), x")
    ufunc.slopes("outer __call__", f"f(np.{name}, u, v)")
ufunc.slopes("reduce", "f(np.add, x, where=mask, initial=c)", "f(np.maximum, x, where=mask, initial=C)")
ufunc.slopes("at", "f(np.sin, x, i), x")
ufunc.exempt("gives the attributes of NumPy's ufunc", "__getattr__")

# ---- Shapes, joins and writes

main.slopes(
    "array asanyarray asarray_chkfinite ascontiguousarray asfortranarray atleast_1d atleast_2d atleast_3d "
    "diagflat fliplr flipud real_if_close require trace transpose",
    "f(x)",
)
main.slopes("array", "f([[c, 1.0], [2.0, d]])")
main.slopes("array_split", "f(x, 2)")
main.slopes("dsplit", "f(t, 2)")
main.slopes("hsplit vsplit", "f(x, [1])")
main.slopes("block column_stack concatenate dstack hstack row_stack vstack", "f([x, y])")
main.slopes("c_ r_", "np.c_[u, v], np.r_[u, c, 1.0, w]")
main.slopes("append", "f(x, u)")
main.slopes("delete", "f(x, 1, axis=1), f(x, i)")
main.slopes("insert", "f(x, 1, u, axis=0), f(u, i, w)")
main.slopes("resize", "f(x, (5, 5))")
main.slopes("rollaxis", "f(t, 2)")
main.slopes("trim_zeros", "f(np.pad(u, 2))")
main.slopes(
    "pad", *(f"f(x, 2, {mode!r})" for mode in ("linear_ramp", "maximum", "mean", "median", "minimum"))
)
main.slopes("pad", "f(x, 2, 'reflect', reflect_type='odd')")
main.refuses("pad", "f(x, 2, 'linear_ramp', end_values=c)")
main.slopes("choose", "f(i, [w, w * w, c])")
main.slopes("compress", "f([True, False, True], x, axis=0)")
main.slopes("extract", "f(mask, x)")
main.slopes("select", "f([mask, X > 0], [x, y], c)")
main.slopes("piecewise", "f(x, [mask], [np.sin, np.cos])", "f(x, [mask], [c, d])")
main.slopes("copyto", "f(x, u, where=mask), x")
main.slopes("fill_diagonal", "f(x, w), x")
main.slopes("place putmask", "f(x, mask, w), x")
main.slopes("put", "f(x, i, w), x")
main.slopes("flatiter", "x.flat[i], x.flat[1:7], x.flat.copy(), list(u.flat)")
main.slopes("apply_along_axis", "f(np.cumprod, 1, x)")
main.slopes("apply_over_axes", "f(np.prod, t, [0, 2])")
main.slopes("fromfunction", "f(lambda row, place: row * c + place, (2, 3))")
main.refuses("vectorize", "f(lambda r: r * r)(u)")
main.slopes("geomspace", "f(p[0], q[0], 4)", "f(p[0, 0], q[0, 0], 4)")
main.slopes("linspace logspace", "f(u, v, 4)")
main.slopes("logspace", "f(0, 1, 4, base=p[0, 0])")
main.refuses("arange", "f(C, 3.0)")

# ---- Statistics, calculus and polynomials

main.slopes("amax amin cumprod cumsum minmax ptp", "f(x)", "f(t, axis=1)")
main.slopes("mean prod std sum var", "f(x, axis=1, where=mask)")
main.slopes("max min", "f(x, axis=1, where=mask, initial=0)")
main.slopes("sum prod max", "f(x, initial=c + 1)")
main.slopes("nancumprod nancumsum nanmedian nanprod", "f(x + gaps, axis=1)")
main.slopes("percentile", "f(x, [30, 80], axis=1)")
main.slopes("nanpercentile nanquantile", "f(x + gaps, 0.3, axis=1)")
main.slopes("quantile", *(f"f(s, 0.3, method={method!r})" for method in ("nearest", "hazen", "midpoint")))
main.refuses("nanpercentile nanquantile percentile quantile", "f(s, np.abs(W))")
main.slopes("cov", "f(x, y, aweights=P[0])")
main.slopes("partition", "f(x, 2)", "f(x, 2, descending=True)")
main.slopes("top_k", "f(x, 2)[0]", "f(x, 2, axis=0, mode='smallest')[0]")
main.slopes("sort_complex unique", "f(s)")
main.slopes("unique", "f(X, axis=0)")
main.slopes("intersect1d setdiff1d setxor1d union1d", "f(S, S[:5])")
main.slopes("histogram", "f(X, 3)", "f(X, 3, weights=Y, density=True)")
main.slopes("histogram_bin_edges", "f(X, 3)")
main.slopes("histogram2d", "f(U, V, 2, weights=X[0])")
main.slopes("histogramdd", "f(X.T, 2, weights=U)")
main.slopes("ediff1d", "f(x, to_begin=c, to_end=w)")
main.slopes("gradient", "f(x)", "f(x, c, axis=1, edge_order=2)", "f(x, np.cumsum(P[0]), axis=1)")
main.slopes("trapezoid", "f(x, u)", "f(x, dx=c)")
main.slopes("interp", "f(U, np.sort(S)[4:8], v, left=c, right=d)", "f(U, S, s, period=1.5)")
main.slopes("unwrap", "f(8 * s)")
main.slopes("angle", "f(x + 1j * Y)")
main.slopes("i0 sinc", "f(x)", "f(12 * x)")
main.slopes("kaiser", "f(5, 4 * C)")
main.slopes("convolve correlate", "f(s, w)", "f(w, u, 'full')")
main.slopes("dot", "f(t, y.T)", "f(c, x)")
main.slopes("inner kron outer vdot", "f(x, y)")
main.slopes("cross", "f(x.T, w)")
main.slopes("poly polyder polyint vander", "f(u)")
main.slopes("polyint", "f(u, 2, k=[c, d])")
main.slopes("polyadd polydiv polymul polysub polyval", "f(u, w)")
main.slopes("polyfit", "f(S, s * s * s, 2, w=P.ravel(), cov=True)")
main.flat("around", "f(x, 1)")
main.flat("round", "f(x, 1)")
main.refuses("roots", "f(u)")
main.refuses("asmatrix bmat matrix", "f(x)")
main.refuses("ndenumerate nditer poly1d", "f(u)")
main.refuses("fromiter", "f(u, float)")

# ---- No floats come out

main.no_floats(
    "argwhere common_type iscomplex iscomplexobj isfortran isneginf isposinf isreal isrealobj isscalar "
    "iterable lexsort nanargmax nanargmin ndim shape size",
    "f(x)",
)
main.no_floats("array2string array_repr array_str", "f(x)")
main.no_floats("format_float_positional format_float_scientific min_scalar_type", "f(c)")
main.no_floats("diag_indices_from tril_indices_from triu_indices_from", "f(m)")
main.no_floats("array_equiv", "f(x, y)")
main.refuses("may_share_memory shares_memory", "f(x, y)")
main.no_floats("argpartition", "f(x, 2)")
main.no_floats("digitize", "f(x, np.sort(u))")
main.no_floats("einsum_path", "f('ij,j', x, u)")
main.exempt("writes a file, whose elements are constants", "save savetxt savez savez_compressed")
main.exempt("is a type or a module", "HostFallbackWarning fft lib linalg ndarray random scalar ufunc")
main.exempt(
    "takes no array of floats",
    "bartlett base_repr binary_repr blackman busday_count busday_offset datetime_as_string diag_indices "
    "frombuffer fromfile fromregex fromstring genfromtxt hamming hanning identity indices is_busday isnat "
    "ix_ load loadtxt mask_indices mgrid ogrid packbits ravel_multi_index tril_indices triu_indices "
    "unpackbits unravel_index",
)
main.exempt(
    "is NumPy's own, which gets elements only by `__array__` or as constants",
    " ".join(name for name in main.public if getattr(np, name) is getattr(numpy, name, None)),
)

array = Table("ndarray", np.ndarray, np, members(np.ndarray))
shared.add_members(array)
array.slopes(
    "conj conjugate cumprod cumsum diagonal flatten ravel real squeeze std trace transpose var view", "f(x)"
)
array.slopes("imag", "f(x + 1j * Y)")
array.slopes("imag real", "setattr(r := x + 1j * Y, 'imag', U), setattr(r[0], 'real', V), r")
array.slopes("base", "f(x[1:])")
array.slopes("flat", "f(x)[2:9]", "f(x).__setitem__(i, w), x")
array.slopes("__divmod__ __rdivmod__", "f(x, y)")
array.slopes("__array_function__", "numpy.cumsum(x), numpy.linalg.inv(m)")
array.slopes("__array_ufunc__", "numpy.sin(x), numpy.ones(4) * x")
array.slopes("choose", "f(i, [w, w * w, c])")
array.slopes("clip", "f(x, u - 0.3, y + 0.3)")
array.slopes("compress", "f(x, [True, False, True], axis=0)")
array.slopes("dot", "f(x, u)")
array.slopes("fill", "f(x[1], c), x")
array.slopes("partition", "f(x, 2), x")
array.slopes("put", "f(x, i, w), x")
array.slopes("repeat take", "f(x, i, axis=0)")
array.slopes("resize", "f(r := x.copy(), (5, 5), refcheck=False), r")
array.slopes("sort", "f(x), x")
array.slopes("swapaxes", "f(t, 0, 2)")
array.slopes("view", "f(X, np.complex128)")
array.flat("round", "f(x, 1)")
array.no_floats("argsort itemsize nonzero setflags", "f(x)")
array.no_floats("flags", "f(x).writeable")
array.no_floats("__trunc__", "f(c)")
array.no_floats("argpartition", "f(x, 2)")
array.no_floats("searchsorted", "f(np.sort(u), x)")
array.reads("dumps to_numpy", "f(x)")
array.refuses("byteswap tobytes", "f(x)")
array.exempt("writes a file, whose elements are constants", "dump tofile")
array.exempt("takes no array", "__class_getitem__")

fft = Table("numpy.fft", np.fft, np)
shared.add_transforms(fft)
fft.slopes("fft2 ifft2 irfft2 rfft2", "f(t)")

linalg = Table("numpy.linalg", np.linalg, np)
shared.add_algebra(linalg)
linalg.slopes("norm", "f(t), f(x, 2), f(x, 'nuc'), f(x, 3, axis=1)")
linalg.slopes("multi_dot", "f([w, x, y.T, m])")
linalg.slopes("tensorinv", "f(m.reshape(3, 1, 3))")
linalg.slopes("tensorsolve", "f(m.reshape(3, 1, 3), w)")
linalg.slopes("pinv", "f(hermitian(a), hermitian=True)")
linalg.slopes("svd", "triplets(f(hermitian(a), hermitian=True))")
linalg.slopes("eig", "eigenpairs(f(hermitian(A)))")

strides = Table("stride_tricks", np.lib.stride_tricks, np)
strides.slopes("as_strided", "f(s, (4, 3), (2 * s.itemsize, s.itemsize))")
strides.slopes("sliding_window_view", "f(x, (2, 2))")

TABLES = [main, ufunc, array, fft, linalg, strides]
