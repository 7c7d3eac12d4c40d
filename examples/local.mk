# The examples, which use the shared library as any program would.

noinst_PROGRAMS += examples/kmeans
examples_kmeans_LDADD = libcltensor.la
