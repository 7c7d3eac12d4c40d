ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir)/include -I$(srcdir)/lib -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 \
	$(OPENCL_CFLAGS) $(CLBLAST_CFLAGS) $(XXHASH_CFLAGS) $(JANSSON_CFLAGS) $(ZIP_CFLAGS) $(CHECK_CFLAGS)

# Host arithmetic must round as the kernels do, so nothing is contracted.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -fvisibility=hidden -Wall -Wextra $(WERROR)

EXTRA_DIST = build-aux/embed-kernels build-aux/fit-polynomials.py lib/cltensor.map $(kernels)
EXTRA_DIST += LICENSE build-aux/install-packages docs quickstart tests/installed.sh
CLEANFILES = kernel_files.c

# ---- The library

include_HEADERS = include/cltensor.h

pkginclude_HEADERS = \
	include/cltensor/activations.h \
	include/cltensor/creation.h \
	include/cltensor/cumulative.h \
	include/cltensor/device.h \
	include/cltensor/dlpack.h \
	include/cltensor/dtypes.h \
	include/cltensor/elementwise.h \
	include/cltensor/files.h \
	include/cltensor/indexing.h \
	include/cltensor/io.h \
	include/cltensor/manipulation.h \
	include/cltensor/memory.h \
	include/cltensor/normalization.h \
	include/cltensor/products.h \
	include/cltensor/random.h \
	include/cltensor/reductions.h \
	include/cltensor/scope.h \
	include/cltensor/searching.h \
	include/cltensor/selection.h \
	include/cltensor/sets.h \
	include/cltensor/sorting.h \
	include/cltensor/statistics.h \
	include/cltensor/tensor.h \
	include/cltensor/types.h \
	include/cltensor/views.h \
	$(END)

kernels = \
	kernels/activations.cl \
	kernels/casts.cl \
	kernels/circular_cpu.cl \
	kernels/compact.cl \
	kernels/complex.cl \
	kernels/complex_elementary.cl \
	kernels/elementary.cl \
	kernels/exponential_cpu.cl \
	kernels/float.cl \
	kernels/group/group.cl \
	kernels/group/nvidia.cl \
	kernels/half.cl \
	kernels/histogram.cl \
	kernels/index.cl \
	kernels/integer.cl \
	kernels/logic.cl \
	kernels/matmul/cpu.cl \
	kernels/matmul/finish.cl \
	kernels/matmul/gpu.cl \
	kernels/matmul/mma.cl \
	kernels/matmul/product.cl \
	kernels/matmul/repack.cl \
	kernels/matmul/strips.cl \
	kernels/matmul/tensor_map.cl \
	kernels/matmul/wgmma.cl \
	kernels/memory.cl \
	kernels/nvidia.cl \
	kernels/polynomials.cl \
	kernels/prelude.cl \
	kernels/random.cl \
	kernels/reduce.cl \
	kernels/scan/combine.cl \
	kernels/scan/lines.cl \
	kernels/scan/nvidia.cl \
	kernels/scan/runs.cl \
	kernels/scan/tile.cl \
	kernels/scan/tiles.cl \
	kernels/search.cl \
	kernels/sort/keys.cl \
	kernels/sort/rank.cl \
	kernels/sort/serial.cl \
	kernels/sort/tiles.cl \
	kernels/sort/tiny.cl \
	$(END)

base_sources = \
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
	lib/device/devices.c \
	lib/device/devices.h \
	lib/device/driver.c \
	lib/device/driver.h \
	lib/device/pool.c \
	lib/device/pool.h \
	lib/device/program.c \
	lib/device/program.h \
	lib/device/queue.c \
	lib/device/queue.h \
	lib/device/retire.c \
	lib/device/retire.h \
	lib/device/trace.c \
	lib/device/trace.h \
	$(END)

graph_sources = \
	lib/graph/elementwise.def \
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
	lib/codegen/emitter.c \
	lib/codegen/emitter.h \
	lib/codegen/generate.c \
	lib/codegen/generate.h \
	lib/codegen/library.c \
	lib/codegen/library.h \
	lib/codegen/rows.c \
	lib/codegen/team.c \
	lib/codegen/tiles.c \
	lib/codegen/values.c \
	$(END)

cache_sources = \
	lib/cache/disk.c \
	lib/cache/disk.h \
	lib/cache/programs.c \
	lib/cache/programs.h \
	$(END)

exec_sources = \
	lib/exec/context.c \
	lib/exec/context.h \
	lib/exec/evaluate.c \
	lib/exec/evaluate.h \
	lib/exec/faults.c \
	lib/exec/faults.h \
	lib/exec/job.c \
	lib/exec/job.h \
	lib/exec/launch.c \
	lib/exec/launch.h \
	lib/exec/read.c \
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
	lib/scope/assign.c \
	lib/scope/call.c \
	lib/scope/call.h \
	lib/scope/compute.c \
	lib/scope/device.c \
	lib/scope/memory.c \
	lib/scope/record.c \
	lib/scope/record.h \
	lib/scope/scope.c \
	lib/scope/scope.h \
	lib/scope/shapes.c \
	lib/scope/tensor.c \
	$(END)

ops_sources = \
	lib/ops/activations.c \
	lib/ops/axes.c \
	lib/ops/axes.h \
	lib/ops/bincount.c \
	lib/ops/closeness.c \
	lib/ops/contraction.c \
	lib/ops/contraction.h \
	lib/ops/creation.c \
	lib/ops/creation.h \
	lib/ops/cumulative.c \
	lib/ops/dtypes.c \
	lib/ops/einsum.c \
	lib/ops/elementwise.c \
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
nodist_libinternal_la_SOURCES = kernel_files.c
libinternal_la_LIBADD = $(OPENCL_LIBS) $(CLBLAST_LIBS) $(XXHASH_LIBS) $(JANSSON_LIBS) $(ZIP_LIBS) -lm

lib_LTLIBRARIES = libcltensor.la
libcltensor_la_SOURCES =
libcltensor_la_LIBADD = libinternal.la
libcltensor_la_LDFLAGS = -version-info $(VERSION_INFO) -Wl,--version-script=$(srcdir)/lib/cltensor.map
EXTRA_libcltensor_la_DEPENDENCIES = lib/cltensor.map

pkgconfig_DATA = cltensor.pc

kernel_files.c: build-aux/embed-kernels $(kernels) Makefile
	$(AM_V_GEN)$(SHELL) $(srcdir)/build-aux/embed-kernels $(srcdir) $(kernels) >$@.tmp && mv $@.tmp $@

# ---- The tool and the examples, which use the shared library as any program would

bin_PROGRAMS = tools/cltensor
dist_man_MANS = tools/cltensor.1

# The cache command needs no device, so it has its own copy of the few sources that it uses.
tools_cltensor_SOURCES = \
	lib/base/descriptor.c \
	lib/base/error.c \
	lib/base/settings.c \
	lib/cache/disk.c \
	tools/bench.c \
	tools/cache.c \
	tools/devices.c \
	tools/drivers.c \
	tools/drivers.h \
	tools/main.c \
	tools/show.c \
	tools/tool.h \
	$(END)
tools_cltensor_CPPFLAGS = $(AM_CPPFLAGS)
tools_cltensor_LDADD = libcltensor.la $(OPENCL_LIBS) $(XXHASH_LIBS) -ldl

noinst_PROGRAMS = examples/kmeans bench/overhead
bench_overhead_LDADD = libcltensor.la $(OPENCL_LIBS)

EXTRA_DIST += $(srcdir)/bench/*.py
examples_kmeans_LDADD = libcltensor.la
# ---- The Python package, which pip installs, and its tests

EXTRA_DIST += \
	python/cltensor/__init__.py \
	python/cltensor/_arguments.py \
	python/cltensor/_array.py \
	python/cltensor/_calls.py \
	python/cltensor/_creation.py \
	python/cltensor/_device.py \
	python/cltensor/_dlpack.py \
	python/cltensor/_dtypes.py \
	python/cltensor/_elementwise.py \
	python/cltensor/_evaluation.py \
	python/cltensor/_files.py \
	python/cltensor/_host.py \
	python/cltensor/_indexing.py \
	python/cltensor/_info.py \
	python/cltensor/_library.py \
	python/cltensor/_manipulation.py \
	python/cltensor/_printing.py \
	python/cltensor/_products.py \
	python/cltensor/_reductions.py \
	python/cltensor/_sorting.py \
	python/cltensor/_statistics.py \
	python/cltensor/_views.py \
	python/cltensor/nn.py \
	python/cltensor/py.typed \
	python/cltensor/random.py \
	python/pyproject.toml \
	tests/python/conftest.py \
	tests/python/oracle.py \
	tests/python/programs.py \
	tests/python/test_devices.py \
	tests/python/test_exchange.py \
	tests/python/test_files.py \
	tests/python/test_functions.py \
	tests/python/test_process.py \
	tests/python/test_programs.py \
	tests/python/test_prototypes.py \
	tests/python/test_sklearn.py \
	$(END)

# ---- The tests: tests/NAME is built from tests/NAME.c

suites = \
	tests/bad_files \
	tests/compiling \
	tests/creation \
	tests/disk_cache \
	tests/forms \
	tests/fusion \
	tests/planning \
	tests/runtime \
	tests/indexing \
	tests/cumulative \
	tests/huge_routines \
	tests/layouts \
	tests/loading \
	tests/loops \
	tests/manipulation \
	tests/matmul \
	tests/memory \
	tests/print \
	tests/products \
	tests/program_order \
	tests/programs \
	tests/random_programs \
	tests/reductions \
	tests/saving \
	tests/scatter \
	tests/scopes \
	tests/dlpack \
	tests/complex_functions \
	tests/dtypes \
	tests/elementwise \
	tests/float_functions \
	tests/integer_functions \
	tests/kernel_library \
	tests/random \
	tests/settings \
	tests/statistics \
	tests/selection \
	tests/sorting \
	tests/threads \
	tests/views \
	$(END)

if TESTS_ENABLED
check_PROGRAMS = $(suites)
check_LIBRARIES = tests/libharness.a
TESTS = $(suites)
endif

LDADD = tests/libharness.a libinternal.la $(CHECK_LIBS)

tests_libharness_a_SOURCES = \
	tests/crafted.h \
	tests/harness.h \
	tests/harness/compare.c \
	tests/harness/crafted.c \
	tests/harness/files.c \
	tests/harness/main.c \
	tests/harness/model.c \
	tests/harness/numbers.c \
	tests/harness/numbers.h \
	tests/harness/scopes.c \
	tests/model.h \
	$(END)
tests_libharness_a_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests \
	-DSOURCE_DIR='"$(abs_srcdir)"' -DBUILD_DIR='"$(abs_builddir)"'

installcheck-local:
	CC='$(CC)' PKG_CONFIG_PATH='$(pkgconfigdir)' LD_LIBRARY_PATH='$(libdir)' $(srcdir)/tests/installed.sh $(srcdir)

clean-local:
	rm -rf tests/cache
