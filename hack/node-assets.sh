#!/bin/sh
# Usage: node-assets.sh CACHE_DIR
# Prints a directory that holds bin/node, and @kubernetes/client-node in node_modules.
# It is the first of: $NODE_ASSETS; an earlier install in CACHE_DIR; a new install
# by micromamba and npm.
set -eu

cache=${1:?usage: node-assets.sh CACHE_DIR}
prefix=$cache/node
client=@kubernetes/client-node@2.0.2

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

# Tests run in other directories, so the path must be absolute.
finish_if_usable() {
	if [ -x "$1/bin/node" ] && [ -d "$1/node_modules/@kubernetes/client-node" ]; then
		(cd "$1" && pwd)
		exit
	fi
}

if [ -n "${NODE_ASSETS:-}" ]; then
	finish_if_usable "$NODE_ASSETS"
	fail "NODE_ASSETS is $NODE_ASSETS, which lacks bin/node or node_modules/@kubernetes/client-node."
fi

finish_if_usable "$prefix"

if command -v micromamba >/dev/null; then
	echo "Installing Node.js from conda-forge, and $client, into $prefix." >&2
	if micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge nodejs=24 >&2 &&
		PATH=$prefix/bin:$PATH npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund "$client" >&2; then
		finish_if_usable "$prefix"
	fi
fi

fail "Cannot find or install Node.js and its Kubernetes client. Do one of these:" \
	"  - put micromamba on PATH, with access to conda-forge;" \
	"  - run 'npm install --prefix DIR $client', link Node.js 24 as DIR/bin/node, and set NODE_ASSETS to DIR." \
	"'make test' needs neither."
