libinternal_la_SOURCES += \
	lib/grad/backward.c \
	lib/grad/backward.h \
	lib/grad/callbacks.c \
	lib/grad/callbacks.h \
	lib/grad/checkpoint.c \
	lib/grad/custom_rules.c \
	lib/grad/dependence.c \
	lib/grad/elementwise.c \
	lib/grad/placing.c \
	lib/grad/placing.h \
	lib/grad/primitives.c \
	lib/grad/sums.c \
	lib/grad/sums.h \
	lib/grad/tapes.c \
	$(END)
