"""The C functions that take a tensor, and that no case of `cltensor` calls by their binding."""

import cases_shared as shared
from differences import Table

import cltensor as ct
from cltensor import _core


class Library:
    def __getattr__(self, name):
        return _core.bind(f"clt_{name}")


table = Table("C", Library(), ct, public=(), bind=_core.bind)
table.slopes("assign", "f(x[1], u), x")
table.slopes("dropout", "f(x, 0.4, 1, 0)")
table.slopes("eval", "f(r := ct.sin(x)), r * r")
table.slopes("fill", "f(x[1], 2.0), x")
table.slopes("full_like", "f(x, c)")
table.slopes("index_put", "f(x, 1, (i,), y), x")
table.slopes("keep", "f(x)")
table.slopes("masked_select", "f(x, mask)")
table.slopes("matmul_as", "f(X, Y.T, ct.float64)")
table.slopes("prod sum", "f(x, 1, False)")
table.slopes("reshape", "f(x.T, (2, 6))")
table.slopes("select", "f(x, 1, 2)")
table.slopes("slice", "f(x, 1, 3, 0, -2)")
table.slopes("sliding_window_view", "f(s, 5, 0)")
table.slopes("to_device", "f(x)")
table.slopes("write", "f(X[1], bytes(32), 32), X")
table.flat("ones_like zeros_like", "f(x)")
table.no_floats("allclose", "f(x, y, 0.1, 0.1, False)")
table.no_floats("dtype_of rank_of shape_of size_of", "f(x)")
table.no_floats("empty_like", "f(x).shape")
table.no_floats("length_of", "f(x, 0)")
table.no_floats("result_type", "f(2, [x, y])")
table.reads("item", "f(C)")
table.refuses("map", "f(x, 3), bind('clt_unmap')(x)")
table.exempt("takes only integers", shared.ON_BITS + " random_bits_at random_integers_at")
table.exempt(
    "is about handles, not elements", "cl_event clear_except csr_release detach release retain unmap"
)
table.exempt(
    "writes text or a file, whose elements are constants", "format print save save_many save_sharded"
)
table.exempt("is the tape's own, as tests/gradients.c checks", "custom_vjp gradients stop_gradient")
table.exempt("lends memory, and refuses as clt_map does", "cl_export to_dlpack_unversioned")
table.exempt(
    "needs MPI, and refuses a watched tensor", "mpi_all_gather mpi_all_reduce mpi_broadcast mpi_sum_many"
)
