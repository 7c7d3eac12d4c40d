#!/bin/sh
# Checks an installed cltensor as its users meet it. PKG_CONFIG_PATH and LD_LIBRARY_PATH lead to it.
#   installed.sh SOURCE_DIR
set -eu
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cc=${CC:-cc}
flags=$(pkg-config --cflags --libs cltensor)
headers=$(pkg-config --variable=includedir cltensor)

echo "The library exports exactly what its headers declare."
nm -D --defined-only "$(pkg-config --variable=libdir cltensor)/libcltensor.so" |
    awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort >"$work/exported"
sed -n 's/^CLT_API [^(]*[ *]\(clt_[a-z0-9_]*\)(.*/\1/p' "$headers"/cltensor/*.h | sort | diff - "$work/exported"

echo "Each header stands alone, in C99."
for header in "$headers/cltensor.h" "$headers"/cltensor/*.h; do
    $cc -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only -I"$headers" -x c "$header"
done

echo "The example builds outside the tree, and runs."
# shellcheck disable=SC2086 # the flags are split on purpose
$cc "$1/examples/kmeans.c" -o "$work/kmeans" $flags
CLTENSOR_CACHE_DIR='' "$work/kmeans"
