#!/bin/sh
# Usage: test-cluster.sh go test [flags]
# Runs the TestCluster tests of the module in the current directory. Packages
# without any are left out, since each package starts a server of its own.
set -eu

tests=$(go list -tags cluster -f '{{$dir := .Dir}}{{range .TestGoFiles}}{{$dir}}/{{.}}
{{end}}{{range .XTestGoFiles}}{{$dir}}/{{.}}
{{end}}' ./...)

packages=$(echo "$tests" | while IFS= read -r file; do
	if [ -n "$file" ] && grep -q '^func TestCluster' "$file"; then
		dirname ".${file#"$PWD"}"
	fi
done | sort -u)

if [ -z "$packages" ]; then
	echo "No cluster tests."
	exit
fi

# -count=1, because go test's cache does not know which server ran.
# shellcheck disable=SC2086 # One argument for each package.
exec "$@" -count=1 -tags cluster -run '^TestCluster' $packages
