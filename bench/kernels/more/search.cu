// Where each key belongs in a sorted array. Launch: 1-D, one thread per key.

extern "C" __global__ void search(const float* __restrict__ sorted, int count,
                                  const float* __restrict__ keys, int* __restrict__ places, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) {
        return;
    }
    float key = keys[i];
    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    places[i] = low;
}
