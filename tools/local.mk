# The cltensor tool, which uses the shared library as any program would.

bin_PROGRAMS = tools/cltensor
dist_man_MANS = tools/cltensor.1

# The library exports nothing of its cache or of tuning files, so the tool has its own copy of those few sources.
tools_cltensor_SOURCES = \
	lib/base/descriptor.c \
	lib/base/error.c \
	lib/base/settings.c \
	lib/base/text.c \
	lib/base/tuning.c \
	lib/base/tuning_file.c \
	lib/cache/disk.c \
	lib/io/output.c \
	tools/bench.c \
	tools/cache.c \
	tools/check/check.c \
	tools/check/families.c \
	tools/check/families.h \
	tools/check/generated.c \
	tools/check/layers.c \
	tools/check/mathematics.c \
	tools/check/probe.c \
	tools/check/probe.h \
	tools/check/products.c \
	tools/check/routines.c \
	tools/check/speed.c \
	tools/devices.c \
	tools/drivers.c \
	tools/drivers.h \
	tools/isolate.c \
	tools/isolate.h \
	tools/main.c \
	tools/plain_copy.c \
	tools/plain_copy.h \
	tools/show.c \
	tools/subject.c \
	tools/subject.h \
	tools/tool.h \
	tools/tune/contest.c \
	tools/tune/contest.h \
	tools/tune/groups.c \
	tools/tune/groups.h \
	tools/tune/tune.c \
	tools/tune/verdict.c \
	tools/tune/verdict.h \
	tools/warm.c \
	tools/workloads.c \
	tools/workloads.h \
	$(END)
tools_cltensor_CPPFLAGS = $(AM_CPPFLAGS)
tools_cltensor_LDADD = libcltensor.la $(OPENCL_LIBS) $(XXHASH_LIBS) -ldl -lm
