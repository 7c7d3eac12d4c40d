libinternal_la_SOURCES += \
	lib/training/clipping.c \
	lib/training/cross_entropy.c \
	lib/training/dropout.c \
	lib/training/optimizer.c \
	lib/training/optimizer.h \
	lib/training/step.c \
	$(END)
