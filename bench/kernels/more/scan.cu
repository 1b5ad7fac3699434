// An inclusive prefix sum of each block's elements. Launch: 1-D, blocks of 256.

constexpr int BLOCK = 256;

extern "C" __global__ void scan(const unsigned* __restrict__ input, unsigned* __restrict__ output,
                                int n) {
    __shared__ unsigned sums[BLOCK];

    int own = threadIdx.x, i = blockIdx.x * blockDim.x + own;
    unsigned sum = i < n ? input[i] : 0;
    for (int distance = 1; distance < BLOCK; distance *= 2) {
        sums[own] = sum;
        __syncthreads();
        if (own >= distance) {
            sum += sums[own - distance];
        }
        __syncthreads();
    }
    if (i < n) {
        output[i] = sum;
    }
}
