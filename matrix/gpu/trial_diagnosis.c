#include "matrix/gpu/trial_diagnosis.h"

/* From the driver API's binary interface. */
enum {
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_STUB_LIBRARY = 34,
    CUDA_DEVICE_UNAVAILABLE = 46,
    CUDA_NO_DEVICE = 100,
    CUDA_INVALID_DEVICE = 101,
    CUDA_NO_JIT_COMPILER = 221,
    CUDA_OPERATING_SYSTEM = 304,
    CUDA_SYSTEM_NOT_READY = 802,
    CUDA_DRIVER_MISMATCH = 803,
    CUDA_COMPAT_NOT_SUPPORTED = 804,
    CUDA_UNKNOWN = 999,
};

#define FIX_CARD "see `nvidia-smi -q`, and look for Xid in dmesg; a reboot may mend it"
#define FIX_ACCESS \
    "give Heddle's user, and any container or cgroup that it is in, the card's /dev/nvidia* files"

static const struct {
    int code;
    gboolean transient; /* other programs cause it, so a pass outside the sandbox proves nothing */
    const char *fix;
} MACHINE_FIXES[] = {
    {CUDA_OUT_OF_MEMORY, TRUE, "end the programs that fill the card's memory, which `nvidia-smi` lists"},
    {CUDA_DEVICE_UNAVAILABLE, TRUE,
     "the card's compute mode keeps Heddle out: end the program or MPS server that has the card, or run "
     "`sudo nvidia-smi -c DEFAULT`"},
    {CUDA_STUB_LIBRARY, FALSE,
     "libcuda.so.1 is a toolkit's stub: take its folder out of Heddle's LD_LIBRARY_PATH and "
     "/etc/ld.so.conf.d"},
    {CUDA_NO_DEVICE, FALSE, FIX_ACCESS},
    {CUDA_INVALID_DEVICE, FALSE, FIX_ACCESS},
    {CUDA_NO_JIT_COMPILER, FALSE,
     "install the driver's libnvidia-ptxjitcompiler, in the driver's own version"},
    {CUDA_OPERATING_SYSTEM, FALSE,
     "load the driver's modules with `sudo nvidia-modprobe -u -c 0`, and let Heddle read /sys/module"},
    {CUDA_SYSTEM_NOT_READY, FALSE, "start nvidia-fabricmanager, in the driver's own version"},
    {CUDA_DRIVER_MISMATCH, FALSE,
     "libcuda and the kernel module differ in version: reboot to finish the driver's update, or remove an "
     "older cuda-compat package"},
    {CUDA_COMPAT_NOT_SUPPORTED, FALSE, "remove the cuda-compat package, which this card does not support"},
    {CUDA_UNKNOWN, FALSE,
     "load nvidia_uvm afresh with `sudo modprobe -r nvidia_uvm && sudo nvidia-modprobe -u -c 0`, or reboot"},
};

void trial_result_clear(TrialResult *result)
{
    g_clear_pointer(&result->detail, g_free);
}

void trial_diagnosis_clear(TrialDiagnosis *diagnosis)
{
    g_clear_pointer(&diagnosis->problem, g_free);
    g_clear_pointer(&diagnosis->fix, g_free);
}

/* The row of MACHINE_FIXES, or -1. */
static int find_fix(const TrialResult *result)
{
    for (int i = 0; result->end == TRIAL_DRIVER_ERROR && i < (int)G_N_ELEMENTS(MACHINE_FIXES); i++)
        if (MACHINE_FIXES[i].code == result->code)
            return i;
    return -1;
}

static gboolean is_transient(const TrialResult *result)
{
    int row = find_fix(result);
    return row >= 0 && MACHINE_FIXES[row].transient;
}

static const char *fix_machine(const TrialResult *result)
{
    if (result->end == TRIAL_NOT_STARTED)
        return "keep Heddle's home, and a pool's `folder`, on a file system that is not mounted noexec";
    if (result->end == TRIAL_NO_LIBRARY)
        return "install the driver's libcuda.so.1 (the package libcuda1 or libnvidia-compute), or give "
               "Heddle's container the `compute` driver capability";
    int row = find_fix(result);
    return row >= 0 ? MACHINE_FIXES[row].fix : FIX_CARD;
}

static const char *fix_sandbox(const TrialResult *result)
{
    if (result->end == TRIAL_NOT_STARTED)
        return "mend what `heddle doctor` says of the sandbox";
    if (result->end == TRIAL_NO_LIBRARY || result->code == CUDA_NO_JIT_COMPILER)
        return "add the folders of the driver's libraries, and of those that they load, to `sandbox.mounts` "
               "in config.yml";
    if (result->code == CUDA_OPERATING_SYSTEM)
        return "the driver misses something in /sys: add /sys to `sandbox.mounts` in config.yml";
    return "the sandbox hides or forbids something that this driver needs: `strace -fZ heddle doctor` shows "
           "what, and `sandbox.mounts` in config.yml adds a folder";
}

TrialDiagnosis trial_diagnose(const char *cards, const TrialResult *inside, const TrialResult *outside)
{
    if (!outside || is_transient(inside))
        return (TrialDiagnosis){g_strdup_printf("CUDA does not work on %s: %s", cards, inside->detail),
                                g_strdup(fix_machine(inside))};
    if (outside->end != TRIAL_PASSED)
        return (TrialDiagnosis){g_strdup_printf("CUDA does not work on %s, in the sandbox or outside it: %s",
                                                cards, outside->detail),
                                g_strdup(fix_machine(outside))};
    return (TrialDiagnosis){g_strdup_printf("CUDA works on %s outside Heddle's sandbox, but not in it: %s",
                                            cards, inside->detail),
                            g_strconcat(fix_sandbox(inside), ". The last resort is `sandbox: off`", NULL)};
}
