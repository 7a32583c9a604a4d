# shellcheck shell=bash
# Set-up that the scripts share. Sourcing it moves to the root of the repository.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Installs those of the named Debian or Ubuntu packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming that the equivalents of these are installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Configures build/<preset>, after installing what the build needs.
configure() {
  local libraries
  mapfile -t libraries < <(grep '^[a-z]' scripts/library-packages.txt)
  install_packages g++ cmake ninja-build libcli11-dev catch2 "${libraries[@]}"
  cmake --preset "$1" --log-level=WARNING
}

# Builds a preset; further arguments go to `cmake --build`.
build() {
  configure "$1"
  cmake --build --preset "$@" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

# Installs a requirements file into build/venv, and puts that first on the path.
install_python_tools() {
  install_packages python3-venv
  [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
  build/venv/bin/pip install --quiet --disable-pip-version-check --requirement "$1"
  PATH=$PWD/build/venv/bin:$PATH
}
