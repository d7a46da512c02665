#!/bin/sh
# Usage: newest-modfile.sh DIR
# Writes DIR/go.mod, for `go test -modfile`: the root module, lifted to the
# versions of controller-runtime and Kubernetes that e2e uses, which are the newest.
set -eu
cd "$(dirname "$0")/.."

dir=${1:?usage: newest-modfile.sh DIR}
cp go.mod go.sum "$dir"
versions=$(go -C e2e list -m -f '{{.Path}}@{{.Version}}' \
	sigs.k8s.io/controller-runtime k8s.io/api k8s.io/apimachinery k8s.io/client-go k8s.io/apiextensions-apiserver)
# shellcheck disable=SC2086 # One argument for each module.
go get -modfile="$dir/go.mod" $versions 2>"$dir/log" && go mod tidy -modfile="$dir/go.mod" 2>"$dir/log" ||
	{ cat "$dir/log" >&2; exit 1; }
go list -modfile="$dir/go.mod" -m sigs.k8s.io/controller-runtime
