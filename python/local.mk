# The Python package, which pip installs, and its tests.

extension_sources = \
	python/extension/arguments.c \
	python/extension/binding.c \
	python/extension/binding.h \
	python/extension/callback.c \
	python/extension/dialect.c \
	python/extension/dialect.h \
	python/extension/handle.c \
	python/extension/indexing.c \
	python/extension/indexing.h \
	python/extension/lender.c \
	python/extension/lender.h \
	python/extension/library.c \
	python/extension/library.h \
	python/extension/module.c \
	python/extension/module.h \
	python/extension/numbers.c \
	python/extension/numbers.h \
	python/extension/operators.c \
	python/extension/operators.h \
	python/extension/tensor.c \
	python/extension/tensor.h \
	$(END)

# `make extension` builds it in the source tree, for PYTHONPATH=python. Nothing else here needs Python.
PYTHON = python3
built_extension = $(srcdir)/python/cltensor/_core.abi3.so

.PHONY: extension
extension: $(built_extension)

$(built_extension): $(extension_sources) calls.def
	$(AM_V_CCLD)$(CC) -shared -fPIC -fno-strict-aliasing -I. -I$(srcdir)/include $(OPENCL_CFLAGS) \
		-isystem "$$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')" \
		$(AM_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(srcdir)/python/extension/*.c -ldl -o $@

EXTRA_DIST += \
	$(extension_sources) \
	build-aux/build-wheel \
	python/LICENSE \
	python/cltensor/__init__.py \
	python/cltensor/__main__.py \
	python/cltensor/_arguments.py \
	python/cltensor/_array.py \
	python/cltensor/_attention.py \
	python/cltensor/_calls.py \
	python/cltensor/_core.pyi \
	python/cltensor/_creation.py \
	python/cltensor/_custom.py \
	python/cltensor/_device.py \
	python/cltensor/_dialect.py \
	python/cltensor/_dlpack.py \
	python/cltensor/_dtypes.py \
	python/cltensor/_elementwise.py \
	python/cltensor/_evaluation.py \
	python/cltensor/_exact.py \
	python/cltensor/_files.py \
	python/cltensor/_gradient_rules.py \
	python/cltensor/_gradients.py \
	python/cltensor/_graph.py \
	python/cltensor/_hints.py \
	python/cltensor/_host.py \
	python/cltensor/_indexing.py \
	python/cltensor/_info.py \
	python/cltensor/_jacobians.py \
	python/cltensor/_layers.py \
	python/cltensor/_library.py \
	python/cltensor/_log.py \
	python/cltensor/_manipulation.py \
	python/cltensor/_opaque.py \
	python/cltensor/_printing.py \
	python/cltensor/_products.py \
	python/cltensor/_reductions.py \
	python/cltensor/_rewinding.py \
	python/cltensor/_search.py \
	python/cltensor/_sorting.py \
	python/cltensor/_statistics.py \
	python/cltensor/_streams.py \
	python/cltensor/_trees.py \
	python/cltensor/_training.py \
	python/cltensor/_ufuncs.py \
	python/cltensor/_views.py \
	python/cltensor/_warm.py \
	python/cltensor/fft.py \
	python/cltensor/linalg.py \
	python/cltensor/nn.py \
	python/cltensor/opencl.py \
	python/cltensor/optim.py \
	python/cltensor/py.typed \
	python/cltensor/random.py \
	python/cltensor/sparse/__init__.py \
	python/cltensor/sparse/_arrays.py \
	python/cltensor/sparse/_constructors.py \
	python/cltensor/sparse/_namespaces.py \
	python/cltensor/sparse/linalg.py \
	python/pyproject.toml \
	python/setup.py \
	tests/python/conftest.py \
	tests/python/gradients/cases_c.py \
	tests/python/gradients/cases_cltensor.py \
	tests/python/gradients/cases_numpy.py \
	tests/python/gradients/cases_shared.py \
	tests/python/gradients/conftest.py \
	tests/python/gradients/differences.py \
	tests/python/gradients/test_algebra_gradients.py \
	tests/python/gradients/test_eviction.py \
	tests/python/gradients/test_every_gradient.py \
	tests/python/oracle.py \
	tests/python/programs.py \
	tests/python/test_attention.py \
	tests/python/test_check_and_tune.py \
	tests/python/test_custom.py \
	tests/python/test_devices.py \
	tests/python/test_docs.py \
	tests/python/test_exact.py \
	tests/python/test_exchange.py \
	tests/python/test_fast_paths.py \
	tests/python/test_fft.py \
	tests/python/test_files.py \
	tests/python/test_functions.py \
	tests/python/test_interrupts.py \
	tests/python/test_linalg.py \
	tests/python/test_linalg_accuracy.py \
	tests/python/test_layers.py \
	tests/python/test_objects.py \
	tests/python/test_opencl.py \
	tests/python/test_gradient_programs.py \
	tests/python/test_gradients.py \
	tests/python/test_graphs.py \
	tests/python/test_process.py \
	tests/python/test_programs.py \
	tests/python/test_prototypes.py \
	tests/python/test_resnet.py \
	tests/python/test_sklearn.py \
	tests/python/test_sparse.py \
	tests/python/test_streams.py \
	tests/python/test_training.py \
	tests/python/test_warm.py \
	$(END)
