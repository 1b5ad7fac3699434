# Runs each kernel of bench/kernels/tiled as compare.sh does, and checks that it keeps no local in memory.
# usage: tiled.sh KERNELS FRONTEND
set -e
kernels=$1 frontend=$2
source "$(dirname "$0")/compare.sh"
load() {
  program=$1.mir
  oxide-translate --from-rustc "$kernels/$1.rs" --frontend="$frontend" --drop-panic-messages -o "$program"
  oxide-ptxgen "$program" --arch=sm_90 -o "$1.ptx" 2>&1 | not grep warning
  not grep -q '\.local' "$1.ptx"
}

load block_radix_rank
works block_radix_rank 1 256 u32:1 'u32[2048]=iota' 'u32[2048]'
load flash_attention
works_nearly flash_attention 1 128 u32:128 'f32[8192]=all:0.0001' 'f32[8192]=iota' 'f32[8192]=iota' 'f32[8192]'
load int8_matvec
works int8_matvec 1 128 u32:70 'i32[4480]=iota' 'i32[280]=iota' 'f32[16]=iota' 'f32[16]'
traps int8_matvec 1 128 u32:70 'i32[4476]=iota' 'i32[280]=iota' 'f32[16]=iota' 'f32[16]'
load row_copy
works row_copy 1 4 u32:19 'u32[3]=2,0,1' 'f32[228]=iota' 'f32[228]'
load sgemm_8x8
works sgemm_8x8 1 256 u32:128 u32:16 f32:2 f32:3 'f32[2048]=iota' 'f32[2048]=iota' 'f32[16384]=iota'
load sha256
works sha256 1 2 'u32[32]=iota' 'u32[16]'
