// Times three kernels, and prints a report as Google Benchmark does. STEPS sets the work of one of them.
#include <algorithm>
#include <cstdio>
#include <vector>

__global__ void polynomial(float *values, int steps)
{
    float &value = values[blockIdx.x * blockDim.x + threadIdx.x], x = value;
#pragma unroll 20
    for (int i = 0; i < steps; i++)
        x = x * 0.999f + 0.5f;
    value = x;
}

__global__ void scale(float *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] *= 1.0001f;
}

template <typename Launch> void report(const char *name, const char *after, Launch launch)
{
    cudaEvent_t start, stop;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    std::vector<float> times(21);
    for (float &time : times) {
        launch(); // keeps the card at work while the timed launch is queued
        cudaEventRecord(start);
        launch();
        cudaEventRecord(stop);
        cudaEventSynchronize(stop);
        cudaEventElapsedTime(&time, start, stop);
    }
    std::sort(times.begin(), times.end());
    printf(R"({"name": "%s", "run_name": "%s", "run_type": "iteration", "real_time": %f, "time_unit": "ms"}%s)", name,
           name, times[times.size() / 2], after);
}

int main()
{
    const int count = 1 << 26, threads = 256;
    float *values;
    cudaMalloc(&values, count * sizeof(float));
    cudaMemset(values, 0, count * sizeof(float));
    printf(R"({"context": {}, "benchmarks": [)");
    report("polynomial", ",", [&] { polynomial<<<1 << 14, threads>>>(values, STEPS); });
    report("short_polynomial", ",", [&] { polynomial<<<1 << 14, threads>>>(values, 400); });
    report("scale", "]}\n", [&] { scale<<<count / threads, threads>>>(values); });
    return cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess;
}
