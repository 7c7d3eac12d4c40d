libinternal_la_SOURCES += \
	lib/base/crew.c \
	lib/base/crew.h \
	lib/base/descriptor.c \
	lib/base/descriptor.h \
	lib/base/dtype.c \
	lib/base/dtype.h \
	lib/base/error.c \
	lib/base/error.h \
	lib/base/fault.h \
	lib/base/log.c \
	lib/base/log.h \
	lib/base/numbers.h \
	lib/base/overlap.c \
	lib/base/overlap.h \
	lib/base/properties.h \
	lib/base/scalar.c \
	lib/base/scalar.h \
	lib/base/settings.c \
	lib/base/settings.h \
	lib/base/text.c \
	lib/base/text.h \
	lib/base/thread.c \
	lib/base/thread.h \
	lib/base/view.c \
	lib/base/view.h \
	$(END)
