#!/usr/bin/env bash
# usage: npm run bench -- [--runs N] [--r] [--page] [SUITE|CASE...]
# Uses the Python in $PYTHON, or else installs one with the peers from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchain.sh

peers=(numpy scipy scikit-learn tensorly polars h5py)
if [ -z "${PYTHON:-}" ]; then
  if [ -z "$conda_tool" ]; then
    echo "Set PYTHON to a Python with ${peers[*]}, or put micromamba or conda on PATH." >&2
    exit 1
  fi
  conda_install "$cache/bench-peers" python "${peers[@]}" >&2
  export PYTHON="$cache/bench-peers/bin/python"
fi
npm run --silent build:lib
rm -rf build/bench
npx tsc --project bench

# Either would hold back the peers' OpenBLAS.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
node build/bench/main.js "$@"
