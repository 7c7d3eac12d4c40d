libinternal_la_SOURCES += \
	lib/sparse/cg.c \
	lib/sparse/checks.c \
	lib/sparse/checks.h \
	lib/sparse/creation.c \
	lib/sparse/matrix.c \
	lib/sparse/matrix.h \
	lib/sparse/npz.c \
	lib/sparse/operations.c \
	lib/sparse/pattern.c \
	lib/sparse/pattern.h \
	lib/sparse/products.c \
	lib/sparse/rules.c \
	lib/sparse/rules.h \
	$(END)
