#!/bin/sh
# Prints -race if the race detector works here. It needs a supported platform
# and, except on macOS, cgo and a C compiler.
set -eu

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
echo 'package main; func main() {}' >"$dir/main.go"

if go run -race "$dir/main.go" >/dev/null 2>&1; then
	echo -race
else
	echo "The race detector does not work here; testing without it." >&2
fi
