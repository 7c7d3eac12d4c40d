libinternal_la_SOURCES += \
	lib/routines/scatter.h \
	lib/routines/scatter/keyed.c \
	lib/routines/scatter/runs.c \
	$(END)
