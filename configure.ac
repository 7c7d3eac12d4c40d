AC_PREREQ([2.69])
AC_INIT([cltensor], [0.2.0])
AC_CONFIG_SRCDIR([include/cltensor.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects no-dist-gzip dist-xz -Wall -Wno-extra-portability])
AM_SILENT_RULES([yes])

dnl libtool's current:revision:age.
AC_SUBST([VERSION_INFO], [1:0:1])

: "${ARFLAGS=cr}" "${AR_FLAGS=cr}"
AC_SUBST([ARFLAGS])
AC_PROG_CC
LT_INIT
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

CLT_REQUIRE([OPENCL], [OpenCL], [ocl-icd-opencl-dev], [OpenCL-ICD-Loader-devel])
CLT_REQUIRE([CLBLAST], [clblast], [libclblast-dev], [clblast-devel])
CLT_REQUIRE([XXHASH], [libxxhash >= 0.8], [libxxhash-dev], [xxhash-devel])
CLT_REQUIRE([JANSSON], [jansson >= 2.11], [libjansson-dev], [jansson-devel])
CLT_REQUIRE([ZIP], [libzip >= 1.5], [libzip-dev], [libzip-devel])
AC_SEARCH_LIBS([dlopen], [dl])
AC_CHECK_HEADER([uthash.h], [], [CLT_MISSING([uthash], [uthash-dev], [uthash-devel])])
dnl VkFFT's header compiles only once a back end is chosen.
AC_CHECK_HEADER([vkFFT.h], [], [CLT_MISSING([VkFFT], [libvkfft-dev], [VkFFT-devel])],
    [#define VKFFT_BACKEND 3])
dnl No macro gives its version.
AC_CHECK_MEMBER([VkFFTConfiguration.fixMinRaderPrimeFFT],
    [AC_DEFINE([HAVE_VKFFT_RADER], [1], [Whether VkFFT has Rader's algorithm, as from 1.2.30 on.])], [],
    [[#define VKFFT_BACKEND 3
#include <vkFFT.h>]])

CLT_MPI

PKG_CHECK_MODULES([PCRE2], [libpcre2-8], [have_pcre2=yes],
    [AC_MSG_NOTICE([the GPT-2 example will not be built: it needs PCRE2 (libpcre2-dev or pcre2-devel)])])
AM_CONDITIONAL([HAVE_PCRE2], [test "$have_pcre2" = yes])

PKG_CHECK_MODULES([STB], [stb], [have_stb=yes],
    [AC_MSG_NOTICE([the ResNet example will not be built: it needs stb_image as a library (libstb-dev)])])
AM_CONDITIONAL([HAVE_STB], [test "$have_stb" = yes])

AC_ARG_ENABLE([tests], [AS_HELP_STRING([--disable-tests], [do without the tests, and so without Check])])
AS_IF([test "$enable_tests" != no], [CLT_REQUIRE([CHECK], [check >= 0.13], [check], [check-devel])])
AM_CONDITIONAL([TESTS_ENABLED], [test "$enable_tests" != no])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_CONFIG_FILES([Makefile cltensor.pc mpi/cltensor-mpi.pc])
AC_CONFIG_FILES([tests/mpi/launch], [chmod +x tests/mpi/launch])
AC_OUTPUT
