#!/usr/bin/env bash
# Formatting, lint and types. Needs clang-format, clang-tidy and shellcheck, and a built addon.
set -euo pipefail
cd "$(dirname "$0")/.."
files() { git ls-files --cached --others --exclude-standard "$@"; }

npx biome ci --error-on-warnings
npx tsc --noEmit
files '*.sh' .ci/run | xargs shellcheck --external-sources
files 'native/*.cpp' 'native/*.h' | xargs clang-format --dry-run --Werror

# clang-tidy cannot take GCC's options, so it gets only the build's definitions and includes.
read -ra flags < <(cat build/*/compile_commands.json | grep -m1 '"command"' |
  grep -oE -- ' (-D[A-Z][^ ]*|-I[^ ]+|-isystem [^ ]+)' | tr -d '\n' && echo)
files 'native/*.cpp' | xargs -P "$(getconf _NPROCESSORS_ONLN)" -I{} \
  clang-tidy --quiet {} -- -std=c++20 -fopenmp-simd "${flags[@]}" 2>&1 | sed '/warnings generated/d'
