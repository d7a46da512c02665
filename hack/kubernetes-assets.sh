#!/bin/sh
# Usage: kubernetes-assets.sh VERSION CACHE_DIR
# Prints a directory that holds kube-apiserver, etcd and kubectl. It is the first
# of: $KUBEBUILDER_ASSETS; an earlier install in CACHE_DIR; a new install by
# micromamba; a download by setup-envtest.
set -eu

usage="usage: kubernetes-assets.sh VERSION CACHE_DIR"
version=${1:?$usage}
cache=${2:?$usage}
prefix=$cache/kubernetes-$version
setup_envtest=sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

has_binaries() {
	[ -x "$1/kube-apiserver" ] && [ -x "$1/etcd" ] && [ -x "$1/kubectl" ]
}

# Tests run in other directories, so the path must be absolute.
finish_if_usable() {
	if has_binaries "$1"; then
		(cd "$1" && pwd)
		exit
	fi
}

if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
	finish_if_usable "$KUBEBUILDER_ASSETS"
	fail "KUBEBUILDER_ASSETS is $KUBEBUILDER_ASSETS, which lacks kube-apiserver, etcd or kubectl."
fi

echo "$version" | grep -Eqx '1\.[0-9]+' ||
	fail "KUBERNETES_VERSION must be a minor version such as 1.34, not '$version'."

finish_if_usable "$prefix/bin"

if command -v micromamba >/dev/null; then
	echo "Installing Kubernetes $version from conda-forge into $prefix." >&2
	if micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
		"kubernetes-server=$version" "kubernetes-client=$version" etcd >&2; then
		finish_if_usable "$prefix/bin"
	fi
fi

echo "Looking for Kubernetes $version with setup-envtest." >&2
if dir=$(go run "$setup_envtest" use "$version.x" --bin-dir "$cache/envtest" --print path); then
	finish_if_usable "$dir"
fi

fail "Cannot find or install Kubernetes $version. Do one of these:" \
	"  - set KUBEBUILDER_ASSETS to a directory with kube-apiserver, etcd and kubectl;" \
	"  - put micromamba on PATH, with access to conda-forge;" \
	"  - give setup-envtest access to the internet." \
	"'make test' needs none of them."
