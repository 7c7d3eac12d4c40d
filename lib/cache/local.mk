libinternal_la_SOURCES += \
	lib/cache/described.c \
	lib/cache/described.h \
	lib/cache/disk.c \
	lib/cache/disk.h \
	lib/cache/programs.c \
	lib/cache/programs.h \
	$(END)
