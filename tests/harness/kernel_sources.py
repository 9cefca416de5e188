"""CUDA sources with known costs."""

# `heavy` holds 48 values in the 32 registers that its launch bounds leave it on sm_80 and sm_90.
SPILLING = """
template <int N> __device__ __forceinline__ float work(const float *p) {
    float v[N], sum = 0;
#pragma unroll
    for (int i = 0; i < N; i++) v[i] = p[i * blockDim.x + threadIdx.x];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < N; i++) sum = sum * v[i] + v[N - 1 - i] * p[sum > 0];
    return sum;
}
extern "C" __global__ void __launch_bounds__(1024, 2) heavy(float *p) { p[0] = work<48>(p); }
"""
