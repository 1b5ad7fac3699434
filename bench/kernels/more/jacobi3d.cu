// A seven-point Jacobi step on the interior of a box. Launch: 3-D, one thread per cell.

extern "C" __global__ void jacobi3d(int nx, int ny, int nz, const float* __restrict__ src,
                                    float* __restrict__ dst) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x == 0 || y == 0 || z == 0 || x + 1 >= nx || y + 1 >= ny || z + 1 >= nz) {
        return;
    }
    auto at = [&](int x, int y, int z) { return src[(z * ny + y) * nx + x]; };
    float around = at(x - 1, y, z) + at(x + 1, y, z) + at(x, y - 1, z) + at(x, y + 1, z) +
                   at(x, y, z - 1) + at(x, y, z + 1);
    dst[(z * ny + y) * nx + x] = around * (1.0f / 6.0f);
}
