libinternal_la_SOURCES += \
	lib/linalg/factor_rules.c \
	lib/linalg/factors.h \
	lib/linalg/functions.c \
	lib/linalg/lapack.c \
	lib/linalg/lapack.h \
	lib/linalg/least_squares.c \
	lib/linalg/lu.c \
	lib/linalg/lu_rules.c \
	lib/linalg/norms.c \
	lib/linalg/on_host.c \
	lib/linalg/on_host.h \
	lib/linalg/openblas.c \
	lib/linalg/openblas.h \
	lib/linalg/qr.c \
	lib/linalg/rules.h \
	lib/linalg/solve.c \
	lib/linalg/spectra.c \
	lib/linalg/spectra_rules.c \
	lib/linalg/stack.c \
	lib/linalg/stack.h \
	lib/linalg/vectors.c \
	$(END)
