# The examples, which use the shared library as any program would.

noinst_PROGRAMS += examples/kmeans
examples_kmeans_SOURCES = examples/kmeans.c examples/kmeans.h
examples_kmeans_LDADD = libcltensor.la

noinst_PROGRAMS += examples/custom
examples_custom_LDADD = libcltensor.la

noinst_PROGRAMS += examples/replay
examples_replay_LDADD = libcltensor.la

EXTRA_DIST += examples/README.md examples/cmake/CMakeLists.txt examples/kmeans.py

EXTRA_DIST += examples/pagerank.py examples/wave_speed.py

noinst_PROGRAMS += examples/overlap examples/own_queue
examples_overlap_LDADD = libcltensor.la
examples_own_queue_LDADD = libcltensor.la $(OPENCL_LIBS)

noinst_PROGRAMS += examples/turbulence
examples_turbulence_SOURCES = examples/turbulence.c examples/picture.h
examples_turbulence_LDADD = libcltensor.la
noinst_PROGRAMS += examples/gaussian_process
examples_gaussian_process_LDADD = libcltensor.la

noinst_PROGRAMS += examples/mandelbrot
examples_mandelbrot_LDADD = libcltensor.la

if HAVE_STB
noinst_PROGRAMS += examples/resnet/resnet
endif
examples_resnet_resnet_CPPFLAGS = $(AM_CPPFLAGS) $(STB_CFLAGS)
examples_resnet_resnet_LDADD = libcltensor.la $(JANSSON_LIBS) $(STB_LIBS) -lm
EXTRA_DIST += examples/resnet/README.md examples/resnet/check_logits.py

if HAVE_PCRE2
noinst_LIBRARIES = examples/language/liblanguage.a
noinst_PROGRAMS += examples/gpt2/gpt2 examples/gpt2/train examples/llama/llama
endif
language_cppflags = $(AM_CPPFLAGS) -I$(srcdir)/examples $(PCRE2_CFLAGS)
language_libs = examples/language/liblanguage.a libcltensor.la $(JANSSON_LIBS) $(PCRE2_LIBS) -lm
examples_language_liblanguage_a_SOURCES = \
	examples/language/folder.c \
	examples/language/folder.h \
	examples/language/generate.c \
	examples/language/generate.h \
	examples/language/model.h \
	examples/language/options.c \
	examples/language/options.h \
	examples/language/tokenizer.c \
	examples/language/tokenizer.h \
	$(END)
examples_language_liblanguage_a_CPPFLAGS = $(language_cppflags)
examples_gpt2_gpt2_SOURCES = examples/gpt2/main.c examples/gpt2/model.c examples/gpt2/model.h
examples_gpt2_gpt2_CPPFLAGS = $(language_cppflags)
examples_gpt2_gpt2_LDADD = $(language_libs)
examples_gpt2_train_SOURCES = \
	examples/gpt2/checkpoint.c \
	examples/gpt2/checkpoint.h \
	examples/gpt2/model.c \
	examples/gpt2/model.h \
	examples/gpt2/train.c \
	$(END)
examples_gpt2_train_CPPFLAGS = $(language_cppflags)
examples_gpt2_train_LDADD = $(language_libs)
EXTRA_DIST += examples/gpt2/check_training.py tests/python/test_gpt2_training.py
examples_llama_llama_SOURCES = examples/llama/load.c examples/llama/main.c examples/llama/model.c examples/llama/model.h
examples_llama_llama_CPPFLAGS = $(language_cppflags)
examples_llama_llama_LDADD = $(language_libs)
EXTRA_DIST += examples/llama/README.md examples/llama/check_chat.py tests/python/test_llama.py
EXTRA_DIST += examples/gpt2/README.md examples/gpt2/check.py tests/python/test_examples.py

noinst_PROGRAMS += examples/digits
examples_digits_LDADD = libcltensor.la -lm
