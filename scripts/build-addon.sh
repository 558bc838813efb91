#!/usr/bin/env bash
# Builds the addon into prebuilds/. Installs nothing.
# usage: build-addon.sh [x64|arm64]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchain.sh

select_target "${1:-$host_arch}"
strip="strip"
[ ! -x "$conda_compiler/bin/$triple-strip" ] || strip="$conda_compiler/bin/$triple-strip"
PREBUILD_STRIP_BIN="$strip" npx --no-install prebuildify \
  --node-gyp scripts/compile.sh --arch "$arch" --napi --strip --tag-libc
