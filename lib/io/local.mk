libinternal_la_SOURCES += \
	lib/io/decimal.c \
	lib/io/decimal.h \
	lib/io/detect.c \
	lib/io/dlpack.c \
	lib/io/dlpack.h \
	lib/io/file.c \
	lib/io/file.h \
	lib/io/load.c \
	lib/io/npy.c \
	lib/io/npz_read.c \
	lib/io/npz_write.c \
	lib/io/output.c \
	lib/io/output.h \
	lib/io/print.c \
	lib/io/report.h \
	lib/io/safetensors.c \
	lib/io/save.c \
	lib/io/shards.c \
	lib/io/words.c \
	lib/io/words.h \
	lib/io/writers.h \
	$(END)
