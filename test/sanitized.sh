#!/usr/bin/env bash
# Runs tests with the addon built under ASan and UBSan, then builds it as usual again.
# usage: sanitized.sh [VITEST ARGUMENTS]
set -euo pipefail
cd "$(dirname "$0")/.."

trap 'npm run --silent build:addon' EXIT
CXX=g++ TENSOMICS_SANITIZE=address,undefined npm run --silent build:addon
ASAN_OPTIONS=detect_leaks=0 \
  LD_PRELOAD="$(g++ -print-file-name=libasan.so) $(g++ -print-file-name=libstdc++.so)" \
  npx vitest run --testTimeout 0 "$@"
