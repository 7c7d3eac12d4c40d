libinternal_la_SOURCES += \
	lib/fft/convolve.c \
	lib/fft/frequencies.c \
	lib/fft/short_time.c \
	lib/fft/transforms.c \
	lib/fft/transforms.h \
	$(END)
