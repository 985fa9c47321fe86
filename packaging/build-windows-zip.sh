#!/usr/bin/env bash
# build-windows-zip.sh BUILD: packs a finished Windows build as BUILD/snaprelay-VERSION-windows.zip,
# and prints its path.
set -euo pipefail
root=$(dirname "$(realpath "$0")")/..
build=$(realpath "$1")
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
name=snaprelay-$version-windows
stage=$build/$name

rm -rf "$build"/snaprelay-*-windows{,.zip}
cmake --install "$build" --prefix "$stage" >/dev/null
cp "$root/docs/connect.md" "$root/docs/engines.md" "$root/docs/client-api.md" "$stage"
# All of these are linked in, and their terms ask for a notice.
install -D -m 644 "$root/LICENSE" "$stage/licenses/snaprelay.txt"
cp "$build/libsodium/LICENSE" "$stage/licenses/libsodium.txt"
cp /usr/share/doc/libxxhash-dev/copyright "$stage/licenses/xxhash.txt"
cp /usr/share/doc/mingw-w64-common/copyright "$stage/licenses/mingw-w64.txt"
# The static libraries need it.
cp "$build/libsodium/lib/libsodium.a" "$stage/lib"
cd "$build"
cmake -E tar cf "$name.zip" --format=zip "$name"
echo "$stage.zip"
