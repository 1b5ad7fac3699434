#!/usr/bin/env bash
# Shows one kernel at each stage, from Rust to PTX, and then executes that PTX. `make run` calls this.
set -euo pipefail
kernel=$(cd "$(dirname "$0")" && pwd)/vecadd.rs
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cp "$kernel" "$scratch"
cd "$scratch"

step() {
    printf '\n$ %s\n' "$*" | sed -E "s/[^ ]*[<[][^ ]*/'&'/g"
    "$@"
}

# Prints the start of the kernel's function in a file, since what it calls is there too.
excerpt() {
    awk -v total="$(wc -l < "$1")" -v file="$1" '
        /(func|define) .*@vecadd\(/ { inside = 1 }
        inside && shown++ < 24 { print substr($0, 1, 150) }
        inside && /^ ? ?}/ { inside = 0 }
        END { print "    ... (" file " has " total " lines)" }' "$1"
}

step cat vecadd.rs
step oxide-translate --from-rustc vecadd.rs -o imported.mir
excerpt imported.mir
step oxide-opt imported.mir '-passes=default<O2>' -o optimised.mir
excerpt optimised.mir
step oxide-opt optimised.mir -passes=lower-to-llvm -o lowered.mir
excerpt lowered.mir
step oxide-opt lowered.mir -passes=gpu-pipeline -o device.mir
excerpt device.mir
step oxide-translate --to-llvmir device.mir -o vecadd.ll
excerpt vecadd.ll
step oxide-ptxgen device.mir -passes=
step oxide-run lowered.mir --device=virtual --kernel vecadd --grid 2 --block 4 \
    --arg 'f32[6]=iota' --arg 'f32[6]=10,20,30,40,50,60' --arg 'f32[6]'
