libinternal_la_SOURCES += \
	lib/routines/blocks.h \
	lib/routines/count.c \
	lib/routines/count.h \
	lib/routines/matmul.c \
	lib/routines/matmul.h \
	lib/routines/matmul/blocks.c \
	lib/routines/matmul/clblast.c \
	lib/routines/matmul/cpu.c \
	lib/routines/matmul/gpu.c \
	lib/routines/matmul/launch.c \
	lib/routines/matmul/nvidia.c \
	lib/routines/matmul/product.h \
	lib/routines/matmul/repack.c \
	lib/routines/matmul/tiles.c \
	lib/routines/matmul/trial.c \
	lib/routines/scan.c \
	lib/routines/scan.h \
	lib/routines/search.c \
	lib/routines/search.h \
	lib/routines/shapes.h \
	lib/routines/sort.c \
	lib/routines/sort.h \
	lib/routines/stand_in.c \
	lib/routines/stand_in.h \
	$(END)
