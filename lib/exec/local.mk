libinternal_la_SOURCES += \
	lib/exec/context.c \
	lib/exec/context.h \
	lib/exec/custom.c \
	lib/exec/custom.h \
	lib/exec/evaluate.c \
	lib/exec/evaluate.h \
	lib/exec/event.c \
	lib/exec/event.h \
	lib/exec/faults.c \
	lib/exec/faults.h \
	lib/exec/handover.c \
	lib/exec/job.c \
	lib/exec/job.h \
	lib/exec/launch.c \
	lib/exec/launch.h \
	lib/exec/read.c \
	lib/exec/reader.c \
	lib/exec/reader.h \
	lib/exec/recording.c \
	lib/exec/recording.h \
	lib/exec/replay.c \
	lib/exec/seal.c \
	lib/exec/storage.h \
	lib/exec/waits.c \
	lib/exec/waits.h \
	lib/exec/write.c \
	$(END)
