// out[i] = table[indices[i]]. Launch: 1-D, one thread per element.

extern "C" __global__ void gather(const unsigned* __restrict__ indices,
                                  const float* __restrict__ table, float* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] = table[indices[i]];
    }
}
