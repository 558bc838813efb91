#!/usr/bin/env bash
# Packs what is built, and uses the package as its users would, outside the checkout.
# Needs Linux x64, `npm run build:release`, a conda tool, qemu-user and mmdebstrap.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/toolchain.sh

checkout="$PWD"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# install_in FOLDER NPM_ARGUMENT...
install_in() {
  mkdir "$work/$1"
  cd "$work/$1"
  echo '{ "private": true }' >package.json
  npm install --no-audit --no-fund "${@:2}"
  cp "$checkout/test/package/"{consumer.mts,reference.mjs} .
  # No skipLibCheck and no @types/node: the package's types must stand alone.
  "$checkout/node_modules/.bin/tsc" --strict --module nodenext --target es2022 consumer.mts
}

# exercise NODE_COMMAND...
exercise() {
  local cli=node_modules/.bin/tensomics
  "$@" $cli info | grep -E '^  (node|platform|blas) '
  printf 'id,a,b,c\nf1,1.5,2,0\nf2,3,1,NA\nf3,0,0.25,9\nf4,4,1,1\n' >table.csv
  "$@" $cli tica table=table.csv --components 2 --max-missing 0.5 --out result --force --json \
    2>progress.jsonl | grep -c '"imputedValues":1' >/dev/null || fail "the CLI: $(tail -n 1 progress.jsonl)"
  "$@" consumer.mjs
  "$@" reference.mjs "$checkout/test/fixtures/tensor.json"
}

echo "== The tarball"
tarball="$work/$(npm pack --ignore-scripts --silent --pack-destination "$work")"
size="$(stat -c %s "$tarball")"
echo "$size bytes"
[ "$size" -lt 20000000 ] || fail "the tarball is over 20 MB"
wanted='^package/(dist/.*\.(c?js|d\.ts)|prebuilds/[^/]+/[^/]+\.node|docs/.*\.(md|svg|png)|schema/.*\.json|[A-Z-]+(\.md)?|package\.json)$'
if tar -tzf "$tarball" | grep -Ev "$wanted"; then fail "the tarball holds the files above"; fi
npx publint run "$tarball" --strict
npx attw "$tarball" --profile esm-only

echo "== Installed without scripts"
install_in tarball --ignore-scripts "$tarball"
du -sh node_modules
exercise node
npx tensomics demo | grep "The exposure was found"

for binary in node_modules/tensomics/prebuilds/linux-{x64,arm64}/*.node; do
  echo "== $binary"
  if readelf -d "$binary" | grep -E 'NEEDED|PATH' | grep -Ev '\[(lib(c|m|pthread)|ld-linux[^.]*)\.so'; then
    fail "it needs the libraries or paths above"
  fi
  glibc="$(readelf -V "$binary" | grep -oP 'GLIBC_2\.\K\d+' | sort -n | tail -n 1)"
  echo "needs glibc 2.$glibc"
  [ "$glibc" -le 28 ] || fail "it needs a glibc newer than 2.28"
  exported="$(readelf --dyn-syms -W "$binary" | awk '$5 == "GLOBAL" && $7 != "UND"' | wc -l)"
  [ "$exported" = 2 ] || fail "it exports $exported symbols"
done
ldd node_modules/tensomics/prebuilds/linux-x64/*.node

for major in 24 26; do
  echo "== Node $major"
  conda_install "$cache/node-$major" "nodejs=$major"
  exercise "$cache/node-$major/bin/node"
  "$cache/node-$major/bin/node" --input-type=commonjs -e '
    const { openDataset, rmt } = require("tensomics");
    require("tensomics/linalg");
    openDataset({ table: "table.csv" }).then(rmt).then(() => console.log("require() works"));'
done

for cpu in Nehalem Haswell; do
  echo "== An older processor, emulated: $cpu"
  exercise qemu-x86_64 -cpu "$cpu" "$(command -v node)" 2> >(grep -v 'TCG doesn.t support' >&2)
done

echo "== glibc 2.28"
select_target x64
old_libraries="$conda_compiler/$triple/sysroot/lib64"
exercise "$old_libraries/ld-linux-x86-64.so.2" --library-path "$old_libraries" "$cache/node-24/bin/node"

echo "== arm64, emulated, with Debian's Node"
arm="$cache/debian-arm64"
if [ ! -e "$arm/lib" ]; then
  rm -rf "$arm"
  mmdebstrap --quiet --variant=extract --architectures=arm64 --include=nodejs trixie "$arm"
  ln -s usr/lib "$arm/lib"
fi
exercise qemu-aarch64 -L "$arm" "$arm/usr/bin/node"

echo "== A platform with no binary"
rm -r node_modules/tensomics/prebuilds
message="$(npx tensomics demo 2>&1)" && fail "it ran without a binary"
grep 'linux-x64.*npm run setup' <<<"$message"

echo "== Installed from a git URL (the last commit)"
install_in git "git+file://$checkout"
exercise node

echo "The package works."
