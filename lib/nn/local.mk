libinternal_la_SOURCES += \
	lib/nn/adjoints.c \
	lib/nn/attention.c \
	lib/nn/attention.h \
	lib/nn/attention_composition.c \
	lib/nn/attention_gradient.c \
	lib/nn/convolution.c \
	lib/nn/convolution.h \
	lib/nn/dense.c \
	lib/nn/dense.h \
	lib/nn/depthwise.c \
	lib/nn/filters.c \
	lib/nn/filters.h \
	lib/nn/normalization.c \
	lib/nn/pooling.c \
	lib/nn/resize.c \
	lib/nn/spreading.c \
	lib/nn/spreading.h \
	lib/nn/transposed.c \
	lib/nn/windows.c \
	lib/nn/windows.h \
	lib/nn/rotary.c \
	$(END)
