libinternal_la_SOURCES += \
	lib/cache/background.c \
	lib/cache/build.c \
	lib/cache/described.c \
	lib/cache/described.h \
	lib/cache/disk.c \
	lib/cache/disk.h \
	lib/cache/heat.c \
	lib/cache/modules.c \
	lib/cache/programs.c \
	lib/cache/programs.h \
	lib/cache/table.h \
	$(END)
