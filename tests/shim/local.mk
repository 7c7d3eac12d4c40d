# The shim, which the suites below link, and which any other can have preloaded.

shim_sources = \
	tests/shim/commands.c \
	tests/shim/failures.c \
	tests/shim/ledger.c \
	tests/shim/objects.c \
	tests/shim/parts.h \
	tests/shim/pose.c \
	tests/shim/programs.c \
	tests/shim/shim.h \
	$(END)

if TESTS_ENABLED
check_LIBRARIES += tests/shim/libshim.a
check_LTLIBRARIES = tests/shim/preload.la
endif

tests_shim_libshim_a_SOURCES = $(shim_sources) tests/shim/allocator.c tests/shim/trial.c tests/trial.h
tests_shim_libshim_a_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests

tests_shim_preload_la_SOURCES = $(shim_sources) tests/shim/preload.c
tests_shim_preload_la_LIBTOOLFLAGS = --tag=disable-static
tests_shim_preload_la_LDFLAGS = -module -avoid-version -rpath /nowhere -Wl,--no-as-needed
tests_shim_preload_la_LIBADD = $(OPENCL_LIBS) -ldl

# The library comes first, so that the linker finds its calls in the shim before it looks at the loader.
with_shim = libinternal.la tests/shim/libshim.a $(LDADD) -ldl
