# The shim, which the suites below link, and which any other can have preloaded.

shim_sources = \
	tests/shim/commands.c \
	tests/shim/failures.c \
	tests/shim/ledger.c \
	tests/shim/nvidia.c \
	tests/shim/nvidia_attention.c \
	tests/shim/objects.c \
	tests/shim/parts.h \
	tests/shim/pose.c \
	tests/shim/programs.c \
	tests/shim/shim.h \
	$(END)

if TESTS_ENABLED
check_LIBRARIES += tests/shim/libshim.a
check_PROGRAMS += tests/guest
check_LTLIBRARIES = tests/shim/preload.la
endif

tests_shim_libshim_a_SOURCES = $(shim_sources) tests/shim/allocator.c tests/shim/threads.c \
	tests/shim/trial.c tests/trial.h
tests_shim_libshim_a_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests

tests_shim_preload_la_SOURCES = $(shim_sources) tests/shim/preload.c
tests_shim_preload_la_LIBTOOLFLAGS = --tag=disable-static
tests_shim_preload_la_LDFLAGS = -module -avoid-version -rpath /nowhere
tests_shim_preload_la_LIBADD = $(OPENCL_LIBS) -ldl

# Its objects, not the archive, from which the linker would take nothing that the loader has too.
with_shim = $(tests_shim_libshim_a_OBJECTS) $(LDADD) -ldl
shim_flags = -Wl,--wrap=pthread_create,--wrap=atexit
tests_doubtful_attention_LDADD = $(with_shim)
tests_doubtful_attention_LDFLAGS = $(shim_flags)
tests_doubtful_products_LDADD = $(with_shim)
tests_doubtful_products_LDFLAGS = $(shim_flags)
tests_failures_LDADD = $(with_shim)
tests_failures_LDFLAGS = $(shim_flags)
tests_failures_attention_LDADD = $(with_shim)
tests_failures_attention_LDFLAGS = $(shim_flags)
tests_failures_fft_LDADD = $(with_shim)
tests_failures_fft_LDFLAGS = $(shim_flags)
tests_failures_files_LDADD = $(with_shim)
tests_failures_files_LDFLAGS = $(shim_flags)
tests_failures_generic_LDADD = $(with_shim)
tests_failures_generic_LDFLAGS = $(shim_flags)
tests_failures_gradients_LDADD = $(with_shim)
tests_failures_gradients_LDFLAGS = $(shim_flags)
tests_failures_linalg_LDADD = $(with_shim)
tests_failures_linalg_LDFLAGS = $(shim_flags)
tests_failures_layers_LDADD = $(with_shim)
tests_failures_layers_LDFLAGS = $(shim_flags)
tests_failures_memory_LDADD = $(with_shim)
tests_failures_memory_LDFLAGS = $(shim_flags)
tests_failures_runtime_LDADD = $(with_shim)
tests_failures_runtime_LDFLAGS = $(shim_flags)
tests_failures_rules_LDADD = $(with_shim)
tests_failures_rules_LDFLAGS = $(shim_flags)
tests_failures_sparse_LDADD = $(with_shim)
tests_failures_sparse_LDFLAGS = $(shim_flags)
tests_failures_training_LDADD = $(with_shim)
tests_failures_training_LDFLAGS = $(shim_flags)
tests_failures_writes_LDADD = $(with_shim)
tests_failures_writes_LDFLAGS = $(shim_flags)
tests_host_program_LDADD = $(with_shim)
tests_host_program_LDFLAGS = $(shim_flags)
tests_poor_device_LDADD = $(with_shim)
tests_poor_device_LDFLAGS = $(shim_flags)

tests_guest_LDADD = -ldl
EXTRA_tests_host_program_DEPENDENCIES = tests/guest libcltensor.la

tests_every_call_SOURCES = tests/every_call.c tests/calls/calls.h tests/calls/supplies.c tests/calls/table.c
tests_every_call_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests
tests_every_call_CFLAGS = $(AM_CFLAGS) -fno-strict-aliasing
tests_every_call_LDADD = $(with_shim)
tests_every_call_LDFLAGS = $(shim_flags)

tests/calls/every_call-table.$(OBJEXT): calls.def

EXTRA_DIST += tests/shim/.clang-tidy

suites += \
	tests/doubtful_attention \
	tests/doubtful_products \
	tests/every_call \
	tests/failures \
	tests/failures_attention \
	tests/failures_fft \
	tests/failures_files \
	tests/failures_generic \
	tests/failures_gradients \
	tests/failures_linalg \
	tests/failures_layers \
	tests/failures_memory \
	tests/failures_runtime \
	tests/failures_rules \
	tests/failures_sparse \
	tests/failures_training \
	tests/failures_writes \
	tests/host_program \
	tests/poor_device \
	$(END)
