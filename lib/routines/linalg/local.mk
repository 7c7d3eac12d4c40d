libinternal_la_SOURCES += \
	lib/routines/linalg.h \
	lib/routines/linalg/cholesky.c \
	lib/routines/linalg/condense.c \
	lib/routines/linalg/householder.c \
	lib/routines/linalg/kernels.c \
	lib/routines/linalg/kernels.h \
	lib/routines/linalg/lu.c \
	lib/routines/linalg/small.c \
	lib/routines/linalg/triangular.c \
	lib/routines/linalg/tridiagonal.c \
	$(END)
