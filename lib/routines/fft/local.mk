libinternal_la_SOURCES += \
	lib/routines/fft.c \
	lib/routines/fft.h \
	lib/routines/fft/lines.c \
	lib/routines/fft/passes.c \
	lib/routines/fft/radices.c \
	lib/routines/fft/rows.c \
	lib/routines/fft/transform.h \
	lib/routines/fft/vkfft.c \
	$(END)
