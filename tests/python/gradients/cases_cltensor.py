"""The cases of `cltensor` and its modules."""

import cases_shared as shared
from differences import Table, members

import cltensor as ct


def doubled(x, written):
    source = "__kernel void twice(__global const double *x, __global double *y) { *y = 2 * *x; }"
    y = ct.zeros((), dtype=ct.float64)
    ct.define_kernel(source, "twice")(x, written(y), global_size=1)
    return y


def replayed(x):
    given = ct.zeros_like(x)
    graph = ct.capture(ct.negative, given)
    given[...] = x
    return graph.replay()


core = Table("cltensor", ct, ct, doubled=doubled, replayed=replayed)
shared.add_elementwise(core)
shared.add_functions(core)
core.slopes("erf rsqr", "f(x)")
core.slopes("view_as_real", "f(x + 1j * Y)")
core.slopes("rsqrt", "f(p)")
core.slopes("logsumexp vector_norm", "f(x)", "f(t, axis=1)")
core.slopes("add_at", "f(x, i, y), x")
core.slopes("scatter_add", "f(x, j, y[:, :2], axis=1), x")
core.slopes("as_strided", "f(s, (4, 3), (2 * s.strides[0], s.strides[0]))")
core.slopes("sliding_window_view", "f(x, (2, 2))", "f(s, 5, step=2)")
core.slopes("window", "s[f(i[0], 5)]")
core.slopes("sort_with_indices", "f(x, descending=True)")
core.slopes("top_k", "f(x, 2)")
core.slopes("view", "f(X, ct.complex128)", "f(x + 1j * Y, ct.float64)")
core.slopes("eval prefetch sync to_host", "f(r := ct.sin(x)) and None, r * r")
core.slopes("precompile", "f(X), X * X")
core.no_floats("explain finfo residency", "str(f(x))")
core.reads("read_async", "f(x).result()")
core.refuses("define_function", "f('T twice(T x)', '2 * x')(x)")
core.refuses("view", "ct.astype(f(x, ct.float32), ct.float64)")
core.refuses("arange", "f(C, 3.0)")
core.refuses("define_kernel arg_inout arg_out", "doubled(X, ct.arg_out if f is ct.define_kernel else f)")
core.refuses("capture", "replayed(X)")
core.exempt("writes a file, whose elements are constants", "save")
core.exempt("is a module", "fft linalg nn opencl optim random sparse")
core.exempt(
    "is a type or a constant",
    "Array CompileError DType Device File Function Graph Kernel Stream bfloat16 bool complex64 complex128 e "
    "float16 float32 float64 inf int8 int16 int32 int64 nan newaxis pi uint8 uint16 uint32 uint64",
)
core.exempt(
    "takes no array of floats",
    "__array_namespace_info__ arg_local counters default_device devices empty_pinned iinfo isdtype load "
    "log_to open_device promote_types set_default_device wait warm",
)

array = Table("Array", ct.Array, ct, members(ct.Array))
shared.add_members(array)
array.flat("__round__", "f(3 * c, 1)")
array.refuses("__array_ufunc__", "numpy.sin(x)")

random = Table("Generator", ct.random.Generator, ct, members(ct.random.Generator), new=ct.random.default_rng)
random.refuses("normal uniform", "f(new(1), C, 2.0)", "f(new(1), 0.0, C + 1)")
random.slopes("permutation", "f(new(1), x)")
random.exempt("takes no array of floats", "__setstate__ bits draws integers random standard_normal")

fft = Table("fft", ct.fft, ct)
shared.add_transforms(fft)
fft.slopes("fftconvolve", "f(s, u)", "f(x, y[:2, :3], mode='same')", "f(signal, t[:, :1], 'valid', axes=2)")
fft.slopes("stft", "f(s, 4, 2, window=W)", "f(signal, 4, 3, center=False, normalized=True)")
fft.slopes("istft", "f(t + 0j, 4, 2, window=U)", "f(t + 0j, 5, 1, length=9, center=False)")

linalg = Table("linalg", ct.linalg, ct)
shared.add_algebra(linalg)


def add_own_factorizations(table):
    table.slopes("lu", "f(a)", "f(tall)", "f(wide)")
    table.slopes("expm", "f(a / 4)", "f(a * 2)")
    table.slopes("cholesky_solve", "f(rhs, definite(a)), f(rhs, definite(a), upper=True)")
    table.slopes(
        "solve_triangular",
        "f(definite(a), rhs, upper=True), f(definite(m), rhs.mT, upper=True, left=False)",
        "f(a / len(column), rhs, upper=False, unitriangular=True)",
        "f(a / len(column), column, upper=True, unitriangular=True)",
    )


add_own_factorizations(linalg)
linalg.slopes("det", "f(a[..., :2] @ wide[..., :2, :3] + 1e-3 * a)")

# The same functions, for the paths of larger matrices.
larger = Table("linalg", ct.linalg, ct)
shared.add_factorizations(larger)
add_own_factorizations(larger)

nn = Table("nn", ct.nn, ct)
nn.slopes("elu gelu gelu_sigmoid gelu_tanh leaky_relu relu selu sigmoid silu softplus", "f(x)")
nn.slopes("log_softmax softmax", "f(x)", "f(t, axis=1)")
nn.refuses("elu leaky_relu", "f(x, C)")
nn.slopes("dropout", "f(x, 0.4, generator=ct.random.default_rng(1))")
nn.slopes("cross_entropy", "f(x, i)", "f(x, i, array([1.0, 2, 3, 4]), label_smoothing=0.1, reduction='none')")
nn.slopes("cross_entropy", "f(x, i, P[0])")
nn.refuses("attention", "f(query, key, value, scale=C)")
nn.slopes("prelu", "f(x, u)")
nn.slopes("layer_norm", "f(t, u, v)", "f(t, axis=(0, 2))")
nn.slopes("rms_norm", "f(t, u)")
nn.slopes("linear", "f(t, x, w)", "f(t, x, w, scales=w * w)")
nn.slopes("rotary_embedding", "f(t, x[:, :2], y[:, :2])", "f(t, x[:, :2], y[:, :2], interleaved=True)")
nn.slopes("rotary_angles", "f(u, 4)")
nn.slopes("attention", "f(query, key, value, causal=True)", "f(query, key, value, mask=s[:5])")
nn.slopes("attention", "f(query, key, value, return_logsumexp=True)")
nn.slopes("conv", "f(signal, taps, u, groups=2, stride=2, padding=4)", "f(image, filters, padding=1)")
nn.slopes("conv", "f(volume, cubes)")
nn.slopes("conv_transpose", "f(signal, taps, u, groups=2, stride=2)", "f(image, filters, dilation=2)")
nn.slopes("avg_pool max_pool", "f(image, 3, stride=2, padding=1)", "f(signal, 2, channels_last=True)")
nn.slopes("adaptive_avg_pool", "f(image, (2, 4))")
nn.slopes("resize", "f(image, (7, 4))", "f(image, (7, 4), mode='linear')")
nn.slopes("batch_norm", "f(image, u, p[0], v, u * v)", "f(image, None, None, u, v, training=True)")
nn.slopes("group_norm", "f(image, 2, u, v)")

optim = Table("optim", ct.optim, ct)
optim.slopes("get_total_norm", "f([X, U])")
optim.slopes("clip_grad_norm_", "f([X, U], 0.5), X, U")
optim.refuses("AdamW SGD", "f([X], lr=0.1).step([Y]), X")
optim.exempt("is their base", "Optimizer")


def compressed(values, cls=ct.sparse.csr_array):
    """3 x 4, with an empty row, a place that repeats, and columns that are out of order."""
    shape = (3, 4) if cls is ct.sparse.csr_array else (4, 3)
    return cls((values[:5], [3, 0, 3, 1, 0], [0, 3, 3, 5]), shape=shape)


def tridiagonal(diagonal, beside):
    """4 x 4, Hermitian and definite."""
    values = ct.concat([ct.abs(diagonal) + 3, beside, ct.conj(beside)])
    return ct.sparse.csr_array((values, ([0, 1, 2, 3, 0, 1, 2, 1, 2, 3], [0, 1, 2, 3, 1, 2, 3, 0, 1, 2])))


sparse = Table("sparse", ct.sparse, ct, compressed=compressed)
sparse.slopes("csc_array csr_array", "f(x * mask)", "f((w, (i, i)))", "compressed(s, f)", "f(compressed(s))")
sparse.no_floats("issparse", "f(compressed(s))")
sparse.exempt("takes no array", "load_npz")
sparse.exempt("is a module", "linalg")

solvers = Table("sparse.linalg", ct.sparse.linalg, ct, tridiagonal=tridiagonal)
solvers.slopes(
    "cg",
    "f(tridiagonal(u, w), v, rtol=1e-14)",
    "f(tridiagonal(u, w), v, u, rtol=1e-14, diagonal=P[0])",
    "f(tridiagonal(u, w), v, rtol=1e-14, M=lambda r: r * P[0])",
)
solvers.refuses("cg", "f(lambda r: 2 * r, v)", "f(lambda r: p[0] * r, array([1.0, 2, 3, 4]))")
solvers.exempt("is a type", "Report")


def table_of_matrices(cls, rows, columns):
    """`rows` and `columns` name the vectors that are as long as those."""
    table = Table(cls.__name__, cls, ct, members(cls), compressed=lambda values: compressed(values, cls))
    matrix = "x" if rows == "w" else "x.T"
    table.slopes(
        "T __abs__ __neg__ conj copy data diagonal sum toarray tocsc tocsr todense transpose",
        "f(compressed(s))",
    )
    table.slopes("sum", "f(compressed(s), 0), f(compressed(s), 1)")
    table.slopes("astype", "f(compressed(s), ct.complex128)")
    table.slopes("__matmul__ dot", f"f(compressed(s), {columns})", f"f(compressed(s), {matrix}.T)")
    table.slopes("__rmatmul__", f"f(compressed(s), {rows})", f"f(compressed(s), {matrix}.T)")
    table.slopes(
        "__imul__ __itruediv__ __mul__ __rmul__ __truediv__ multiply",
        f"f(compressed(s), c), f(compressed(s), {columns}), f(compressed(s), {matrix})",
    )
    table.slopes("__add__ __sub__", "f(compressed(s), compressed(s[5:]))")
    table.no_floats("coords device dtype format indices indptr ndim nnz shape size", "f(compressed(s))")
    table.refuses("to_scipy", "f(compressed(s)).data")
    return table


TABLES = [
    core, array, random, fft, linalg, nn, optim, sparse, solvers,
    table_of_matrices(ct.sparse.csr_array, "w", "u"), table_of_matrices(ct.sparse.csc_array, "u", "w"),
]  # fmt: skip
