#!/usr/bin/env bash
# Runs tests with the addon built under ASan and UBSan, or under TSan, then builds it as usual again.
# usage: sanitized.sh [--thread] [VITEST ARGUMENTS]
set -euo pipefail
cd "$(dirname "$0")/.."

sanitizers=address,undefined runtime=libasan.so
if [ "${1:-}" = --thread ]; then
  sanitizers=thread runtime=libtsan.so
  shift
fi

reports="$(mktemp -d)"
trap 'rm -r "$reports"; npm run --silent build:addon' EXIT
CXX=g++ TENSOMICS_SANITIZE=$sanitizers npm run --silent build:addon
ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS="exitcode=0 log_path=$reports/tsan" \
  LD_PRELOAD="$(g++ -print-file-name=$runtime) $(g++ -print-file-name=libstdc++.so)" \
  node node_modules/vitest/vitest.mjs run --testTimeout 0 "$@"

# TSan cannot see how Node's own threads synchronise, so only reports with a frame of the addon count.
if grep -rh -B20 -A40 '(tensomics.*\.node+' "$reports"; then exit 1; fi
