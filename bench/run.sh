#!/usr/bin/env bash
# usage: npm run bench -- [--runs N] [--r] [CASE...]
# Uses the Python in $PYTHON, or else installs NumPy, SciPy, TensorLy, Polars and h5py from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchain.sh

if [ -z "${PYTHON:-}" ]; then
  if [ -z "$conda_tool" ]; then
    echo "Set PYTHON to a Python with NumPy, SciPy, TensorLy, Polars and h5py, or put micromamba or conda on PATH." >&2
    exit 1
  fi
  conda_install "$cache/bench-peers" python numpy scipy tensorly polars h5py >&2
  export PYTHON="$cache/bench-peers/bin/python"
fi
npm run --silent build:lib
npx tsc --project bench

# Either would hold back the peers' OpenBLAS.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
node build/bench/main.js "$@"
