#!/bin/bash
# boot-systemd.sh STAGE: as root, boots systemd as PID 1 of a throwaway root with a network of its
# own, and STAGE's usr/ and etc/ laid over the machine's /usr. Prints its process id, and ends it
# when standard input closes.
set -euo pipefail

if [ "$1" = --inside ]; then
  root=$2 stage=$3 units=etc/systemd/system
  mount -t tmpfs -o mode=755 root "$root"
  cd "$root"
  mkdir -p usr $units proc sys dev/{shm,pts} run tmp var/{tmp,log} root .upper .work .old
  chmod 1777 tmp var/tmp
  ln -s usr/{bin,sbin,lib,lib64} .
  mount -t overlay usr -o "lowerdir=/usr,upperdir=$root/.upper,workdir=$root/.work" usr
  cp -a /dev/{null,zero,full,random,urandom} dev/
  mount -t devpts -o newinstance,ptmxmode=666 pts dev/pts
  ln -s pts/ptmx dev/ptmx
  mount -t proc proc proc
  mount --bind -o ro proc/sys proc/sys
  mount -t sysfs -o ro sys sys
  mount -t cgroup2 cgroup sys/fs/cgroup
  cp -L /etc/{os-release,ld.so.cache} etc/
  systemd-id128 new > etc/machine-id
  echo root:x:0:0::/root:/bin/sh > etc/passwd
  echo root:x:0: > etc/group
  echo 127.0.0.1 localhost > etc/hosts
  printf '[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=\n' > etc/systemd/journald.conf
  # Only these units exist, so none of the machine's can start.
  cp /usr/lib/systemd/system/systemd-journald.{service,socket} $units/
  for target in sysinit basic shutdown network-online; do
    printf '[Unit]\nDefaultDependencies=no\n' > $units/$target.target
  done
  printf '[Unit]\nWants=systemd-journald.service\n' > $units/multi-user.target
  cp -r "$stage"/. .
  ip link set lo up
  pivot_root . .old
  umount -l /.old
  mount --make-rshared / # Or a unit does not see its credentials.
  exec setpriv --bounding-set -sys_time,-sys_module,-sys_rawio,-syslog,-audit_control,-audit_read \
    env -i container=test SYSTEMD_UNIT_PATH=/$units SYSTEMD_GENERATOR_PATH=/none \
    /usr/lib/systemd/systemd --unit=multi-user.target
fi

stage=$(realpath "$1")
group=$(findmnt -nft cgroup2 -o TARGET)$(sed -n 's/^0:://p' /proc/self/cgroup)/snaprelay-test-$$
mkdir "$group"
root=$(mktemp -d)
clean_up() {
  disown -a
  echo 1 > "$group/cgroup.kill"
  while grep -q 'populated 1' "$group/cgroup.events"; do sleep .1; done
  find "$group" -depth -type d -delete
  rmdir "$root"
}
trap clean_up EXIT
(
  echo $BASHPID > "$group/cgroup.procs"
  exec unshare --mount --pid --net --ipc --uts --cgroup --fork --kill-child \
    bash "$0" --inside "$root" "$stage"
) < /dev/null >&2 &
outer=$!
until init=$(pgrep -P $outer -x systemd) && [ -S "/proc/$init/root/run/systemd/private" ]; do
  kill -0 $outer
  sleep .05
done
echo "$init"
read -r || true
