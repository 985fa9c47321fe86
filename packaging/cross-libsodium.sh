#!/usr/bin/env bash
# cross-libsodium.sh HOST PREFIX: builds a static libsodium for another system, such as
# x86_64-w64-mingw32, from Debian's source package. It does nothing if PREFIX already has one.
set -euo pipefail
host=$1
prefix=$(realpath -m "$2")
[ ! -f "$prefix/lib/pkgconfig/libsodium.pc" ] || exit 0
echo "Building libsodium for $host from Debian's source package, once"

work=$(mktemp -d)
cd "$work"

fetch_and_build() {
  # Private lists of sources leave the machine's own apt settings alone, and need no root.
  mkdir -p sources lists/partial cache
  cat /etc/apt/sources.list /etc/apt/sources.list.d/*.list 2>/dev/null |
    sed -n 's/^deb /deb-src /p' >sources.list || true
  local file
  for file in /etc/apt/sources.list.d/*.sources; do
    [ ! -f "$file" ] || sed 's/^Types:.*/Types: deb-src/' "$file" >"sources/${file##*/}"
  done
  local apt=(apt-get -o "Dir::Etc::sourcelist=$work/sources.list" -o "Dir::Cache=$work/cache"
    -o "Dir::Etc::sourceparts=$work/sources" -o "Dir::State::lists=$work/lists")
  # A third party's repository may have no sources.
  "${apt[@]}" update || true
  "${apt[@]}" source libsodium

  cd libsodium-*/
  autoreconf -fi
  ./configure --host="$host" --prefix="$prefix" --disable-shared --disable-dependency-tracking \
    --with-pic CFLAGS=-O2
  make -C src -j "$(nproc)" install
  install -D -m 644 LICENSE "$prefix/LICENSE"
  # This comes last, because it marks the build as finished.
  install -D -m 644 libsodium.pc "$prefix/lib/pkgconfig/libsodium.pc"
}

trap '[ $? -eq 0 ] || tail -n 30 "$work/log" >&2; rm -rf "$work"' EXIT
(fetch_and_build) >log 2>&1
