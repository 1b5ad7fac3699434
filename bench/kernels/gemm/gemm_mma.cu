// The twin of examples/gemm/src/mma.rs, which explains it: C (m x n) = A (m x k) * transpose(B (n x k)).
// Launch: block 256, grid (n / 128, m / 128), rounded up.

#include <cuda_fp16.h>

constexpr int THREADS = 256;
constexpr int TILE = 128;
constexpr int DEPTH = 32;
constexpr int STAGES = 3;
constexpr int FRAGMENTS = 4;
constexpr int CHUNK = 8;
constexpr int CHUNKS = DEPTH / CHUNK;

// The address in shared memory at which a tile keeps an element.
__device__ unsigned at(const half* tile, unsigned row, unsigned column) {
    unsigned offset = row * DEPTH + column;
    return __cvta_generic_to_shared(tile + (offset ^ (offset >> 6) % 4 << 3));
}

__device__ void copy_chunk(unsigned to, const half* from, int bytes) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes) : "memory");
}

extern "C" __global__ __launch_bounds__(THREADS) void gemm_mma(int m, int n, int k, int pitch,
                                                               const half* __restrict__ a,
                                                               const half* __restrict__ b,
                                                               float* __restrict__ c) {
    __shared__ __align__(128) half a_tiles[STAGES][TILE * DEPTH];
    __shared__ __align__(128) half b_tiles[STAGES][TILE * DEPTH];

    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    int warp_top = warp / 4 * 64, warp_left = warp % 4 * 32;

    int own_column = threadIdx.x % CHUNKS * CHUNK;
    int rows[2];
    const half *a_rows[2], *b_rows[2];
    for (int i = 0; i < 2; ++i) {
        rows[i] = (threadIdx.x + i * THREADS) / CHUNKS;
        a_rows[i] = a + min(top + rows[i], m - 1) * pitch;
        b_rows[i] = b + min(left + rows[i], n - 1) * pitch;
    }
    auto start_copies = [&](int step, int stage) {
        int column = step * DEPTH + own_column;
        int bytes = min(max(k - column, 0), CHUNK) * sizeof(half);
        for (int i = 0; i < 2; ++i) {
            copy_chunk(at(a_tiles[stage], rows[i], own_column), a_rows[i] + column, bytes);
        }
        for (int i = 0; i < 2; ++i) {
            copy_chunk(at(b_tiles[stage], rows[i], own_column), b_rows[i] + column, bytes);
        }
        asm volatile("cp.async.commit_group;" ::: "memory");
    };
    for (int step = 0; step < STAGES - 1; ++step) {
        start_copies(step, step);
    }

    float sums[FRAGMENTS][FRAGMENTS][4] = {};
    int stage = 0, free_stage = STAGES - 1;
    for (int step = 0; step < (k + DEPTH - 1) / DEPTH; ++step) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        __syncthreads();
        start_copies(step + STAGES - 1, free_stage);

#pragma unroll
        for (int depth = 0; depth < DEPTH; depth += 16) {
            unsigned x[FRAGMENTS][4], y[FRAGMENTS][2];
#pragma unroll
            for (int i = 0; i < FRAGMENTS; ++i) {
                asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                             : "=r"(x[i][0]), "=r"(x[i][1]), "=r"(x[i][2]), "=r"(x[i][3])
                             : "r"(at(a_tiles[stage], warp_top + 16 * i + lane % 16, depth + lane / 16 * 8))
                             : "memory");
            }
#pragma unroll
            for (int j = 0; j < FRAGMENTS; ++j) {
                asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                             : "=r"(y[j][0]), "=r"(y[j][1])
                             : "r"(at(b_tiles[stage], warp_left + 8 * j + lane % 8, depth + lane / 8 % 2 * 8))
                             : "memory");
            }
#pragma unroll
            for (int i = 0; i < FRAGMENTS; ++i) {
#pragma unroll
                for (int j = 0; j < FRAGMENTS; ++j) {
                    float* sum = sums[i][j];
                    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
                        : "r"(x[i][0]), "r"(x[i][1]), "r"(x[i][2]), "r"(x[i][3]), "r"(y[j][0]), "r"(y[j][1]));
                }
            }
        }
        free_stage = stage;
        stage = stage + 1 == STAGES ? 0 : stage + 1;
    }

#pragma unroll
    for (int i = 0; i < FRAGMENTS; ++i) {
#pragma unroll
        for (int j = 0; j < FRAGMENTS; ++j) {
#pragma unroll
            for (int index = 0; index < 4; ++index) {
                int row = top + warp_top + 16 * i + lane / 4 + index / 2 * 8;
                int column = left + warp_left + 8 * j + lane % 4 * 2 + index % 2;
                if (row < m && column < n) {
                    c[row * n + column] = sums[i][j][index];
                }
            }
        }
    }
}
