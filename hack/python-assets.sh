#!/bin/sh
# Usage: python-assets.sh CACHE_DIR
# Prints a directory that holds ansible-playbook, and a python that can import
# the Kubernetes client. It is the first of: $PYTHON_ASSETS; an earlier install
# in CACHE_DIR; a new install by micromamba.
set -eu

cache=${1:?usage: python-assets.sh CACHE_DIR}
prefix=$cache/python

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

# Tests run in other directories, so the path must be absolute.
finish_if_usable() {
	if [ -x "$1/ansible-playbook" ] && "$1/python" -c 'import kubernetes, jsonpatch' 2>/dev/null; then
		(cd "$1" && pwd)
		exit
	fi
}

if [ -n "${PYTHON_ASSETS:-}" ]; then
	finish_if_usable "$PYTHON_ASSETS"
	fail "PYTHON_ASSETS is $PYTHON_ASSETS, which lacks ansible-playbook, or a python with the packages kubernetes and jsonpatch."
fi

finish_if_usable "$prefix/bin"

if command -v micromamba >/dev/null; then
	echo "Installing Ansible and the Kubernetes client for Python from conda-forge into $prefix." >&2
	if micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
		python-kubernetes jsonpatch ansible >&2; then
		finish_if_usable "$prefix/bin"
	fi
fi

fail "Cannot find or install Ansible and the Kubernetes client for Python. Do one of these:" \
	"  - put micromamba on PATH, with access to conda-forge;" \
	"  - run 'python3 -m venv DIR && DIR/bin/pip install kubernetes jsonpatch ansible', and set PYTHON_ASSETS to DIR/bin." \
	"'make test' needs neither."
