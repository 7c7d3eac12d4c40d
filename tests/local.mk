# The C tests: tests/NAME is built from tests/NAME.c.

# The longest come first, so that a parallel run does not end on one of them.
suites = \
	tests/random_programs \
	tests/random_loops \
	tests/generic \
	tests/guards \
	tests/float_functions \
	tests/matmul \
	tests/linalg \
	tests/layer_gradients \
	tests/attention \
	tests/attention_gradients \
	tests/overwrites \
	tests/forms \
	tests/loops \
	tests/complex_functions \
	tests/integer_functions \
	tests/reductions \
	tests/programs \
	tests/fusion \
	tests/bad_files \
	tests/cache_processes \
	tests/compiling \
	tests/fft \
	tests/fft_plans \
	tests/first_runs \
	tests/creation \
	tests/custom_functions \
	tests/custom_kernels \
	tests/disk_cache \
	tests/planning \
	tests/plans \
	tests/laziness \
	tests/runtime \
	tests/gather \
	tests/gradients \
	tests/gradient_costs \
	tests/layer_costs \
	tests/graphs \
	tests/indexing \
	tests/interruptions \
	tests/cumulative \
	tests/huge_routines \
	tests/layers \
	tests/channel_norms \
	tests/resizing \
	tests/layouts \
	tests/loaders \
	tests/loading \
	tests/lost_gpu \
	tests/manipulation \
	tests/memory \
	tests/optimizers \
	tests/print \
	tests/products \
	tests/program_order \
	tests/saving \
	tests/scatter \
	tests/scopes \
	tests/dlpack \
	tests/dtypes \
	tests/elements \
	tests/elementwise \
	tests/exact_elements \
	tests/kernel_library \
	tests/random \
	tests/retyped \
	tests/routines \
	tests/settings \
	tests/small_work \
	tests/statistics \
	tests/selection \
	tests/sorting \
	tests/sparse \
	tests/cg \
	tests/stand_ins \
	tests/threads \
	tests/streams \
	tests/events \
	tests/training \
	tests/transfers \
	tests/tuning \
	tests/opencl \
	tests/vendors \
	tests/vendor_paths \
	tests/verdicts \
	tests/views \
	tests/warm \
	$(END)

if TESTS_ENABLED
check_PROGRAMS = $(suites)
check_LIBRARIES = tests/libharness.a
TESTS = $(suites)
endif

LDADD = tests/libharness.a libinternal.la $(CHECK_LIBS)

tests_libharness_a_SOURCES = \
	tests/attention_model.h \
	tests/backends.h \
	tests/crafted.h \
	tests/harness.h \
	tests/harness/attention_cases.c \
	tests/harness/attention_model.c \
	tests/harness/compare.c \
	tests/harness/crafted.c \
	tests/harness/files.c \
	tests/harness/layer_model.c \
	tests/harness/main.c \
	tests/harness/mirror.c \
	tests/harness/model.c \
	tests/harness/numbers.c \
	tests/harness/numbers.h \
	tests/harness/scopes.c \
	tests/harness/sparse_model.c \
	tests/harness/spectra.c \
	tests/harness/staircase.c \
	tests/harness/tally.c \
	tests/layer_model.h \
	tests/mirror.h \
	tests/model.h \
	tests/programs.h \
	tests/queues.h \
	tests/scripts/expressions.c \
	tests/scripts/functions.c \
	tests/scripts/generator.c \
	tests/scripts/generator.h \
	tests/scripts/objects.c \
	tests/scripts/parts.h \
	tests/scripts/script.h \
	tests/scripts/statements.c \
	tests/sparse_model.h \
	tests/spectra.h \
	tests/staircase.h \
	$(END)
tests_libharness_a_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests \
	-DSOURCE_DIR='"$(abs_srcdir)"' -DBUILD_DIR='"$(abs_builddir)"'

# These run on the idle driver. They take its objects, as others do the shim's.
if TESTS_ENABLED
check_LIBRARIES += tests/idle/libidle.a
endif
tests_idle_libidle_a_SOURCES = \
	tests/idle/answers.h \
	tests/idle/costs.c \
	tests/idle/costs.h \
	tests/idle/devices.c \
	tests/idle/driver.c \
	tests/idle/explanations.c \
	tests/idle/idle.h \
	$(END)
tests_idle_libidle_a_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests
tests_layer_costs_LDADD = $(tests_idle_libidle_a_OBJECTS) $(LDADD)
tests_gradient_costs_LDADD = $(tests_idle_libidle_a_OBJECTS) $(LDADD)
tests_laziness_LDADD = $(tests_idle_libidle_a_OBJECTS) $(LDADD)
tests_plans_LDADD = $(tests_idle_libidle_a_OBJECTS) $(LDADD)
tests_vendors_LDADD = $(tests_idle_libidle_a_OBJECTS) $(LDADD)
tests_warm_LDADD = $(tests_idle_libidle_a_OBJECTS) $(LDADD)

include tests/shim/local.mk

# It takes the shim's OpenCL functions, though only the library calls them.
tests_cache_processes_LDADD = $(with_shim)
tests_cache_processes_LDFLAGS = $(shim_flags) -Wl,--wrap=clt__write_all

tests_verdicts_SOURCES = tests/verdicts.c tools/tune/verdict.c
tests_verdicts_CPPFLAGS = $(AM_CPPFLAGS)

tests_fft_plans_LDFLAGS = -Wl,--wrap=clt__write_vkfft_script
tests_linalg_LDFLAGS = -Wl,--wrap=dlsym

EXTRA_DIST += tests/installations.sh tests/installed.sh

# pytest runs these, and finds each release's folder by itself.
EXTRA_DIST += tests/releases

dist-hook:
	find '$(distdir)/tests/releases' -name __pycache__ -prune -exec rm -rf {} +

installcheck-local:
	CC='$(CC)' PKG_CONFIG_PATH='$(pkgconfigdir)' LD_LIBRARY_PATH='$(libdir)' MAN_DIR='$(mandir)' \
		$(srcdir)/tests/installed.sh $(srcdir) $(WAYS)

clean-local:
	rm -rf tests/cache tests/generic-kernels
