#!/bin/sh
# Uses the project as a stranger would, from a new module in another directory:
# once from a module zip, and once from a git URL. Both are made here from the
# work tree, and the user's module cache is only read.
set -eu
cd "$(dirname "$0")/.."

module=$(go list -m)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

mkdir "$work/repo"
git ls-files -z --cached --others --exclude-standard | tar --null -T - -cf - | tar -xf - -C "$work/repo"
repo() { git -C "$work/repo" -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false -c tag.gpgsign=false "$@"; }
repo init --quiet
repo add --all
repo commit --quiet --message snapshot
repo tag v0.0.2

versions=$work/proxy/$module/@v
mkdir -p "$versions"
echo v0.0.1 >"$versions/list"
echo '{"Version":"v0.0.1"}' >"$versions/v0.0.1.info"
cp go.mod "$versions/v0.0.1.mod"
repo archive --format=zip --prefix="$module@v0.0.1/" --output="$versions/v0.0.1.zip" HEAD -- . ':!e2e' ':!examples/provider' ':!internal/testservers'

# The README's first example goes where the program says so.
example=$(awk '/^```go/ { inside = 1; next } inside && /^```/ { exit } inside' README.md)
program=$(EXAMPLE=$example awk '/README EXAMPLE/ { print ENVIRON["EXAMPLE"]; next } !/^\/\/go:build/' hack/outside.go)

go mod download
GOPROXY="file://$work/proxy,file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)"
export GOPROXY GOMODCACHE="$work/modules" GONOSUMDB="$module" GOBIN="$work/bin" GOWORK=off
# Without paths in it, the build cache serves the next run as well.
GOFLAGS="$(go env GOFLAGS) -trimpath"
export GOFLAGS

use() {
	echo "== from $1"
	mkdir -p "$work/$1/errors-only"
	cd "$work/$1"
	go mod init example.com/user 2>/dev/null
	echo "$program" >main.go
	printf 'package errorsonly\n\nimport _ "%s/cleanerr"\n' "$module" >errors-only/only.go
	go get "$module@$2" 2>"$work/log" && go mod tidy 2>"$work/log" || { cat "$work/log" >&2; exit 1; }
	go run .

	others=$(go list -deps -f '{{if not .Standard}}{{.ImportPath}}{{end}}' ./errors-only | grep -v -e "^$module/cleanerr" -e "^$module/internal/masking" -e '^example.com/' || true)
	[ -z "$others" ] || { echo "Importing cleanerr also compiles: $others" >&2; exit 1; }

	rm -rf "$GOBIN"
	go install "$module/cmd/...@$2" 2>"$work/log" || { cat "$work/log" >&2; exit 1; }
	echo 'bad pointer 0xc000123456' | "$GOBIN/kubectl-churn" clean | grep '<pointer>'
	"$GOBIN/statusquo-proxy" --help | grep -e '--observe --'
}

use zip v0.0.1
export GONOPROXY="$module" GIT_ALLOW_PROTOCOL=file
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/repo.insteadOf" GIT_CONFIG_VALUE_0="https://$module"
use git v0.0.2
