libinternal_la_SOURCES += \
	lib/graph/alias.c \
	lib/graph/alias.h \
	lib/graph/arithmetic.c \
	lib/graph/arithmetic.h \
	lib/graph/cone.c \
	lib/graph/cone.h \
	lib/graph/elementwise.def \
	lib/graph/function.h \
	lib/graph/list.h \
	lib/graph/operation.c \
	lib/graph/operation.h \
	lib/graph/recipe.c \
	lib/graph/routine.h \
	lib/graph/runs.c \
	lib/graph/runs.h \
	lib/graph/value.c \
	lib/graph/value.h \
	$(END)
