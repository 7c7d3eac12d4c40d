# The benchmarks.

noinst_PROGRAMS += bench/overhead
bench_overhead_LDADD = libcltensor.la $(OPENCL_LIBS)

EXTRA_DIST += $(srcdir)/bench/*.py
