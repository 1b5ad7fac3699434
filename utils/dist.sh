#!/usr/bin/env bash
# Packs the tools in the folder $1, with the manual and shell completions, into an archive beside it.
set -euo pipefail
built=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
version=$("$built/oxide-opt" --version | cut -d' ' -f2)
name=oxide-$version-$(rustc -vV | sed -n 's/^host: //p')
out=$(dirname "$built")/dist
stage=$out/$name

rm -rf "$stage"
mkdir -p "$stage"/{bin,completions,examples,lib}
# The same programs as `cargo install` gives.
for tool in $(grep -A1 -Fx '[[bin]]' tools/oxide-tools/Cargo.toml | grep ^name | cut -d'"' -f2); do
    cp "$built/$tool" "$stage/bin"
    for shell in bash zsh fish; do
        "$built/$tool" --completions "$shell" > "$stage/completions/$tool.$shell"
    done
done
cp "$built/liboxide_cuda.so" "$stage/lib"
cp -r LICENSE README.md docs "$stage"
cp examples/{vecadd.rs,tour.sh} "$stage/examples"
tar -czf "$stage.tar.gz" -C "$out" "$name"
rm -r "$stage"
echo "$stage.tar.gz"
