# Sourced by the other scripts: where the build's tools live, and how to install them.
# shellcheck shell=bash disable=SC2034

# Outside the checkout, so that an install from a git URL finds them too.
cache="${XDG_CACHE_HOME:-$HOME/.cache}/tensomics"
host_os="$(node -p process.platform)"
host_arch="$(node -p process.arch)"
conda_tool="$(command -v micromamba || command -v mamba || command -v conda || true)"

# Sets the names that belong to one of Node's architectures, x64 or arm64.
select_target() {
  arch="$1"
  case "$host_os-$arch" in
    linux-x64) conda_platform=linux-64 triple=x86_64-conda-linux-gnu ;;
    linux-arm64) conda_platform=linux-aarch64 triple=aarch64-conda-linux-gnu ;;
    darwin-x64) conda_platform=osx-64 triple=none ;;
    darwin-arm64) conda_platform=osx-arm64 triple=none ;;
    *) conda_platform='' triple=none ;;
  esac
  # 0.3.34 overruns a kernel's stack on Zen 4 and 5. The arm64 binary is tested with 0.3.30.
  openblas_version=0.3.33
  [ "$conda_platform" != linux-aarch64 ] || openblas_version=0.3.30
  conda_openblas="$cache/openblas-$openblas_version-$host_os-$arch"
  conda_compiler="$cache/compiler-$host_os-$arch"
}

# conda_install PREFIX PACKAGE...
conda_install() {
  local prefix="$1"
  shift
  [ ! -e "$prefix/.complete" ] || return 0
  echo "Installing $* from conda-forge into $prefix"
  rm -rf "$prefix"
  "$conda_tool" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" &&
    touch "$prefix/.complete"
}

install_from_conda() {
  [ -n "$conda_tool" ] && [ -n "$conda_platform" ] || return 1
  local tools=(cmake ninja)
  # Linking against glibc 2.28 gives a binary that loads on old cluster systems.
  [ "$host_os" != linux ] || tools+=("gxx_impl_$conda_platform=14" "sysroot_$conda_platform=2.28")
  conda_install "$conda_compiler" "${tools[@]}" || return 1
  # This compiler would write its own folder into every binary's library path.
  [ "$host_os" != linux ] || sed -i -E 's/-rpath +[^ }]+//g' "$conda_compiler"/lib/gcc/*/*/specs
  [ -n "${TENSOMICS_OPENBLAS:-}" ] ||
    CONDA_SUBDIR="$conda_platform" conda_install "$conda_openblas" --no-deps \
      "openblas=$openblas_version=*pthreads*"
}

# system_install PACKAGE...
system_install() {
  local run=()
  [ "$(id -u)" = 0 ] || run=(sudo)
  if command -v apt-get >/dev/null; then
    ! dpkg -s "$@" >/dev/null 2>&1 || return 0
    echo "Installing $* with apt-get"
    "${run[@]}" apt-get update -qq && "${run[@]}" apt-get install -y -qq "$@"
  else
    echo "Please install $* (Debian's names), or put micromamba or conda on PATH." >&2
    return 1
  fi
}

install_from_system() {
  local packages=()
  command -v c++ >/dev/null || packages+=(g++)
  command -v make >/dev/null || packages+=(make)
  command -v cmake >/dev/null || packages+=(cmake)
  [ -n "${TENSOMICS_OPENBLAS:-}" ] || packages+=(libopenblas-dev liblapacke-dev)
  [ "${#packages[@]}" = 0 ] || system_install "${packages[@]}"
}
