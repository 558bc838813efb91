#!/usr/bin/env bash
# Fuzzes the table parser with libFuzzer, under ASan and UBSan. usage: run.sh [RUNS]
set -euo pipefail
cd "$(dirname "$0")/../.."

mkdir -p build/fuzz
clang++ -std=c++20 -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Inative \
  test/fuzz/parse_rows.cpp native/text/parse_{rows,number}.cpp -o build/fuzz/parse_rows
build/fuzz/parse_rows -seed=1 -runs="${1:-300000}" -max_len=200 \
  -artifact_prefix=build/fuzz/ -verbosity=0 -print_final_stats=1 -print_funcs=0
