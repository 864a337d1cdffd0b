#!/bin/sh
# Usage: build.sh JAVA_HOME OUTPUT
# Builds the Jerasure binding if this machine can. Without it Tarn still runs, on the vector kernel.
set -eu
if ! echo '#include <jerasure.h>' | gcc -I/usr/include/jerasure -fsyntax-only -x c - 2>/dev/null; then
    echo "Leaving out the optional Jerasure kernel, which needs gcc and libjerasure-dev."
    exit 0
fi
mkdir -p "$(dirname "$2")"
gcc -O2 -Wall -shared -fPIC -I"$1/include" -I"$1/include/linux" -I/usr/include/jerasure \
    -o "$2" "$(dirname "$0")/jerasure_kernel.c" -lJerasure
