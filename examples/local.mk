# The examples, which use the shared library as any program would.

noinst_PROGRAMS += examples/kmeans
examples_kmeans_SOURCES = examples/kmeans.c examples/kmeans.h
examples_kmeans_LDADD = libcltensor.la

noinst_PROGRAMS += examples/custom
examples_custom_LDADD = libcltensor.la

noinst_PROGRAMS += examples/replay
examples_replay_LDADD = libcltensor.la

EXTRA_DIST += examples/README.md examples/cmake/CMakeLists.txt examples/kmeans.py

noinst_PROGRAMS += examples/overlap examples/own_queue
examples_overlap_LDADD = libcltensor.la
examples_own_queue_LDADD = libcltensor.la $(OPENCL_LIBS)
