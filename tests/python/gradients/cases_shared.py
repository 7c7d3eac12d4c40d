"""The cases that both namespaces have: those of the array API standard, and the operators."""

ANALYTIC = (
    "abs acos asin asinh atan atanh conj cos cosh exp expm1 log1p negative positive real reciprocal sin sinh "
    "square tan tanh"
)
OF_POSITIVES = "log log10 log2 sqrt"
BINARY = "add atan2 divide fmod hypot logaddexp maximum minimum multiply remainder subtract"
TESTS = "isfinite isinf isnan logical_not signbit"
COMPARISONS = "equal greater greater_equal less less_equal logical_and logical_or logical_xor not_equal"
ON_BITS = "bitwise_and bitwise_invert bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor"


def add_elementwise(table):
    table.slopes(ANALYTIC, "f(x)")
    table.slopes(OF_POSITIVES, "f(p)")
    table.slopes("acosh", "f(p + 1)")
    table.slopes("imag sign", "f(x + 1j * Y)")
    table.slopes(BINARY + " copysign nextafter", "f(x, u)")
    table.slopes("pow", "f(p, u)")
    table.slopes("where", "f(mask, x, u)")
    table.slopes("clip", "f(x, u - 0.3, y + 0.3)")
    table.flat("ceil floor round sign trunc", "f(3 * x)")
    table.flat("floor_divide", "f(x, u)")
    table.no_floats(TESTS, "f(x)")
    table.no_floats(COMPARISONS, "f(x, u)")
    table.exempt("takes only integers", ON_BITS)


def add_functions(table):
    table.slopes(
        "asarray copy diag diagonal flip from_dlpack matrix_transpose ravel rot90 tril triu unstack", "f(x)"
    )
    table.slopes("diag", "f(u, k=1)")
    table.slopes("asarray", "f([c, d])", "f([u, v])")
    table.slopes("astype", "f(x, xp.complex128)")
    table.slopes("broadcast_arrays", "f(x, u)")
    table.slopes("broadcast_to", "f(u, (3, 4))")
    table.slopes("concat stack", "f([x, y, x], axis=1)")
    table.slopes("expand_dims", "f(x, axis=1)")
    table.slopes("squeeze", "f(x[None], axis=0)")
    table.slopes("moveaxis swapaxes", "f(t, 0, 2)")
    table.slopes("permute_dims", "f(t, (1, 2, 0))")
    table.slopes("reshape tile", "f(x.T, (2, 6))")
    table.slopes("repeat", "f(x, 2)", "f(x, i, axis=0)")
    table.slopes("roll", "f(x, 5)", "f(x, (1, -1), axis=(0, 1))")
    table.slopes("split", "f(x, 2, axis=1)")
    table.slopes("meshgrid", "f(u, w)")
    table.slopes("linspace", "f(c, d, 5)")
    table.slopes("full", "f((2, 3), c)")
    table.slopes("full_like", "f(x, c)")
    table.slopes("diff", "f(x, n=2, prepend=y, append=z)")
    table.slopes("pad", "f(x, 2, constant_values=c)")
    table.slopes("pad", *(f"f(x, (2, 5), {mode!r})" for mode in ("edge", "reflect", "symmetric", "wrap")))
    table.slopes("take", "f(x, i, axis=1)")
    table.slopes("take_along_axis", "f(x, j, axis=1)")
    table.slopes("put_along_axis", "f(x, j, y[:, :2], axis=1), x")
    table.slopes("average max mean median min prod std sum var", "f(p)", "f(t, axis=1)")
    table.slopes("average", "f(x, axis=1, weights=p)")
    table.slopes("nanmax nanmean nanmin nanstd nansum nanvar", "f(x + gaps, axis=1)")
    table.slopes("nan_to_num", "f(x + gaps)")
    table.slopes("quantile", "f(x, 0.3, axis=1)")
    table.slopes("cumulative_prod cumulative_sum", "f(x, axis=1, include_initial=True)")
    table.slopes("corrcoef cov", "f(x)")
    table.slopes("interp", "f(u, xp.sort(s), s * s)")
    table.slopes("bincount", "f(i, weights=w)")
    table.slopes("histogram", "f(X, array([-1.0, 0.0, 0.5, 1.0]), weights=Y)")
    table.slopes("sort", "f(x)", "f(x, axis=0)")
    table.slopes("unique_all unique_counts unique_inverse unique_values", "f(xp.concat([X, X]))")
    table.slopes("matmul", "f(t, y.T)", "f(x, u)")
    table.slopes("tensordot", "f(t, x)")
    table.slopes("vecdot", "f(x, u)")
    table.slopes("einsum", "f('ijk,jk,k->ij', t, x, u)", "f('ii->i', m)")
    table.slopes("checkpoint", "f(xp.sin)(x) * x")
    table.slopes("grad value_and_grad", "f(lambda r: xp.sum(xp.abs(r) ** 3))(x)")
    table.exempt("takes only real arrays, and test_gradients.py nests it", "hessian jacobian")
    table.slopes("vjp", "f(xp.sin, x)[1](y)")
    table.flat("ones_like zeros_like", "f(x)")
    table.no_floats("empty_like", "f(x).shape")
    table.no_floats("all any argmax argmin argsort count_nonzero flatnonzero nonzero result_type", "f(x)")
    table.no_floats("allclose array_equal isclose isin", "f(x, y)")
    table.no_floats("searchsorted", "f(xp.sort(u), x)")
    table.no_floats("can_cast", "f(x, xp.float32)")
    table.exempt("takes no array", "broadcast_shapes empty eye ones tri zeros")
    table.exempt("replaces the gradient, as test_gradients.py checks", "custom_vjp stop_gradient")


def add_members(table):
    table.slopes("T mT __abs__ __copy__ __neg__ __pos__ copy", "f(x)")
    table.slopes("max mean min prod sum", "f(x, axis=1)")
    table.slopes("__deepcopy__", "f(x, {})")
    table.slopes("__iter__", "list(f(x))")
    for operator in "add", "mod", "mul", "pow", "sub", "truediv":
        table.slopes(f"__{operator}__ __r{operator}__ __i{operator}__", "f(p, q), p")
    table.slopes("__pow__", "f(x, 2), f(x, 3), f(x, -1), f(p, 0.5), f(p, -0.5)")
    table.slopes("__matmul__ __rmatmul__ __imatmul__", "f(a, m), a")
    table.slopes("__getitem__", "x[::-1, 1], x[i], x[mask], x[i, i], t[..., None, i]")
    table.slopes("__setitem__", "f(x, 1, u), f(y, mask, c), f(z, i, x), x, y, z")
    table.slopes("astype", "f(x, xp.complex128)")
    table.slopes("reshape", "f(x.T, (2, 6))")
    table.slopes("to_device", "f(x, x.device)")
    table.flat("__floordiv__ __ifloordiv__ __rfloordiv__", "f(x, y)")
    table.no_floats("all any argmax argmin device dtype nbytes ndim shape size strides __len__", "f(x)")
    table.no_floats("__array_namespace__ __dlpack_device__", "f(x)")
    table.no_floats("__bool__ __int__", "f(c)")
    table.no_floats("__contains__", "f(x, c)")
    table.reads("item tolist", "f(c)")
    table.refuses("__complex__ __float__", "f(c) * x")
    table.refuses("__array__", "f(x)")
    table.refuses("__dlpack__", "numpy.from_dlpack(x)", "numpy.from_dlpack(xp.broadcast_to(u, (3, 4)))")
    table.exempt("always raises", "__delitem__")
    table.exempt("takes only integers", "__index__ __invert__")
    for operator in "and", "lshift", "or", "rshift", "xor":
        table.exempt("takes only integers", f"__{operator}__ __r{operator}__ __i{operator}__")


def add_transforms(table):
    lengths = ["n=4", "n=5, norm='ortho'", "n=9, norm='forward'", "n=6, axis=0"]
    table.slopes("fft hfft ifft ihfft irfft rfft", "f(x)", *(f"f(signal, {each})" for each in lengths))
    table.slopes("fftn ifftn irfftn rfftn", "f(t)", "f(signal, s=(5, 4), axes=(2, 0), norm='ortho')")
    table.slopes("fftshift ifftshift", "f(x)")
    table.exempt("takes no array", "fftfreq rfftfreq")


def add_factorizations(table):
    """Each expression works for any side, so that it can take each path."""
    table.slopes("cond det eigvals inv slogdet", "f(a)")
    table.slopes("solve", "f(a, rhs)", "f(m, rhs)", "f(a, column)")
    table.slopes("cholesky", "f(definite(a))", "f(definite(a), upper=True)")
    table.slopes("eigh", "eigenpairs(f(hermitian(a)))", "eigenpairs(f(hermitian(a), 'U'))")
    table.slopes("eigvalsh", "f(hermitian(a))")
    table.slopes("eig", "eigenpairs(f(a))")
    table.slopes("pinv qr svdvals", "f(a)", "f(tall)", "f(wide)")
    table.slopes("qr", "definite(f(tall, mode='complete')[0][..., -2:]), f(tall, mode='complete')[1]")
    table.slopes("qr", "f(tall, mode='r')")
    table.slopes("svd", *(f"triplets(f({each}, full_matrices=False))" for each in ("a", "tall", "wide")))
    table.slopes("svd", "definite(f(tall)[0][..., -2:])", "definite(f(wide)[2].mT[..., -2:])")
    table.slopes("lstsq", "f(tall[0], wide[0].mT)", "f(wide[0], column)")
    table.slopes("matrix_power", "f(a, 5), f(a, -2)")
    for order in "'fro'", "'nuc'", "2", "-2", "1", "-xp.inf":
        table.slopes("matrix_norm", f"f(tall, ord={order})")
        table.slopes("cond", f"f(a, {order})")
    table.no_floats("matrix_rank", "f(a)")


def add_algebra(table):
    add_factorizations(table)
    table.slopes("pinv", "f(tall[..., :2] @ wide[..., :2, :], rtol=1e-10)")
    table.slopes("diagonal matrix_transpose trace", "f(t)")
    table.slopes("vector_norm", *(f"f(x, axis=1, ord={order})" for order in (2, 1, 3, -1.5, "xp.inf")))
    table.slopes("cross", "f(x.T, w)")
    table.slopes("outer", "f(u, w)")
    table.slopes("matmul", "f(t, y.T)")
    table.slopes("tensordot", "f(t, x)")
    table.slopes("vecdot", "f(x, u)")
    table.exempt("is an exception", "LinAlgError")
