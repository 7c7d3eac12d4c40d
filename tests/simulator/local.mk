# The kernels under Oclgrind's checks: `make check-kernels`.

EXTRA_PROGRAMS += tests/simulator/edges
CLEANFILES += tests/simulator/edges

# Tests run in this order, and thoroughness.c must come last.
tests_simulator_edges_SOURCES = \
	tests/simulator/watch.c \
	tests/simulator/watch.h \
	tests/simulator/attention.c \
	tests/simulator/fft.c \
	tests/simulator/generated.c \
	tests/simulator/linalg.c \
	tests/simulator/products.c \
	tests/simulator/routines.c \
	tests/simulator/sparse.c \
	tests/simulator/training.c \
	tests/simulator/thoroughness.c \
	$(END)
tests_simulator_edges_LDFLAGS = -Wl,--wrap=clt__block_acquire,--wrap=clt__choose_tile,--wrap=clt__pin \
	-Wl,--wrap=clt__is_small,--wrap=clReleaseMemObject,--wrap=clReleaseProgram

.PHONY: check-kernels
check-kernels: tests/simulator/edges
	env -u CLTENSOR_DEVICE oclgrind --data-races --uninitialized --check-api --max-errors 100000 \
		--local-mem-size 49152 tests/simulator/edges
