# Runs each benchmark kernel on inputs that fit exactly, and on each input one element too short.
# usage: benchmarks.sh KERNELS FRONTEND
set -e
kernels=$1 frontend=$2
source "$(dirname "$0")/compare.sh"
load() { program=$1.mir; oxide-translate --from-rustc "$kernels/$1.rs" --frontend="$frontend" -o "$program"; }

load vecadd
works vecadd 2 8 'f32[13]=iota' 'f32[13]=iota' 'f32[13]'
traps vecadd 2 8 'f32[12]=iota' 'f32[13]=iota' 'f32[13]'
traps vecadd 2 8 'f32[13]=iota' 'f32[12]=iota' 'f32[13]'

load scale4
works scale4 2 4 f32:3 'f32[28]=iota' 'f32[28]'
traps scale4 2 4 f32:3 'f32[24]=iota' 'f32[28]'

load stencil
works stencil 2,2 4,4 u32:7 u32:6 f32:0.5 'f32[41]=iota' 'f32[42]'
traps stencil 2,2 4,4 u32:7 u32:6 f32:0.5 'f32[40]=iota' 'f32[42]'

load saxpy
works saxpy 2 3 f32:2 'f32[64]=iota' 'f32[64]=all:1'
traps saxpy 2 3 f32:2 'f32[63]=iota' 'f32[64]=all:1'

load histogram
works histogram 2 3 'u8[100]=iota' 'u32[100]'
traps histogram 2 3 'u8[100]=iota' 'u32[99]'

load nbody
works nbody 2 8 f32:0.5 'f32[44]=iota' 'f32[33]'
traps nbody 2 8 f32:0.5 'f32[40]=iota' 'f32[33]'

load reduce
works reduce 2 64 'f32[100]=iota' 'f32[2]'

load softmax
works_nearly softmax 2 32 u32:700 'f32[1400]=iota' 'f32[1400]'
traps softmax 2 32 u32:700 'f32[1399]=iota' 'f32[1400]'

load gemm_naive
works gemm_naive 2,1 4,4 u64:3 u64:5 u64:37 'f32[111]=iota' 'f32[185]=iota' 'f32[15]'
traps gemm_naive 2,1 4,4 u64:3 u64:5 u64:37 'f32[110]=iota' 'f32[185]=iota' 'f32[15]'
traps gemm_naive 2,1 4,4 u64:3 u64:5 u64:37 'f32[111]=iota' 'f32[184]=iota' 'f32[15]'
# The second index wraps around to 0 on its last trip, and is out of range before that.
traps gemm_naive 1 1 u64:1 u64:9223372036854775808 u64:3 'f32[3]=iota' 'f32[3]=iota' 'f32[1]'

load gemm_tiled
works gemm_tiled 2,1 16,16 u32:128 u32:32 'f32[2048]=iota' 'f32[4096]=iota' 'f32[8192]'
traps gemm_tiled 2,1 16,16 u32:128 u32:32 'f32[2047]=iota' 'f32[4096]=iota' 'f32[8192]'
traps gemm_tiled 2,1 16,16 u32:128 u32:32 'f32[2048]=iota' 'f32[4095]=iota' 'f32[8192]'
# Too tall a block for the shared tiles.
traps gemm_tiled 1,1 16,17 u32:128 u32:32 'f32[4096]=iota' 'f32[8192]=iota' 'f32[16384]'
