# The library. Each layer lists its own sources.

# The tests link this archive, where the internal symbols are still in reach.
noinst_LTLIBRARIES = libinternal.la
libinternal_la_SOURCES =
include lib/base/local.mk
include lib/device/local.mk
include lib/graph/local.mk
include lib/plan/local.mk
include lib/codegen/local.mk
include lib/cache/local.mk
include lib/exec/local.mk
include lib/routines/local.mk
include lib/routines/fft/local.mk
include lib/routines/linalg/local.mk
include lib/routines/scatter/local.mk
include lib/scope/local.mk
include lib/ops/local.mk
include lib/grad/local.mk
include lib/fft/local.mk
include lib/io/local.mk
include lib/linalg/local.mk
include lib/sparse/local.mk
include lib/nn/local.mk
include lib/training/local.mk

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
