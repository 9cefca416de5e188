#include "runners/gpu/nvml.h"

#include "runners/gpu/device_files.h"
#include "runners/gpu/process_info.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

/* From NVML's binary interface, so that Heddle builds with no CUDA headers. */
enum {
    NVML_SUCCESS = 0,
    NVML_NOT_SUPPORTED = 3,
    NVML_NOT_FOUND = 6,
    NVML_INSUFFICIENT_SIZE = 7,
    NVML_DRIVER_NOT_LOADED = 9,
    NVML_FUNCTION_NOT_FOUND = 13,
    NVML_GPU_IS_LOST = 15,
    NVML_RESET_REQUIRED = 16,
    NVML_VERSION_MISMATCH = 18,
};
#define NVML_LIBRARY "libnvidia-ml.so.1"
#define NVML_TEXT_BYTES 96
#define NVML_UNCORRECTED 1
#define NVML_SINCE_DRIVER_LOAD 0
#define NVML_XID_EVENTS 8ULL
#define NVML_NO_INSTANCE 0xFFFFFFFFU
#define NVML_EXCLUSIVE_PROCESS 3
#define NVML_CLOCK_SM 1
#define NVML_CLOCK_MEMORY 2
#define NVML_NO_VALUE (~0ULL)

/* A card has room for a few hundred contexts. */
#define MAX_PROCESSES 4096
#define RECENT_USE (3 * G_TIME_SPAN_SECOND)

typedef void *NvmlDevice;
typedef struct {
    unsigned long long total, free, used;
} NvmlMemory;
typedef struct {
    NvmlDevice device;
    unsigned long long type, data;
    unsigned gpu_instance, compute_instance;
} NvmlEvent;
typedef struct {
    unsigned pid;
    unsigned long long memory;
} ProcessEntry;
typedef struct {
    unsigned pid;
    unsigned long long time;
    unsigned compute, memory, encoder, decoder; /* percent */
} ProcessUtilization;
typedef struct {
    unsigned compute, memory; /* percent */
} CardUtilization;
typedef struct {
    char legacy_name[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char name[32];
} PciInfo;

static void *library;

static void *find_function(const char *name)
{
    return library ? dlsym(library, name) : NULL;
}

/* Calls the named NVML function, which has the given parameter types. Old drivers lack some functions. */
#define NVML(name, parameters, ...) \
    (find_function(#name) ? ((int(*) parameters)find_function(#name))(__VA_ARGS__) : NVML_FUNCTION_NOT_FOUND)

static const char *describe(int status)
{
    const char *(*function)(int) = find_function("nvmlErrorString");
    return function ? function(status) : "unknown error";
}

static char *read_text(NvmlDevice device, const char *name, int *status)
{
    int (*function)(NvmlDevice, char *, unsigned) = find_function(name);
    char text[NVML_TEXT_BYTES] = "";
    *status = function ? function(device, text, sizeof text) : NVML_FUNCTION_NOT_FOUND;
    return *status == NVML_SUCCESS ? g_strdup(text) : NULL;
}

static unsigned read_number(NvmlDevice device, const char *name, unsigned otherwise)
{
    int (*function)(NvmlDevice, unsigned *) = find_function(name);
    unsigned number = 0;
    return function && function(device, &number) == NVML_SUCCESS ? number : otherwise;
}

static void note_fault(Card *card, const char *fault)
{
    if (!card->fault)
        card->fault = g_strdup(fault);
}

/* For a call that a working card may not support. */
static gboolean note_status(Card *card, int status)
{
    if (status == NVML_GPU_IS_LOST)
        note_fault(card, "it has fallen off the bus");
    if (status == NVML_RESET_REQUIRED)
        note_fault(card, "the driver says that it needs a reset");
    return status == NVML_SUCCESS;
}

/* For a call that every working card answers. */
static gboolean require_success(Card *card, int status)
{
    if (!note_status(card, status))
        note_fault(card, describe(status));
    return status == NVML_SUCCESS;
}

static void read_health(Card *card, NvmlDevice device)
{
    unsigned temperature = 0, corrected = 0, uncorrected = 0, pending = 0, failed = 0;
    unsigned long long errors = 0;
    note_status(card, NVML(nvmlDeviceGetTemperature, (NvmlDevice, int, unsigned *), device, 0, &temperature));
    note_status(card, NVML(nvmlDeviceGetTotalEccErrors, (NvmlDevice, int, int, unsigned long long *), device,
                           NVML_UNCORRECTED, NVML_SINCE_DRIVER_LOAD, &errors));
    note_status(card,
                NVML(nvmlDeviceGetRemappedRows, (NvmlDevice, unsigned *, unsigned *, unsigned *, unsigned *),
                     device, &corrected, &uncorrected, &pending, &failed));
    card->temperature = (int)temperature;
    card->memory_errors = (gint64)errors;
    if (failed)
        note_fault(card, "it could not replace a bad row of memory");
}

static void read_memory(Card *card, NvmlDevice device)
{
    NvmlMemory memory = {0};
    int status = NVML(nvmlDeviceGetMemoryInfo, (NvmlDevice, NvmlMemory *), device, &memory);
    note_status(card, status);
    /* A card with no memory of its own, such as GB10, uses the machine's memory. */
    card->memory =
        status == NVML_NOT_SUPPORTED ? sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) : (gint64)memory.total;
}

/* Returns the ProcessEntry items that the named NVML function lists. */
static GArray *list_processes(NvmlDevice device, const char *name)
{
    int (*function)(NvmlDevice, unsigned *, void *) = find_function(name);
    unsigned count = MAX_PROCESSES;
    GArray *entries = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(ProcessEntry)), count);
    gboolean listed = function && function(device, &count, entries->data) == NVML_SUCCESS;
    return g_array_set_size(entries, listed ? count : 0);
}

static void add_processes(Card *card, NvmlDevice device, const char *name)
{
    g_autoptr(GArray) entries = list_processes(device, name);
    guint earlier = card->process_count;
    for (guint i = 0; i < entries->len; i++) {
        const ProcessEntry *entry = &g_array_index(entries, ProcessEntry, i);
        gboolean known = FALSE;
        for (guint j = 0; j < earlier; j++)
            known |= card->processes[j].pid == (int)entry->pid;
        if (!known)
            card_add_process(card, (int)entry->pid)->memory =
                entry->memory == NVML_NO_VALUE ? GPU_PROCESS_UNKNOWN : (gint64)entry->memory;
    }
}

/* If the driver does not report use for each process, every process is given the whole card's use. */
static void read_process_use(Card *card, NvmlDevice device)
{
    unsigned count = MAX_PROCESSES;
    g_autofree ProcessUtilization *uses = g_new0(ProcessUtilization, count);
    int status = NVML(nvmlDeviceGetProcessUtilization,
                      (NvmlDevice, ProcessUtilization *, unsigned *, unsigned long long), device, uses,
                      &count, g_get_real_time() - RECENT_USE);
    CardUtilization whole = {0};
    if (status != NVML_SUCCESS && status != NVML_NOT_FOUND &&
        NVML(nvmlDeviceGetUtilizationRates, (NvmlDevice, CardUtilization *), device, &whole) != NVML_SUCCESS)
        return;
    for (GpuProcess *process = card->processes; process < card->processes + card->process_count; process++) {
        process->gpu_percent = (int)whole.compute;
        for (unsigned i = 0; status == NVML_SUCCESS && i < count; i++)
            if ((int)uses[i].pid == process->pid)
                process->gpu_percent = MAX(process->gpu_percent, (int)uses[i].compute);
    }
}

static void read_processes(Card *card, NvmlDevice device)
{
    card->exclusive = read_number(device, "nvmlDeviceGetComputeMode", 0) == NVML_EXCLUSIVE_PROCESS;
    add_processes(card, device, "nvmlDeviceGetComputeRunningProcesses");
    /* Under MPS the call above lists the server, which looks small and idle whatever its clients do. */
    add_processes(card, device, "nvmlDeviceGetMPSComputeRunningProcesses");
    if (card->process_count == 0)
        return;
    g_autoptr(GArray) drawing = list_processes(device, "nvmlDeviceGetGraphicsRunningProcesses");
    for (guint i = 0; i < card->process_count; i++)
        for (guint j = 0; j < drawing->len; j++)
            card->processes[i].draws |=
                (int)g_array_index(drawing, ProcessEntry, j).pid == card->processes[i].pid;
    read_process_use(card, device);
}

/* `device` is a MIG instance of `whole`, or else equal to `whole`. */
static void read_card(Card *card, NvmlDevice whole, NvmlDevice device)
{
    int status, major = 0, minor = 0;
    card->uuid = read_text(device, "nvmlDeviceGetUUID", &status);
    require_success(card, status);
    card->model = read_text(device, "nvmlDeviceGetName", &status);
    require_success(
        card, NVML(nvmlDeviceGetCudaComputeCapability, (NvmlDevice, int *, int *), whole, &major, &minor));
    card->sm = 10 * major + minor;
    read_memory(card, device);
    read_processes(card, device);
    read_health(card, whole);
    PciInfo pci = {0};
    if (NVML(nvmlDeviceGetPciInfo_v3, (NvmlDevice, PciInfo *), whole, &pci) == NVML_SUCCESS)
        card->pci_address = g_strdup_printf("%04x:%02x:%02x.0", pci.domain, pci.bus, pci.device);

    unsigned number = read_number(whole, "nvmlDeviceGetMinorNumber", card->index);
    if (device == whole) {
        card->nodes = device_files_of_card(number);
        return;
    }
    card->parent = read_text(whole, "nvmlDeviceGetUUID", &status);
    card->nodes = device_files_of_instance(number, read_number(device, "nvmlDeviceGetGpuInstanceId", 0),
                                           read_number(device, "nvmlDeviceGetComputeInstanceId", 0));
}

static void add_cards(GpuInventory *gpu_inventory, unsigned index)
{
    NvmlDevice whole = NULL, instance = NULL;
    int status = NVML(nvmlDeviceGetHandleByIndex_v2, (unsigned, NvmlDevice *), index, &whole);
    if (status != NVML_SUCCESS) {
        require_success(gpu_inventory_add(gpu_inventory, (int)index), status);
        return;
    }
    unsigned split = 0, pending = 0, before = gpu_inventory->cards->len;
    NVML(nvmlDeviceGetMigMode, (NvmlDevice, unsigned *, unsigned *), whole, &split, &pending);
    unsigned max_instances = split ? read_number(whole, "nvmlDeviceGetMaxMigDeviceCount", 0) : 0;
    for (unsigned instance_index = 0; instance_index < max_instances; instance_index++)
        if (NVML(nvmlDeviceGetMigDeviceHandleByIndex, (NvmlDevice, unsigned, NvmlDevice *), whole,
                 instance_index, &instance) == NVML_SUCCESS)
            read_card(gpu_inventory_add(gpu_inventory, (int)index), whole, instance);
    if (gpu_inventory->cards->len > before)
        return;
    Card *card = gpu_inventory_add(gpu_inventory, (int)index);
    read_card(card, whole, whole);
    if (split)
        note_fault(card, "it is in MIG mode, and has no instance");
}

static gboolean start(GpuInventory *gpu_inventory)
{
    const char *platform = device_files_find_unsupported_platform();
    if (platform) {
        gpu_inventory->unsupported = TRUE;
        gpu_inventory->problem =
            g_strdup_printf("this is %s, whose cards cannot run Heddle's GPU steps", platform);
        return FALSE;
    }
    if (!library)
        library = dlopen(NVML_LIBRARY, RTLD_NOW);
    int status = NVML(nvmlInit_v2, (void));
    gpu_inventory->driverless = !library || status == NVML_DRIVER_NOT_LOADED;
    if (!library)
        gpu_inventory->problem =
            g_strdup("this machine has no NVIDIA driver (" NVML_LIBRARY " was not found)");
    else if (status == NVML_DRIVER_NOT_LOADED)
        gpu_inventory->problem =
            g_strdup("the NVIDIA driver is installed, but its kernel module is not loaded");
    else if (status == NVML_VERSION_MISMATCH)
        gpu_inventory->problem =
            g_strdup("the NVIDIA driver's libraries and its kernel module differ in version; "
                     "reboot to finish the driver's update");
    else if (status != NVML_SUCCESS)
        gpu_inventory->problem = g_strdup_printf("the NVIDIA driver does not start: %s", describe(status));
    return !gpu_inventory->problem;
}

GpuInventory *nvml_query_cards(void)
{
    GpuInventory *gpu_inventory = gpu_inventory_new();
    if (!start(gpu_inventory))
        return gpu_inventory;
    char version[NVML_TEXT_BYTES] = "";
    NVML(nvmlSystemGetDriverVersion, (char *, unsigned), version, sizeof version);
    gpu_inventory->driver = g_strdup(version);
    NVML(nvmlSystemGetCudaDriverVersion, (int *), &gpu_inventory->cuda);
    unsigned count = 0;
    int status = NVML(nvmlDeviceGetCount_v2, (unsigned *), &count);
    if (status != NVML_SUCCESS)
        gpu_inventory->problem =
            g_strdup_printf("the NVIDIA driver cannot count its cards: %s", describe(status));
    for (unsigned index = 0; index < count; index++)
        add_cards(gpu_inventory, index);
    process_info_fill(gpu_inventory);
    return gpu_inventory;
}

static int read_clock(NvmlDevice device, int clock)
{
    unsigned mhz = 0;
    NVML(nvmlDeviceGetClockInfo, (NvmlDevice, int, unsigned *), device, clock, &mhz);
    return (int)mhz;
}

CardReading nvml_read_card(const Card *card)
{
    NvmlDevice whole = NULL, device = NULL;
    if (NVML(nvmlDeviceGetHandleByIndex_v2, (unsigned, NvmlDevice *), card->index, &whole) != NVML_SUCCESS ||
        NVML(nvmlDeviceGetHandleByUUID, (const char *, NvmlDevice *), card->uuid, &device) != NVML_SUCCESS)
        return (CardReading){0};
    CardUtilization use = {0};
    NvmlMemory memory = {0};
    NVML(nvmlDeviceGetUtilizationRates, (NvmlDevice, CardUtilization *), device, &use);
    NVML(nvmlDeviceGetMemoryInfo, (NvmlDevice, NvmlMemory *), device, &memory);
    return (CardReading){read_clock(whole, NVML_CLOCK_SM), read_clock(whole, NVML_CLOCK_MEMORY),
                         (int)use.compute, (gint64)memory.used};
}

static void add_libraries_beside(GStrvBuilder *paths, const char *name)
{
    void *handle = dlopen(name, RTLD_LAZY);
    struct link_map *loaded;
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &loaded) != 0)
        return;
    g_autofree char *file = realpath(loaded->l_name, NULL);
    g_autofree char *folder = g_path_get_dirname(file ? file : loaded->l_name);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, entry, NULL);
        if (g_regex_match_simple("^lib(cuda|cudadebugger|nvcuvid|nvoptix|nvidia-[\\w-]+)\\.so", entry,
                                 G_REGEX_RAW, 0))
            g_strv_builder_add(paths, path);
    }
}

GStrv nvml_find_libraries(void)
{
    /* libcuda and NVML are in different folders if a newer libcuda is installed for forward compatibility. */
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    add_libraries_beside(paths, "libcuda.so.1");
    add_libraries_beside(paths, NVML_LIBRARY);
    return g_strv_builder_end(paths);
}

struct XidWatch {
    void *events; /* NULL where the driver reports none */
    unsigned gpu_instance;
};

XidWatch *xid_watch_new(const Card *card)
{
    XidWatch *watch = g_new0(XidWatch, 1);
    NvmlDevice whole = NULL, instance = NULL;
    watch->gpu_instance = NVML_NO_INSTANCE;
    if (card->parent &&
        NVML(nvmlDeviceGetHandleByUUID, (const char *, NvmlDevice *), card->uuid, &instance) == NVML_SUCCESS)
        watch->gpu_instance = read_number(instance, "nvmlDeviceGetGpuInstanceId", NVML_NO_INSTANCE);
    if (NVML(nvmlDeviceGetHandleByIndex_v2, (unsigned, NvmlDevice *), card->index, &whole) == NVML_SUCCESS &&
        NVML(nvmlEventSetCreate, (void **), &watch->events) == NVML_SUCCESS)
        NVML(nvmlDeviceRegisterEvents, (NvmlDevice, unsigned long long, void *), whole, NVML_XID_EVENTS,
             watch->events);
    return watch;
}

void xid_watch_free(XidWatch *watch)
{
    if (watch->events)
        NVML(nvmlEventSetFree, (void *), watch->events);
    g_free(watch);
}

int xid_watch_next(XidWatch *watch)
{
    NvmlEvent event = {0};
    while (watch->events && NVML(nvmlEventSetWait_v2, (void *, NvmlEvent *, unsigned), watch->events, &event,
                                 1) == NVML_SUCCESS)
        if (event.data &&
            (watch->gpu_instance == NVML_NO_INSTANCE || event.gpu_instance == NVML_NO_INSTANCE ||
             event.gpu_instance == watch->gpu_instance))
            return (int)event.data;
    return 0;
}
