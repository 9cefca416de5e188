/* A libcuda for the machines of nvml.c, with what Heddle's trial program calls, and cuda_launches.c.
 * It lies in the machine's
 * lib/, and knows that it is in a sandbox when it cannot see the rest of the machine.
 *
 * A card's device file may hold `cuda_error=CODE`, `sandbox_error=CODE` for an error in a sandbox only,
 * `cuda_crash=1`, `miscounts=1`, and `cuda_xid=1` or `cuda_rival=1` for an Xid or a large job that comes with
 * the next context. Each launch of the trial adds `launch=inside` or `launch=outside` to it.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    OPERATING_SYSTEM = 304
};

#define MAX_CARDS 8
#define PATH_BYTES 4096

static char root[PATH_BYTES]; /* empty in a sandbox */
static char card[2 * PATH_BYTES];

static const char *locate(const char *name)
{
    static char path[2 * PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", root, name);
    return path;
}

static void find_root(void)
{
    Dl_info self;
    if (dladdr(root, &self) && realpath(self.dli_fname, root))
        root[strlen(root) - strlen("/lib/libcuda.so.1")] = '\0';
    if (access(locate("driver"), F_OK) != 0)
        *root = '\0';
}

static void append(const char *path, const char *text)
{
    FILE *file = fopen(path, "ae");
    if (file) {
        fputs(text, file);
        fclose(file);
    }
}

/* The last value of "KEY=" on the current card. */
static int setting(const char *key)
{
    FILE *file = fopen(card, "re");
    int value = 0;
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            value = (int)strtol(line + strlen(key), NULL, 10);
    if (file)
        fclose(file);
    return value;
}

/* As on a machine with nvidia-modprobe, which works only outside a sandbox. */
int cuInit(void)
{
    static const char *const NEEDED[] = {"sys/module/nvidia/initstate", "sys/module/nvidia_uvm/initstate",
                                         "dev/nvidia-uvm"};
    find_root();
    for (size_t i = 0; i < sizeof NEEDED / sizeof *NEEDED; i++) {
        if (*root)
            append(locate(NEEDED[i]), "");
        if (access(locate(NEEDED[i]), R_OK) != 0)
            return OPERATING_SYSTEM;
    }
    return SUCCESS;
}

int cuDeviceGet(int *device, int ordinal)
{
    /* Each is like "GPU-1-0,". */
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (!visible || strlen(visible) < 8 * (size_t)ordinal + 7)
        return INVALID_DEVICE;
    *device = MAX_CARDS - 1 - (visible[8 * ordinal + 4] - '0');
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(__attribute__((unused)) void **context, int device)
{
    snprintf(card, sizeof card, "%s/dev/nvidia%d", root, device);
    if (access(card, R_OK) != 0)
        return NO_DEVICE;
    if (setting("cuda_crash="))
        abort();
    if (setting("cuda_xid="))
        append(card, "xid=79\n");
    if (setting("cuda_rival="))
        append(card, "cuda_rival=0\nprocesses=9999999:C:20000:100\n");
    return !*root && setting("sandbox_error=") ? setting("sandbox_error=") : setting("cuda_error=");
}

int cuGetErrorName(int code, const char **name)
{
    *name = code == OPERATING_SYSTEM ? "CUDA_ERROR_OPERATING_SYSTEM" : NULL;
    if (code == INVALID_VALUE)
        *name = "CUDA_ERROR_INVALID_VALUE";
    return SUCCESS;
}

#define DOES_NOTHING(name) \
    int name(void)         \
    {                      \
        return SUCCESS;    \
    }
DOES_NOTHING(cuCtxSetCurrent)
DOES_NOTHING(cuDevicePrimaryCtxRelease)
DOES_NOTHING(cuMemAlloc_v2)

static uint32_t memory[1024];

int cuMemcpyHtoD_v2(__attribute__((unused)) uint64_t to, const void *from, size_t bytes)
{
    memcpy(memory, from, bytes);
    return SUCCESS;
}

int cuMemcpyDtoH_v2(void *to, __attribute__((unused)) uint64_t from, size_t bytes)
{
    memcpy(to, memory, bytes);
    return SUCCESS;
}

int run_trial_kernel(void)
{
    append(card, *root ? "launch=outside\n" : "launch=inside\n");
    uint32_t slip = setting("miscounts=");
    for (uint32_t i = 0; i < sizeof memory / sizeof *memory; i++)
        memory[i] = memory[i] * memory[i] + i + slip;
    return SUCCESS;
}
