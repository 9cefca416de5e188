/* The part of the test-only libcuda that launches: functions, kernels, streams, captures and graphs. Nothing
 * runs. A block of more than 1,024 threads is refused, and so is the code of a kernel with `no_image` in its
 * name. With OLD_DRIVER, it cannot name a handle's kernel. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define UNUSED __attribute__((unused))

enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    NO_BINARY_FOR_GPU = 209,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500
};
enum {
    KERNEL_NODE = 0,
    CHILD_NODE = 4
};

#define MAX_NODES 16
#define PER_THREAD_FLAG 2

typedef struct {
    int is_kernel;
    char name[256];
} Function;

typedef struct {
    int type;
    void *content; /* a Function or a Graph */
} Node;

typedef struct {
    size_t count;
    Node nodes[MAX_NODES];
} Graph;

typedef struct {
    Graph *capture;
} Stream;

typedef struct {
    unsigned grid[3], block[3], shared;
    Stream *stream;
} LaunchConfig;

typedef struct {
    Function *function;
    LaunchConfig config;
    void *arguments;
} LaunchParams;

int run_trial_kernel(void);

static Function *unloaded; /* its address is given out again */

static int make_function(Function **function, int is_kernel, const char *name)
{
    if (strstr(name, "no_image"))
        return NO_BINARY_FOR_GPU;
    *function = unloaded ? unloaded : malloc(sizeof **function);
    unloaded = NULL;
    (*function)->is_kernel = is_kernel;
    snprintf((*function)->name, sizeof(*function)->name, "%s", name);
    return SUCCESS;
}

int cuModuleLoadData(void **module, UNUSED const void *image)
{
    *module = malloc(1);
    return SUCCESS;
}

int cuLibraryLoadData(void **library, const void *image)
{
    return cuModuleLoadData(library, image);
}

int cuModuleLoad(void **module, const char *path)
{
    return cuModuleLoadData(module, path);
}

int cuLibraryGetModule(void **module, void *library)
{
    return cuModuleLoadData(module, library);
}

int cuModuleGetFunction(Function **function, UNUSED void *module, const char *name)
{
    return make_function(function, 0, name);
}

int cuLibraryGetKernel(Function **kernel, UNUSED void *library, const char *name)
{
    return make_function(kernel, 1, name);
}

int cuKernelGetFunction(Function **function, const Function *kernel)
{
    return make_function(function, 0, kernel->name);
}

/* Here a module is the name of its one function, and a library that of its one kernel. */
int cuModuleEnumerateFunctions(Function **functions, UNUSED unsigned count, const char *module)
{
    return make_function(functions, 0, module);
}

int cuLibraryEnumerateKernels(Function **kernels, UNUSED unsigned count, const char *library)
{
    return make_function(kernels, 1, library);
}

int cuModuleUnload(Function *function)
{
    unloaded = function;
    return SUCCESS;
}

#ifndef OLD_DRIVER
int cuFuncGetName(const char **name, const Function *function)
{
    *name = function->name;
    return function->is_kernel ? INVALID_HANDLE : SUCCESS;
}

int cuKernelGetName(const char **name, const Function *kernel)
{
    *name = kernel->name;
    return kernel->is_kernel ? SUCCESS : INVALID_HANDLE;
}
#endif

/* The handles 0, 1 and 2 are the default streams. */
static Stream *resolve(Stream *stream, int per_thread)
{
    static Stream legacy, own;
    if ((uintptr_t)stream > 2)
        return stream;
    return (uintptr_t)stream == 2 || (!stream && per_thread) ? &own : &legacy;
}

int cuStreamCreate(Stream **stream)
{
    *stream = calloc(1, sizeof **stream);
    return SUCCESS;
}

int cuGraphCreate(Graph **graph)
{
    *graph = calloc(1, sizeof **graph);
    return SUCCESS;
}

int cuStreamBeginCapture_v2(Stream *stream)
{
    return cuGraphCreate(&resolve(stream, 0)->capture);
}

int cuStreamEndCapture(Stream *stream, Graph **graph)
{
    *graph = resolve(stream, 0)->capture;
    resolve(stream, 0)->capture = NULL;
    return SUCCESS;
}

int cuStreamIsCapturing(Stream *stream, int *status)
{
    *status = resolve(stream, 0)->capture != NULL;
    return SUCCESS;
}

/* In place of the driver's function for each type of node. */
int add_node(Node **node, Graph *graph, int type, void *content)
{
    *node = &graph->nodes[graph->count++];
    **node = (Node){type, content};
    return SUCCESS;
}

static int launch(Function *function, unsigned threads, const Stream *stream)
{
    Node *node;
    if (!function || threads > 1024)
        return INVALID_VALUE;
    if (stream->capture)
        return add_node(&node, stream->capture, KERNEL_NODE, function);
    return strcmp(function->name, "trial") == 0 ? run_trial_kernel() : SUCCESS;
}

#define DEFINE_LAUNCH(name, per_thread)                                                                     \
    int name(Function *function, UNUSED unsigned x, UNUSED unsigned y, UNUSED unsigned z, unsigned threads, \
             UNUSED unsigned rows, UNUSED unsigned layers, UNUSED unsigned shared, Stream *stream)          \
    {                                                                                                       \
        return launch(function, threads, resolve(stream, per_thread));                                      \
    }
DEFINE_LAUNCH(cuLaunchKernel, 0)
DEFINE_LAUNCH(cuLaunchKernel_ptsz, 1)
DEFINE_LAUNCH(cuLaunchCooperativeKernel, 0)
DEFINE_LAUNCH(cuLaunchCooperativeKernel_ptsz, 1)

int cuLaunchKernelEx(const LaunchConfig *config, Function *function)
{
    return config ? launch(function, config->block[0], resolve(config->stream, 0)) : INVALID_VALUE;
}

int cuLaunchCooperativeKernelMultiDevice(const LaunchParams *launches)
{
    return launch(launches->function, launches->config.block[0], resolve(launches->config.stream, 0));
}

int cuLaunchGrid(Function *function)
{
    return launch(function, 1, resolve(NULL, 0));
}

int cuGraphGetNodes(Graph *graph, Node **nodes, size_t *count)
{
    for (size_t i = 0; nodes && i < graph->count; i++)
        nodes[i] = &graph->nodes[i];
    *count = graph->count;
    return SUCCESS;
}

int cuGraphNodeGetType(const Node *node, int *type)
{
    *type = node->type;
    return SUCCESS;
}

int cuGraphKernelNodeGetParams(const Node *node, void **params)
{
    *params = node->content;
    return node->type == KERNEL_NODE ? SUCCESS : INVALID_VALUE;
}

int cuGraphChildGraphNodeGetGraph(const Node *node, void **graph)
{
    *graph = node->content;
    return node->type == CHILD_NODE ? SUCCESS : INVALID_VALUE;
}

int cuGraphInstantiateWithFlags(void **executable)
{
    *executable = malloc(1);
    return SUCCESS;
}

int cuGraphExecDestroy(void *executable)
{
    free(executable);
    return SUCCESS;
}

#define NEEDS_HANDLE(name)                       \
    int name(const void *handle)                 \
    {                                            \
        return handle ? SUCCESS : INVALID_VALUE; \
    }
NEEDS_HANDLE(cuGraphLaunch)
NEEDS_HANDLE(cuGraphExecUpdate_v2)
NEEDS_HANDLE(cuGraphExecKernelNodeSetParams)
NEEDS_HANDLE(cuGraphExecChildGraphNodeSetParams)
NEEDS_HANDLE(cuGraphExecNodeSetParams)
NEEDS_HANDLE(cuGraphNodeSetEnabled)
NEEDS_HANDLE(cuMemAllocHost_v2)
NEEDS_HANDLE(cuMemcpyAsync_ptsz)

/* As the real driver does, it gives addresses that the loader has never looked up. */
static int launch_privately(Function *function, unsigned x, unsigned y, unsigned z, unsigned threads,
                            unsigned rows, unsigned layers, unsigned shared, Stream *stream)
{
    return launch(function, x * y * z * threads * rows * layers + shared, resolve(stream, 0));
}

int cuGetProcAddress(const char *name, void **function, UNUSED int version, uint64_t flags)
{
    *function = NULL;
    if (strcmp(name, "cuLaunchKernel") == 0)
        *function = flags & PER_THREAD_FLAG ? (void *)cuLaunchKernel_ptsz : (void *)launch_privately;
    else if (strcmp(name, "cuGetProcAddress") == 0)
        *function = (void *)cuGetProcAddress;
    return *function ? SUCCESS : NOT_FOUND;
}

int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status)
{
    *status = 0;
    return cuGetProcAddress(name, function, version, flags);
}
