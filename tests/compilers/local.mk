# The kernels under AMD's and Intel's compilers: build-aux/check-compilers.

EXTRA_PROGRAMS += tests/compilers/corpus
CLEANFILES += tests/compilers/corpus
EXTRA_DIST += build-aux/check-compilers

tests_compilers_corpus_SOURCES = \
	tests/compilers/cases.c \
	tests/compilers/cases.h \
	tests/compilers/corpus.c \
	tests/idle/devices.c \
	tests/idle/driver.c \
	$(END)
tests_compilers_corpus_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests
tests_compilers_corpus_LDADD = libinternal.la
