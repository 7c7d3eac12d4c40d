# The public headers.

include_HEADERS = include/cltensor.h

pkginclude_HEADERS = \
	include/cltensor/activations.h \
	include/cltensor/attention.h \
	include/cltensor/creation.h \
	include/cltensor/cumulative.h \
	include/cltensor/custom.h \
	include/cltensor/device.h \
	include/cltensor/dlpack.h \
	include/cltensor/dtypes.h \
	include/cltensor/elementwise.h \
	include/cltensor/events.h \
	include/cltensor/fft.h \
	include/cltensor/files.h \
	include/cltensor/gradients.h \
	include/cltensor/graph.h \
	include/cltensor/indexing.h \
	include/cltensor/io.h \
	include/cltensor/layers.h \
	include/cltensor/linalg.h \
	include/cltensor/manipulation.h \
	include/cltensor/memory.h \
	include/cltensor/normalization.h \
	include/cltensor/opencl.h \
	include/cltensor/products.h \
	include/cltensor/random.h \
	include/cltensor/reductions.h \
	include/cltensor/scope.h \
	include/cltensor/searching.h \
	include/cltensor/selection.h \
	include/cltensor/sets.h \
	include/cltensor/sorting.h \
	include/cltensor/sparse.h \
	include/cltensor/statistics.h \
	include/cltensor/tensor.h \
	include/cltensor/training.h \
	include/cltensor/types.h \
	include/cltensor/views.h \
	$(END)

EXTRA_DIST += build-aux/list-calls build-aux/read-headers
CLEANFILES += calls.def

calls.def: build-aux/list-calls build-aux/read-headers $(pkginclude_HEADERS)
	$(AM_V_GEN)$(SHELL) $(srcdir)/build-aux/list-calls $(pkginclude_HEADERS:%=$(srcdir)/%) >$@.tmp && mv $@.tmp $@

uninstall-hook:
	-rmdir '$(DESTDIR)$(pkgincludedir)'
