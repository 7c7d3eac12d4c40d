libinternal_la_SOURCES += \
	lib/graph/elementwise.def \
	lib/graph/function.h \
	lib/graph/list.h \
	lib/graph/operation.c \
	lib/graph/operation.h \
	lib/graph/routine.h \
	lib/graph/value.c \
	lib/graph/value.h \
	$(END)
