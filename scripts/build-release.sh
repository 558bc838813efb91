#!/usr/bin/env bash
# Installs conda-forge's toolchains, and builds every binary that this system can: on Linux x64
# also the one for arm64. Then `npm pack` takes all that prebuilds/ holds.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchain.sh

targets=("$host_arch")
[ "$host_os-$host_arch" != linux-x64 ] || targets+=(arm64)
for target in "${targets[@]}"; do
  select_target "$target"
  if ! install_from_conda; then
    echo "Release binaries need conda-forge's toolchain. Put micromamba or conda on PATH." >&2
    exit 1
  fi
  bash scripts/build-addon.sh "$target"
done
