# The OpenCL C sources, which the library holds as strings.

kernels = \
	kernels/activations.cl \
	kernels/any_type/elements.cl \
	kernels/any_type/moves.cl \
	kernels/any_type/parts.cl \
	kernels/any_type/runs.cl \
	kernels/casts.cl \
	kernels/circular_cpu.cl \
	kernels/compact.cl \
	kernels/complex.cl \
	kernels/complex_elementary.cl \
	kernels/elementary.cl \
	kernels/exponential_cpu.cl \
	kernels/fft/butterflies.cl \
	kernels/fft/columns.cl \
	kernels/fft/halves.cl \
	kernels/fft/known.cl \
	kernels/fft/lines.cl \
	kernels/fft/pass.cl \
	kernels/fft/roots.cl \
	kernels/fft/rows.cl \
	kernels/fft/side.cl \
	kernels/float.cl \
	kernels/generic/code.cl \
	kernels/generic/map.cl \
	kernels/generic/reduce.cl \
	kernels/group/group.cl \
	kernels/group/nvidia.cl \
	kernels/guard.cl \
	kernels/half.cl \
	kernels/histogram.cl \
	kernels/index.cl \
	kernels/integer.cl \
	kernels/linalg/cholesky.cl \
	kernels/linalg/condense.cl \
	kernels/linalg/householder.cl \
	kernels/linalg/lu.cl \
	kernels/linalg/numbers.cl \
	kernels/linalg/nvidia.cl \
	kernels/linalg/small.cl \
	kernels/linalg/small_cholesky.cl \
	kernels/linalg/small_jacobi.cl \
	kernels/linalg/small_lu.cl \
	kernels/linalg/small_qr.cl \
	kernels/linalg/triangle.cl \
	kernels/linalg/tridiagonal.cl \
	kernels/logic.cl \
	kernels/matmul/blend.cl \
	kernels/matmul/cpu.cl \
	kernels/matmul/cpu_packer.cl \
	kernels/matmul/finish.cl \
	kernels/matmul/gpu.cl \
	kernels/matmul/gpu_reader.cl \
	kernels/matmul/loaders.cl \
	kernels/matmul/mma.cl \
	kernels/matmul/product.cl \
	kernels/matmul/repack.cl \
	kernels/matmul/strips.cl \
	kernels/matmul/tensor_map.cl \
	kernels/matmul/wgmma.cl \
	kernels/matmul/window.cl \
	kernels/memory.cl \
	kernels/nvidia.cl \
	kernels/polynomials.cl \
	kernels/prelude.cl \
	kernels/random.cl \
	kernels/reduce.cl \
	kernels/report.cl \
	kernels/scan/combine.cl \
	kernels/scan/lines.cl \
	kernels/scan/nvidia.cl \
	kernels/scan/tile.cl \
	kernels/scan/tiles.cl \
	kernels/scatter/apart.cl \
	kernels/scatter/batch.cl \
	kernels/scatter/deliver.cl \
	kernels/scatter/fixed_point.cl \
	kernels/scatter/in_order.cl \
	kernels/scatter/last.cl \
	kernels/scatter/local_sums.cl \
	kernels/scatter/runs.cl \
	kernels/scatter/sums.cl \
	kernels/scatter/table.cl \
	kernels/search.cl \
	kernels/sort/keys.cl \
	kernels/sort/rank.cl \
	kernels/sort/serial.cl \
	kernels/sort/tiles.cl \
	kernels/sort/tiny.cl \
	kernels/sparse/matrix_cpu.cl \
	kernels/sparse/matrix_gpu.cl \
	kernels/sparse/tiles.cl \
	kernels/sparse/vector_cpu.cl \
	kernels/sparse/vector_gpu.cl \
	$(END)

EXTRA_DIST += build-aux/embed-kernels build-aux/fit-polynomials.py $(kernels)
CLEANFILES += kernel_files.c

kernel_files.c: build-aux/embed-kernels $(kernels) Makefile
	$(AM_V_GEN)$(SHELL) $(srcdir)/build-aux/embed-kernels $(srcdir) $(kernels) >$@.tmp && mv $@.tmp $@
