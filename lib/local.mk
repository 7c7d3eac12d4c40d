# The library: one list of sources for each layer.

base_sources = \
	lib/base/crew.c \
	lib/base/crew.h \
	lib/base/descriptor.c \
	lib/base/descriptor.h \
	lib/base/dtype.c \
	lib/base/dtype.h \
	lib/base/error.c \
	lib/base/error.h \
	lib/base/log.c \
	lib/base/log.h \
	lib/base/numbers.h \
	lib/base/properties.h \
	lib/base/scalar.c \
	lib/base/scalar.h \
	lib/base/settings.c \
	lib/base/settings.h \
	lib/base/text.c \
	lib/base/text.h \
	lib/base/thread.c \
	lib/base/thread.h \
	lib/base/view.c \
	lib/base/view.h \
	$(END)

device_sources = \
	lib/device/blas.c \
	lib/device/blas.h \
	lib/device/buffer.c \
	lib/device/buffer.h \
	lib/device/command.c \
	lib/device/command.h \
	lib/device/describe.c \
	lib/device/devices.c \
	lib/device/devices.h \
	lib/device/driver.c \
	lib/device/driver.h \
	lib/device/exit.c \
	lib/device/exit.h \
	lib/device/foreign.c \
	lib/device/foreign.h \
	lib/device/outcomes.c \
	lib/device/outcomes.h \
	lib/device/parameters.c \
	lib/device/parameters.h \
	lib/device/pinned.c \
	lib/device/pinned.h \
	lib/device/pool.c \
	lib/device/pool.h \
	lib/device/pressure.c \
	lib/device/pressure.h \
	lib/device/program.c \
	lib/device/program.h \
	lib/device/queue.c \
	lib/device/queue.h \
	lib/device/retire.c \
	lib/device/retire.h \
	lib/device/trace.c \
	lib/device/trace.h \
	lib/device/transfer.c \
	lib/device/transfer.h \
	$(END)

graph_sources = \
	lib/graph/elementwise.def \
	lib/graph/function.h \
	lib/graph/list.h \
	lib/graph/operation.c \
	lib/graph/operation.h \
	lib/graph/routine.h \
	lib/graph/value.c \
	lib/graph/value.h \
	$(END)

plan_sources = \
	lib/plan/arrange.c \
	lib/plan/backlog.c \
	lib/plan/backlog.h \
	lib/plan/describe.c \
	lib/plan/description.h \
	lib/plan/draft.h \
	lib/plan/fuse.c \
	lib/plan/lanes.c \
	lib/plan/plan.h \
	lib/plan/policy.c \
	lib/plan/reductions.c \
	lib/plan/restore.c \
	lib/plan/schedule.c \
	lib/plan/schedule.h \
	lib/plan/space.c \
	lib/plan/summary.c \
	lib/plan/tuning.h \
	$(END)

codegen_sources = \
	lib/codegen/accumulate.c \
	lib/codegen/address.c \
	lib/codegen/build_log.c \
	lib/codegen/build_log.h \
	lib/codegen/definition.c \
	lib/codegen/definition.h \
	lib/codegen/emitter.c \
	lib/codegen/emitter.h \
	lib/codegen/function.c \
	lib/codegen/function.h \
	lib/codegen/generate.c \
	lib/codegen/generate.h \
	lib/codegen/library.c \
	lib/codegen/library.h \
	lib/codegen/rows.c \
	lib/codegen/sections.c \
	lib/codegen/sections.h \
	lib/codegen/team.c \
	lib/codegen/tiles.c \
	lib/codegen/values.c \
	$(END)

cache_sources = \
	lib/cache/described.c \
	lib/cache/described.h \
	lib/cache/disk.c \
	lib/cache/disk.h \
	lib/cache/programs.c \
	lib/cache/programs.h \
	$(END)

exec_sources = \
	lib/exec/context.c \
	lib/exec/context.h \
	lib/exec/custom.c \
	lib/exec/custom.h \
	lib/exec/evaluate.c \
	lib/exec/evaluate.h \
	lib/exec/event.c \
	lib/exec/event.h \
	lib/exec/faults.c \
	lib/exec/faults.h \
	lib/exec/handover.c \
	lib/exec/job.c \
	lib/exec/job.h \
	lib/exec/launch.c \
	lib/exec/launch.h \
	lib/exec/read.c \
	lib/exec/reader.c \
	lib/exec/reader.h \
	lib/exec/recording.c \
	lib/exec/recording.h \
	lib/exec/replay.c \
	lib/exec/seal.c \
	lib/exec/storage.h \
	lib/exec/write.c \
	$(END)

routines_sources = \
	lib/routines/count.c \
	lib/routines/count.h \
	lib/routines/matmul.c \
	lib/routines/matmul.h \
	lib/routines/matmul/clblast.c \
	lib/routines/matmul/cpu.c \
	lib/routines/matmul/gpu.c \
	lib/routines/matmul/launch.c \
	lib/routines/matmul/nvidia.c \
	lib/routines/matmul/product.h \
	lib/routines/matmul/repack.c \
	lib/routines/matmul/tiles.c \
	lib/routines/run_sums.c \
	lib/routines/scan.c \
	lib/routines/scan.h \
	lib/routines/search.c \
	lib/routines/search.h \
	lib/routines/shapes.h \
	lib/routines/sort.c \
	lib/routines/sort.h \
	$(END)

scope_sources = \
	lib/scope/arguments.c \
	lib/scope/arguments.h \
	lib/scope/assign.c \
	lib/scope/call.c \
	lib/scope/call.h \
	lib/scope/capture.c \
	lib/scope/compute.c \
	lib/scope/device.c \
	lib/scope/events.c \
	lib/scope/kernel.c \
	lib/scope/memory.c \
	lib/scope/opencl.c \
	lib/scope/pinned.c \
	lib/scope/record.c \
	lib/scope/record.h \
	lib/scope/scope.c \
	lib/scope/scope.h \
	lib/scope/shapes.c \
	lib/scope/sharing.c \
	lib/scope/tensor.c \
	lib/scope/work_items.c \
	$(END)

ops_sources = \
	lib/ops/activations.c \
	lib/ops/axes.c \
	lib/ops/axes.h \
	lib/ops/bincount.c \
	lib/ops/closeness.c \
	lib/ops/compose.c \
	lib/ops/compose.h \
	lib/ops/contraction.c \
	lib/ops/contraction.h \
	lib/ops/creation.c \
	lib/ops/cumulative.c \
	lib/ops/custom.c \
	lib/ops/diagonals.c \
	lib/ops/diff.c \
	lib/ops/dtypes.c \
	lib/ops/einsum.c \
	lib/ops/elementwise.c \
	lib/ops/grids.c \
	lib/ops/indexing.c \
	lib/ops/intervals.c \
	lib/ops/join.c \
	lib/ops/lists.h \
	lib/ops/missing.c \
	lib/ops/normalization.c \
	lib/ops/pad.c \
	lib/ops/places.c \
	lib/ops/places.h \
	lib/ops/products.c \
	lib/ops/promote.c \
	lib/ops/promote.h \
	lib/ops/random.c \
	lib/ops/ranges.c \
	lib/ops/reductions.c \
	lib/ops/reductions.h \
	lib/ops/repeat.c \
	lib/ops/reshape.c \
	lib/ops/roll.c \
	lib/ops/scatter.c \
	lib/ops/scatter.h \
	lib/ops/searching.c \
	lib/ops/selection.c \
	lib/ops/slice.c \
	lib/ops/sorting.c \
	lib/ops/sorting.h \
	lib/ops/statistics.c \
	lib/ops/subscripts.c \
	lib/ops/subscripts.h \
	lib/ops/take.c \
	lib/ops/transpose.c \
	lib/ops/unique.c \
	$(END)

io_sources = \
	lib/io/decimal.c \
	lib/io/decimal.h \
	lib/io/detect.c \
	lib/io/dlpack.c \
	lib/io/dlpack.h \
	lib/io/file.c \
	lib/io/file.h \
	lib/io/load.c \
	lib/io/npy.c \
	lib/io/npz_read.c \
	lib/io/npz_write.c \
	lib/io/output.c \
	lib/io/output.h \
	lib/io/print.c \
	lib/io/report.h \
	lib/io/safetensors.c \
	lib/io/save.c \
	lib/io/shards.c \
	lib/io/words.c \
	lib/io/words.h \
	lib/io/writers.h \
	$(END)

# The tests link this archive, where the internal symbols are still in reach.
noinst_LTLIBRARIES = libinternal.la
libinternal_la_SOURCES = $(base_sources) $(device_sources) $(graph_sources) $(plan_sources) \
	$(codegen_sources) $(cache_sources) $(exec_sources) $(routines_sources) $(scope_sources) \
	$(ops_sources) $(io_sources)
# Both libraries are made of its position-independent objects, so libtool need not compile any others.
libinternal_la_LIBTOOLFLAGS = --tag=disable-static
nodist_libinternal_la_SOURCES = kernel_files.c
libinternal_la_LIBADD = $(OPENCL_LIBS) $(CLBLAST_LIBS) $(XXHASH_LIBS) $(JANSSON_LIBS) $(ZIP_LIBS) -lm

lib_LTLIBRARIES = libcltensor.la
libcltensor_la_SOURCES =
libcltensor_la_LIBADD = libinternal.la
# dlclose must not unload the code of a thread that still reads in the background.
# Operations are composed of public calls, which go faster when they are bound within the library.
libcltensor_la_LDFLAGS = -Wl,-Bsymbolic-functions -Wl,-z,nodelete -version-info $(VERSION_INFO) -Wl,--version-script=$(srcdir)/lib/cltensor.map
EXTRA_libcltensor_la_DEPENDENCIES = lib/cltensor.map
EXTRA_DIST += build-aux/abi lib/cltensor.abi lib/cltensor.map

pkgconfig_DATA = cltensor.pc

# The version script and the record of the ABI, which need abigail. See docs/development.md.
abi = COMPILE='$(CC) $(AM_CPPFLAGS) $(CPPFLAGS) $(MPI_CFLAGS)' $(SHELL) $(srcdir)/build-aux/abi
abi_headers = $$(ls $(srcdir)/include/cltensor/*.h | grep -v '/mpi\.h$$')
.PHONY: check-abi update-abi

check-abi: libcltensor.la $(check_mpi_abi)
	$(abi) check $(srcdir)/lib/cltensor .libs/libcltensor.so $(abi_headers)

update-abi: $(update_mpi_abi)
	$(abi) list $(srcdir)/lib/cltensor $(VERSION) $(abi_headers)
	$(MAKE) $(AM_MAKEFLAGS) libcltensor.la
	$(abi) record $(srcdir)/lib/cltensor .libs/libcltensor.so $(abi_headers)
