#!/bin/sh
# Stands between cargo and rustc. Build scripts and macros pass as they are. A crate for the device
# gets the flags and the oxide_device of this folder. The crate that holds the kernels is not
# compiled: its command is saved in $OXIDE_SAVE_COMMAND, for the front end to run.
rustc=$1
shift
for_device= holds_kernels=
for argument; do
    case $argument in
        --target) for_device=yes ;;
        --cfg=oxide_holds_kernels) holds_kernels=yes ;;
    esac
done
# Cargo names the crate only when it compiles one. A build script that tries out rustc must get the
# true answer, since its own crate may be compiled without RUSTC_BOOTSTRAP.
[ "$for_device" ] && [ "$CARGO_CRATE_NAME" ] || exec "$rustc" "$@"

# `cuda_device` is another name for `oxide_device`, unless it is the crate that re-exports that for ports.
alias=--extern=cuda_device=${0%/*}/liboxide_device.rlib
held=
for argument; do
    shift
    case $held$argument in
        --extern) held=--extern= ;;
        --extern=cuda_device=*/liboxide_cuda_device-*) alias=$held$argument held= ;;
        --extern=oxide_device=* | --extern=cuda_device=*) held= ;;
        --extern=*/liboxide_device-*)
            set -- "$@" "--extern=${argument%%=*}=${0%/*}/liboxide_device.rlib"
            held= ;;
        *)
            set -- "$@" "$held$argument"
            held= ;;
    esac
done
set -- "$@" "$alias"

if [ "$holds_kernels" ]; then
    printf '%s\0' "$PWD" "$@" >"$OXIDE_SAVE_COMMAND/arguments"
    exec env -0 >"$OXIDE_SAVE_COMMAND/environment"
fi
# Debug information leaves the working folder out of a path, which would make every dependency's file
# `src/lib.rs`. So that folder gets another name, and the sources keep theirs.
for argument; do
    case $argument in
        *=*) ;;
        "$PWD"/src/*.rs) set -- "$@" "--remap-path-prefix=$PWD=$PWD/src/.." "--remap-path-prefix=$PWD/src=$PWD/src" ;;
    esac
done
RUSTC_BOOTSTRAP=1 exec "$rustc" "$@" "@${0%/*}/arguments"
