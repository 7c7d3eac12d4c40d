#!/bin/sh
# Checks an installed cltensor as its users meet it. PKG_CONFIG_PATH and LD_LIBRARY_PATH lead to it.
#   installed.sh SOURCE_DIR [WAY...]
# Each way builds k-means outside the tree, and runs it: shared (the default), static, mpi or cmake; or from Python,
# with a package that uses this library (pip), or with one that brings its own (wheel, or git from a clone).
set -eu
source=$(cd "$1" && pwd)
shift
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

cc=${CC:-cc}
cflags=$(pkg-config --cflags cltensor)
headers=$(pkg-config --variable=includedir cltensor)
libraries=$(pkg-config --variable=libdir cltensor)
manual=${MAN_DIR:-$(pkg-config --variable=prefix cltensor)/share/man}
export CLTENSOR_CACHE_DIR="$work/cache" CLTENSOR_TUNING_DIR=

exports_are_what_the_headers_declare() {
    nm -D --defined-only "$libraries"/libcltensor*.so |
        awk 'NF == 3 && $2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort >exported
    "$source/build-aux/read-headers" "$headers"/cltensor/*.h | awk '$1 == "function" { print $2 }' | sort | diff - exported
}

each_function_has_a_man_page() {
    while read -r name; do
        grep -qF "$name(" "$manual/$(sed 's/^\.so //' "$manual/man3/$name.3")"
    done <exported
}

each_header_stands_alone_in_c99() {
    for header in "$headers/cltensor.h" "$headers"/cltensor/*.h; do
        case $header in
        */mpi.h) flags=$(pkg-config --cflags cltensor-mpi) ;;
        *) flags=$cflags ;;
        esac
        # shellcheck disable=SC2086 # the flags are split on purpose
        echo "#include <${header#"$headers"/}>" |
            $cc -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only -DCL_TARGET_OPENCL_VERSION=120 $flags -x c -
    done
}

# Each of the 100,000 x 16 generated coordinates has noise of variance 1.
run_kmeans() {
    "$@" >output
    awk '$1 == "inertia" { print; right = $2 > 1.58e6 && $2 < 1.62e6 } END { exit !right }' output
}

shared() {
    # shellcheck disable=SC2046 # likewise
    $cc "$source/examples/kmeans.c" -o shared $(pkg-config --cflags --libs cltensor)
    run_kmeans ./shared
}

# One rank needs no launcher.
mpi() {
    # shellcheck disable=SC2046 # likewise
    $cc "$source/examples/kmeans_mpi.c" -o mpi $(pkg-config --cflags --libs cltensor-mpi)
    run_kmeans env OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self HWLOC_COMPONENTS=-gl,-opencl ./mpi
}

static() {
    # shellcheck disable=SC2046 # likewise
    $cc "$source/examples/kmeans.c" -o static \
        $(pkg-config --static --cflags --libs cltensor | sed 's/-lcltensor/-l:libcltensor.a/')
    readelf --dynamic static | awk '/libcltensor/ { exit 1 }'
    run_kmeans ./static
}

cmake() {
    command cmake -S "$source/examples/cmake" -B cmake >/dev/null
    command cmake --build cmake >/dev/null
    run_kmeans cmake/kmeans
}

# pip_install NAME ARGUMENT... installs into a new virtual environment.
pip_install() {
    python3 -m venv "$1"
    environment=$1
    shift
    "$environment/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# pip builds in the directory that it is given, so it gets a copy.
pip() (
    unset CLTENSOR_LIBRARY PYTHONPATH
    mkdir package
    cp -RL "$source/python" "$source/include" "$source/build-aux" package
    chmod -R u+w package
    pip_install pip ./package/python
    find pip -name 'libcltensor*' | awk '{ print "Needlessly built: " $0 } END { exit NR > 0 }'
    run_kmeans pip/bin/python "$source/examples/kmeans.py"
    PATH=$(pkg-config --variable=exec_prefix cltensor)/bin pip/bin/python -m cltensor --version
)

# uses_its_own NAME LIBRARY... runs the package and its tool, and fails unless it has loaded its own libraries.
uses_its_own() {
    environment=$1
    shift
    run_kmeans "$environment/bin/python" "$source/examples/kmeans.py"
    "$environment/bin/python" -m cltensor devices >/dev/null
    "$environment/bin/python" -c 'import cltensor; print(open("/proc/self/maps").read())' >maps
    for library; do
        awk -v library="/$library" -v own="/$environment/lib/" '
            index($6, library) { found = 1; foreign += !index($6, own) }
            END { if (!found || foreign) print library " is not that of the package"; exit !found || foreign }' maps
    done
}

wheel() (
    unset CLTENSOR_LIBRARY LD_LIBRARY_PATH PYTHONPATH
    "$source/build-aux/build-wheel" wheels
    pip_install wheel --no-index wheels/cltensor-*-cp310-abi3-manylinux*.whl
    uses_its_own wheel libcltensor libclblast libjansson libzip libOpenCL
    CLTENSOR_LAPACK=none wheel/bin/python -c '
import cltensor as xp
assert xp.all(xp.linalg.solve(2 * xp.eye(70), xp.ones(70)) == 0.5)'
)

git() (
    unset CLTENSOR_LIBRARY LD_LIBRARY_PATH PYTHONPATH
    pip_install git "git+file://$source#subdirectory=python"
    uses_its_own git libcltensor
)

[ $# -gt 0 ] || set -- shared
for check in exports_are_what_the_headers_declare each_function_has_a_man_page \
    each_header_stands_alone_in_c99 "$@"; do
    echo "# $check"
    "$check"
done
