// The twin of examples/gemm/src/wgmma.rs, which explains it: C (m x n) = A (m x k) * transpose(B (n x k)).
// Launch: block 288, grid (n / 128, m / 128), rounded up, and sizeof(Shared) of dynamic shared memory.

#include <cuda.h>
#include <cuda_fp16.h>

constexpr unsigned CONSUMERS = 256;
constexpr unsigned THREADS = CONSUMERS + 32;
constexpr unsigned TILE = 128;
constexpr unsigned DEPTH = 64;
constexpr unsigned STAGES = 4;

struct alignas(1024) Shared {
    half a[STAGES][TILE][DEPTH];
    half b[STAGES][TILE][DEPTH];
    uint64_t full[STAGES];
    uint64_t empty[STAGES];
};

__device__ unsigned address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__device__ void wait(uint64_t* barrier, unsigned parity) {
    unsigned is_complete;
    do {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                     : "=r"(is_complete)
                     : "r"(address(barrier)), "r"(parity)
                     : "memory");
    } while (!is_complete);
}

__device__ void copy_tile(void* tile, const CUtensorMap* map, int column, int row, uint64_t* barrier) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.tile.mbarrier::complete_tx::bytes "
                 "[%0], [%1, {%2, %3}], [%4];" ::"r"(address(tile)),
                 "l"(map), "r"(column), "r"(row), "r"(address(barrier))
                 : "memory");
}

// The 128-byte swizzle, with groups of eight rows 1024 bytes apart.
__device__ uint64_t describe(const half* start) {
    return (address(start) >> 4 & 0x3fff) | 1ull << 16 | 64ull << 32 | 1ull << 62;
}

#define FOUR(at) "+f"(sums[at]), "+f"(sums[at + 1]), "+f"(sums[at + 2]), "+f"(sums[at + 3])
#define SIXTEEN(at) FOUR(at), FOUR(at + 4), FOUR(at + 8), FOUR(at + 12)
#define SUMS SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)

__device__ void multiply(float (&sums)[64], uint64_t a, uint64_t b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
                 "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
                 "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
                 "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
                 "}, %64, %65, 1, 1, 1, 0, 0;"
                 : SUMS
                 : "l"(a), "l"(b));
}

extern "C" __global__ __launch_bounds__(THREADS) void gemm_wgmma(int m, int n, int k, const CUtensorMap* a_map,
                                                                 const CUtensorMap* b_map, float* __restrict__ c) {
    extern __shared__ __align__(1024) Shared memory[];
    Shared& shared = memory[0];

    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    unsigned thread = threadIdx.x, steps = (k + DEPTH - 1) / DEPTH;

    if (thread < STAGES) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(address(&shared.full[thread])) : "memory");
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address(&shared.empty[thread])), "n"(CONSUMERS)
                     : "memory");
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    __syncthreads();

    if (thread == CONSUMERS) {
        asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(a_map) : "memory");
        asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(b_map) : "memory");
        for (unsigned step = 0; step < steps; ++step) {
            unsigned stage = step % STAGES;
            wait(&shared.empty[stage], step / STAGES % 2 ^ 1);
            asm volatile("mbarrier.arrive.expect_tx.release.cta.shared::cta.b64 _, [%0], %1;" ::"r"(
                             address(&shared.full[stage])),
                         "n"(2 * sizeof shared.a[0])
                         : "memory");
            copy_tile(shared.a[stage], a_map, step * DEPTH, top, &shared.full[stage]);
            copy_tile(shared.b[stage], b_map, step * DEPTH, left, &shared.full[stage]);
        }
    } else if (thread < CONSUMERS) {
        unsigned group_top = thread / 128 * 64;
        float sums[64] = {};
        for (unsigned step = 0; step < steps; ++step) {
            unsigned stage = step % STAGES;
            wait(&shared.full[stage], step / STAGES % 2);
            asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
            for (unsigned column = 0; column < DEPTH; column += 16) {
                multiply(sums, describe(&shared.a[stage][group_top][column]), describe(&shared.b[stage][0][column]));
            }
            asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
            asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
            if (step > 0) {
                asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address(&shared.empty[(step - 1) % STAGES]))
                             : "memory");
            }
        }
        asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");

#pragma unroll
        for (int index = 0; index < 64; ++index) {
            int row = top + thread / 32 * 16 + thread % 32 / 4 + index / 2 % 2 * 8;
            int column = left + index / 4 * 8 + thread % 4 * 2 + index % 2;
            if (row < m && column < n) {
                c[row * n + column] = sums[index];
            }
        }
    }
}
