#!/bin/sh
# Usage: newest-modfile.sh DIR
# Writes DIR/go.mod, for `go test -modfile`: the root module, lifted to the versions
# that e2e uses, which are the newest. The two then also share what they have built.
set -eu
cd "$(dirname "$0")/.."

dir=${1:?usage: newest-modfile.sh DIR}
module=$(go list -m)
{ echo "module $module"; grep -v -F "$module" e2e/go.mod; } >"$dir/go.mod"
cp e2e/go.sum "$dir"
go mod tidy -modfile="$dir/go.mod" 2>"$dir/log" || { cat "$dir/log" >&2; exit 1; }
go list -modfile="$dir/go.mod" -m sigs.k8s.io/controller-runtime
