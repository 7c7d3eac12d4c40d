# One non-recursive Makefile. Each folder lists its own files, in its local.mk.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir)/include -I$(srcdir)/lib -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 \
	$(OPENCL_CFLAGS) $(CLBLAST_CFLAGS) $(XXHASH_CFLAGS) $(JANSSON_CFLAGS) $(ZIP_CFLAGS) $(CHECK_CFLAGS)

# Host arithmetic must round as the kernels do, so nothing is contracted.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -fvisibility=hidden -Wall -Wextra $(WERROR)

EXTRA_DIST = CONTRIBUTING.md LICENSE README.md mypy.ini quickstart ruff.toml
EXTRA_DIST += build-aux/check-layers build-aux/check-musl build-aux/find-races build-aux/install-packages
EXTRA_DIST += build-aux/check-aarch64 build-aux/list-numpy-names.py
CLEANFILES =
EXTRA_PROGRAMS =
noinst_PROGRAMS =

include include/local.mk
include kernels/local.mk
include lib/local.mk
include tools/local.mk
include examples/local.mk
include bench/local.mk
include python/local.mk
include python/cltensor/numpy/local.mk
include tests/local.mk
include mpi/local.mk
include tests/compilers/local.mk
include tests/fuzz/local.mk
include tests/simulator/local.mk
include docs/local.mk
