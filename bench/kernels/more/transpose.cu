// Transposes a row-major matrix through shared memory. Launch: blocks of 32 x 32, one per tile.

constexpr int TILE = 32;

extern "C" __global__ void transpose(int rows, int cols, const float* __restrict__ src,
                                     float* __restrict__ dst) {
    __shared__ float buffer[TILE * (TILE + 1)];

    int tx = threadIdx.x, ty = threadIdx.y;
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    if (left + tx < cols && top + ty < rows) {
        buffer[ty * (TILE + 1) + tx] = src[(top + ty) * cols + left + tx];
    }
    __syncthreads();
    if (top + tx < rows && left + ty < cols) {
        dst[(left + ty) * rows + top + tx] = buffer[tx * (TILE + 1) + ty];
    }
}
