# shellcheck shell=bash disable=SC2034
# What ./dev and the scripts in this folder share: the packages, and how to configure a build.

build_packages=(g++ cmake ninja-build pkg-config libuv1-dev libyaml-cpp-dev libspdlog-dev
  prometheus-cpp-dev libcli11-dev libsodium-dev libxxhash-dev libzstd-dev zlib1g-dev libpcap-dev
  nlohmann-json3-dev libsystemd-dev libjwt-dev libprotobuf-dev)
windows_packages=(g++-mingw-w64-x86-64-posix llvm dpkg-dev autoconf automake libtool make)
package_packages=(debhelper dpkg-dev lintian)
# For the plain ./dev test: libraries only, so nothing that brings a service.
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev python3-pytest python3-pytest-xdist
  python3-yaml python3-dissononce python3-xxhash python3-jwt zstd)
bench_packages=(libbenchmark-dev nginx-light libnginx-mod-stream)
# For ./dev test --ci and --all.
full_test_packages=(git curl iproute2 procps prometheus godot3-server systemd chromium
  fonts-dejavu-core man-db tcpdump time wine wine64 mono-mcs mono-runtime libenet-dev qemu-user
  g++-aarch64-linux-gnu g++-11 clang lld openssl python3-cryptography "${windows_packages[@]}"
  "${bench_packages[@]}" "${package_packages[@]}")
# For ./dev test --all alone.
slow_test_packages=(debootstrap teeworlds teeworlds-server cube2 cube2-server cube2-data openarena
  openarena-server libegl1 libgl1-mesa-dri)
clang_packages=(clang libclang-rt-14-dev)
lint_packages=(git clang-format clang-tidy shellcheck flake8 mypy)

fail() {
  echo "dev: $*" >&2
  exit 1
}

# Names and installs those of the packages that are missing. It removes none, and starts no service.
need() {
  local package missing=() as_root=()
  command -v dpkg-query >/dev/null || { echo "dev: not Debian; assuming you have: $*" >&2 && return; }
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if [ "$(id -u)" -ne 0 ]; then
    command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing these Debian packages, and those that they depend on: ${missing[*]}"
  "${as_root[@]}" .ci/install "${missing[@]}" || fail "could not install ${missing[*]}"
}

# configure FOLDER [CMAKE FLAG...]
configure() {
  need "${build_packages[@]}"
  local first=()
  # One file per folder halves a first build. To edit and rebuild, set CMAKE_UNITY_BUILD=OFF once.
  [ -f "$1/CMakeCache.txt" ] || first=(-G Ninja -DCMAKE_UNITY_BUILD=ON)
  [ -z "${CI-}" ] || first+=(-DSNAPRELAY_WERROR=ON)
  cmake -S . -B "$1" --log-level=WARNING "${first[@]}" "${@:2}" || fail "could not configure $1"
}

# ASan, UBSan and the fuzzers share one build.
configure_sanitized() {
  need "${test_packages[@]}" "${bench_packages[@]}" "${clang_packages[@]}"
  CC=clang CXX=clang++ configure build-asan -DSNAPRELAY_SANITIZE=address,undefined \
    -DSNAPRELAY_TESTS=ON -DSNAPRELAY_FUZZ=ON
}

# Debian's Python, which is the one that sees Debian's packages.
pytest() { /usr/bin/python3 -m pytest -q -p no:cacheprovider "$@"; }
