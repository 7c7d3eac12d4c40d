# The optional library for MPI, which uses only the public API, with its example and its tests.

if WITH_MPI
lib_LTLIBRARIES += libcltensor-mpi.la
pkginclude_HEADERS += include/cltensor/mpi.h
pkgconfig_DATA += mpi/cltensor-mpi.pc
noinst_PROGRAMS += examples/kmeans_mpi
if TESTS_ENABLED
check_PROGRAMS += tests/mpi/rank tests/ranks
TESTS += tests/ranks
endif
endif

mpi_cppflags = -I$(srcdir)/include -D_GNU_SOURCE $(MPI_CFLAGS)
mpi_ldadd = libcltensor-mpi.la libcltensor.la $(MPI_LIBS)

libcltensor_mpi_la_SOURCES = \
	mpi/agree.c \
	mpi/agree.h \
	mpi/collectives.c \
	mpi/combine.c \
	mpi/combine.h \
	mpi/open.c \
	$(END)
libcltensor_mpi_la_CPPFLAGS = $(mpi_cppflags)
libcltensor_mpi_la_LIBADD = libcltensor.la $(MPI_LIBS)
libcltensor_mpi_la_LDFLAGS = -version-info $(VERSION_INFO) -Wl,--version-script=$(srcdir)/mpi/cltensor-mpi.map
EXTRA_libcltensor_mpi_la_DEPENDENCIES = mpi/cltensor-mpi.map
EXTRA_DIST += mpi/cltensor-mpi.abi mpi/cltensor-mpi.map

examples_kmeans_mpi_CPPFLAGS = $(mpi_cppflags)
examples_kmeans_mpi_LDADD = $(mpi_ldadd)

EXTRA_tests_ranks_DEPENDENCIES = tests/mpi/rank
tests_mpi_rank_CPPFLAGS = $(mpi_cppflags)
tests_mpi_rank_LDADD = $(mpi_ldadd) -lm

.PHONY: check-mpi-abi update-mpi-abi
if WITH_MPI
check_mpi_abi = check-mpi-abi
update_mpi_abi = update-mpi-abi
endif

check-mpi-abi: libcltensor-mpi.la
	$(abi) check $(srcdir)/mpi/cltensor-mpi .libs/libcltensor-mpi.so $(srcdir)/include/cltensor/mpi.h

update-mpi-abi:
	$(abi) list $(srcdir)/mpi/cltensor-mpi $(VERSION) $(srcdir)/include/cltensor/mpi.h
	$(MAKE) $(AM_MAKEFLAGS) libcltensor-mpi.la
	$(abi) record $(srcdir)/mpi/cltensor-mpi .libs/libcltensor-mpi.so $(srcdir)/include/cltensor/mpi.h
