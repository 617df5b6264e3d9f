#!/bin/sh
# Installs Bundwall on a Debian 12 server that has neither Bundwall nor Python:
#
#     sh bootstrap.sh BUNDLE --key PUBLIC_KEY [options of `bundwall install`]
#
# It verifies the bundle, unpacks the bundle's Python into a scratch folder, and runs `bundwall install` from
# there. It changes nothing else, so whatever that command refuses leaves the server as it was.
set -eu
export LC_ALL=C
unset TAR_OPTIONS

stop() { printf 'Error: %s\n' "$*" >&2; exit 1; }
refuse() { stop "The bundle is refused: $1. Nothing was changed."; }
printable() { head -n 1 | tr -cd '[:print:]' | cut -c 1-200; }

[ $# -ge 3 ] && [ "$2" = --key ] || stop "Usage: sh bootstrap.sh BUNDLE --key PUBLIC_KEY [options]"
bundle=$1 key=$3
for file in "$bundle" "$key"; do
    [ -f "$file" ] && [ -r "$file" ] || stop "$file is not a file that can be read."
done
command -v openssl >/dev/null || stop "openssl is missing. Install it from Debian's own installation medium."
openssl pkey -pubin -in "$key" -noout -text 2>/dev/null | grep -q '^ED25519' ||
    stop "$key is not an Ed25519 public key in PEM form."

scratch=$(mktemp -d "${TMPDIR:-/var/tmp}/bundwall.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
held=$scratch/bundle
mkdir "$held"

# tar only ever writes to a pipe or to a name that was signed, so no member chooses its own place or kind.
member() { tar --extract --to-stdout --occurrence --file - -- "$1" <"$bundle"; }

# 1. The manifest is signed by the key, and has the format that this script reads.
tar --list --file - <"$bundle" >"$scratch/found" 2>/dev/null && [ -s "$scratch/found" ] ||
    refuse "it is cut short, or is no bundle"
for name in SHA256SUMS SHA256SUMS.sig; do
    grep -qxF $name "$scratch/found" || refuse "$name is missing"
    member $name | head -c 4000000 >"$held/$name"
done
openssl pkeyutl -verify -pubin -inkey "$key" -rawin -in "$held/SHA256SUMS" -sigfile "$held/SHA256SUMS.sig" \
    >/dev/null 2>&1 || refuse "its signature is not this key's, so the key is wrong or the manifest was changed"
[ "$(head -n 1 "$held/SHA256SUMS")" = "# Bundwall bundle, format 1" ] ||
    refuse "it has a newer format than this script reads; use the bundle's own bootstrap.sh"

# 2. The members are exactly those of the manifest.
sed 1d "$held/SHA256SUMS" | cut -c 67- >"$scratch/signed"
part='[A-Za-z0-9_][A-Za-z0-9_.+~-]*'
odd=$(cat "$scratch/signed" "$scratch/found" | grep -Evx "$part(/$part)*" | printable)
[ -z "$odd" ] || refuse "the member $odd has an unsafe path"
printf '%s\n' SHA256SUMS SHA256SUMS.sig | sort - "$scratch/signed" >"$scratch/expected"
odd=$(sort "$scratch/found" | comm -23 - "$scratch/expected" | printable)
[ -z "$odd" ] || refuse "$odd was added after signing"
odd=$(sort "$scratch/found" | comm -13 - "$scratch/expected" | printable)
[ -z "$odd" ] || refuse "$odd is missing"

# 3. The copies have the manifest's hashes.
echo "Verifying the bundle" >&2
while read -r name; do
    [ -d "$held/${name%"${name##*/}"}" ] || mkdir -p "$held/${name%/*}"
    member "$name" >"$held/$name" || stop "$name could not be copied to $scratch. Set TMPDIR to a roomier folder."
done <"$scratch/signed"
(cd "$held" && sha256sum --check --strict --quiet SHA256SUMS) >"$scratch/changed" 2>/dev/null ||
    refuse "$(cut -d : -f 1 "$scratch/changed" | printable) was changed after signing"

# From here on, only verified copies are used.
grep -qx VERSION_CODENAME=bookworm /etc/os-release || stop "This bundle is for Debian 12, and this is not it."
grep -q "\"architecture\": \"$(dpkg --print-architecture)\"" "$held/release.json" ||
    stop "This bundle was made for another kind of processor."
echo "Unpacking the installer" >&2
for deb in "$held"/debs/python3*.deb "$held"/debs/lib*.deb; do
    name=${deb##*/} name=${name%%_*}
    case $name in
    *python3*) ;;
    *) [ "$(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null)" != installed ] || continue ;;
    esac
    dpkg-deb --extract "$deb" "$scratch/system"
done
python=$scratch/system/usr/bin/python3
[ -x "$python" ] || stop "Programs cannot run from $scratch. Set TMPDIR to a folder where they can."
libraries=$(printf '%s:' "$scratch"/system/lib/*-linux-gnu "$scratch"/system/usr/lib/*-linux-gnu)

# The library path is dropped once Python has started, so that apt and the rest never see it.
LD_LIBRARY_PATH=${libraries%:} "$python" -I -S -B -c '
import os, pathlib, shutil, sys, zipfile
del os.environ["LD_LIBRARY_PATH"]
scratch = pathlib.Path(sys.argv.pop(1))
for wheel in scratch.glob("bundle/wheels/*.whl"):
    zipfile.ZipFile(wheel).extractall(scratch / "site")
shutil.rmtree(scratch / "bundle")
sys.path.append(str(scratch / "site"))
from bundwall.cli.main import main
main()
' "$scratch" install "$@"
