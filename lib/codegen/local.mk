libinternal_la_SOURCES += \
	lib/codegen/accumulate.c \
	lib/codegen/address.c \
	lib/codegen/build_log.c \
	lib/codegen/build_log.h \
	lib/codegen/definition.c \
	lib/codegen/definition.h \
	lib/codegen/emitter.c \
	lib/codegen/emitter.h \
	lib/codegen/function.c \
	lib/codegen/function.h \
	lib/codegen/generate.c \
	lib/codegen/generate.h \
	lib/codegen/generic.c \
	lib/codegen/generic.h \
	lib/codegen/guards.c \
	lib/codegen/kept.c \
	lib/codegen/kept.h \
	lib/codegen/library.c \
	lib/codegen/library.h \
	lib/codegen/rows.c \
	lib/codegen/sections.c \
	lib/codegen/sections.h \
	lib/codegen/team.c \
	lib/codegen/tiles.c \
	lib/codegen/values.c \
	$(END)
