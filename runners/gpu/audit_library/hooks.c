#include "runners/gpu/audit_library/hooks.h"

#include "runners/gpu/audit_library/counts.h"
#include "runners/gpu/audit_library/freestanding.h"
#include "runners/gpu/audit_library/graphs.h"
#include "runners/gpu/audit_library/kernel_handles.h"
#include "runners/gpu/audit_library/modules.h"

/* Until a process starts a capture, its launches need no question to the driver. */
static bool may_be_capturing;

static bool is_capturing(const Call *call, void *stream)
{
    const Driver *driver = call->driver;
    if (!__atomic_load_n(&may_be_capturing, __ATOMIC_RELAXED) || !driver->cuStreamIsCapturing)
        return false;
    /* The legacy default stream cannot be captured. */
    if (!stream && !call->per_thread_stream)
        return false;
    int status = 0;
    driver->cuStreamIsCapturing(stream ? stream : CU_STREAM_PER_THREAD, &status);
    return status != 0;
}

static void count_refusal(const Call *call, KernelId kernel, int error)
{
    const char *name = NULL;
    if (call->driver->cuGetErrorName)
        call->driver->cuGetErrorName(error, &name);
    counts_add_refusal(kernel, error, name);
}

/* A captured launch runs only when its graph does, and is counted then. */
static void count_launch(const Call *call, int result, void *function, void *stream)
{
    if (result != CUDA_SUCCESS)
        count_refusal(call, kernel_handles_peek(function), result);
    else if (!is_capturing(call, stream))
        counts_add_launches(kernel_handles_identify(call->driver, function), 1);
}

static int launch_kernel(const Call *call)
{
    int result = call_driver(call);
    count_launch(call, result, call->arguments[0], call->arguments[8]);
    return result;
}

static int launch_with_config(const Call *call)
{
    int result = call_driver(call);
    const LaunchConfig *config = call->arguments[0];
    count_launch(call, result, call->arguments[1], result == CUDA_SUCCESS ? config->stream : NULL);
    return result;
}

/* CUDA's first way to launch, which cannot be captured. */
static int launch_grid(const Call *call)
{
    int result = call_driver(call);
    count_launch(call, result, call->arguments[0], NULL);
    return result;
}

static int launch_on_several_devices(const Call *call)
{
    int result = call_driver(call);
    const LaunchParams *launches = call->arguments[0];
    if (result != CUDA_SUCCESS)
        count_refusal(call, KERNEL_UNKNOWN, result);
    for (unsigned i = 0; result == CUDA_SUCCESS && i < call_number(call, 1); i++)
        count_launch(call, result, launches[i].function, launches[i].stream);
    return result;
}

static int launch_graph(const Call *call)
{
    int result = call_driver(call);
    if (result != CUDA_SUCCESS)
        count_refusal(call, KERNEL_UNKNOWN, result);
    else if (is_capturing(call, call->arguments[1]))
        counts_mark_incomplete();
    else
        graphs_count_launch(call->arguments[0]);
    return result;
}

static int begin_capture(const Call *call)
{
    __atomic_store_n(&may_be_capturing, true, __ATOMIC_RELAXED);
    return call_driver(call);
}

static int instantiate_graph(const Call *call)
{
    int result = call_driver(call);
    if (result == CUDA_SUCCESS)
        graphs_instantiate(call->driver, *(void **)call->arguments[0], call->arguments[1]);
    return result;
}

static int destroy_graph(const Call *call)
{
    graphs_destroy(call->arguments[0]);
    return call_driver(call);
}

static int update_graph(const Call *call)
{
    int result = call_driver(call);
    if (result == CUDA_SUCCESS)
        graphs_update(call->driver, call->arguments[0], NULL, call->arguments[1]);
    return result;
}

static int set_child_graph(const Call *call)
{
    int result = call_driver(call);
    if (result == CUDA_SUCCESS)
        graphs_update(call->driver, call->arguments[0], call->arguments[1], call->arguments[2]);
    return result;
}

static int set_kernel_node(const Call *call)
{
    int result = call_driver(call);
    if (result == CUDA_SUCCESS)
        graphs_set_kernel(call->driver, call->arguments[0], call->arguments[1], call->arguments[2]);
    return result;
}

static int set_any_node(const Call *call)
{
    int result = call_driver(call);
    const NodeParams *params = call->arguments[2];
    if (result == CUDA_SUCCESS && params->type == CU_GRAPH_NODE_TYPE_KERNEL)
        graphs_set_kernel(call->driver, call->arguments[0], call->arguments[1], &params->kernel);
    else if (result == CUDA_SUCCESS && params->type == CU_GRAPH_NODE_TYPE_GRAPH)
        graphs_update(call->driver, call->arguments[0], call->arguments[1], params->graph);
    return result;
}

static int enable_node(const Call *call)
{
    int result = call_driver(call);
    if (result == CUDA_SUCCESS)
        graphs_set_enabled(call->arguments[0], call->arguments[1], call_number(call, 2) != 0);
    return result;
}

/* The runtime loads a kernel when it is first launched. If the driver cannot load the code, the launch ends
 * there. Only the cell's kernels count, because NCCL loads all of its own to find out which suit the card. */
static void count_failed_load(const Call *call, KernelId kernel, int error)
{
    if (counts_is_built(kernel) &&
        (error == CUDA_ERROR_NO_BINARY_FOR_GPU || error == CUDA_ERROR_INVALID_PTX ||
         error == CUDA_ERROR_JIT_COMPILER_NOT_FOUND || error == CUDA_ERROR_UNSUPPORTED_PTX_VERSION))
        count_refusal(call, kernel, error);
}

static int load_code(const Call *call)
{
    int result = call_driver(call);
    if (result == CUDA_SUCCESS && call->arguments[0] && call->arguments[1])
        modules_add_image(*(void **)call->arguments[0], call->arguments[1]);
    return result;
}

static int load_file(const Call *call)
{
    int result = call_driver(call);
    if (result == CUDA_SUCCESS)
        modules_add_file(*(void **)call->arguments[0], call->arguments[1]);
    return result;
}

static int get_module_of_library(const Call *call)
{
    int result = call_driver(call);
    if (result == CUDA_SUCCESS)
        modules_add_alias(*(void **)call->arguments[0], call->arguments[1]);
    return result;
}

static KernelId find_kernel(void *module, const char *name)
{
    return modules_is_prebuilt(module) ? KERNEL_PREBUILT : counts_find_kernel(name);
}

static int look_up(const Call *call, HandleType type)
{
    int result = call_driver(call);
    KernelId kernel =
        call->arguments[2] ? find_kernel(call->arguments[1], call->arguments[2]) : KERNEL_UNKNOWN;
    if (result == CUDA_SUCCESS)
        kernel_handles_add(*(void **)call->arguments[0], type, kernel);
    else
        count_failed_load(call, kernel, result);
    return result;
}

static int look_up_function(const Call *call)
{
    return look_up(call, HANDLE_FUNCTION);
}

static int look_up_kernel(const Call *call)
{
    return look_up(call, HANDLE_KERNEL);
}

static int get_function_of_kernel(const Call *call)
{
    int result = call_driver(call);
    if (result == CUDA_SUCCESS)
        kernel_handles_add(*(void **)call->arguments[0], HANDLE_FUNCTION,
                           kernel_handles_identify(call->driver, call->arguments[1]));
    else
        count_failed_load(call, kernel_handles_peek(call->arguments[1]), result);
    return result;
}

static int unload_code(const Call *call)
{
    int result = call_driver(call);
    kernel_handles_expire();
    return result;
}

static int unload_module(const Call *call)
{
    modules_remove(call->arguments[0]);
    return unload_code(call);
}

static int use_memory(const Call *call)
{
    int result = call_driver(call);
    if (result == CUDA_SUCCESS)
        counts_mark_used();
    return result;
}

/* The runtime, and every library that is built on it, gets the driver's functions in this way. */
static int get_proc_address(const Call *call)
{
    int result = call_driver(call);
    void **function = call->arguments[1];
    if (result == CUDA_SUCCESS && *function)
        *function = hooks_wrap(call->driver, call->arguments[0], *function,
                               call_number(call, 3) & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    return result;
}

/* The first row that matches decides. */
static const struct {
    const char *name;
    Hook hook;
    bool is_prefix;
} HOOKS[] = {
    {"cuGetProcAddress", get_proc_address, false},

    {"cuLaunchKernel", launch_kernel, false},
    {"cuLaunchCooperativeKernel", launch_kernel, false},
    {"cuLaunchKernelEx", launch_with_config, false},
    {"cuLaunchCooperativeKernelMultiDevice", launch_on_several_devices, false},
    {"cuLaunch", launch_grid, false},
    {"cuLaunchGrid", launch_grid, true},

    {"cuGraphLaunch", launch_graph, false},
    {"cuStreamBeginCapture", begin_capture, true},
    {"cuGraphInstantiate", instantiate_graph, true},
    {"cuGraphExecDestroy", destroy_graph, false},
    {"cuGraphExecUpdate", update_graph, false},
    {"cuGraphExecChildGraphNodeSetParams", set_child_graph, false},
    {"cuGraphExecKernelNodeSetParams", set_kernel_node, false},
    {"cuGraphExecNodeSetParams", set_any_node, false},
    {"cuGraphNodeSetEnabled", enable_node, false},

    {"cuModuleLoadData", load_code, true},
    {"cuModuleLoadFatBinary", load_code, false},
    {"cuLibraryLoadData", load_code, false},
    {"cuModuleLoad", load_file, false},
    {"cuLibraryLoadFromFile", load_file, false},
    {"cuLibraryGetModule", get_module_of_library, false},
    {"cuModuleGetFunction", look_up_function, false},
    {"cuLibraryGetKernel", look_up_kernel, false},
    {"cuKernelGetFunction", get_function_of_kernel, false},
    {"cuModuleUnload", unload_module, false},
    {"cuLibraryUnload", unload_module, false},
    {"cuCtxDestroy", unload_code, false},
    {"cuDevicePrimaryCtxRelease", unload_code, false},
    {"cuDevicePrimaryCtxReset", unload_code, false},

    {"cuMemAllocHost", NULL, false}, /* not the card's memory */
    {"cuMemAlloc", use_memory, true},
    {"cuMemCreate", use_memory, false},
    {"cuArrayCreate", use_memory, false},
    {"cuArray3DCreate", use_memory, false},
    {"cuMipmappedArrayCreate", use_memory, false},
    {"cuMemcpy", use_memory, true},
    {"cuMemset", use_memory, true},
};

void *hooks_wrap(const Driver *driver, const char *name, void *real, bool per_thread_stream)
{
    for (size_t i = 0; i < COUNT_OF(HOOKS); i++) {
        const char *rest = text_after(name, HOOKS[i].name);
        if (rest && (HOOKS[i].is_prefix || *rest == '\0' || *rest == '_'))
            return HOOKS[i].hook ? wrappers_get(driver, real, HOOKS[i].hook, per_thread_stream) : real;
    }
    return real;
}
