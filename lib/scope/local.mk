libinternal_la_SOURCES += \
	lib/scope/arguments.c \
	lib/scope/arguments.h \
	lib/scope/assign.c \
	lib/scope/call.c \
	lib/scope/call.h \
	lib/scope/capture.c \
	lib/scope/compute.c \
	lib/scope/device.c \
	lib/scope/events.c \
	lib/scope/gather.c \
	lib/scope/guard.c \
	lib/scope/irregular.h \
	lib/scope/kernel.c \
	lib/scope/memory.c \
	lib/scope/opencl.c \
	lib/scope/pinned.c \
	lib/scope/record.c \
	lib/scope/record.h \
	lib/scope/result.h \
	lib/scope/scatter.c \
	lib/scope/scope.c \
	lib/scope/scope.h \
	lib/scope/shapes.c \
	lib/scope/sharing.c \
	lib/scope/tensor.c \
	lib/scope/work_items.c \
	$(END)
