#!/usr/bin/env bash
# Stands in for node-gyp under prebuildify, which has no CMake backend. Its arguments are
# node-gyp's, and are not used.
set -euo pipefail
source scripts/toolchain.sh

select_target "${PREBUILD_ARCH:-$host_arch}"
compiler="${CXX:-c++}"
options=()
if [ -e "$conda_compiler/.complete" ]; then
  PATH="$conda_compiler/bin:$PATH"
  [ "$host_os" != linux ] || compiler="${CXX:-$conda_compiler/bin/$triple-g++}"
fi
if [ "$arch" != "$host_arch" ]; then
  options+=(--CDCMAKE_SYSTEM_NAME=Linux "--CDCMAKE_SYSTEM_PROCESSOR=${triple%%-*}")
fi
openblas="${TENSOMICS_OPENBLAS:-}"
[ -n "$openblas" ] || [ ! -e "$conda_openblas/.complete" ] || openblas="$conda_openblas"

if ! command -v cmake >/dev/null || ! command -v "$compiler" >/dev/null; then
  echo "Building tensomics needs CMake and a C++20 compiler. In a clone of it, run: npm run setup" >&2
  exit 1
fi

# CMake cannot change compilers inside one build folder.
out="build/$arch-$(basename "$compiler")${TENSOMICS_SANITIZE:+-sanitized}"
cmake-js configure --log-level error --out "$out" "--CDCMAKE_CXX_COMPILER=$compiler" \
  "--CDOPENBLAS_PREFIX=$openblas" "--CDSANITIZE=${TENSOMICS_SANITIZE:-}" ${options[@]+"${options[@]}"}
cmake-js build --log-level error --out "$out" --parallel "$(getconf _NPROCESSORS_ONLN)"

# prebuildify moves the binary from here.
mkdir -p build/Release
cp "$out/Release/tensomics.node" build/Release/
