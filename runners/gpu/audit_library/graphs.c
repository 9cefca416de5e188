#include "runners/gpu/audit_library/graphs.h"

#include "runners/gpu/audit_library/counts.h"
#include "runners/gpu/audit_library/freestanding.h"
#include "runners/gpu/audit_library/handle_map.h"
#include "runners/gpu/audit_library/kernel_handles.h"

typedef struct {
    void *handle;
    void *child_node; /* the node of the top graph that it is inside, or NULL */
    KernelId kernel;
    bool enabled;
} KernelNode;

/* How many enabled nodes run one kernel. A graph of thousands of nodes has few kernels. */
typedef struct {
    KernelId kernel;
    uint32_t nodes;
} KernelTotal;

typedef struct {
    size_t bytes;
    bool incomplete; /* it may launch kernels that are not among the nodes, as a conditional node does */
    size_t node_count, total_count;
    size_t last_found; /* programs tend to change nodes in their order */
    KernelTotal *totals;
    KernelNode nodes[];
} Executable;

static HandleMap executables;

static Executable *find_executable(void *handle)
{
    return (Executable *)handle_map_get(&executables, handle);
}

/* A total that has dropped to 0 is used again, so there are never more totals than nodes. */
static KernelTotal *total_of(Executable *executable, KernelId kernel)
{
    KernelTotal *unused = NULL;
    for (size_t i = 0; i < executable->total_count; i++) {
        if (executable->totals[i].kernel == kernel)
            return &executable->totals[i];
        if (executable->totals[i].nodes == 0)
            unused = &executable->totals[i];
    }
    if (!unused)
        unused = &executable->totals[executable->total_count++];
    unused->kernel = kernel;
    return unused;
}

static void change_node(Executable *executable, KernelNode *node, KernelId kernel, bool enabled)
{
    if (node->enabled)
        total_of(executable, node->kernel)->nodes--;
    node->kernel = kernel;
    node->enabled = enabled;
    if (enabled)
        total_of(executable, kernel)->nodes++;
}

static KernelId identify(const Driver *driver, const KernelNodeParams *params)
{
    return kernel_handles_identify(driver, params->function ? params->function : params->kernel);
}

static KernelId read_kernel(const Driver *driver, void *node)
{
    KernelNodeParams params = {0};
    int (*get_params)(void *, KernelNodeParams *) = driver->cuGraphKernelNodeGetParams_v2
                                                        ? driver->cuGraphKernelNodeGetParams_v2
                                                        : driver->cuGraphKernelNodeGetParams;
    return get_params && get_params(node, &params) == CUDA_SUCCESS ? identify(driver, &params)
                                                                   : KERNEL_UNKNOWN;
}

/* One pass over the kernel nodes of a graph and its children. */
typedef struct {
    const Driver *driver;
    Executable *executable; /* where the nodes go, or NULL if they are only counted */
    size_t next;
} Walk;

static void visit_kernel_node(Walk *walk, void *handle, void *child_node)
{
    size_t at = walk->next++;
    if (!walk->executable || at >= walk->executable->node_count)
        return;
    /* After an update, a program still names the nodes of the graph that it instantiated. */
    KernelNode *node = &walk->executable->nodes[at];
    bool is_new = !node->handle;
    if (is_new) {
        node->handle = handle;
        node->child_node = child_node;
    }
    change_node(walk->executable, node, read_kernel(walk->driver, handle), is_new || node->enabled);
}

static bool walk_graph(Walk *walk, void *graph, void *child_node);

static bool visit_node(Walk *walk, void *node, void *child_node)
{
    const Driver *driver = walk->driver;
    int type;
    void *child;
    if (driver->cuGraphNodeGetType(node, &type) != CUDA_SUCCESS)
        return false;
    if (type == CU_GRAPH_NODE_TYPE_GRAPH)
        return driver->cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS &&
               walk_graph(walk, child, child_node ? child_node : node);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL)
        visit_kernel_node(walk, node, child_node);
    return type != CU_GRAPH_NODE_TYPE_CONDITIONAL;
}

/* Returns whether it saw every kernel that the graph can launch. */
static bool walk_graph(Walk *walk, void *graph, void *child_node)
{
    const Driver *driver = walk->driver;
    size_t count = 0;
    if (!driver->cuGraphGetNodes || !driver->cuGraphNodeGetType || !driver->cuGraphChildGraphNodeGetGraph ||
        driver->cuGraphGetNodes(graph, NULL, &count) != CUDA_SUCCESS)
        return false;
    if (count == 0)
        return true;
    size_t bytes = count * sizeof(void *);
    void **nodes = pages_allocate(bytes);
    if (!nodes)
        return false;
    bool listed = driver->cuGraphGetNodes(graph, nodes, &count) == CUDA_SUCCESS, complete = listed;
    for (size_t i = 0; listed && i < count; i++)
        complete &= visit_node(walk, nodes[i], child_node);
    pages_free(nodes, bytes);
    return complete;
}

void graphs_instantiate(const Driver *driver, void *handle, void *graph)
{
    graphs_destroy(handle);
    Walk counting = {driver, NULL, 0};
    walk_graph(&counting, graph, NULL);
    size_t bytes = sizeof(Executable) + counting.next * (sizeof(KernelNode) + sizeof(KernelTotal));
    Executable *executable = pages_allocate(bytes);
    if (!executable)
        return;
    executable->bytes = bytes;
    executable->node_count = counting.next;
    executable->totals = (KernelTotal *)&executable->nodes[counting.next];
    executable->incomplete = !walk_graph(&(Walk){driver, executable, 0}, graph, NULL);
    if (!handle_map_set(&executables, handle, (uintptr_t)executable))
        pages_free(executable, bytes);
}

void graphs_destroy(void *handle)
{
    Executable *executable = find_executable(handle);
    if (executable) {
        handle_map_set(&executables, handle, 0);
        pages_free(executable, executable->bytes);
    }
}

/* The driver accepts only a graph of the same shape, whose nodes were added in the same order. */
void graphs_update(const Driver *driver, void *handle, void *child_node, void *graph)
{
    Executable *executable = find_executable(handle);
    if (!executable)
        return;
    Walk walk = {driver, executable, 0};
    while (child_node && walk.next < executable->node_count &&
           executable->nodes[walk.next].child_node != child_node)
        walk.next++;
    if (!walk_graph(&walk, graph, child_node) || walk.next > executable->node_count)
        executable->incomplete = true;
}

static KernelNode *find_node(Executable *executable, void *handle)
{
    for (size_t i = 0; executable && i < executable->node_count; i++) {
        size_t at = (executable->last_found + i) % executable->node_count;
        if (executable->nodes[at].handle == handle) {
            executable->last_found = at;
            return &executable->nodes[at];
        }
    }
    return NULL;
}

void graphs_set_kernel(const Driver *driver, void *handle, void *node_handle, const KernelNodeParams *params)
{
    Executable *executable = find_executable(handle);
    KernelNode *node = find_node(executable, node_handle);
    if (node)
        change_node(executable, node, identify(driver, params), node->enabled);
}

void graphs_set_enabled(void *handle, void *node_handle, bool enabled)
{
    Executable *executable = find_executable(handle);
    KernelNode *node = find_node(executable, node_handle);
    if (node)
        change_node(executable, node, node->kernel, enabled);
}

void graphs_count_launch(void *handle)
{
    const Executable *executable = find_executable(handle);
    counts_mark_used();
    if (!executable || executable->incomplete)
        counts_mark_incomplete();
    for (size_t i = 0; executable && i < executable->total_count; i++)
        counts_add_launches(executable->totals[i].kernel, executable->totals[i].nodes);
}
