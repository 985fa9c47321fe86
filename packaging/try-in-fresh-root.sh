#!/bin/bash
# try-in-fresh-root.sh DEB ROOT [MIRROR]: as root, installs the package in a minimal Debian 12 at
# ROOT, which debootstrap makes if it is not there, and plays the demo with it.
set -euo pipefail
package=$(realpath "$1")
root=$2

if [ ! -e "$root/etc/debian_version" ]; then
  debootstrap --variant=minbase bookworm "$root" ${3:+"$3"}
fi
cp "$package" "$root/tmp/snaprelay.deb"
chroot "$root" apt-get update
for _ in install upgrade; do
  DEBIAN_FRONTEND=noninteractive chroot "$root" \
    apt-get install --yes --reinstall --no-install-recommends /tmp/snaprelay.deb
done
rm "$root/tmp/snaprelay.deb"

# shellcheck disable=SC2016 # The inner shells expand these.
unshare --net --mount --pid --fork --mount-proc="$root/proc" sh -ec '
  ip link set lo up
  exec chroot "$0" sh -ec "$1"' "$root" '
  snaprelay check -c /etc/snaprelay/snaprelay.yaml
  snaprelay run -c /etc/snaprelay/snaprelay.yaml &
  for try in 1 2 3 4 5; do sleep 1; snaprelay top --once && break; done
  snaprelay drain --wait
  wait $!
  snaprelay demo --seconds 3'
echo "$package installs, upgrades and runs in $root"
