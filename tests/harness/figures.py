"""A tiny project whose kernels spill, or lose occupancy, when a test asks for it."""

# With two blocks of 1024 threads, a thread has 32 registers, and `LIVE` values must stay in them.
KERNELS = """
#define LIVE ({live})
__global__ void __launch_bounds__(1024, 2) blur(volatile float *data)
{{
    float values[LIVE];
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        values[i] = data[i];
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        data[i] = values[LIVE - 1 - i];
}}

template <int N> __global__ void __launch_bounds__(128) tile(float *data)
{{
    __shared__ float buffer[{shared}];
    buffer[threadIdx.x] = data[N];
    __syncthreads();
    data[threadIdx.x] = buffer[N];
}}
template __global__ void tile<1>(float *);
template __global__ void tile<2>(float *);
"""
SPILLS = 64
SPILLS_ONLY_WITH_13 = f"__CUDACC_VER_MAJOR__ >= 13 ? {SPILLS} : 4"


def kernels(live=4, shared=128):
    return {"k.cu": KERNELS.format(live=live, shared=shared)}


def kernels_recipe(matrix="{cuda: [13.0], sm: [80]}"):
    return {".heddle.yml": f"matrix: {matrix}\nbuild: nvcc $NVCC_GENCODE -fatbin k.cu\n"}
