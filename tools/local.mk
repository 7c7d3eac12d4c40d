# The cltensor tool, which uses the shared library as any program would.

bin_PROGRAMS = tools/cltensor
dist_man_MANS = tools/cltensor.1

# The cache command needs no device, so it has its own copy of the few sources that it uses.
tools_cltensor_SOURCES = \
	lib/base/descriptor.c \
	lib/base/error.c \
	lib/base/settings.c \
	lib/base/text.c \
	lib/cache/disk.c \
	tools/bench.c \
	tools/cache.c \
	tools/devices.c \
	tools/drivers.c \
	tools/drivers.h \
	tools/main.c \
	tools/show.c \
	tools/tool.h \
	tools/warm.c \
	$(END)
tools_cltensor_CPPFLAGS = $(AM_CPPFLAGS)
tools_cltensor_LDADD = libcltensor.la $(OPENCL_LIBS) $(XXHASH_LIBS) -ldl
