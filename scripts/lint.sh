#!/usr/bin/env bash
# Formatting, lint and types. Needs a build, and the linters that .ci/run installs.
set -euo pipefail
cd "$(dirname "$0")/.."
files() { git ls-files --cached --others --exclude-standard "$@"; }

npx biome ci --colors=off --error-on-warnings
npx tsc --noEmit
npx tsc --noEmit --project lib/report/browser
npx tsc --noEmit --project bench
npx tsc --noEmit --project examples
actionlint
ruff check --quiet --no-cache bench examples test
# The check of names would need the peers' R packages.
files '*.R' | xargs Rscript -e '
  linters <- lintr::linters_with_defaults(lintr::line_length_linter(100), object_usage_linter = NULL)
  lints <- lapply(commandArgs(TRUE), lintr::lint, linters)
  for (found in Filter(length, lints)) print(found)
  quit(status = sum(lengths(lints)) > 0)'
files '*.sh' .ci/run | xargs shellcheck --external-sources
files '*.cpp' '*.h' | xargs clang-format --dry-run --Werror

# clang-tidy cannot take GCC's options, so it gets only the build's definitions and includes.
databases=(build/*/compile_commands.json)
read -ra flags < <(grep -m1 '"command"' "${databases[0]}" |
  grep -oE -- ' (-D[A-Z][^ ]*|-I[^ ]+|-isystem [^ ]+)' | tr -d '\n' && echo)
files '*.cpp' | xargs -P "$(getconf _NPROCESSORS_ONLN)" -I{} \
  clang-tidy --quiet {} -- -std=c++20 -fopenmp-simd "${flags[@]}" 2>&1 | sed '/warnings generated/d'
