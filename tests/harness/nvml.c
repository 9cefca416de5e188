/* An NVML for machines that do not exist. It reads them from KEY=VALUE files under $HEDDLE_DRIVER_ROOT, in
 * which the last line with a key counts: "driver", and for each card its own device file, so that a step can
 * break the card that it has leased. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    SUCCESS = 0,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    TIMEOUT = 10
};

#define MAX_CARDS 8
#define MAX_INSTANCES 7
#define TEXT_BYTES 96

typedef struct {
    unsigned index;
    unsigned instance; /* from 1; 0 for the whole card */
} Device;

typedef struct {
    const Device *device;
    int seen;
} Events;

static Device *device_at(unsigned index, unsigned instance)
{
    static Device devices[MAX_CARDS][MAX_INSTANCES + 1];
    devices[index][instance] = (Device){index, instance};
    return &devices[index][instance];
}

/* Backwards, so that nothing can take one for the other. */
static unsigned minor_of(const Device *device)
{
    return MAX_CARDS - 1 - device->index;
}

/* Copies the value of the key's `wanted`th line, or with 0 its last. Returns how many lines have the key. */
static int look_up(const Device *device, const char *key, int wanted, char *value)
{
    char path[4096], line[256];
    const char *root = getenv("HEDDLE_DRIVER_ROOT");
    if (device)
        snprintf(path, sizeof path, "%s/dev/nvidia%u", root, minor_of(device));
    else
        snprintf(path, sizeof path, "%s/driver", root);
    FILE *file = fopen(path, "re");
    int count = 0;
    *value = '\0';
    while (file && fgets(line, sizeof line, file)) {
        const char *sign = line + strlen(key);
        if (strncmp(line, key, strlen(key)) == 0 && *sign == '=' && (++count == wanted || !wanted))
            snprintf(value, TEXT_BYTES, "%.*s", (int)strcspn(sign + 1, "\n"), sign + 1);
    }
    if (file)
        fclose(file);
    return count;
}

static int number(const Device *device, const char *key)
{
    char value[TEXT_BYTES];
    look_up(device, key, 0, value);
    return (int)strtol(value, NULL, 10);
}

static int answer(unsigned *result, unsigned value)
{
    *result = value;
    return SUCCESS;
}

int nvmlInit_v2(void)
{
    if (number(NULL, "crash"))
        _Exit(1);
    return number(NULL, "status");
}

const char *nvmlErrorString(int status)
{
    return status == SUCCESS ? "Success" : "Unknown Error";
}

int nvmlSystemGetDriverVersion(char *text)
{
    look_up(NULL, "version", 0, text);
    return SUCCESS;
}

int nvmlSystemGetCudaDriverVersion(unsigned *version)
{
    return answer(version, number(NULL, "cuda"));
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    return answer(count, number(NULL, "count"));
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device **device)
{
    *device = device_at(index, 0);
    return number(*device, "status");
}

int nvmlDeviceGetHandleByUUID(const char *uuid, Device **device)
{
    *device = device_at(uuid[4] - '0', uuid[0] == 'M' ? uuid[6] - '0' : 0);
    return SUCCESS;
}

int nvmlDeviceGetUUID(const Device *device, char *text, unsigned room)
{
    snprintf(text, room, "%s-%u-%u", device->instance ? "MIG" : "GPU", device->index, device->instance);
    return SUCCESS;
}

int nvmlDeviceGetName(const Device *device, char *text)
{
    look_up(device, "model", 0, text);
    return SUCCESS;
}

int nvmlDeviceGetCudaComputeCapability(const Device *device, unsigned *major, unsigned *minor)
{
    *major = number(device, "sm") / 10;
    return device->instance ? NOT_FOUND : answer(minor, number(device, "sm") % 10);
}

int nvmlDeviceGetMemoryInfo(const Device *device, uint64_t *total)
{
    total[2] = (uint64_t)number(device, "used_mib") << 20;
    *total = ((uint64_t)number(device, "gib") << 30) / (device->instance ? number(device, "instances") : 1);
    return *total ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetClockInfo(const Device *device, int clock, unsigned *mhz)
{
    return answer(mhz, number(device, clock == 1 ? "sm_mhz" : "memory_mhz"));
}

int nvmlDeviceGetUtilizationRates(const Device *device, unsigned *percent)
{
    return answer(percent, number(device, "percent"));
}

int nvmlDeviceGetMinorNumber(const Device *device, unsigned *minor)
{
    return answer(minor, minor_of(device));
}

typedef struct {
    char legacy_name[16];
    unsigned domain, bus, device;
} PciInfo;

int nvmlDeviceGetPciInfo_v3(const Device *device, PciInfo *pci)
{
    *pci = (PciInfo){.bus = 0x3a + device->index};
    return SUCCESS;
}

int nvmlDeviceGetComputeMode(const Device *device, unsigned *mode)
{
    return answer(mode, number(device, "compute_mode"));
}

/* "processes=7:C:500:0 8:CG:20:3" gives of each its pid, its kinds (Compute, Graphics, or a client of MPS),
 * its MiB and its percent of the card. */
typedef struct {
    unsigned pid, percent;
    char kinds[TEXT_BYTES];
    uint64_t bytes;
} Process;

/* Returns whether there is one at that place. */
static int read_process(const Device *device, unsigned place, Process *process)
{
    char value[TEXT_BYTES], *rest = value, *word = NULL;
    look_up(device, "processes", 0, value);
    for (unsigned i = 0; i <= place; i++)
        word = strsep(&rest, " ");
    if (!word || !*word)
        return 0;
    process->pid = strtol(strsep(&word, ":"), NULL, 10);
    snprintf(process->kinds, sizeof process->kinds, "%s", strsep(&word, ":"));
    process->bytes = strtoull(strsep(&word, ":"), NULL, 10) << 20;
    process->percent = strtol(word, NULL, 10);
    return 1;
}

typedef struct {
    unsigned pid;
    uint64_t bytes;
} ProcessEntry;

static int list_processes(const Device *device, char kind, unsigned *count, ProcessEntry *entries)
{
    Process process;
    *count = 0;
    for (unsigned place = 0; read_process(device, place, &process); place++)
        if (strchr(process.kinds, kind))
            entries[(*count)++] = (ProcessEntry){process.pid, process.bytes};
    return SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses(const Device *device, unsigned *count, ProcessEntry *entries)
{
    return list_processes(device, 'C', count, entries);
}

int nvmlDeviceGetGraphicsRunningProcesses(const Device *device, unsigned *count, ProcessEntry *entries)
{
    return list_processes(device, 'G', count, entries);
}

int nvmlDeviceGetMPSComputeRunningProcesses(const Device *device, unsigned *count, ProcessEntry *entries)
{
    return list_processes(device, 'M', count, entries);
}

typedef struct {
    unsigned pid;
    uint64_t time;
    unsigned compute, memory, encoder, decoder;
} ProcessUse;

int nvmlDeviceGetProcessUtilization(const Device *device, ProcessUse *uses, unsigned *count)
{
    Process process;
    *count = 0;
    for (unsigned place = 0; read_process(device, place, &process); place++)
        if (process.percent)
            uses[(*count)++] = (ProcessUse){.pid = process.pid, .compute = process.percent};
    return *count ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetTotalEccErrors(const Device *device, int kind, int counter, uint64_t *errors)
{
    *errors = kind == 1 && counter == 0 ? number(device, "memory_errors") : 0;
    return SUCCESS;
}

int nvmlDeviceGetMigMode(const Device *device, unsigned *split)
{
    return answer(split, number(device, "instances") > 0);
}

int nvmlDeviceGetMaxMigDeviceCount(__attribute__((unused)) const Device *device, unsigned *count)
{
    return answer(count, MAX_INSTANCES);
}

int nvmlDeviceGetMigDeviceHandleByIndex(const Device *device, unsigned place, Device **instance)
{
    *instance = device_at(device->index, place + 1);
    return (int)place < number(device, "instances") ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetGpuInstanceId(const Device *device, unsigned *id)
{
    return answer(id, device->instance);
}

int nvmlEventSetCreate(Events **events)
{
    *events = calloc(1, sizeof **events);
    return SUCCESS;
}

int nvmlEventSetFree(Events *events)
{
    free(events);
    return SUCCESS;
}

int nvmlDeviceRegisterEvents(const Device *device, __attribute__((unused)) uint64_t kinds, Events *events)
{
    char value[TEXT_BYTES];
    *events = (Events){device, look_up(device, "xid", 0, value)};
    return SUCCESS;
}

typedef struct {
    const Device *device;
    uint64_t kind, data;
    unsigned gpu_instance, compute_instance;
} Event;

/* "xid=94", or for one instance "xid=94 2". */
int nvmlEventSetWait_v2(Events *events, Event *event)
{
    char value[TEXT_BYTES], *rest;
    if (look_up(events->device, "xid", events->seen + 1, value) <= events->seen)
        return TIMEOUT;
    events->seen++;
    event->data = strtol(value, &rest, 10);
    event->gpu_instance = *rest ? strtol(rest, NULL, 10) : UINT32_MAX;
    return SUCCESS;
}
