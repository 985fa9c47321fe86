#!/bin/bash
# build-deb.sh [BUILD [OUTPUT]]: makes OUTPUT/snaprelay_VERSION_ARCH.deb, and prints its path.
# BUILD is a finished CMake build (default: build), so nothing is compiled here. OUTPUT is BUILD
# unless given. DEBFULLNAME and DEBEMAIL name the maintainer.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
build=$(realpath "${1:-$here/../build}")
output=${2:-$build}
if [ ! -x "$build/snaprelay" ]; then
  echo "$build/snaprelay is missing: run ./dev build first" >&2
  exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/source"
cp -r "$here/debian" "$here/snaprelay.yaml" "$work/source"
cd "$work/source"

version=$("$build/snaprelay" --version | cut -d' ' -f2)
maintainer="${DEBFULLNAME:-The snaprelay authors} <${DEBEMAIL:-snaprelay@example.org}>"
: "${SOURCE_DATE_EPOCH:=$(git -C "$here" log -1 --format=%ct 2>/dev/null || date +%s)}"
export SOURCE_DATE_EPOCH
sed -i "s/@MAINTAINER@/$maintainer/" debian/control
cp "$here/../LICENSE" debian/copyright
cat > debian/changelog <<END
snaprelay ($version) bookworm; urgency=medium

  * Release $version.

 -- $maintainer  $(date -uR -d "@$SOURCE_DATE_EPOCH")
END

if ! SNAPRELAY_BUILD=$build DEB_RULES_REQUIRES_ROOT=no debian/rules binary > "$work/log" 2>&1; then
  cat "$work/log" >&2
  exit 1
fi
cd "$OLDPWD"
mkdir -p "$output"
package=$(basename "$work"/snaprelay_*.deb)
mv "$work/$package" "$output/"
realpath "$output/$package"
