#!/usr/bin/env bash
# Installs the compiler, OpenBLAS and the npm packages, builds, and runs the demo.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchain.sh

select_target "$host_arch"
if ! install_from_conda; then
  echo "conda-forge is not available here; using the system's packages."
  install_from_system
fi
npm ci --ignore-scripts
npm run build
node dist/cli/main.js demo
