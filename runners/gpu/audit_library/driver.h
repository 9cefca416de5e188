/* The parts of CUDA's driver API that the audit library reads or calls. The layouts are those of cuda.h. */
#pragma once

#include <stddef.h>

enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_NO_BINARY_FOR_GPU = 209,
    CUDA_ERROR_INVALID_PTX = 218,
    CUDA_ERROR_JIT_COMPILER_NOT_FOUND = 221,
    CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222,
};

#define CU_STREAM_PER_THREAD ((void *)2)
#define CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM 2

enum {
    CU_GRAPH_NODE_TYPE_KERNEL = 0,
    CU_GRAPH_NODE_TYPE_GRAPH = 4,
    CU_GRAPH_NODE_TYPE_CONDITIONAL = 13,
};

/* A grid, a block and the size of shared memory. */
typedef unsigned LaunchShape[7];

/* The start of CUlaunchConfig. */
typedef struct {
    LaunchShape shape;
    void *stream;
} LaunchConfig;

/* CUDA_LAUNCH_PARAMS */
typedef struct {
    void *function;
    LaunchShape shape;
    void *stream, *arguments;
} LaunchParams;

/* CUDA_KERNEL_NODE_PARAMS. Its first version ends before `kernel`, which counts only if `function` is NULL.
 */
typedef struct {
    void *function;
    LaunchShape shape;
    void *arguments, *extra, *kernel, *context;
} KernelNodeParams;

/* The start of CUgraphNodeParams. */
typedef struct {
    int type, reserved[3];
    union {
        KernelNodeParams kernel;
        void *graph;
    };
} NodeParams;

typedef int (*NameGetter)(const char **name, void *handle);

/* The real functions of one libcuda. Those that it lacks are NULL. */
typedef struct {
    int (*cuGetErrorName)(int error, const char **name);
    NameGetter cuFuncGetName, cuKernelGetName;
    int (*cuStreamIsCapturing)(void *stream, int *status);
    int (*cuGraphGetNodes)(void *graph, void **nodes, size_t *count);
    int (*cuGraphNodeGetType)(void *node, int *type);
    int (*cuGraphKernelNodeGetParams)(void *node, KernelNodeParams *params);
    int (*cuGraphKernelNodeGetParams_v2)(void *node, KernelNodeParams *params);
    int (*cuGraphChildGraphNodeGetGraph)(void *node, void **graph);
} Driver;
