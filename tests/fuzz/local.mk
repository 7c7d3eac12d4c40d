# The libFuzzer targets, which build-aux/sanitize builds with Clang and runs.

fuzzers = \
	tests/fuzz/cache_entry \
	tests/fuzz/calls \
	tests/fuzz/einsum \
	tests/fuzz/npy \
	tests/fuzz/safetensors \
	tests/fuzz/settings \
	$(END)

EXTRA_PROGRAMS += $(fuzzers)
EXTRA_LIBRARIES = tests/fuzz/libfuzz.a
CLEANFILES += $(fuzzers) tests/fuzz/libfuzz.a
EXTRA_DIST += build-aux/sanitize

tests_fuzz_libfuzz_a_SOURCES = \
	tests/fuzz/arguments.c \
	tests/fuzz/arguments.h \
	tests/fuzz/fuzz.c \
	tests/fuzz/fuzz.h \
	tests/idle/devices.c \
	tests/idle/driver.c \
	tests/idle/idle.h \
	$(END)

fuzz_libraries = tests/fuzz/libfuzz.a libinternal.la
tests_fuzz_cache_entry_LDADD = $(fuzz_libraries)
tests_fuzz_cache_entry_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_calls_LDADD = $(fuzz_libraries)
tests_fuzz_calls_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_einsum_LDADD = $(fuzz_libraries)
tests_fuzz_einsum_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_npy_LDADD = $(fuzz_libraries)
tests_fuzz_npy_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_safetensors_LDADD = $(fuzz_libraries)
tests_fuzz_safetensors_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_settings_LDADD = $(fuzz_libraries)
tests_fuzz_settings_LDFLAGS = -fsanitize=fuzzer
EXTRA_DIST += tests/driver-leaks.txt
