// The Black-Scholes price of each call option. Launch: 1-D, one thread per option.

static __device__ float normal_cdf(float d) {
    float k = 1.0f / (1.0f + 0.33267f * fabsf(d));
    float tail =
        0.3989423f * expf(-0.5f * d * d) * k * (0.4361836f + k * (0.937298f * k - 0.1201676f));
    return d > 0.0f ? 1.0f - tail : tail;
}

extern "C" __global__ void options(float rate, float sigma, const float* __restrict__ spots,
                                   const float* __restrict__ strikes,
                                   const float* __restrict__ years, float* __restrict__ prices,
                                   int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float spot = spots[i], strike = strikes[i], time = years[i];
        float spread = sigma * sqrtf(time);
        float d = (logf(spot / strike) + (rate + 0.5f * sigma * sigma) * time) / spread;
        prices[i] = spot * normal_cdf(d) - strike * expf(-rate * time) * normal_cdf(d - spread);
    }
}
