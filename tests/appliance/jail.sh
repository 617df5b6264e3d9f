#!/bin/bash
# jail.sh COMMAND...: runs it in a throw-away child of each of the caller's cgroups, with cgroup, mount and
# network namespaces of its own. systemd-nspawn can then boot systemd where the host does not run it.
set -eu
if [ "$1" = --inside ]; then
    shift
    mount -t tmpfs -o mode=755 tmpfs /run
    umount --recursive /sys/fs/cgroup
    if ! grep -qv '^0::' /proc/self/cgroup; then
        mount -t cgroup2 cgroup2 /sys/fs/cgroup
        exec "$@"
    fi
    mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
    while IFS=: read -r _ controllers _; do
        name=${controllers#name=}
        folder=/sys/fs/cgroup/${name:-unified}
        mkdir "$folder"
        case $controllers in
        "") mount -t cgroup2 cgroup2 "$folder" ;;
        name=*) mount -t cgroup -o "none,$controllers" cgroup "$folder" ;;
        *) mount -t cgroup -o "$controllers" cgroup "$folder" ;;
        esac
    done </proc/self/cgroup
    exec "$@"
fi

unified=$([ -d /sys/fs/cgroup/unified ] && echo unified || true)
jails=()
trap 'sleep 0.5; find "${jails[@]}" -depth -type d -exec rmdir {} +' EXIT
while IFS=: read -r _ controllers path; do
    name=${controllers#name=}
    jail=/sys/fs/cgroup/${name:-$unified}${path%/}/jail$$
    mkdir "$jail"
    jails+=("$jail")
    if [ "$name" = cpuset ]; then
        for file in cpuset.cpus cpuset.mems; do cat "$jail/../$file" >"$jail/$file"; done
    fi
done </proc/self/cgroup
(
    for jail in "${jails[@]}"; do echo $BASHPID >"$jail/cgroup.procs"; done
    exec unshare --cgroup --mount --net --propagation private "$0" --inside "$@"
)
