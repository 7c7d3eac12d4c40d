dnl CLT_MISSING(WHAT, DEBIAN-PACKAGE, FEDORA-PACKAGE)
dnl Stops configure with the name of the package to install.
AC_DEFUN([CLT_MISSING], [AC_MSG_ERROR([$1 is missing. Install $2 (Debian, Ubuntu) or $3 (Fedora).])])

dnl CLT_REQUIRE(PREFIX, PKG-CONFIG-MODULE, DEBIAN-PACKAGE, FEDORA-PACKAGE)
dnl Sets PREFIX_CFLAGS and PREFIX_LIBS, or stops configure.
AC_DEFUN([CLT_REQUIRE], [PKG_CHECK_MODULES([$1], [$2], [], [CLT_MISSING([$2], [$3], [$4])])])
