// The nearest centre to each point. Launch: 1-D, one thread per point.

extern "C" __global__ void kmeans(int k, int dims, const float* __restrict__ points,
                                  const float* __restrict__ centres, int* __restrict__ labels,
                                  int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) {
        return;
    }
    int nearest = 0;
    float least = INFINITY;
    for (int centre = 0; centre < k; ++centre) {
        float distance = 0.0f;
        for (int d = 0; d < dims; ++d) {
            float gap = points[i * dims + d] - centres[centre * dims + d];
            distance += gap * gap;
        }
        if (distance < least) {
            nearest = centre;
            least = distance;
        }
    }
    labels[i] = nearest;
}
