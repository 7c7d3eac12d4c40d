libinternal_la_SOURCES += \
	lib/plan/arrange.c \
	lib/plan/backlog.c \
	lib/plan/backlog.h \
	lib/plan/describe.c \
	lib/plan/description.h \
	lib/plan/draft.h \
	lib/plan/fuse.c \
	lib/plan/lanes.c \
	lib/plan/plan.h \
	lib/plan/policy.c \
	lib/plan/reductions.c \
	lib/plan/restore.c \
	lib/plan/schedule.c \
	lib/plan/schedule.h \
	lib/plan/space.c \
	lib/plan/summary.c \
	lib/plan/tuning.h \
	$(END)
