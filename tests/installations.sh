#!/bin/sh
# Installs the committed sources in every supported way, outside the checkout, and runs installed.sh on each.
#   installations.sh [tarball] [clone]    By default, both. CFLAGS=-O0 saves time
set -eu
repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
MAKEFLAGS="-s -j$(getconf _NPROCESSORS_ONLN)"
export MAKEFLAGS

clone_into() {
    git clone --quiet "$repository" "$1"
    autoreconf --install "$1" 2>&1 | sed '/installing\|copying\|putting/d'
}

# check PREFIX COMPILER WAY...
check() (
    export PKG_CONFIG_PATH="$1/lib/pkgconfig" LD_LIBRARY_PATH="$1/lib" CC="$2"
    "$1/bin/cltensor" --version
    shift 2
    "$repository/tests/installed.sh" "$repository" "$@"
)

# Directories that other packages share, such as lib/, may stay.
assert_uninstalled() {
    find "$1" -mindepth 1 \( ! -type d -o -name '*cltensor*' \) | awk '{ print "Left behind: " $0 } END { exit NR > 0 }'
}

# With gcc, in the source directory, where the maintainers' tools fail as if they were absent.
tarball() (
    clone_into "$work/maintainer"
    (cd "$work/maintainer" && ./configure --quiet && make dist)
    tar -xf "$work"/maintainer/cltensor-*.tar.xz -C "$work"
    mkdir "$work/absent"
    for tool in aclocal autoconf autoheader autom4te automake autoreconf libtoolize m4 perl python3 git \
        "$(automake --version | sed -n '1s/.* \([0-9]*\.[0-9]*\).*/automake-\1/p')"; do
        ln -s /bin/false "$work/absent/$tool"
    done
    cd "$work"/cltensor-*/
    (
        PATH=$work/absent:$PATH
        ./configure --quiet --enable-werror --prefix="$work/prefix" CC=gcc
        make install >/dev/null
    )
    check "$work/prefix" gcc shared static cmake pip wheel
    make uninstall >/dev/null
    assert_uninstalled "$work/prefix"
)

# With clang, in a build directory, and staged as a distribution's package is.
clone() (
    clone_into "$work/clone"
    mkdir "$work/build"
    cd "$work/build"
    ../clone/configure --quiet --enable-werror --disable-tests --prefix="$work/usr" CC=clang
    make install DESTDIR="$work/stage" >/dev/null
    [ ! -e "$work/usr" ]
    cp -a "$work/stage$work/usr" "$work/usr"
    make uninstall DESTDIR="$work/stage" >/dev/null
    assert_uninstalled "$work/stage$work/usr"
    rm -r "$work/build"
    cd "$work"
    check "$work/usr" clang shared static cmake git
)

[ $# -gt 0 ] || set -- tarball clone
for way; do
    echo "== $way"
    "$way"
done
