#!/bin/sh
# Usage: promtool.sh CACHE_DIR [promtool's arguments]
# Runs the promtool on PATH, or else one unpacked into CACHE_DIR from Debian's
# package. The package is not installed, since that would start a server.
set -eu

prefix=${1:?usage: promtool.sh CACHE_DIR [arguments]}/prometheus
shift
PATH=$PATH:$prefix/usr/bin

if ! command -v promtool >/dev/null; then
	mkdir -p "$prefix"
	(cd "$prefix" &&
		{ apt-get -qq download prometheus || { apt-get -qq update && apt-get -qq download prometheus; }; } &&
		dpkg-deb --extract prometheus_*.deb . && rm prometheus_*.deb) ||
		{ echo "Cannot get promtool from Debian's packages. Put it on PATH." >&2; exit 1; }
fi
exec promtool "$@"
