#!/usr/bin/env bash
# Fuzzes under ASan and UBSan. Needs clang with its runtime libraries, and for "files" g++.
# usage: run.sh parser [RUNS]    the table parser, with libFuzzer
#        run.sh files [RUNS]     damaged .npy files and tables, through the library and the addon
set -euo pipefail
cd "$(dirname "$0")/../.."

if [ "${1:-}" = parser ]; then
  mkdir -p build/fuzz
  clang++ -std=c++20 -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Inative \
    test/fuzz/parse_rows.cpp native/text/parse_{rows,number}.cpp -o build/fuzz/parse_rows
  build/fuzz/parse_rows -seed=1 -runs="${2:-300000}" -max_len=200 -artifact_prefix=build/fuzz/ \
    -verbosity=0 -print_final_stats=1
elif [ "${1:-}" = files ]; then
  trap 'npm run --silent build:addon' EXIT
  CXX=g++ TENSOMICS_SANITIZE=address,undefined npm run --silent build:addon
  FUZZ_RUNS="${2:-20000}" ASAN_OPTIONS=detect_leaks=0 \
    LD_PRELOAD="$(g++ -print-file-name=libasan.so) $(g++ -print-file-name=libstdc++.so)" \
    npx vitest run test/fuzz --testTimeout 0
else
  sed -n '2,4s/^# //p' "$0" >&2
  exit 2
fi
