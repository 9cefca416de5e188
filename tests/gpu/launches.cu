// Uses the card in the way that its argument names. test_launches.py says what Heddle must see of each.
#include <cublas_v2.h>
#include <cuda.h>
#include <nvrtc.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

#define CHECK(call)                                          \
    if (int error = (call)) {                                \
        printf("line %d: error %d\n", __LINE__, error); \
        exit(2);                                             \
    }

__global__ void first() {}
static __global__ void second() {}
namespace {
template <int N> __global__ void third() {}
}

static void finish()
{
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
}

static void plain()
{
    first<<<1, 1>>>();
    first<<<1, 1>>>();
    second<<<1, 1>>>();
    finish();
}

static cudaGraph_t capture(cudaStream_t stream, void (*kernel)(), int times)
{
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    while (times-- > 0)
        CHECK(cudaLaunchKernel((void *)kernel, 1, 1, nullptr, 0, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph)
{
    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    return executable;
}

static void launch(cudaGraphExec_t executable)
{
    CHECK(cudaGraphLaunch(executable, 0));
    finish();
}

static cudaKernelNodeParams node_of(void (*kernel)())
{
    return {(void *)kernel, 1, 1, 0, nullptr, nullptr};
}

static void graph_by_hand()
{
    cudaGraph_t graph;
    cudaGraphNode_t node, child;
    cudaKernelNodeParams params = node_of(first);
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params));
    CHECK(cudaGraphAddChildGraphNode(&child, graph, nullptr, 0, capture(cudaStreamPerThread, second, 2)));
    cudaGraphExec_t executable = instantiate(graph);
    launch(executable); // first, second, second
    params = node_of(third<3>);
    CHECK(cudaGraphExecKernelNodeSetParams(executable, node, &params));
    launch(executable); // third, second, second
    CHECK(cudaGraphNodeSetEnabled(executable, node, 0));
    CHECK(cudaGraphExecChildGraphNodeSetParams(executable, child, capture(cudaStreamPerThread, first, 2)));
    launch(executable); // first, first
    CHECK(cudaGraphExecDestroy(executable));
}

static void graph_updated()
{
    cudaGraphExec_t executable = instantiate(capture(cudaStreamPerThread, first, 2));
    cudaGraphExecUpdateResultInfo info;
    CHECK(cudaGraphExecUpdate(executable, capture(cudaStreamPerThread, second, 2), &info));
    launch(executable);
}

static void cublas()
{
    cublasHandle_t handle;
    float *matrix, one = 1;
    CHECK(cublasCreate(&handle));
    CHECK(cudaMalloc(&matrix, 2 * 64 * 64 * sizeof(float)));
    CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 64, 64, 64, &one, matrix, 64, matrix, 64, &one,
                      matrix + 64 * 64, 64));
    finish();
}

static void nvrtc()
{
    nvrtcProgram program;
    size_t size;
    CHECK(nvrtcCreateProgram(&program, "extern \"C\" __global__ void late() {}", "late.cu", 0, 0, 0));
    CHECK(nvrtcCompileProgram(program, 0, nullptr));
    CHECK(nvrtcGetPTXSize(program, &size));
    std::vector<char> ptx(size);
    CHECK(nvrtcGetPTX(program, ptx.data()));
    CUmodule module;
    CUfunction function;
    CHECK(cudaFree(0));
    CHECK(cuModuleLoadData(&module, ptx.data()));
    CHECK(cuModuleGetFunction(&function, module, "late"));
    CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, nullptr));
    finish();
}

static void driver_api()
{
    CUfunction function;
    CHECK(cudaGetFuncBySymbol(&function, (void *)first));
    CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, nullptr));
    auto *volatile by_address = cuLaunchKernel;
    CHECK(by_address(function, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, nullptr));
    finish();
}

static void threads()
{
    std::vector<std::thread> all;
    for (int i = 0; i < 8; i++)
        all.emplace_back([] {
            for (int n = 0; n < 1000; n++)
                first<<<1, 1>>>();
            finish();
        });
    for (std::thread &thread : all)
        thread.join();
}

static void with_config()
{
    cudaLaunchConfig_t config = {1, 1};
    CHECK(cudaLaunchKernelEx(&config, third<3>));
    finish();
}

int main(int, char **arguments)
{
    int count;
    void *memory;
    std::map<std::string, std::function<void()>> ways = {
        {"count-devices", [&] { CHECK(cudaGetDeviceCount(&count)); }},
        {"context", [] { CHECK(cudaFree(0)); }},
        {"allocate", [&] { CHECK(cudaMalloc(&memory, 4)); }},
        {"refused", [] { first<<<1, 2048>>>(); }},
        {"unchecked", [] { first<<<1, 1>>>(); }},
        {"plain", plain},
        {"exit", [] { plain(), _exit(0); }},
        {"reset", [] { plain(), cudaDeviceReset(), third<3><<<1, 1>>>(), finish(); }},
        {"threads", threads},
        {"config", with_config},
        {"cooperative", [] { CHECK(cudaLaunchCooperativeKernel((void *)second, 1, 1, nullptr)); finish(); }},
        {"captured", [] { instantiate(capture(cudaStreamPerThread, first, 2)); }},
        {"graph", [] { auto graph = instantiate(capture(cudaStreamPerThread, first, 2)); launch(graph), launch(graph); }},
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
        {"captured-stream-0", [] { instantiate(capture(0, first, 2)), second<<<1, 1>>>(), finish(); }},
#endif
        {"graph-by-hand", graph_by_hand},
        {"graph-updated", graph_updated},
        {"cublas", cublas},
        {"nvrtc", nvrtc},
        {"driver-api", driver_api},
    };
    ways.at(arguments[1])();
}
