// The squared distance from each point to the nearest site. Launch: 1-D, one thread per point.

extern "C" __global__ void nearest(const float* __restrict__ sites, int count,
                                   const float* __restrict__ points, float* __restrict__ distances,
                                   int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) {
        return;
    }
    float least = INFINITY;
    for (int site = 0; site < count; ++site) {
        float squared = 0.0f;
        for (int d = 0; d < 3; ++d) {
            float gap = sites[3 * site + d] - points[3 * i + d];
            squared += gap * gap;
        }
        least = fminf(least, squared);
    }
    distances[i] = least;
}
