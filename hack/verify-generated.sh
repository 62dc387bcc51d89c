#!/bin/sh
# Runs `make generate` in a copy of the tree and fails if anything differs.
# Run it through `make verify`, which builds the tools first.
set -eu

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

cp -pR Makefile go.mod go.sum docs hack manifests pkg "$copy"
ln -s "$PWD/bin" "$copy/bin"
make --silent -C "$copy" generate

for dir in docs manifests pkg; do
	diff -ru "$dir" "$copy/$dir" || {
		echo "generated files are out of date: run \`make generate\`" >&2
		exit 1
	}
done
