// The steps that each point takes to escape. Launch: 2-D, one thread per pixel.

extern "C" __global__ void mandelbrot(unsigned width, unsigned height, float pitch, unsigned most,
                                      unsigned* __restrict__ steps) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) {
        return;
    }
    float cr = x * pitch - 2.0f, ci = y * pitch - 1.0f;
    float re = 0.0f, im = 0.0f;
    unsigned count = 0;
    while (count < most && re * re + im * im <= 4.0f) {
        float next = re * re - im * im + cr;
        im = 2.0f * re * im + ci;
        re = next;
        ++count;
    }
    steps[y * width + x] = count;
}
