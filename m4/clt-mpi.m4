dnl CLT_MPI
dnl Sets MPI_CFLAGS, MPI_LIBS, MPIRUN and the conditional WITH_MPI. The flags are the first that work of: the
dnl user's own, none (CC may be mpicc), those that mpicc shows, and those of a pkg-config module.
AC_DEFUN([CLT_MPI], [
AC_ARG_WITH([mpi], [AS_HELP_STRING([--with-mpi], [build libcltensor-mpi @<:@default: if MPI is found@:>@])])
AC_ARG_VAR([MPICC], [MPI's C compiler, which is only asked for its flags])
AC_ARG_VAR([MPIRUN], [the program that starts MPI's ranks, for the tests])
AC_ARG_VAR([MPI_CFLAGS], [C compiler flags for MPI])
AC_ARG_VAR([MPI_LIBS], [linker flags for MPI])
clt_have_mpi=no
AS_IF([test "$with_mpi" != no], [
    AC_CHECK_PROGS([MPIRUN], [mpirun mpiexec], [mpirun])
    AC_MSG_CHECKING([for MPI])
    clt_mpi_sources='given mpicc mpi-c ompi-c mpich'
    test -z "$MPI_CFLAGS$MPI_LIBS" || clt_mpi_sources=given
    for clt_source in $clt_mpi_sources; do
        AS_CASE([$clt_source],
            [given], [clt_flags=],
            [mpicc], [clt_flags=`${MPICC:-mpicc} -show 2>/dev/null`],
            [clt_flags=`$PKG_CONFIG --cflags --libs $clt_source 2>/dev/null`])
        for clt_flag in $clt_flags; do
            AS_CASE([$clt_flag],
                [-I*|-D*], [MPI_CFLAGS="$MPI_CFLAGS $clt_flag"],
                [-L*|-l*|-Wl,*|-pthread], [MPI_LIBS="$MPI_LIBS $clt_flag"])
        done
        clt_saved_cppflags=$CPPFLAGS clt_saved_libs=$LIBS
        CPPFLAGS="$CPPFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"
        AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>],
            [MPI_Comm c; return MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &c);])],
            [clt_have_mpi=yes], [MPI_CFLAGS= MPI_LIBS=])
        CPPFLAGS=$clt_saved_cppflags LIBS=$clt_saved_libs
        test $clt_have_mpi = no || break
    done
    AC_MSG_RESULT([$clt_have_mpi])])
AS_IF([test "$with_mpi" = yes && test $clt_have_mpi = no], [CLT_MISSING([MPI], [libopenmpi-dev], [openmpi-devel])])
AM_CONDITIONAL([WITH_MPI], [test $clt_have_mpi = yes])
])
